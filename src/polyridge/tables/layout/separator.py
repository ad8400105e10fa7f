"""Find the separator under which a text file holds the best table."""

import re
from collections.abc import Sequence
from contextlib import suppress

from ..source import ReadOptions
from .dialect import GAPS, SPACES, BrokenQuote, Dialect
from .finding import Found, find_tables
from .shapes import TEXT, VALUE, Line
from .words import Row

_SEPARATORS = ("\t", ";", ",", "|", SPACES, GAPS)
_ANY_SEPARATOR = re.compile(r"[\t;,|]")
# Enough rows, and cells of each, to judge by.
_JUDGED = 40
# Names that agree with the rows add this share to a separator's merit. Those of a comment may be
# prose, so they only break a tie.
_NAMES_BONUS, _COMMENT_BONUS = 0.4, 0.01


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

    # Tabs may be doubled to line columns up.
    tried = [attempt(m) for m in _SEPARATORS if m in text or (m == GAPS and "\t\t" in text)]
    if "\t" not in text and not any(_is_plainly_split(tables) for _, tables in tried):
        tried.insert(0, attempt("\t"))  # A single column.
    usable = [(dialect, tables) for dialect, tables in tried if tables]
    if not usable:
        return tried[0]
    # First where the table is, then how best to split those lines.
    _, (best, *_) = max(usable, key=lambda pair: _merit(pair[0], pair[1], options, False))
    there = [pair for pair in usable if pair[1][0].overlaps(best)]
    return max(there, key=lambda pair: _merit(pair[0], pair[1], options, True))


def _is_plainly_split(tables: Sequence[Found]) -> bool:
    """Whether there are several names, on the first line, above as many columns of values."""
    if not tables or tables[0].header.line != 0:
        return False
    table = tables[0]
    is_whole = table.end == len(table.lines) and bool(table.block.shape.typed)
    return is_whole and len(table.columns) == table.block.shape.width > 1


def _merit(
    dialect: Dialect, tables: Sequence[Found], options: ReadOptions, placed: bool
) -> tuple[float, ...]:
    """How long the table is and how many of its cells are values; then what breaks ties."""
    table = tables[0]
    block, header = table.block, table.header
    shape = block.shape

    def worth(line: Line, position: int) -> float:
        letter = line.shape[position]
        if letter == TEXT and _ANY_SEPARATOR.search(str(line.cells[position])):
            return 0.0
        return 1.0 if letter == VALUE else 0.5

    worths = [worth(row, p) for row in block.rows[-_JUDGED:] for p in shape.dense[:_JUDGED]]
    quality = sum(worths) / max(len(worths), 1)
    regular = sum(len(row.cells) == shape.width for row in block.rows) / max(len(block.rows), 1)
    n_misfits = 0
    if header.line is not None:
        line = table.lines[header.line]
        # R writes no name above the row names.
        fits = len(table.columns) >= shape.least_width - (shape.width > 2 and not dialect.aligned)
        if shape.width == 1 or dialect.aligned:
            fits &= len(table.columns) <= shape.width and all(
                worth(line, p) for p in shape.dense if p < len(line.cells)
            )
        if fits and (table.declared or VALUE not in line.shape):
            quality *= 1 + (_COMMENT_BONUS if line.is_comment else _NAMES_BONUS)
        # Units or a rule may fit both kinds of alignment where names with spaces fit only one.
        top = table.lines[header.line : header.first_row] if dialect.aligned else []
        n_misfits = sum(abs(len(line.cells) - shape.width) for line in top if not line.is_blank)
        n_misfits += sum(not line.is_blank for line in table.lines[: header.line] if top)
    n_named = table.rank(options.columns)[0]
    # A wrong separator may run tables together, so all of one shape count.
    alike = [other for other in tables if other.block.shape == shape]
    in_full = placed and (shape.typed or (shape.width > 1 and not dialect.aligned))
    length = sum(t.block.n_rows if in_full else t.length for t in alike)
    return n_named, length * quality * (1 + regular), min(shape.width, 2), -n_misfits
