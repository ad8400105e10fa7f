"""The user's columns to a polynomial's inputs and back: levels, dates, transforms, blanks."""
