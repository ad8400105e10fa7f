"""The textbook's search: every degree and η of one polynomial."""
