"""Give each line a shape, one letter for each cell, and compare it with that of a table's rows."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..cells.numerals import is_bound
from ..cells.values import Missing, interpret, is_blank
from ..names import folded
from .dialect import Comment
from .words import Row, is_rule, words_of

BLANK, MISSING, VALUE, TEXT = " ", "?", "v", "t"  # A value is a number, a date or a time.

# Of a long file, the finder sees its first lines, and those on either side of each later change.
FIRST_LINES, _NEAR_A_CHANGE, _MOST_LINES = 400, 25, 2000
_ONES = str.maketrans("023456789", "1" * 9)
_DIGITS = re.compile(r"\d+")
_USUAL_MISSING = Missing()


def outline(keys: NDArray[Any]) -> list[int]:
    """The indices of the lines worth a look, given a key for each that like lines share."""
    wanted = np.arange(len(keys)) < FIRST_LINES
    for change in [*np.flatnonzero(keys[1:] != keys[:-1])[:_MOST_LINES].tolist(), len(keys) - 1]:
        wanted[max(change - _NEAR_A_CHANGE, 0) : change + _NEAR_A_CHANGE] = True
    return list(map(int, np.flatnonzero(wanted)[:_MOST_LINES]))


def _letter(cell: object, missing: Missing) -> str:
    if is_blank(cell):
        return BLANK
    found = interpret(cell, missing)
    if isinstance(found, str):
        return VALUE if is_bound(found) else TEXT
    return MISSING if found is None else VALUE


@lru_cache(4096)
def _is_value(ones: str) -> bool:
    return _letter(ones, _USUAL_MISSING) == VALUE


def masked(word: str) -> str:
    """The word with its numbers made alike, as those of `S1` and `S12` or of two page titles."""
    return _DIGITS.sub("1", word)


class Line:
    """A line of text or a row of a sheet."""

    def __init__(self, number: int, cells: Row, missing: Missing, count: int = 1) -> None:
        self.number, self.cells = number, cells
        self.count = count  # With the lines after it that the outline leaves out.
        # With every digit a 1, a column's numbers have few spellings, and each is judged once.
        self.shape = "".join(
            VALUE
            if isinstance(cell, str) and _is_value(cell.translate(_ONES))
            else _letter(cell, missing)
            for cell in cells
        )
        self.is_comment = isinstance(cells, Comment)
        self.n_filled = len(cells) - self.shape.count(BLANK)
        self.is_blank = not self.n_filled
        self.lead = len(cells) - len(self.shape.lstrip())  # The position of the first filled cell.

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.cells)

    @cached_property
    def is_rule(self) -> bool:
        return VALUE not in self.shape and is_rule(self.cells)

    @cached_property
    def is_setting(self) -> bool:
        """Whether it reads `Name: content` or `Name = content`."""
        if self.shape[self.lead : self.lead + 1] != TEXT:
            return False
        label = self.shape.partition(VALUE)[0] if VALUE in self.shape else self.shape.rstrip()[:-1]
        marked = [word.endswith((":", "=")) for word in self.words if word]
        return any(marked[: len(label.replace(BLANK, ""))]) and not marked[-1]

    @cached_property
    def key(self) -> tuple[str, ...]:
        """What a repeat of this line shares with it. Titles may differ in their numbers."""
        words = [folded(word) for word in self.words if word]
        is_names = self.n_filled > 1 and VALUE not in self.shape
        return tuple(words if is_names else map(masked, words))

    def at(self, positions: Iterable[int]) -> str:
        return "".join(self.shape[p : p + 1] or BLANK for p in positions)


def lines_of(rows: Sequence[tuple[int, Row]], missing: Missing) -> list[Line]:
    """The lines of rows that come with their numbers."""
    following = [number for number, _ in rows[1:]] + [number + 1 for number, _ in rows[-1:]]
    return [
        Line(number, cells, missing, max(after - number, 1))
        for (number, cells), after in zip(rows, following, strict=True)
    ]


class Role(Enum):
    """What a line is to a table."""

    GAP = auto()  # Blank, a rule or a comment.
    ROW = auto()
    ODD = auto()  # Meant as a row, but with missing values, a stray word or the wrong width.
    WORDS = auto()  # Of the table's width, without values: names, units, or a row of labels.
    REMARK = auto()  # Text that cannot be a row, such as a title or a setting.


@dataclass(frozen=True)
class RowShape:
    """What the rows of a table have in common. Positions count the cells of a row from 0."""

    width: int
    typed: tuple[int, ...]  # The positions that mostly hold values.
    dense: tuple[int, ...]  # Those that are mostly filled.

    @classmethod
    def of(cls, shapes: Sequence[str], mixed: Collection[int] = ()) -> "RowShape":
        """What most of the shapes have. `mixed` positions count as text, if others have values."""
        width = Counter(map(len, reversed(shapes))).most_common(1)[0][0]
        regular = (shape for shape in shapes if len(shape) == width)
        columns = list(enumerate(map("".join, zip(*regular, strict=True))))
        typed = tuple(p for p, column in columns if column.count(VALUE) > column.count(TEXT))
        return cls(
            width,
            tuple(p for p in typed if p not in mixed) or typed,
            tuple(p for p, column in columns if 2 * column.count(BLANK) < len(column)),
        )

    @property
    def least_width(self) -> int:
        """A row may leave off only those last cells that are usually blank."""
        return max(self.dense, default=0) + 1

    def has_width(self, line: Line) -> bool:
        """Whether the line reaches every usual cell, and has no value beyond the last."""
        return len(line.shape) >= self.least_width and VALUE not in line.shape[self.width :]

    def is_wide(self, line: Line) -> bool:
        """Whether the line fills most of the columns, as no title does."""
        n_filled = len(self.dense) - line.at(self.dense).count(BLANK)
        # The corner above a column of row names is often blank.
        corner = line.lead > 0 and n_filled == len(self.dense) - 1 > 0
        return self.has_width(line) and (2 * n_filled > len(self.dense) or corner)

    def is_names(self, line: Line) -> bool:
        """Whether the line has words where the rows have values."""
        typed = line.at(self.typed)
        worded = typed.count(TEXT) > typed.count(VALUE) and line.shape[line.lead] != VALUE
        return worded and self.is_wide(line) and not line.is_rule

    def is_labelled(self, line: Line) -> bool:
        """Whether the line starts with a word where the rows start with a value."""
        return line.lead in self.typed and line.shape[line.lead] == TEXT

    def is_tagged(self, row: Comment) -> bool:
        """Whether the # belongs to a label in the first column, as in #12 or #ff0000."""
        fits = len(row) == self.width > 0 and 0 not in self.typed
        return fits and re.fullmatch(r"\d+|[0-9a-fA-F]{6}", row[0]) is not None

    def role(self, line: Line) -> Role:
        fits, typed = self.has_width(line), line.at(self.typed)
        if isinstance(line.cells, Comment) and self.is_tagged(line.cells):
            return Role.ODD
        if line.is_blank or line.is_comment or (line.is_rule and (TEXT in line.shape or not fits)):
            return Role.GAP
        if VALUE in typed and TEXT not in typed and fits and BLANK not in line.at(self.dense):
            return Role.ROW
        if line.is_setting:
            return Role.REMARK
        if VALUE in typed and TEXT not in typed and self.is_wide(line):
            return Role.ROW
        is_unmeasured = fits and MISSING in typed and TEXT not in typed
        if VALUE in line.shape or TEXT not in line.shape or is_unmeasured:
            return Role.REMARK if self.is_labelled(line) and not fits else Role.ODD
        alone = line.n_filled == 1 < len(self.dense) and TEXT in typed
        return Role.WORDS if fits and not alone else Role.REMARK
