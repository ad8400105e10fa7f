"""Open the first release's pickles, which name its modules and classes."""
