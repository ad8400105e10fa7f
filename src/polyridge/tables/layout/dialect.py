"""Split text into rows of cells, and find the separator under which it is most like a table."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from ..cells.numerals import MISSING
from ..cells.values import Missing, interpret
from ..limits import MAX_LINE_BYTES

SPACES = " "  # Any run of spaces and tabs.
GAPS = "  "  # Tabs, or two or more spaces: a cell may hold single ones.
_SEPARATORS = ("\t", ";", ",", "|", SPACES, GAPS)
_ALIGNED = {
    GAPS: re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+(?: [^\s"]\S*)*', re.ASCII),
    # A unit in brackets belongs to the name before it.
    SPACES: re.compile(r'"(?:[^"]|"")*"(?!\S)|[^ \t\r\n]+(?: [(\[](?:[^\d\s]|1/)[^\s)\]]*[)\]])?'),
}
_ANY_SEPARATOR = re.compile(r"[\t;,|]")
# Enough lines to get past the preamble of an instrument's file, and enough of those to judge by.
_LINES_SEEN, _ROWS_JUDGED = 400, 40


class Comment(list[str]):
    """The cells of a line that starts with # or %, without that mark."""


class BrokenQuote(Exception):
    """A quote is opened on this line, counted from 0, and never closed."""

    def __init__(self, line: int) -> None:
        self.line = line


@dataclass(frozen=True)
class Dialect:
    separator: str
    comments: bool = True
    padded_quotes: bool = False  # Whether spaces come between a separator and a quote.

    @property
    def aligned(self) -> bool:
        return self.separator in _ALIGNED

    def rows(self, text: str) -> Iterator[tuple[int, list[str]]]:
        """Each row, blank ones and comments too, with its first line counted from 0."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
        lines = io.StringIO(text, newline="")
        number = 0
        for line in lines:
            first = number
            number += 1
            if self.comments and self._is_comment(line):
                bare = line.lstrip(" ")[1:].lstrip("# \t")
                yield first, Comment(self._split(bare.replace('"', "")))
            elif self.aligned or '"' not in line:
                yield first, self._split(line)
            else:
                reader = csv.reader(
                    _continued(line, lines, first),
                    delimiter=self.separator,
                    skipinitialspace=self.padded_quotes,
                )
                try:
                    yield first, next(reader)
                except csv.Error:
                    raise BrokenQuote(first) from None
                number += reader.line_num - 1

    def _split(self, line: str) -> list[str]:
        if not self.aligned:
            return line.rstrip("\r\n").split(self.separator) if line.strip(" \r\n") else []
        cells: list[str] = _ALIGNED[self.separator].findall(line)
        if '"' in line:
            return [c[1:-1].replace('""', '"') if c[0] == c[-1] == '"' else c for c in cells]
        return cells

    def _is_comment(self, line: str) -> bool:
        if not line.lstrip(" ").startswith("#"):
            # As MATLAB and COMSOL write them. With other separators, "% yield" is a name.
            return self.aligned and line.startswith(("% ", "%%"))
        # Neither the error #N/A nor a column named # starts a comment.
        first = self._split(line)[0].strip().lower()
        return first not in MISSING and (self.aligned or first != "#" or line.strip() == "#")

    def whole_rows(self, data: bytes, stop: int) -> int:
        """The length of the whole rows in data[:stop], which starts with a row."""
        end = max(data.rfind(b"\n", 0, stop), 0)
        end = max(end, data.rfind(b"\r", end, stop))
        if end == 0:
            return 0
        end += 2 if data[end : end + 2] == b"\r\n" else 1
        if self.aligned or b'"' not in data or data.count(b'"', 0, end) % 2 == 0:
            return end
        # Either a quoted cell is cut in two or a quote stands for inches: only the grammar tells.
        mark, opening = re.escape(self.separator), ' *"' if self.padded_quotes else '"'
        cell = rf'(?:{opening}(?:[^"]++|"")*+"|(?!{opening}))[^{mark}\r\n]*+'
        rows = rf"(?:(?:#[^\r\n]*+|{cell}(?:{mark}{cell})*+)(?:\r\n|\r|\n))*+"
        found = re.compile(rows.encode()).match(data, 0, end)
        return found.end() if found else 0


def _continued(line: str, lines: Iterator[str], number: int) -> Iterator[str]:
    """The lines of one row, for as long as the csv module finds a quote still open."""
    yield line
    # Not `yield from`, which would close `lines` along with this generator.
    for following in lines:  # noqa: UP028
        yield following
    raise BrokenQuote(number)


def find_dialect(text: str, missing: Missing) -> Dialect:
    """The dialect that makes the best table of a file's first lines.

    A general sniffer will not do: the choice hangs on which cells are numbers, as in `1,5;2,5`,
    and on a header that may lie under titles.
    """
    # If no other line has a digit, the lines with # are the data: #1, #2 and so on.
    comments = "#" not in text or bool(re.search(r"[\r\n](?! *#)[^\r\n]*\d", text))
    dialects = [
        Dialect(mark, comments, bool(re.search(f'(?m)(^|{re.escape(mark)}) +"', text)))
        for mark in _SEPARATORS
        # The tab also stands for a single column, and may be doubled to line columns up.
        if mark in text or mark == "\t" or (mark == GAPS and "\t\t" in text)
    ]
    return max(dialects, key=lambda dialect: _merit(dialect, text, missing))


def _merit(dialect: Dialect, text: str, missing: Missing) -> tuple[float, int, int]:
    """How regular the rows are and how many cells are values; then what breaks ties."""
    rows: list[list[str]] = []
    last_comment: list[str] = []
    with suppress(BrokenQuote):
        for _, row in dialect.rows(text):
            if isinstance(row, Comment):
                last_comment = last_comment if rows else row
            elif "".join(row).strip():
                rows.append(row)
            if len(rows) == _LINES_SEEN:
                break
    body = rows[len(rows) // 3 :][-_ROWS_JUDGED:]
    if not body:
        return 0.0, 0, 0
    width, n_regular = Counter(map(len, reversed(body))).most_common(1)[0]

    def worth(cell: str) -> float:
        found = interpret(cell, missing)
        if isinstance(found, str):
            return 0.0 if _ANY_SEPARATOR.search(found) else 0.5
        return 0.5 if found is None else 1.0

    worths = [worth(cell) for row in body if len(row) == width for cell in row[:_ROWS_JUDGED]]
    merit = n_regular / len(body) * sum(worths) / len(worths)
    # R writes no name above the row names. Split at spaces, such a header might seem to agree.
    widths = (width, width - 1) if dialect.separator == "\t" and width > 2 else (width,)
    same_width = [row for row in rows if len(row) in widths]
    if any(all(worth(cell) == 0.5 for cell in row) for row in same_width[:3]):
        merit += 0.25  # A header that agrees.
    elif len(last_comment) == width > 1:
        merit += 0.01  # Perhaps a header, perhaps prose: enough only to break a tie.
    # Units or a rule may fit both kinds of alignment where names with spaces fit only one.
    n_misfits = len(rows) - len(same_width) if dialect.aligned else 0
    return (merit if max(worths) == 1 else merit / 4), width, -n_misfits
