"""Find a block's names: in the nearest line above it that has its width and reads as names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from ..cells.values import Missing, rough_number
from ..names import folded
from .blocks import LineBlock, Scan
from .dialect import Comment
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
        self.scan = Scan(self.lines[block.floor : block.start + _ROWS_JUDGED], self.shape)
        self.roles = dict(enumerate(self.scan.roles, block.floor))
        self.widest = max((len(row.cells) for row in block.rows), default=0)
        self.above = range(block.start - 1, block.floor - 1, -1)

    def found(self, wanted: Sequence[str]) -> Header:
        """The first of the candidates, unless a later one has more of the user's names."""
        if not self.shape.typed:  # Among nothing but words, only its place tells a header.
            lines = range(self.block.start, min(self.block.start + _ROWS_JUDGED, self.block.end))
            return self.at(max(lines, key=lambda index: n_named(self.lines[index].words, wanted)))
        candidates = [*self._nearest(False), *self._nearest(True), *self._at_the_top()]
        others = [self.at(index) for index in self.above if wanted and self._is_names(index)]
        headers = [self.at(candidates[0]) if candidates else self.unnamed(), *others]
        return max(headers, key=lambda header: n_named(header.words, wanted))

    def at(self, index: int) -> Header:
        rows = filter(self._is_data, range(index + 1, self.block.start))
        return Header(index, self._names(index).words, next(rows, max(self.block.start, index + 1)))

    def unnamed(self) -> Header:
        faulty = takewhile(lambda i: self.scan.is_faulty_row(i - self.block.floor), self.above)
        return Header(None, [], min(filter(self._is_data, faulty), default=self.block.start))

    def _nearest(self, in_comment: bool) -> list[int]:
        """The nearest line of several words if it is names, or those that it adds units to."""
        worded = (i for i in self.above if self._has_words(i, in_comment))
        upward = range(next(worded, -1), self.block.floor - 1, -1)
        top: list[int] = []
        for index in takewhile(lambda i: self.lines[i].is_comment == in_comment, upward):
            top = [index] if self._is_names(index) else top
            if not self._is_units(index):
                break
        return [index for index in top if not self._is_in_list(index)]

    def _at_the_top(self) -> list[int]:
        """A line that is meant as names, though some are numbers or their count is wrong."""
        start = self.block.start
        for index in [i for i in self.above if not self.lines[i].is_rule][:1]:
            line = self.lines[index]
            if VALUE in line.shape:
                fits = self.shape.is_wide(line)
            else:  # Any line of words splits at its spaces.
                fits = line.n_filled > 1 and (index == 0 or not self.aligned)
                fits &= self.roles[index] is not Role.ODD
            is_text = TEXT in line.shape and not (line.is_comment or self._is_note(line))
            if fits and is_text and self._is_first(index):
                return [index]
        return [start] * _are_names(self.block.rows[:_ROWS_JUDGED], self.shape.typed)

    def _names(self, index: int) -> Line:
        """The line, less a label such as `Data:` before as many names as there are columns."""
        line = self.lines[index]
        extra = len(line.cells) - self.shape.width
        if extra > 0 and self.aligned and _LABEL.fullmatch(line.words[extra - 1]):
            return Line(
                line.number, (Comment if line.is_comment else list)(line.words[extra:]), Missing()
            )
        return line

    def _has_words(self, index: int, in_comment: bool) -> bool:
        """Whether the line is more than a gap, a banner, a faulty row or a few units."""
        line, role = self.lines[index], self.roles[index]
        is_banner = line.is_rule or line.n_filled < min(len(self.shape.dense), 2)
        is_row = self._is_data(index) or (role is Role.ODD and VALUE in line.shape)
        is_text = line.is_comment == in_comment and TEXT in line.shape and not (is_banner or is_row)
        return is_text and (self._is_names(index) or not self._is_units(index))

    def _is_names(self, index: int) -> bool:
        line = self._names(index)
        # Any line of words splits at its spaces, so there it must fit exactly.
        fits = len(line.cells) <= self.widest or not (self.aligned or line.is_comment)
        return fits and self.shape.is_names(line) and not self._is_note(line)

    def _is_note(self, line: Line) -> bool:
        """Whether the line is a setting or a sentence, or a title such as `Scan 1`."""
        is_cut_up = is_prose(line.words) or line.shape == TEXT + VALUE
        return line.is_setting or (self.aligned and is_cut_up)

    def _is_units(self, index: int) -> bool:
        """Whether most of the line is units or codes, or it repeats itself as no names do."""
        names = self._names(index - 1).words if index else []
        own = self.lines[index].words[: self.shape.least_width]
        # A name in a merged cell fills both lines.
        words = [word for p, word in enumerate(own) if word and [word] != names[p : p + 1]]
        repeats = len(set(words)) < min(len(words), len(set(names) - {""}))
        return 2 * sum(map(is_unit_or_code, words)) > len(words) or repeats

    def _is_data(self, index: int) -> bool:
        """Whether a line above the first good row is a faulty row, and not a part of the header."""
        line, role = self.lines[index], self.roles[index]
        if role is Role.ODD:
            is_units = VALUE in line.shape and self.shape.is_names(line)
            return not (is_units or line.is_rule or set(line.words) <= {"", "-"})
        is_unmeasured = role is Role.WORDS and TEXT not in line.at(self.shape.typed)
        return is_unmeasured or role is Role.ROW or (line.words == [""] and self.shape.width == 1)

    def _is_in_list(self, index: int) -> bool:
        """Whether two words are one of a list of settings, such as `Mode,sweep`."""
        under = [i for i in range(index + 1, self.block.start) if not self.lines[i].is_comment]
        rows = [self.lines[i] for i in under if self._is_data(i)]
        keys = [row.words[row.lead] for row in rows if self.shape.is_labelled(row)]
        between = [self.lines[i] for i in under if not self.lines[i].is_rule]
        apart = keys or any(line.is_blank or line.shape.rstrip() == TEXT for line in between)
        is_listed = len(keys) == len(set(keys)) > 1 or (bool(apart) and not self._is_first(index))
        return len(self.shape.dense) == 2 and is_listed and not self.lines[index].is_comment

    def _is_first(self, index: int) -> bool:
        """Whether the line above has another width, so that this one does not end a list."""
        before = self.lines[index - 1]
        is_other = before.is_comment or before.is_rule or before.is_setting
        return index == 0 or is_other or before.n_filled != self.lines[index].n_filled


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
