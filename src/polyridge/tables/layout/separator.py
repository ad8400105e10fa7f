"""Find the separator under which a text file holds the best table."""

import re
from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean

from ..source import ReadOptions
from .dialect import GAPS, SPACES, BrokenQuote, Dialect
from .finding import Found, find_tables
from .shapes import TEXT, VALUE, Line
from .words import Row

_SEPARATORS = ("\t", ";", ",", "|", SPACES, GAPS)
_ANY_SEPARATOR = re.compile(r"[\t;,|]")
# Enough rows, and cells of each, to judge by.
_JUDGED = 40
# Names that agree with the rows add this share to a separator's merit.
_NAMES_BONUS = 0.4


def find_dialect(
    lines: Sequence[tuple[int, str]], options: ReadOptions
) -> tuple[Dialect, list[Found]]:
    """The best dialect for lines that come with their numbers, and the tables that it gives.

    A general sniffer will not do: the choice hangs on which cells are numbers, as in `1,5;2,5`,
    and on a table that may be a small part of its file.
    """
    text = "".join(line for _, line in lines)
    # If no other line has a digit, the lines with # are the data: #1, #2 and so on.
    comments = "#" not in text or bool(re.search(r"[\r\n](?! *#)[^\r\n]*\d", text))

    def attempt(mark: str) -> tuple[Dialect, list[Found]]:
        padded = '"' in text and bool(re.search(f'(?m)(^|{re.escape(mark)}) +"', text))
        dialect, rows = Dialect(mark, comments, padded), list[tuple[int, Row]]()
        with suppress(BrokenQuote):
            rows.extend((lines[index][0], row) for index, row in dialect.rows(text))
        return dialect, find_tables(rows, options, dialect.aligned)

    # The tab may be doubled to line columns up. Where there is none, it gives a single column.
    present = text.replace("\t\t", "\t" + GAPS)
    marks = [mark for mark in _SEPARATORS if mark in present]
    tried = [attempt(mark) for mark in dict.fromkeys([*marks, "\t"])]
    usable = [(dialect, tables) for dialect, tables in tried if tables]
    if not usable:
        return tried[0]
    # First where the table is, then how best to split those lines.
    best = max((tables[0] for _, tables in usable), key=lambda t: t.rank(options.columns))
    there = [pair for pair in usable if pair[1][0].overlaps(best)]
    return max(there, key=lambda pair: _merit(pair[0], pair[1], options.columns))


def _merit(dialect: Dialect, tables: Sequence[Found], wanted: Sequence[str]) -> tuple[float, ...]:
    """How many rows there are and how cleanly they are split; then what breaks ties."""
    table = tables[0]
    shape, rows = table.block.shape, table.block.rows[-_JUDGED:]
    worths = [_worth(row, p) for row in rows for p in shape.dense[:_JUDGED]]
    regular = [len(row.cells) == shape.width for row in rows]
    quality = fmean(worths or [0]) * (1 + fmean(regular or [0]))
    # A wrong separator may run tables together, so all of one shape count.
    n_rows = sum(other.block.n_rows for other in tables if other.block.shape == shape)
    # Any text is a table of one column, or of several once it is split at its spaces.
    is_loose = dialect.aligned or shape.width == 1
    merit, top = n_rows * quality, 0.0
    if table.header.line is not None:
        line = table.lines[table.header.line]
        fits = shape.least_width <= len(table.columns) <= shape.width
        agrees = not is_loose or (fits and all(_worth(line, p) for p in shape.dense))
        # A comment's words may agree by chance, so they only break a tie.
        is_sure = not line.is_comment and bool(table.declared or VALUE not in line.shape)
        merit *= 1 + _NAMES_BONUS * (agrees and is_sure)
        top = 1 / line.number if agrees else -1
    return table.rank(wanted)[0], bool(shape.typed) or not is_loose, merit, top


def _worth(line: Line, position: int) -> float:
    """1 for a value, 0 for text that holds another separator, and a half for any other cell."""
    letter = line.at([position])
    is_unsplit = letter == TEXT and _ANY_SEPARATOR.search(str(line.cells[position]))
    return 0.0 if is_unsplit else 1.0 if letter == VALUE else 0.5
