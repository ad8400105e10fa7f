"""Choose the scales, the noise's law, the terms and the rows of a curve of one feature."""
