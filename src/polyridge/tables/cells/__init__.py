"""What a cell means: numbers, dates and labels, and how each column writes them."""
