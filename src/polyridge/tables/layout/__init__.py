"""Where the table is among the lines of a text file or the rows of a sheet."""
