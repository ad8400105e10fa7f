"""How near the summing kernels come to the processor's peak, on one core."""

import numba
import numpy as np
from timing import seconds, surface

from polyridge.sums.grams import EXACT_TERMS
from polyridge.sums.kernels import summing
from polyridge.sums.kernels.lanes import ONE_REGISTER, WIDTH, fma, load, spread, store
from polyridge.sums.kernels.layout import layout_of
from polyridge.sums.rows import Rows
from polyridge.terms.polynomial.terms import Shape

# Arithmetic instructions for each row, counted in the two kernels: (for a column, for a sum).
_PAIRED_WORK, _FLOAT_WORK = (15, 6), (2, 1)
_STEPS = 20_000_000
# Where a value takes two registers or more, twelve chains would spill and understate the peak.
_CHAINS = 12 if ONE_REGISTER else 6


@numba.njit
def _multiply_adds(room: np.ndarray, n_steps: int) -> None:
    """Independent chains, enough to keep every unit busy."""
    k = spread(0.5)
    a, b, c, d = load(room, 0), load(room, 1), load(room, 2), load(room, 3)
    e, f, g, h = load(room, 4), load(room, 5), load(room, 6), load(room, 7)
    m, n, o, p = load(room, 8), load(room, 9), load(room, 10), load(room, 11)
    for _ in range(n_steps):
        a, b, c, d = fma(k, k, a), fma(k, k, b), fma(k, k, c), fma(k, k, d)
        e, f = fma(k, k, e), fma(k, k, f)
        if _CHAINS == 12:
            g, h = fma(k, k, g), fma(k, k, h)
            m, n, o, p = fma(k, k, m), fma(k, k, n), fma(k, k, o), fma(k, k, p)
    store(room, 0, a + b + c + d + e + f + g + h + m + n + o + p)


def peak() -> float:
    """Multiply-adds a second."""
    fastest = min(seconds(lambda: _multiply_adds(np.ones(32), _STEPS)) for _ in range(5))
    return _CHAINS * WIDTH * _STEPS / fastest


def kernel_rate(n_rows: int, n_features: int, degree: int) -> float:
    """Useful operations a second, sorting and gathering included. One cell keeps to one thread."""
    X, y = surface(n_rows, n_features)
    rows, terms = Rows(X.T.copy(), y), Shape.numeric(n_features).terms(degree)
    paired, layout = len(terms) <= EXACT_TERMS, layout_of(terms)
    arguments = rows, summing.row_keys(rows, 0), 1, terms, rows.domain(False), paired
    fastest = min(seconds(lambda: summing.sum_subsets(*arguments)) for _ in range(6))
    for_column, for_sum = _PAIRED_WORK if paired else _FLOAT_WORK
    return n_rows * (for_column * len(layout.steps) + for_sum * layout.n_sums) / fastest
