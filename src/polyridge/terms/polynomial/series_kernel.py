"""Evaluate a long series at many rows, in compiled code.

The operations and their order are those of `Basis.at` and `Series`, so no bit of a prediction
depends on how many rows it was asked for with.
"""

import numpy as np

from ...support.arrays import Floats, Ints
from ...support.compiling import kernel
from ...support.threads import each, thread_count

# Rows at a time. The table of 2,000 terms then fits the second-level cache.
_BLOCK = 32


def evaluate(steps: Ints, coef: Floats, u: Floats, direction: Floats | None) -> Floats:
    """The series at the mapped rows u, plus its slope along `direction` if that is given."""
    n_rows, coef = u.shape[1], np.array(coef)
    values = np.empty(n_rows)

    def run(rows: slice) -> None:
        along = np.empty((0, 0)) if direction is None else np.array(direction[:, rows], order="C")
        _sum_terms(steps, coef, np.array(u[:, rows], order="C"), along, values[rows])

    size = -(-n_rows // thread_count()) or 1
    each(run, [slice(start, start + size) for start in range(0, n_rows, size)])
    return values


@kernel
def _sum_terms(steps: Ints, coef: Floats, u: Floats, direction: Floats, values: Floats) -> None:
    sloped = len(direction) > 0
    table, slopes = np.ones((len(steps), _BLOCK)), np.zeros((len(steps), _BLOCK))
    points, along = np.zeros((len(u), _BLOCK)), np.zeros((len(u), _BLOCK))
    new, total = np.empty(_BLOCK), np.empty(_BLOCK)
    for start in range(0, len(values), _BLOCK):
        count = min(_BLOCK, len(values) - start)
        for axis in range(len(u)):
            for row in range(count):
                points[axis, row] = u[axis, start + row]
                along[axis, row] = direction[axis, start + row] if sloped else 0.0
        for term in range(1, len(steps)):
            # Unsigned indices need no test for a negative one, and `new` overlaps nothing, so the
            # loops over rows are vectorised.
            place, once = np.uint64(steps[term, 0]), np.uint64(steps[term, 1])
            twice, times = np.uint64(max(steps[term, 2], 0)), 1.0 + (steps[term, 2] >= 0)
            for row in range(_BLOCK):
                product = times * points[place, row] * table[once, row]
                new[row] = product - (times - 1) * table[twice, row]
            for row in range(_BLOCK):
                table[np.uint64(term), row] = new[row]
            if sloped:
                for row in range(_BLOCK):
                    change = points[place, row] * slopes[once, row]
                    change += along[place, row] * table[once, row]
                    new[row] = times * change - (times - 1) * slopes[twice, row]
                for row in range(_BLOCK):
                    slopes[np.uint64(term), row] = new[row]
        for row in range(_BLOCK):
            total[row] = 0.0
        for back in range(len(steps)):
            at = np.uint64(len(steps) - 1 - back)
            weight = coef[at]
            if sloped:
                for row in range(_BLOCK):
                    total[row] += weight * (table[at, row] + slopes[at, row])
            else:
                for row in range(_BLOCK):
                    total[row] += weight * table[at, row]
        for row in range(count):
            values[start + row] = total[row]
