"""Sum a long table's highest degrees only if its sample shows that they are needed.

Every row pays for every term, and the last degree within the budget has most of them. So a default
fit's first pass stops short of it. The budget does not fall: if those terms explain anything, the
table is read again.
"""

from dataclasses import replace

import numpy as np

from ...settings import Settings
from ...sums.grams import float_grams
from ...sums.rows import Rows
from ...sums.training_data import TrainingData
from ...terms.polynomial.terms import Shape, Terms
from .defaults import default_top_degree

_FIRST_PASS_TERMS = 500
# Up to this many rows, a second pass costs little more than the test.
_CHEAP_ROWS = 30_000
# On 5,000 rows, a test at this many standard errors finds terms that cut the RMSE by about 1%.
_CRITICAL_Z = 2.5
# This share of the total weight on the diagonal keeps the factorization sound.
_RIDGE = 1e-11


def first_pass_degree(shape: Shape, settings: Settings) -> int:
    if settings.top_degree is not None:
        return settings.top_degree
    top = default_top_degree(shape, np.inf, settings)
    while settings.may_learn_terms and top > 1 and shape.count(top) > _FIRST_PASS_TERMS:
        top -= 1
    return top


def with_needed_degrees(data: TrainingData, settings: Settings) -> TrainingData:
    if not _stopped_short(data, settings) or spares_top_degrees(data, data.sample, settings):
        return data
    assert data.scanner is not None
    plan = replace(data.plan, degree=default_top_degree(data.shape, np.inf, settings))
    return replace(data, gathered=data.scanner(plan.gather, plan.merge), plan=plan)


def spares_top_degrees(data: TrainingData, rows: Rows, settings: Settings) -> bool:
    """Whether these rows of a long table's sample show that the first pass's degree is enough."""
    if not _stopped_short(data, settings) or data.n_rows <= _CHEAP_ROWS:
        return False
    top = default_top_degree(data.shape, np.inf, settings)
    return not _explain_more(data, rows, data.shape.terms(top))


def _stopped_short(data: TrainingData, settings: Settings) -> bool:
    may_stop = data.held is None and settings.may_learn_terms
    return may_stop and data.plan.degree < default_top_degree(data.shape, np.inf, settings)


def _explain_more(data: TrainingData, rows: Rows, terms: Terms) -> bool:
    """An F test of the terms beyond those of the first pass."""
    from scipy.linalg import lapack

    n_summed = terms.count(data.plan.degree)
    n_new, n_left = len(terms) - n_summed, min(len(rows), data.n_distinct) - len(terms)
    gram = float_grams(rows, np.zeros(len(rows), dtype=np.int64), terms, data.domain).subsets[0]
    factor, failed = lapack.dpotrf(gram + _RIDGE * gram[0, 0] * np.eye(len(gram)))
    if failed or n_left < n_new:
        return True
    # The last column holds the target along each term in turn, and then its residual.
    explained = np.square(factor[:, -1])
    f = explained[n_summed:-1].mean() / (explained[-1] / n_left)
    return bool(f > 1 + _CRITICAL_Z * np.sqrt(2 / n_new + 2 / n_left))
