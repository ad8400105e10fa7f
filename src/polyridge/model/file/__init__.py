"""The model file, and its older versions."""
