"""Decide what each column holds, and which decimal mark and order of dates it uses."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...features.columns import Kind
from ..source import Cells, Coded, Source, Style
from .dates import Instant
from .numerals import Numeral, is_bound
from .values import Missing, interpret

# Numbers with this many times more distinct values than the words among them are measurements.
_VARIETY = 5
# Beside values this large, 1,234 is plausibly a thousand and more. Beside 2.5 it may be a slip.
_NEAR_A_THOUSAND = 100


@dataclass
class CellCounts:
    """What the cells seen so far say about a column."""

    rows: Counter[str] = field(default_factory=Counter)  # By kind.
    distinct: Counter[str] = field(default_factory=Counter)
    units: Counter[str] = field(default_factory=Counter)
    marks: Counter[str] = field(default_factory=Counter)  # Decimal marks, where a cell is clear.
    unclear: set[str] = field(default_factory=set)  # The marks in cells such as 1,234.
    grouped: bool = False  # Whether a clear cell, such as 1,234.5, has thousands marks.
    largest: float = 0.0  # Among the clear cells.
    day_first: Counter[bool] = field(default_factory=Counter)
    short: set[str] = field(default_factory=set)  # The separators in dates such as 01/02/2024.

    def add(self, cells: Cells, missing: Missing) -> None:
        if not isinstance(cells, Coded):
            present = np.ma.compressed(cells)
            kind = "date" if cells.dtype.kind in "Mm" else "number"
            self.rows[kind] += int(np.count_nonzero(present == present))
            return
        counts = np.bincount(cells.codes + 1, minlength=len(cells.values) + 1)[1:].tolist()
        for cell, count in zip(cells.values, counts, strict=True):
            found = interpret(cell, missing) if count else None
            if isinstance(found, Numeral):
                kind = "number"
                if found.unit != "stored":
                    self._add_numeral(found, str(cell), count)
            elif isinstance(found, Instant):
                kind = "date"
                if found.day_first is None or found.month_first is None:
                    self.day_first[found.month_first is None] += count
                elif found.separator:
                    self.short.add(found.separator)
            elif found is not None:
                kind = "number" if is_bound(found) else "text"
            else:
                continue
            self.rows[kind] += count
            self.distinct[kind] += 1

    def _add_numeral(self, numeral: Numeral, text: str, count: int) -> None:
        self.units[numeral.unit] += count
        if numeral.ambiguous:
            self.unclear.add("," if "," in text else ".")
            return
        self.largest = max(self.largest, abs(numeral.likely))
        if numeral.point is None or numeral.comma is None:
            decimal, thousands = ",." if numeral.point is None else ".,"
            self.marks[decimal] += count
            self.grouped |= thousands in text

    @property
    def kind(self) -> Kind | None:
        """What most cells are, or None if all are missing."""
        kind: Kind = "date" if self.rows["date"] > self.rows["number"] else "number"
        if not self.rows["text"]:
            return kind if self.rows[kind] else None
        varied = self.distinct[kind] >= _VARIETY * self.distinct["text"]
        return kind if varied or self.rows[kind] >= self.rows["text"] else "text"


class Survey:
    """The kinds and styles of a source's columns, worked out when first asked for."""

    def __init__(self, source: Source, missing: Missing) -> None:
        self.source = source
        self.missing = missing
        self._evidence: dict[str, CellCounts] = {}
        self._scanned: set[str] = set()

    def kind(self, column: str) -> Kind | None:
        """What the column holds, or None if it is empty."""
        if column in self.source.kinds:
            return self.source.kinds[column]
        if self.source.bare and not isinstance(cells := self.source.sample(column), Coded):
            return "date" if cells.dtype.kind in "Mm" else "number"
        return self._look(column, lambda seen: seen.kind is not None).kind

    def style(self, column: str, kind: Kind) -> Style:
        """How to read the column as `kind`. What that assumes goes into the source's notes."""
        if kind == "text" or not isinstance(self.source.sample(column), Coded):
            return Style(kind, counts_days=self.source.bare)
        return self._date_style(column) if kind == "date" else self._number_style(column)

    def _date_style(self, column: str) -> Style:
        seen = self._look(
            column, lambda seen: bool(seen.day_first or (seen.kind and not seen.short))
        )
        day_first = None
        if seen.day_first:
            day_first = seen.day_first.most_common(1)[0][0]
        elif seen.short == {"."}:
            day_first = True  # Dates with dots have the day first wherever they are customary.
        if day_first is not None:
            self._note(f"{column!r} read with the {'day' if day_first else 'month'} first")
        return Style("date", day_first=day_first, counts_days=self.source.bare)

    def _number_style(self, column: str) -> Style:
        seen = self._look(
            column, lambda seen: bool(seen.marks or not seen.unclear or self._borrowed_mark(seen))
        )
        if seen.marks:
            decimal = seen.marks.most_common(1)[0][0]
            grouped = seen.grouped or seen.largest >= _NEAR_A_THOUSAND
        else:
            decimal, grouped = self._borrowed_mark(seen), True
        grouped &= not self.source.mixed  # One file's thousands may be another's decimals.
        if decimal == "," and "," in {*seen.marks, *seen.unclear}:
            self._note("decimal commas")
        if decimal and grouped and (seen.grouped or seen.unclear - {decimal}):
            self._note(f"{'commas' if decimal == '.' else 'points'} in {column!r} mark thousands")
        if not decimal and seen.unclear == {"."} and self.source.separator == ";":
            self._note(f"points in {column!r} read as decimal points")
        unit = seen.units.most_common(1)[0][0] if seen.units else ""
        if unit == "%":
            self._note(f"percentages in {column!r} read as fractions")
        return Style("number", decimal, grouped, unit)

    def _borrowed_mark(self, seen: CellCounts) -> str:
        """The decimal mark for a column whose own cells do not tell it."""
        if not seen.unclear and self.source.whole:
            return ""
        marks = self._marks
        if len(marks) == 1:
            return next(iter(marks))
        if marks or len(seen.unclear) != 1:
            return ""
        # Semicolons separate cells where commas are decimal, and 950 beside 1,200 is a count.
        semicolons, counts = self.source.separator == ";", seen.largest >= _NEAR_A_THOUSAND
        if seen.unclear == {","}:
            return "," if semicolons else "." if counts else ""
        return "." if not semicolons else "," if counts else ""

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that are beyond doubt in the table's columns of numbers."""
        columns = (self._look(column, lambda seen: True) for column in self.source.columns)
        return {mark for seen in columns if seen.kind == "number" for mark in seen.marks}

    def _look(self, column: str, settled: Callable[[CellCounts], bool]) -> CellCounts:
        """The sample's evidence, and as much of the rest of the column's as settles the matter."""
        if column not in self._evidence:
            self._evidence[column] = CellCounts()
            self._evidence[column].add(self.source.sample(column), self.missing)
        seen = self._evidence[column]
        if not (settled(seen) or self.source.whole or column in self._scanned):
            for cells in self.source.scan(column):
                seen.add(cells, self.missing)
                if settled(seen):
                    return seen
            self._scanned.add(column)
        return seen

    def _note(self, phrase: str) -> None:
        if phrase not in self.source.notes:
            self.source.notes.append(phrase)
