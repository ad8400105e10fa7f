"""Open old pickles: those that name classes since gone, and those that hold rows."""
