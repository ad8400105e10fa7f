"""One model for each level or target."""
