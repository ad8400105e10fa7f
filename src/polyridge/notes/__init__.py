"""A result in words: remarks, and the summary that the terminal prints."""
