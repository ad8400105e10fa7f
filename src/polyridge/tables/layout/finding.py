"""Find the header and the first row of data among the top rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from ...features.columns import Kind
from ..cells.numerals import is_bound
from ..cells.values import Missing, as_text, interpret, is_blank, rough_number
from ..names import check_width, distinct, folded
from . import orange
from .dialect import Comment
from .words import Row, is_rule, is_unit, words_of

# Each cell's shape is one letter: blank, missing, a value (number or date), or text.
_BLANK, _MISSING, _VALUE, _TEXT = " ", "?", "v", "t"
# The columns are judged from the last of these rows, which lie beyond any titles.
TOP_ROWS, _BODY_ROWS = 400, 60
_YEARS = range(1800, 2200)
_NUMBERED_TITLE = re.compile(r"(?i:trial|table|experiment|exercise|figure|sheet|page) \d+")


@dataclass
class Layout:
    """Where the table is. Positions count the cells of a row from 0."""

    first_row: int  # The index of the first row under the header.
    width: int  # The cells in a regular row.
    header: tuple[str, ...]  # Folded, to know it again further down; empty if there is none.
    positions: dict[str, int]  # By name, for each column that has a name or any content.
    typed: frozenset[int]  # The positions that hold numbers or dates.
    least_width: int  # A row may leave off only those last cells that are usually blank.
    notes: list[str]
    kinds: dict[str, Kind] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)


class _Top:
    """The top rows and the shapes of their cells."""

    def __init__(self, rows: Sequence[Row], missing: Missing, aligned: bool) -> None:
        self.rows, self.missing = rows, missing
        self.shape = cache(self._shape)
        self.filled = [i for i, row in enumerate(rows) if self._counts(row)]
        top = self.filled[:TOP_ROWS]
        last = [i for i in top[-_BODY_ROWS:] if _VALUE in self.shape(i)]
        body = last[len(last) // 3 :] or top
        self.width = Counter(len(rows[i]) for i in reversed(body)).most_common(1)[0][0]
        shapes = [self.shape(i) for i in body if len(rows[i]) == self.width]
        columns = ["".join(column) for column in zip(*shapes, strict=True)]
        self.typed = [p for p, c in enumerate(columns) if c.count(_VALUE) > c.count(_TEXT)]
        self.dense = [p for p, c in enumerate(columns) if 2 * c.count(_BLANK) < len(c)]
        if aligned and len(top) > 1 and self._is_split_title(top[0]):
            del self.filled[0]

    @staticmethod
    def _counts(row: Row) -> bool:
        return not (isinstance(row, Comment) or all(map(is_blank, row)) or is_rule(row))

    def _shape(self, index: int) -> str:
        def letter(cell: object) -> str:
            found = interpret(cell, self.missing)
            if found is None or is_blank(cell):
                return _BLANK if is_blank(cell) else _MISSING
            return _TEXT if isinstance(found, str) and not is_bound(found) else _VALUE

        return "".join(map(letter, self.rows[index]))

    def at(self, index: int, positions: Sequence[int]) -> str:
        shape = self.shape(index).ljust(self.width)
        return "".join(shape[position] for position in positions)

    def is_wide(self, index: int) -> bool:
        """Whether the row fills most of the table's columns, as no title does."""
        n_filled = len(self.at(index, self.dense).replace(_BLANK, ""))
        # The corner above a column of row names is often blank.
        corner = self.shape(index)[0] == _BLANK and n_filled == len(self.dense) - 1
        return 2 * n_filled > len(self.dense) or (corner and n_filled > 0)

    def is_data(self, index: int) -> bool:
        typed = self.at(index, self.typed)
        return _VALUE in typed and _TEXT not in typed and self.is_wide(index)

    def is_names(self, index: int) -> bool:
        typed = self.at(index, self.typed)
        return typed.count(_TEXT) > typed.count(_VALUE) and self.is_wide(index)

    def _has_level(self, index: int) -> bool:
        """Whether a cell of the row comes again in a text column of the data."""
        data = [self.rows[i] for i in self.filled[:TOP_ROWS] if i > index and self.is_data(i)]
        return any(
            letter == _TEXT and any(row[p : p + 1] == self.rows[index][p : p + 1] for row in data)
            for p, letter in enumerate(self.shape(index))
        )

    def _is_split_title(self, index: int) -> bool:
        """Whether the row is a title such as `Trial 7`, cut at its space into a label and value."""
        if self.shape(index) != _TEXT + _VALUE or not self.typed:
            return False
        titled = self.width > 2 or _NUMBERED_TITLE.fullmatch(" ".join(words_of(self.rows[index])))
        return bool(titled) and not self._has_level(index)

    def header(self) -> tuple[int | None, int]:
        """The index of the header, if any, and that of the first row after it and its units."""
        first = next((i for i in self.filled if self.is_data(i)), None)
        if first is None:
            widest = [i for i in self.filled if self.is_wide(i)] or self.filled
            return widest[0], widest[0] + 1
        above = [i for i in self.filled if i < first]
        names = [i for i in above if self.is_names(i)]
        if (later := self._header_under_details(first, names)) is not None:
            first = next(i for i in self.filled if i > later and self.is_data(i))
            above = [i for i in self.filled if i < first]
            names = [i for i in above if self.is_names(i)]
        # A word in place of a number, in the first rows of data, makes them look like names.
        while len(names) > 1 and self._has_level(names[-1]):
            names.pop()
        if names and names[-1] != above[-1] and self._has_numbered_names(above[-1]):
            names.append(above[-1])
        if names:
            header = last = names[-1]
            while header - 1 in names and self._is_units(header, header - 1):
                header -= 1
            if is_rule(self.rows[last + 1]):
                last += 1
            elif last + 1 in above and _VALUE not in self.shape(last + 1):
                dashes = set(words_of(self.rows[last + 1])) <= {"", "-"}
                worded = _TEXT in self.at(last + 1, self.typed)
                last += dashes or (worded and self._is_units(last + 1, header))
            return header, last + 1
        for index in reversed(range(first)):
            row = self.rows[index]
            named = isinstance(row, Comment) and len(row) == self.width
            if named and _TEXT in self.shape(index) and _VALUE not in self.shape(index):
                units = index > 0 and len(self.rows[index - 1]) == self.width
                return index - (units and self._is_units(index, index - 1)), index + 1
        # Names of which some are numbers, or too few names: better an error than a guess.
        shape = self.shape(first - 1) if first - 1 in above else ""
        if _TEXT in shape and len(shape.replace(_BLANK, "")) > 1:
            return first - 1, first
        if self._has_numbered_names(first):
            return first, first + 1
        while first - 1 in above and _TEXT not in self.at(first - 1, self.typed):
            if (
                len(self.rows[first - 1]) != self.width
                or not self.at(first - 1, self.typed).strip()
            ):
                break
            first -= 1
        return None, first

    def _header_under_details(self, first: int, names: list[int]) -> int | None:
        """A later header, where the rows that seemed data are details such as `Rate,100`."""
        if self.width == 1:
            return None
        top = self.filled[:TOP_ROWS]
        for count, index in enumerate(top[: len(top) // 2 + 1]):
            if index > first and self.is_names(index) and _VALUE not in self.shape(index):
                repeated = any(self.rows[index] == self.rows[name] for name in names)
                apart = top[count - 1] != index - 1 or len(self.rows[first]) < self.width
                labelled = all(self.shape(i).lstrip()[0] == _TEXT for i in top[:count])
                follows = any(self.is_data(i) for i in top[count + 1 : count + 4])
                if follows and not repeated and labelled and (apart or not names):
                    return index
        return None

    def _is_units(self, index: int, header: int) -> bool:
        words, names = (list(filter(None, words_of(self.rows[i]))) for i in (index, header))
        if len(set(names)) < len(names) or len(names) < len(words):
            return False
        known = sum(map(is_unit, words))
        return 2 * known > len(words) or len(set(words)) < len(names) > 2

    def _has_numbered_names(self, index: int) -> bool:
        """Whether the row's numbers are names, such as years or pandas' 0, 1, 2, and not data."""

        def number(row: int, position: int) -> float | None:
            cells = self.rows[row][position : position + 1]
            return rough_number(cells[0], self.missing) if cells else None

        names = {p: name for p in self.typed if (name := number(index, p)) is not None}
        below = [i for i in self.filled[:TOP_ROWS] if i > index][:_BODY_ROWS]
        if len(names) < 2 or len(below) < 3 or any(a >= b for a, b in pairwise(names.values())):
            return False
        if not all(name.is_integer() for name in names.values()):
            return False
        columns = {p: [v for i in below if (v := number(i, p)) is not None] for p in names}
        lead = min(names)
        # A run of measurements often starts at 0, 1 or far from the rest, but then x only rises.
        rising = all(a <= b for a, b in pairwise([names[lead], *columns[lead]]))
        if list(names.values()) == list(range(len(names))):
            texts = [word for i in below for word in words_of(self.rows[i])]
            # What writes 2 as 2.0 would not have written these names bare.
            likely = len(names) > 3 or any(text.endswith(".0") for text in texts)
            likely |= not rising and any("." in text for text in texts)
            return likely and all("." not in word for word in words_of(self.rows[index]))
        years = all(name in _YEARS for name in names.values())
        # Each must also lie further from its column than the column is wide.
        return (years or (len(names) > 2 and not rising)) and all(
            values
            and not 2 * min(values) - max(values) <= names[p] <= 2 * max(values) - min(values)
            for p, values in columns.items()
        )


def find_layout(
    rows: Sequence[Row], missing: Missing, name: str, aligned: bool = False
) -> Layout | None:
    """The layout of a table that starts with these rows, or None if they hold nothing."""
    check_width(max(map(len, rows), default=0), name)
    if not any(map(_Top._counts, rows)):
        return None
    top = _Top(rows, missing, aligned)
    notes: list[str] = []
    declared = orange.from_rows(*map(words_of, rows[:3])) if len(rows) >= 3 else []
    header, first_row = (0, 3) if declared else top.header()
    words = [] if header is None else words_of(rows[header])
    if header is not None and not declared:
        declared = [orange.from_prefix(word) for word in words]
        if not all(map(is_rule, rows[header + 1 : first_row])):
            notes.append("units row skipped")
        if _VALUE in top.shape(header):
            notes.append(f"numbers in the row {', '.join(words[:3])} ... taken as column names")
    above = rows[: first_row if header is None else header]
    if n_above := sum(not all(map(is_blank, row)) for row in above):
        notes.insert(0, f"{n_above} row{'s' * (n_above > 1)} above the table skipped")
    if header is None:
        notes.append("no header row, so the columns are called column1, column2, ...")

    body = [rows[i] for i in top.filled if i >= first_row]
    if header is not None and len(words) == top.width - 1 and _has_row_names(body, top.width):
        declared.insert(0, orange.Declared("", None, None))
    width = len(declared) or top.width
    declared += [orange.Declared("", None, None)] * (width - len(declared))
    names = distinct([column.name for column in declared], notes)
    positions = {
        names[p]: p
        for p, column in enumerate(declared)
        if column.name or any(len(row) > p and not is_blank(row[p]) for row in body)
    }
    needed = [p for p in top.dense if p < width]
    return Layout(
        first_row,
        width,
        tuple(map(folded, words)),
        positions,
        frozenset(top.typed),
        max(needed, default=0) + 1,
        notes,
        {names[p]: column.kind for p, column in enumerate(declared) if column.kind},
        {names[p]: column.role for p, column in enumerate(declared) if column.role},
    )


def _has_row_names(body: Sequence[Row], width: int) -> bool:
    """Whether the first cells are the row names that R writes without a header for them."""
    names = [as_text(row[0]).strip() for row in body]
    if len(set(names)) < len(names) or any(len(r) != width or is_blank(r[-1]) for r in body):
        return False
    counted = names == [str(number + 1) for number in range(len(names))]
    # Whole numbers all along the row may be decimal commas cut in two.
    cut = all(re.fullmatch(r"\s*-?\d+\s*", as_text(cell)) for row in body for cell in row[-2:])
    return (counted and not cut) or not any(re.fullmatch(r"[-+\d.]+", name) for name in names)
