"""Decide what each column holds, and which decimal mark and order of dates it uses."""

from collections.abc import Callable
from typing import cast

from ...errors import DataError
from ...features.columns import Kind
from ...support.arrays import Floats
from ...support.cached import cached_property
from ..source import Coded, Source, Style
from .clock import count_turns
from .convert import Converter
from .counts import CellCounts
from .dates import DAY
from .values import Missing

# Beside values this large, 1,234 is plausibly a thousand and more. Beside 2.5 it may be a slip.
_NEAR_A_THOUSAND = 100
_ORDERS = {True: "day first", False: "month first"}


class Survey:
    """The kinds and styles of a source's columns, worked out when first asked for."""

    def __init__(self, source: Source, missing: Missing) -> None:
        self.source = source
        self.missing = missing
        self.expected: dict[str, str] = {}  # By column, the `notation` of a model's training rows.
        self._evidence: dict[str, CellCounts] = {}
        self._scanned: set[str] = set()
        self._starts: dict[str, float] = {}

    def kind(self, column: str) -> Kind | None:
        """What the column holds, or None if it is empty."""
        if column in self.source.kinds:
            return self.source.kinds[column]
        if self.source.bare and not isinstance(cells := self.source.sample(column), Coded):
            return "date" if cells.dtype.kind in "Mm" else "number"
        seen = self._look(
            column, lambda seen: seen.kind is not None and (seen.in_digits or not seen.digits)
        )
        is_date = seen.kind == "number" and seen.in_digits and not self.source.bare
        return "date" if is_date else seen.kind

    def notation(self, column: str, kind: Kind) -> str:
        """What new rows, or an export, must know to read the column as it is read here.

        For numbers that is their unit of measure, and for dates "day first", "month first" or
        "digits", as in 20240314. It is empty if there is nothing to know.
        """
        style = self.style(column, kind)
        if style.day_first is not None:
            return _ORDERS[style.day_first]
        return "digits" if kind == "date" and self._in_digits(column) else style.measure

    def _in_digits(self, column: str) -> bool:
        return self._look(column, lambda seen: True).in_digits

    def style(self, column: str, kind: Kind) -> Style:
        """How to read the column as `kind`. What that assumes goes into the source's notes."""
        seen = self._evidence.get(column, CellCounts())
        if (
            kind == "text"
            and len(seen.measures) > 1
            and 2 * seen.measures.total() > seen.rows.total()
        ):
            units = ", ".join(sorted(seen.measures))
            self._note(f"{column!r} read as categories, since its units differ ({units})")
        if kind == "date" and self._in_digits(column):
            self._note(f"the numbers in {column!r} read as dates, with the year first")
        if kind == "text" or not isinstance(self.source.sample(column), Coded):
            return Style(kind, counts_days=self.source.bare)
        return self._date_style(column) if kind == "date" else self._number_style(column)

    def _date_style(self, column: str) -> Style:
        seen = self._look(
            column, lambda seen: bool(seen.day_first or (seen.kind and not seen.short))
        )
        if seen.n_colons == {1, 2}:  # As a stopwatch goes from 59:30 to 1:00:00.
            self._note(
                f"in {column!r}, 12:30 read as hours and minutes (write 0:12:30 for minutes)"
            )
        if seen.dial:
            if column not in self._starts:
                self._starts[column] = self._start(column, seen.dial)
            return Style(
                "date", counts_days=self.source.bare, dial=seen.dial, starts_at=self._starts[column]
            )
        day_first = None
        if seen.day_first:
            day_first = seen.day_first.most_common(1)[0][0]
        elif self.expected.get(column) in _ORDERS.values():
            day_first = self.expected[column] == _ORDERS[True]
        elif seen.short == {"."}:
            day_first = True  # Dates with dots have the day first wherever they are customary.
        if day_first is not None:
            self._note(f"{column!r} read with the {_ORDERS[day_first]}")
        return Style("date", day_first=day_first, counts_days=self.source.bare)

    def _start(self, column: str, dial: float) -> float:
        """The first time of a log whose clock starts over once, as at midnight; otherwise 0."""
        convert = Converter(f"column {column!r}", Style("date", dial=dial), self.missing)
        # The sample comes first: it shows most columns to be no log, without a pass.
        for cells in ([self.source.sample(column)], self.source.scan(column)):
            try:
                turns = count_turns((cast(Floats, convert(part, str)) for part in cells), dial)
            except DataError:
                return 0.0  # The pass over the rows will say where the cell is.
            if turns is None or self.source.whole:
                break
        if turns is None or not turns.n_turns:
            return 0.0
        event = "passes midnight" if dial == DAY else "passes the full hour"
        others = (c for c in self.source.columns if c != column and self.kind(c) == "date")
        dated = any(not self._look(other, lambda seen: True).dial for other in others)
        if turns.n_turns == 1 and turns.last < turns.first and not dated:
            later = "01:00 counts as 25:00" if dial == DAY else "01:00.0 counts as 61:00.0"
            self._note(f"{column!r} {event} and runs on, so {later} (write it so in new rows)")
            return turns.first
        if turns.n_turns == 1 or not dated:
            self._note(
                f"{column!r} {event} and starts over there (for the time since the start, "
                "give the date and the time in one column)"
            )
        return 0.0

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
        unit = self.expected.get(column) or seen.measure or unit
        if unit == "%":
            self._note(f"percentages in {column!r} read as fractions")
        elif unit in seen.measures:
            self._note(f"{column!r} read as numbers in {unit}")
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
        """The decimal marks that are beyond doubt in the table's columns of bare numbers."""
        columns = (self._look(column, lambda seen: True) for column in self.source.columns)
        return {
            mark
            for seen in columns
            if seen.kind == "number" and not seen.measures
            for mark in seen.marks
        }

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
