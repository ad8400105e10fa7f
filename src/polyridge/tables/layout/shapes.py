"""Give each line a shape, one letter for each cell, and compare it with that of a table's rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.cached import cached_property
from ..cells.numerals import is_bound
from ..cells.values import Missing, interpret, is_blank
from ..names import folded
from .dialect import Comment
from .words import FURTHER_LABEL, Row, is_rule, words_of

BLANK, MISSING, VALUE, TEXT = " ", "?", "v", "t"  # A value is a number, a date or a time.
Key = tuple[str, ...]

# Of a long file, the finder sees its first lines, and those on either side of each later change.
FIRST_LINES, _NEAR_A_CHANGE, _MOST_LINES = 400, 25, 2000
_ONES = str.maketrans("023456789", "1" * 9)
_DIGITS = re.compile(r"\d+")
_USUAL_MISSING = Missing()
_MARKS = (":", "=")
# This many values in a row make a column of values, however many settings lie around them.
_UNBROKEN = VALUE * 3
# Up to this share of words among values are faults or titles. More make a column of labels.
_STRAY_SHARE = 0.2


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
        before_value = self.words[: len(self.shape.partition(VALUE)[0])]
        last = next(filter(None, reversed(self.words)), "")
        return any(word.endswith(_MARKS) for word in before_value) and not last.endswith(_MARKS)

    @cached_property
    def labels(self) -> list[tuple[int, str]]:
        """Its cells of text, with their positions."""
        cells = enumerate(zip(self.cells, self.shape, strict=True))
        return [(p, masked(str(cell).strip())) for p, (cell, letter) in cells if letter == TEXT]

    @cached_property
    def key(self) -> Key:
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
    def of(cls, lines: Sequence[Line]) -> "RowShape":
        """What most of the lines have."""
        widths = Counter(len(line.shape) for line in reversed(lines))
        width = widths.most_common(1)[0][0]
        lines = [line for line in lines if len(line.shape) == width]
        columns = list(enumerate(map("".join, zip(*(n.shape for n in lines), strict=True))))
        typed = [
            p
            for p, column in columns
            if column.count(VALUE) > column.count(TEXT) or _UNBROKEN in column
            if not _holds_labels(lines, p, column)
        ]
        dense = [p for p, column in columns if 2 * column.count(BLANK) < len(column)]
        # Words after the last value are optional if several rows lack them. One may be cut short.
        if typed and widths[typed[-1] + 1] > 1:
            dense = [p for p in dense if p <= typed[-1]]
        return cls(width, tuple(typed), tuple(dense))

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

    def is_header(self, line: Line) -> bool:
        """Whether the line can only be names: a word for every value, and not always the same."""
        worded = set(line.at(self.typed)) == {TEXT}
        return worded and self.is_names(line) and len(set(line.words) - {""}) > 1

    def is_labelled(self, line: Line) -> bool:
        """Whether the line starts with a word where the rows start with a value."""
        return line.lead in self.typed and line.at([line.lead]) == TEXT

    def is_tagged(self, row: Comment) -> bool:
        """Whether the # belongs to a label in the first column, as in #12 or #ff0000."""
        fits = len(row) == self.width > 0 and 0 not in self.typed
        return fits and re.fullmatch(r"\d+|[0-9a-fA-F]{6}", row[0]) is not None

    @cached_property
    def _of_rows(self) -> set[str]:
        """The shapes met so far that make a row."""
        return set()

    def role(self, line: Line) -> Role:
        if line.shape in self._of_rows and not line.is_comment:
            return Role.ROW
        fits, typed = self.has_width(line), line.at(self.typed)
        if isinstance(line.cells, Comment) and self.is_tagged(line.cells):
            return Role.ODD
        if line.is_blank or line.is_comment or (line.is_rule and (TEXT in line.shape or not fits)):
            return Role.GAP
        if VALUE in typed and TEXT not in typed and self.is_wide(line):
            self._of_rows.add(line.shape)
            return Role.ROW
        is_unmeasured = fits and MISSING in typed and TEXT not in typed
        is_worded = TEXT in line.shape and VALUE not in line.shape and not is_unmeasured
        is_alone = line.n_filled == 1 < len(self.dense) and TEXT in typed
        if line.is_setting or is_alone or (not fits and (is_worded or self.is_labelled(line))):
            return Role.REMARK
        return Role.WORDS if is_worded else Role.ODD


def _holds_labels(lines: Sequence[Line], position: int, letters: str) -> bool:
    """Whether a column is labels, some of which are numbers, as in 1.0, beta, 2.0, beta.

    Settings differ in that they lie above all the values, and results in that each comes once.
    """
    words = {i: lines[i].words[position] for i, letter in enumerate(letters) if letter == TEXT}
    words = {i: word for i, word in words.items() if not FURTHER_LABEL.fullmatch(word)}
    if not words:
        return False
    first, last, counts = letters.index(VALUE), letters.rindex(VALUE), Counter(words.values())
    is_mixed = any(
        VALUE not in lines[i].shape or (first < i and (i < last or counts[word] > 1))
        for i, word in words.items()
    )
    return is_mixed and len(words) > _STRAY_SHARE * len(lines)
