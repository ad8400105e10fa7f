"""Many-digit arithmetic, on NumPy arrays whose objects are FLINT's `arb` numbers.

Each function here also takes float64 arrays, so one formula serves both precisions.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx

from ...support.arrays import Floats, Numbers

# FLINT's precision belongs to the whole process, so threads take turns.
_turn = threading.RLock()
_to_arb = np.frompyfunc(arb, 1, 1)


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Compute with this many bits inside the block."""
    with _turn, ctx.workprec(bits):
        yield


def widen(values: Floats) -> Numbers:
    """The same values as many-digit numbers."""
    return np.asarray(_to_arb(values), dtype=object)


def like(model: Numbers, values: Floats) -> Numbers:
    """`values` in the arithmetic of `model`."""
    return widen(values) if model.dtype == object else values


def narrow(values: Numbers) -> Floats:
    """The nearest float64 values."""
    return np.asarray(values, dtype=np.float64)


def product(*factors: Numbers) -> Numbers:
    """The product of matrices."""
    if all(factor.dtype != object for factor in factors):
        return np.linalg.multi_dot(factors)  # type: ignore[no-any-return]
    result = to_flint(factors[0])
    for factor in factors[1:]:
        # Error bounds are dropped: they grow far faster than errors, and cost FLINT digits.
        result = (result * to_flint(factor)).mid()
    return from_flint(result)


def to_flint(matrix: Numbers) -> Any:
    return arb_mat(*matrix.shape, matrix.ravel().tolist())


def from_flint(matrix: Any) -> Numbers:
    shape = matrix.nrows(), matrix.ncols()
    return np.fromiter(matrix.entries(), dtype=object, count=shape[0] * shape[1]).reshape(shape)
