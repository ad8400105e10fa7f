"""Evaluate a long expansion at many rows, in compiled code.

The operations and their order are those of `Expansion`, so a prediction does not depend on how many
rows it was asked for with.
"""

import numpy as np

from ..support.arrays import Floats, Ints
from ..support.compiling import kernel
from ..support.threads import each, single_blas
from .design import Design

# The functions are tabulated about this many values at a time, and summed for this many rows.
_TABLE_VALUES, _BLOCK = 2**20, 200


def evaluate(design: Design, coef: Floats, x: Floats) -> Floats:
    values, coef = np.empty(x.shape[1]), np.array(coef)
    terms = np.ascontiguousarray(np.pad(design.terms, ((0, 0), (0, 3))))
    n_rows = _BLOCK * (1 + _TABLE_VALUES // _BLOCK // max(_BLOCK, int(design.firsts[-1])))

    def run(start: int) -> None:
        own, found = x[:, start : start + n_rows], values[start : start + n_rows]
        functions, (rows, rises) = design.functions(own), design.rises(own)
        found[:] = _sum_terms(terms, coef, functions, np.empty((0, 0)))
        found[rows] = _sum_terms(terms, coef, functions.take(rows, axis=1), rises)

    with single_blas():
        each(run, range(0, x.shape[1], n_rows))
    return values


@kernel
def _sum_terms(terms: Ints, coef: Floats, functions: Floats, rises: Floats) -> Floats:
    sloped, values = len(rises) > 0, np.zeros(functions.shape[1])
    value, change = np.empty(_BLOCK), np.empty(_BLOCK)
    for start in range(0, len(values), _BLOCK):
        total = values[start : start + _BLOCK]
        for term in range(len(terms) - 1, -1, -1):
            if not sloped and not terms[term, 3:].any():
                # Most terms are done in one loop. Code 0 is the constant 1.
                rows, size = slice(start, start + _BLOCK), coef[term]
                a, b = functions[terms[term, 0], rows], functions[terms[term, 1], rows]
                c = functions[terms[term, 2], rows]
                for row in range(len(total)):
                    total[row] += size * (a[row] * b[row] * c[row])
                continue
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
