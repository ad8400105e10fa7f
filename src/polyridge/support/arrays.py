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
