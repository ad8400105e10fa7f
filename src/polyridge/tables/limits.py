"""The limits on a table, each set above real use."""

# Room for every country as a category.
MAX_LEVELS = 300
# As many as a spreadsheet holds.
MAX_COLUMNS = 16_384
# One row of text, with any line breaks inside quotes: 64 bytes for each of MAX_COLUMNS.
MAX_LINE_BYTES = 1 << 20
# A workbook is read whole. These keep it within about 2 GB of memory.
MAX_WORKBOOK_BYTES = 500_000_000
MAX_SHEET_CELLS = 20_000_000
# So is JSON, whose records take about ten times their length.
MAX_JSON_BYTES = 200_000_000
