"""Functions of a date's day of the week."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..support.arrays import Floats, Ints
from .factor import Factor, Form, Written, between
from .levels import in_marks
from .tree import Call, Node, Number, Operation, Sum, Variable

# Day 0, which is 1970-01-01, was this many days after a Monday.
DAYS_AFTER_MONDAY = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Weekdays(Factor):
    """Function j is table[j, weekday] for the whole of a day, with Monday first."""

    kind: ClassVar[str] = "weekdays"

    table: Floats

    @property
    def size(self) -> int:
        return len(self.table)

    @property
    def order(self) -> int:
        return 0

    def values(self, x: Floats) -> Floats:
        return self.table.take(weekday_of(x), axis=1)

    def slopes(self, x: Floats) -> Floats:
        return np.zeros((self.size, len(x)))

    def cuts(self, start: float, end: float) -> Floats:
        return between(np.arange(np.floor(start), np.ceil(end), dtype=float), start, end)

    def written(self, x: Node, form: Form) -> Written:
        days = Sum((Call("floor", x), Number(float(DAYS_AFTER_MONDAY))))
        return in_marks(self.table, Variable("u", Operation(days, "%", Number(7.0))))

    def is_well_formed(self) -> bool:
        return self.table.shape[1:] == (7,)


def weekday_of(days: Floats) -> Ints:
    """0 for a Monday, to 6 for a Sunday."""
    return np.asarray((np.floor(np.nan_to_num(days)) + DAYS_AFTER_MONDAY) % 7, dtype=np.int64)
