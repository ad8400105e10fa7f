"""Evaluate a long expansion at many rows, in compiled code.

The operations and their order are those of `Expansion`, so a prediction does not depend on how many
rows it was asked for with.
"""

import numpy as np

from ..support.arrays import Floats, Ints
from ..support.compiling import kernel
from ..support.threads import each, single_blas
from .design import Design

# The functions' values are tabulated for this many rows at a time, and summed for this many.
_TABLE_ROWS, _BLOCK = 4096, 128


def evaluate(design: Design, coef: Floats, x: Floats) -> Floats:
    values, terms, coef = np.empty(x.shape[1]), np.array(design.terms, order="C"), np.array(coef)

    def run(start: int) -> None:
        own, found = x[:, start : start + _TABLE_ROWS], values[start : start + _TABLE_ROWS]
        functions, (rows, rises) = design.functions(own), design.rises(own)
        found[:] = _sum_terms(terms, coef, functions, np.empty((0, 0)))
        found[rows] = _sum_terms(terms, coef, functions.take(rows, axis=1), rises)

    with single_blas():
        each(run, range(0, x.shape[1], _TABLE_ROWS))
    return values


@kernel
def _sum_terms(terms: Ints, coef: Floats, functions: Floats, rises: Floats) -> Floats:
    sloped, values = len(rises) > 0, np.zeros(functions.shape[1])
    value, change = np.empty(_BLOCK), np.empty(_BLOCK)
    for start in range(0, len(values), _BLOCK):
        total = values[start : start + _BLOCK]
        for term in range(len(terms) - 1, -1, -1):
            value[:], change[:] = 1.0, 0.0
            for code in terms[term]:
                if not code:
                    continue
                own = functions[code, start : start + _BLOCK]
                if sloped:
                    rise = rises[code, start : start + _BLOCK]
                    for row in range(len(total)):
                        change[row] = change[row] * own[row] + value[row] * rise[row]
                for row in range(len(total)):
                    value[row] *= own[row]
            for row in range(len(total)):
                total[row] += coef[term] * (value[row] + change[row])
    return values
