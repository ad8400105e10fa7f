"""Split text into rows of cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..cells.numerals import MISSING
from ..limits import MAX_LINE_BYTES

SPACES = " "  # Any run of spaces and tabs.
GAPS = "  "  # Tabs, or two or more spaces: a cell may hold single ones.
_ALIGNED = {
    GAPS: re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+(?: [^\s"]\S*)*', re.ASCII),
    # A unit in brackets belongs to the name before it.
    SPACES: re.compile(
        r'"(?:[^"]|"")*"(?!\S)|[^ \t\r\n]+(?:(?<![-)\]]) [(\[](?:[^\d\s]|1/)[^\s)\]]*[)\]])?'
    ),
}
# A disk that loses data leaves whole sectors of NUL bytes. No program pads a cell with this many.
DAMAGE = "\0" * 64


class Comment(list[str]):
    """The cells of a line that starts with # or %, without that mark."""


class Damaged(Comment):
    """A line with a stretch of NUL bytes, whose remaining cells cannot be trusted."""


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
        lines = io.StringIO(text, newline="").readlines()
        number, damaged = 0, DAMAGE in text
        while number < len(lines):
            first, line = number, lines[number]
            number += 1
            if damaged and DAMAGE in line:
                yield first, Damaged()
            elif self.comments and self._is_comment(line):
                bare = line.lstrip(" ")[1:].lstrip("#% \t")
                yield first, Comment(self._split(bare.replace('"', "")))
            elif self.aligned or '"' not in line:
                yield first, self._split(line)
            else:
                if line.count('"') % 2 and self._has_ditto(lines, first):
                    lines[first] = self.ditto.sub('""""', line)
                reader = csv.reader(
                    _continued(lines, first),
                    delimiter=self.separator,
                    skipinitialspace=self.padded_quotes,
                )
                try:
                    yield first, next(reader)
                except csv.Error:
                    raise BrokenQuote(first) from None
                number += reader.line_num - 1

    @property
    def ditto(self) -> re.Pattern[str]:
        """A cell that holds nothing but one quote."""
        mark = re.escape(self.separator)
        return re.compile(rf'(?<![^{mark}\r\n]) *" *(?![^{mark}\r\n])')

    def _has_ditto(self, lines: list[str], index: int) -> bool:
        """Whether a lone quote is a ditto mark, as the next line is a row and not more text."""
        if not self.ditto.search(lines[index]):
            return False
        pair = [lines[index], *[line for line in lines[index + 1 : index + 4] if line.strip()][:1]]
        bare = (re.sub('"[^"]*"', "", self.ditto.sub("", line)) for line in pair)
        return len({line.count(self.separator) for line in bare}) == 1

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

    def whole_rows(self, data: bytearray, stop: int) -> int:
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
        quoted, ditto = rf'{opening}(?:[^"]++|"")*+"', rf"{opening}(?=[{mark}\r\n])"
        cell = rf"(?:{quoted}|{ditto}|(?!{opening}))[^{mark}\r\n]*+"
        rows = rf"(?:(?:#[^\r\n]*+|{cell}(?:{mark}{cell})*+)(?:\r\n|\r|\n))*+"
        found = re.compile(rows.encode()).match(data, 0, end)
        return found.end() if found else 0


def _continued(lines: list[str], first: int) -> Iterator[str]:
    """The lines of one row, for as long as the csv module finds a quote still open."""
    for index in range(first, len(lines)):
        yield lines[index]
    raise BrokenQuote(first)
