"""The array types that the modules hand to each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Keys = NDArray[np.uint64]
# Either float64, or objects that are many-digit numbers: the same formulas serve both.
Numbers = NDArray[Any]


def sorted_distinct(values: Floats) -> Floats:
    """`np.unique`, which imports `numpy.ma` and so would add 2% to a small fit's command."""
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


@np.errstate(all="ignore")
def blurred(values: Floats, column: Floats) -> Floats:
    """Values that may be saved without giving away a row of the column.

    Each is rounded to a halving of the column's range, and moves at most a quarter of the way to
    the next row. The ends of the range stay, and so does a value that several rows share.
    """
    ordered = np.sort(column)
    first, last = ordered.searchsorted(values), ordered.searchsorted(values, "right")
    gaps = np.minimum(values - ordered[first - 1], ordered[last % len(ordered)] - values)
    lower, span = ordered[0], ordered[-1] - ordered[0]
    unit = span * 2 ** np.floor(np.log2(gaps / span) - 1)
    rounded = lower + np.rint((values - lower) / unit) * unit
    return np.where((last - first < 2) & np.isfinite(rounded), rounded, values)


def least(values: Floats, count: int) -> Ints:
    """The places of up to `count` least finite values, in order. Of equal ones, the first."""
    cut = np.partition(values, count)[count] if len(values) > count else np.inf
    places = np.flatnonzero((values <= cut) & (values < np.inf))
    return places[np.argsort(values[places], kind="stable")[:count]]


def combined(coef: Floats, terms: Floats) -> Floats:
    """coef @ terms, which are overwritten, with a rounding that no thread or other row changes.

    Small terms come first, and the constant, which may be huge, last. BLAS would choose its own
    order, and so may NumPy in adding, but not in subtracting.
    """
    terms *= -coef[:, None]
    return np.asarray(np.subtract.reduce(terms[::-1], initial=0))
