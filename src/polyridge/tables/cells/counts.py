"""Count what a column's cells are, and how they are written."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...features.columns import Kind
from ..source import Cells, Coded
from .dates import DAY, Instant, days_of_digits
from .numerals import Numeral, is_bound
from .units import read_quantity
from .values import Missing, interpret

# Numbers with this many times more distinct values than the words among them are measurements.
_VARIETY = 5
# With a smaller share of its cells in one unit, a column is labels, such as 1A and 1B.
_ONE_UNIT_SHARE = 0.8
# One number of the right size in 27 is a valid YYYYMMDD, and one in 8 a valid YYYYMM. With this
# many different ones, and no other numbers, the odds of a chance are below 1 in 10,000.
_FEWEST_DAYS, _FEWEST_MONTHS = 3, 5
# Replicates fill at most one row of a 96-well plate, and two like groups may be chance.
_LARGEST_GROUP, _FEWEST_GROUPS = 12, 3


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
    dial: float = 0.0  # As in `Instant`, if any cell is a time without a date.
    n_colons: set[int] = field(default_factory=set)  # In each of those times.
    measures: Counter[str] = field(default_factory=Counter)  # The units in cells such as 0.5 kg.
    # The numbers, for as long as all could be dates such as 20240314.
    digits: set[float] | None = field(default_factory=set)

    def add(self, cells: Cells, missing: Missing) -> None:
        if not isinstance(cells, Coded):
            present = np.ma.compressed(cells)
            kind = "date" if cells.dtype.kind in "Mm" else "number"
            self.rows[kind] += int(np.count_nonzero(present == present))
            if kind == "number" and self.digits is not None:
                self._add_digits(np.unique(present[present == present]), missing)
            return
        counts = np.bincount(cells.codes + 1, minlength=len(cells.values) + 1)[1:].tolist()
        used = [
            (c, interpret(c, missing), n) for c, n in zip(cells.values, counts, strict=True) if n
        ]
        self._add_digits((n.likely for _, n, _ in used if isinstance(n, Numeral)), missing)
        for cell, found, count in used:
            if isinstance(found, str) and (quantity := read_quantity(found)):
                self.measures[quantity.unit] += count
                self.distinct[f"in {quantity.unit}"] += 1
                self._add_numeral(quantity, found, count)
            if isinstance(found, Numeral):
                kind = "number"
                if found.unit != "stored":
                    self.units[found.unit] += count
                    self._add_numeral(found, str(cell), count)
            elif isinstance(found, Instant):
                kind = "date"
                self.dial = max(self.dial, found.dial)
                if found.dial == DAY:
                    self.n_colons.add(str(cell).count(":"))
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

    def _add_digits(self, numbers: Iterable[float], missing: Missing) -> None:
        for number in map(float, numbers):
            if self.digits is None:
                return
            if number in missing.values or number in self.digits:
                continue
            if (days := days_of_digits(number)) is None:
                self.digits = None
            elif days == days:
                self.digits.add(number)

    def _add_numeral(self, numeral: Numeral, text: str, count: int) -> None:
        if numeral.ambiguous:
            self.unclear.add("," if "," in text else ".")
            return
        self.largest = max(self.largest, abs(numeral.likely))
        if numeral.point is None or numeral.comma is None:
            decimal, thousands = ",." if numeral.point is None else ".,"
            self.marks[decimal] += count
            self.grouped |= thousands in text

    @property
    def in_digits(self) -> bool:
        """Whether the numbers are dates. Months must span two years, or they may be readings."""
        numbers = self.digits or set()
        if max(numbers, default=0) < 1e6:
            return len(numbers) >= _FEWEST_MONTHS and len({n // 100 for n in numbers}) > 1
        return len(numbers) >= _FEWEST_DAYS and max(numbers) < 2 * min(numbers)

    @property
    def measure(self) -> str:
        """The commonest unit of measure, unless bare numbers are commoner still."""
        commonest = self.measures.most_common(1)
        return next((unit for unit, n in commonest if n >= self.rows["number"]), "")

    @property
    def kind(self) -> Kind | None:
        """What most cells are, or None if all are missing."""
        n_measured = self.measures[self.measure] + self.rows["number"]
        # A word that follows only one number may be part of a label, as in `1 Male`, `2 Female`.
        share = _ONE_UNIT_SHARE if self.distinct[f"in {self.measure}"] > 1 else 1
        if self.measure and n_measured >= share * self.rows.total():
            return "number"
        kind: Kind = "date" if self.rows["date"] > self.rows["number"] else "number"
        if not self.rows["text"]:
            return kind if self.rows[kind] else None
        varied = self.distinct[kind] >= _VARIETY * self.distinct["text"]
        return kind if varied or self.rows[kind] >= self.rows["text"] else "text"


def group_size(filled: Sequence[bool]) -> int:
    """How many rows each value stands for, if most have the same run of blanks below; else 1."""
    starts = np.flatnonzero([*filled, True])
    if starts[0] or not len(filled):
        return 1
    ((size, n_groups),) = Counter(np.diff(starts).tolist()).most_common(1)
    is_regular = n_groups >= _FEWEST_GROUPS and 3 * n_groups >= 2 * (len(starts) - 1)
    return int(size) if is_regular and size <= _LARGEST_GROUP else 1
