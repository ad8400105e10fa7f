"""Open the pickles of release f01e894, which name that release's modules and classes."""
