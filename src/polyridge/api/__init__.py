"""The library: `fit`, `load`, and the `Model` that they return."""
