"""Turn a column's raw cells into numbers, days or labels, or say which cell is wrong."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import DataError
from ...features.columns import Labels, Values
from ...support.arrays import Floats
from ..source import Cells, Coded, Style
from .dates import Instant, as_elapsed, days_of_array, days_of_digits
from .numerals import FOOTNOTE_MARKS, Numeral
from .units import read_quantity
from .values import Missing, interpret, label, shown

# What the surrogateescape handler leaves of a byte that the encoding does not allow.
UNDECODED = re.compile("[\udc80-\udcff]")
_OR_MISSING = "Correct the cell, or pass --na={cell} to treat it as missing."
_NOT_A_NUMBER = "is not a number. " + _OR_MISSING
_NOT_A_DATE = "is not a date. Write it as YYYY-MM-DD, or pass --na={cell} to treat it as missing."
_WRONG_ENCODING = "is not in the encoding of the lines above. Name it, as in --encoding cp1252."
# As a count of days this lies beyond the year 2400, and as YYYYMM it is January 1900.
_FIRST_IN_DIGITS = 190_001

Note = Callable[[str], None]


class _BadCell(Exception):
    """What is wrong with a cell, as the rest of a sentence that starts with the cell."""

    def __init__(self, complaint: str, row: int = 0) -> None:
        self.complaint = complaint
        self.row = row


@dataclass(frozen=True)
class Converter:
    """Reads one column in one style."""

    what: str  # For messages, such as "column 'speed'".
    style: Style
    missing: Missing
    nonnegative: bool = False

    def __call__(
        self, cells: Cells, place: Callable[[int], str], note: Note = lambda phrase: None
    ) -> Values:
        try:
            return self._labels(cells) if self.style.kind == "text" else self._floats(cells, note)
        except _BadCell as bad:
            row = bad.row
            cell = shown(cells.values[cells.codes[row]] if isinstance(cells, Coded) else cells[row])
            complaint = bad.complaint.replace("{cell}", cell)
            raise DataError(f"{place(row)}, {self.what}: {cell} {complaint}") from None

    def _labels(self, cells: Cells) -> Labels:
        coded = cells if isinstance(cells, Coded) else distinct_values(cells)
        code_of: dict[str, int] = {}

        def code(cell: object) -> int:
            level = label(cell, self.missing)
            if level is None:
                return -1
            if not level.isascii() and UNDECODED.search(level):
                raise _BadCell(_WRONG_ENCODING)
            return code_of.setdefault(level, len(code_of))

        codes = np.array(_each_used(coded, code, -1), np.int32)[coded.codes]
        return Labels(codes, tuple(code_of))

    def _floats(self, cells: Cells, note: Note) -> Floats:
        is_date = self.style.kind == "date"
        if is_date and not isinstance(cells, Coded) and cells.dtype.kind not in "Mm":
            are_days = self.style.counts_days and not (cells >= _FIRST_IN_DIGITS).any()
            cells = cells if are_days else distinct_values(cells)
        if isinstance(cells, Coded):
            read = self._day if is_date else partial(self._number, note=note)
            values = np.array(_each_used(cells, read, nan), np.float64)[cells.codes]
        else:
            values = self._from_array(cells)
        if self.style.kind == "number":
            for value in self.missing.values:
                # A float32 holds the user's -99.9 only to its own precision.
                if not isinstance(cells, Coded) and cells.dtype.kind == "f":
                    with np.errstate(over="ignore"):
                        value = float(cells.dtype.type(value))
                values = np.where(values == value, nan, values)
        if (wrong := np.isinf(values)).any():
            raise _BadCell("is infinite. " + _OR_MISSING, int(wrong.argmax()))
        if self.nonnegative and (wrong := values < 0).any():
            raise _BadCell("is negative. Weights must be 0 or more.", int(wrong.argmax()))
        return values

    def _from_array(self, cells: NDArray[Any]) -> Floats:
        data, is_date = np.asarray(cells), cells.dtype.kind in "Mm"
        values = days_of_array(data) if is_date else data.astype(np.float64, copy=False)
        if type(cells) is not np.ndarray:
            values = np.where(np.ma.getmaskarray(cells), nan, values)
        if is_date and self.style.kind != "date" and (present := ~np.isnan(values)).any():
            raise _BadCell(_NOT_A_NUMBER, int(present.argmax()))
        return values

    def _number(self, cell: object, note: Note) -> float:
        found, style = interpret(cell, self.missing), self.style
        if found is None:
            return nan
        if isinstance(found, str) and style.unit:
            found = read_quantity(found) or found
        # Among masses in kg, a bare 0 is in kg too. Among percentages it may be a fraction.
        if style.measure and getattr(found, "unit", None) not in (style.unit, "stored", ""):
            note(f"cells in {self.what} that are not in {style.unit} read as blank")
            return nan
        if not isinstance(found, Numeral):
            raise _BadCell(_NOT_A_NUMBER)
        if not style.measure and found.unit not in (style.unit, "stored"):
            raise _BadCell("is not written like the rest of its column. " + _OR_MISSING)
        if isinstance(cell, str) and cell.rstrip()[-1] in FOOTNOTE_MARKS:
            note(f"the mark {cell.rstrip()[-1]} after numbers in {self.what} ignored")
        if found.ambiguous:
            mark = "," if "," in str(cell) else "."
            if mark != (style.decimal or ".") and not (style.decimal and style.grouped):
                raise _BadCell(
                    f"could be {found.point:g} or {found.comma:g}, as its mark could be decimal or "
                    "separate thousands. Save the numbers with decimal points and no other marks."
                )
        value = found.comma if style.decimal == "," else found.point
        if value is None and not style.decimal:
            value = found.comma
        if value is None:
            marks = "commas" if style.decimal == "," else "points"
            raise _BadCell(f"does not fit the decimal {marks} of the other cells. " + _OR_MISSING)
        return value

    def _day(self, cell: object) -> float:
        found, day_first = interpret(cell, self.missing), self.style.day_first
        if found is None or (isinstance(found, Numeral) and found.point in self.missing.values):
            return nan
        if isinstance(found, Numeral):
            is_count = self.style.counts_days and found.unit == "stored"
            in_digits = None if self.style.dial else days_of_digits(found.likely)
            if is_count and (in_digits is None or np.isnan(in_digits)):
                return found.likely
            if in_digits is not None:
                return in_digits
        if not isinstance(found, Instant):
            raise _BadCell(_NOT_A_DATE)
        possible = {days for days in found[:2] if days is not None}
        if self.style.dial:
            return self._time(min(possible), has_date=not found.dial)
        if day_first is None and len(possible) > 1:
            raise _BadCell(
                "is ambiguous: the day or the month could come first, and no date in the column "
                "tells which. Write the dates in ISO form, as YYYY-MM-DD."
            )
        days = possible.pop() if day_first is None else found[:2][0 if day_first else 1]
        if days is None:
            raise _BadCell(
                f"does not have the {'day' if day_first else 'month'} first, as other dates in "
                "the column do. Write the dates in ISO form, as YYYY-MM-DD."
            )
        return days

    def _time(self, days: float, has_date: bool) -> float:
        if not has_date:
            return days + (self.style.dial if days < self.style.starts_at else 0.0)
        if (elapsed := as_elapsed(days)) is None:
            raise _BadCell("has a date, among times that have none. Give every row its date.")
        return elapsed


def distinct_values(array: NDArray[Any]) -> Coded:
    values, inverse = np.unique(np.asarray(array), return_inverse=True)
    return Coded(np.where(np.ma.getmaskarray(array), -1, inverse).astype(np.int32), list(values))


def _each_used(cells: Coded, read: Callable[[object], float], absent: float) -> list[float]:
    """`read` of each value that some row holds, then `absent` for code -1 to find."""
    results = [absent] * (len(cells.values) + 1)
    used = np.zeros(len(results), np.bool_)
    used[cells.codes] = True
    for code in np.flatnonzero(used[:-1]).tolist():
        try:
            results[code] = read(cells.values[code])
        except _BadCell as bad:
            raise _BadCell(bad.complaint, int((cells.codes == code).argmax())) from None
    return results
