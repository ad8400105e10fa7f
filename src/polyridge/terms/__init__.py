"""One kind of factor a file, and the expansion that multiplies and adds them."""
