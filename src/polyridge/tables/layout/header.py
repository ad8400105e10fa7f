"""Find a block's names: in the nearest line above it that has its width and reads as names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..cells.values import Missing, rough_number
from ..names import folded, is_made_up
from .blocks import LineBlock, Scan
from .shapes import TEXT, VALUE, Line, Role
from .words import is_prose, is_unit_or_code

_YEARS = range(1800, 2200)
# This many rows are enough to judge the lines above them by.
_ROWS_JUDGED = 60
# What may stand before aligned names: `Data:`, or some program's mark for a comment.
_LABEL = re.compile(r".*[:=]|[;!/*~]+\w?")


def n_named(words: Sequence[str], wanted: Sequence[str]) -> int:
    """How many of the names that the user gave are among the words."""
    parts = {folded(part) for entry in wanted for part in (entry, *entry.split(","))}
    return len(parts & set(map(folded, filter(None, words))))


@dataclass(frozen=True)
class Header:
    line: int | None  # The index of the line with the names, if there is one.
    words: list[str]
    first_row: int  # The index of the first line after the names and their units.


class HeaderSearch:
    """The lines above one block."""

    def __init__(self, block: LineBlock, aligned: bool) -> None:
        self.block, self.lines, self.shape, self.aligned = block, block.lines, block.shape, aligned
        near = Scan(
            self.lines[block.floor : min(block.end, block.start + _ROWS_JUDGED)], self.shape
        )
        self.roles = dict(enumerate(near.roles, block.floor))
        self.widest = max((len(row.cells) for row in block.rows), default=0)
        self.above = range(block.start - 1, block.floor - 1, -1)

    def found(self, wanted: Sequence[str]) -> Header:
        index = self._nearest(wanted)
        index = self._in_comment() if index is None else index
        # The user knows best: a line with more of the names that were given wins.
        named = [i for i in self.above if wanted and self._is_names(i)]
        options = [index, *named]
        index = max(
            options, key=lambda i: 0 if i is None else n_named(self._names(i).words, wanted)
        )
        return self.at(self._among_rows() if index is None else index)

    def at(self, index: int | None) -> Header:
        if index is None:
            return Header(None, [], self._top_row())
        first = index + 1
        while first < self.block.start and not self._is_data(first):
            first += 1
        return Header(index, self._names(index).words, first)

    def _names(self, index: int) -> Line:
        """The line, less a label such as `Data:` before as many names as there are columns."""
        line = self.lines[index]
        extra = len(line.cells) - self.shape.width
        if extra > 0 and self.aligned and _LABEL.fullmatch(line.words[extra - 1]):
            return Line(line.number, line.cells[extra:], Missing())
        return line

    def _is_names(self, index: int) -> bool:
        line = self._names(index)
        if not self.shape.is_names(line) or line.is_setting:
            return False
        # Any line of words splits at its spaces, so there it must fit exactly.
        return not self.aligned or (len(line.cells) <= self.widest and not is_prose(line.words))

    def _is_data(self, index: int) -> bool:
        line, role = self.lines[index], self.roles[index]
        if role is Role.ODD:
            is_units = VALUE in line.shape and self.shape.is_names(line)
            return not (is_units or line.is_rule or set(line.words) <= {"", "-"})
        if role is Role.WORDS:
            return TEXT not in line.at(self.shape.typed)
        return role is Role.ROW or (line.words == [""] and self.shape.width == 1)

    def _nearest(self, wanted: Sequence[str]) -> int | None:
        """Walk up past gaps, banners and faulty rows to the first line of several words."""
        apart, labels = False, set()
        for index in self.above:
            line, role = self._names(index), self.roles[index]
            if role is Role.GAP or line.is_rule or (role is Role.REMARK and line.n_filled == 1):
                apart |= not (line.is_rule or line.is_comment)
            elif self._is_data(index) or (role is Role.ODD and VALUE in line.shape):
                labels |= {line.words[line.lead]} if self.shape.is_labelled(line) else set()
            elif self._is_names(index):
                top = self._above_units(index)
                doubtful = apart or labels or any(map(is_made_up, wanted))
                is_setting = len(self.shape.dense) == 2 and (
                    len(labels) > 1 or (doubtful and not self._stands_alone(top))
                )
                return None if is_setting else top
            elif not self._is_units(index):
                # Too few or too many names: better an error than a guess.
                sure = index == 0 or (not self.aligned and self._stands_alone(index))
                worded = (
                    VALUE not in line.shape
                    and not line.is_setting
                    and not (self.aligned and is_prose(line.words))
                )
                return index if sure and worded and not apart else None
        return None

    def _stands_alone(self, index: int) -> bool:
        """Whether the line above has another width, so that this one does not end a list."""
        before = self.lines[index - 1]
        alike = before.n_filled == self.lines[index].n_filled and not before.is_comment
        return index == 0 or not alike or before.is_rule

    def _above_units(self, index: int) -> int:
        """The line of names that the lines down to this one add units and codes to."""
        top, is_comment = index, self.lines[index].is_comment
        while index > self.block.floor and self._is_units(index):
            index -= 1
            if self.lines[index].is_comment != is_comment:
                break
            top = index if self._is_names(index) else top
        return top

    def _is_units(self, index: int) -> bool:
        """Whether most of the line is units or codes, or it repeats itself as no names do."""
        names = self._names(index - 1).words if index else []
        own = self.lines[index].words[: self.shape.least_width]
        # A name in a merged cell fills both lines.
        words = [word for p, word in enumerate(own) if word and [word] != names[p : p + 1]]
        repeats = len(set(words)) < min(len(words), len(set(names) - {""}))
        return 2 * sum(map(is_unit_or_code, words)) > len(words) or repeats

    def _in_comment(self) -> int | None:
        """The last comment with words, if it has one for each column."""
        for index in self.above:
            line = self._names(index)
            if self.lines[index].is_comment and TEXT in line.shape and not line.is_rule:
                is_sentence = is_prose(line.words) or re.search(r"\w{5}\.$", line.words[-1])
                fits = len(line.cells) == self.shape.width and VALUE not in line.shape
                return self._above_units(index) if fits and not is_sentence else None
        return None

    def _top_row(self) -> int:
        """The first row of a table without names, faulty ones included."""
        first = self.block.start
        for index in self.above:
            line = self.lines[index]
            is_row = self._is_data(index) and self.shape.has_width(line)
            if not is_row or self.shape.is_labelled(line) or not line.at(self.shape.typed).strip():
                break
            first = index
        return first

    def _among_rows(self) -> int | None:
        """A first line with numbers that are names, such as `x,2020`."""
        start = self.block.start
        line = self.lines[start - 1]
        if start - 1 in self.above and self.roles[start - 1] is Role.ODD and TEXT in line.shape:
            is_title = self.aligned and self.shape.width == 2  # Such as `Scan 1`.
            if self.shape.is_wide(line) and self._stands_alone(start - 1) and not is_title:
                return start - 1
        return start if _are_names(self.block.rows[:_ROWS_JUDGED], self.shape.typed) else None


def _are_names(rows: Sequence[Line], typed: Sequence[int]) -> bool:
    """Whether the first row's numbers are names, such as years or pandas' 0, 1, 2."""
    missing = Missing()
    rows = [row for row in rows if len(row.cells) > max(typed)]
    if len(rows) < 4:
        return False
    names = {
        p: name for p in typed if (name := rough_number(rows[0].cells[p], missing)) is not None
    }
    if len(names) < 2 or any(a >= b for a, b in pairwise(names.values())):
        return False
    if not all(name.is_integer() for name in names.values()):
        return False
    columns = {
        p: [v for row in rows[1:] if (v := rough_number(row.cells[p], missing)) is not None]
        for p in names
    }
    lead = min(names)
    # A run of measurements often starts at 0, 1 or far from the rest, but then x only rises.
    rising = all(a <= b for a, b in pairwise([names[lead], *columns[lead]]))
    if list(names.values()) == list(range(len(names))):
        texts = [word for row in rows[1:] for word in row.words]
        # What writes 2 as 2.0 would not have written these names bare.
        likely = len(names) > 3 or any(text.endswith(".0") for text in texts)
        likely |= not rising and any("." in text for text in texts)
        return likely and all("." not in word for word in rows[0].words)
    years = all(name in _YEARS for name in names.values())
    # Each must also lie further from its column than the column is wide.
    return (years or (len(names) > 2 and not rising)) and all(
        values and not 2 * min(values) - max(values) <= names[p] <= 2 * max(values) - min(values)
        for p, values in columns.items()
    )
