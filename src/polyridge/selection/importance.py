"""How much the held-out error rises when all of a feature's terms are dropped, from the sums."""

from collections.abc import Sequence

import numpy as np

from ..moments.folds import DEFAULT_FOLDS, shuffled_units
from ..moments.rows import Rows
from ..moments.sums import EXACT_TERMS, float_grams
from ..polynomial.terms import Terms
from ..solvers.penalty import leading, times
from ..solvers.problem import Problem
from ..support.arrays import Flags, Floats
from ..support.threads import each

# A ridge of at least this share of each term's mean square keeps float64 solves sound.
_LEAST_RIDGE = 1e-11


@np.errstate(all="ignore")
def held_out_without(
    problem: Problem, rows: Rows | None, terms: Terms, eta: float, drops: Sequence[Flags]
) -> Floats:
    """The held-out mean squared error of the full fit, then of the fit without each set of terms.

    With C the inverse of a fold's system and θ its solution, the solution without the terms S is
    θ − C[:, S]·C[S, S]⁻¹·θ[S]. So each fold is factorised once, however many features there are.
    """
    grams, n_terms = problem.grams, len(terms)
    if rows is not None and len(grams.subsets) == 1:
        # Leave-one-out kept no sums by fold.
        folds = shuffled_units(rows, problem.settings.seed) % DEFAULT_FOLDS
        grams = float_grams(rows, folds, terms, grams.domain)
    size, first = n_terms - 1, int(not problem.settings.intercept)
    prior, columns = leading(problem.float_prior, size), [*range(n_terms), -1]
    offsets = np.append(0.0, problem.float_offsets[[*range(size), -1]])
    subsets = grams.float_subsets()[:, np.array(columns)[:, None], columns] / float(problem.weight)
    for subset in subsets:
        # Into the penalty's own terms, less their offsets: first the columns, then the rows.
        for side in (subset, subset.T):
            side -= np.outer(side[:, 0], offsets)
            side[:, 1:-1] = times(side[:, 1:-1], prior)
    total = subsets.sum(axis=0)
    scale = 1 / np.sqrt(np.where(total.diagonal() > 0, total.diagonal(), 1))[first:-1]
    penalized = np.arange(first, n_terms) > 0
    sets = [np.flatnonzero(drop[first:]) for drop in drops]

    def errors_on(subset: Floats) -> Floats:
        training = total - subset
        ridge = penalized * np.maximum(2 * eta * training[0, 0] * scale**2, _LEAST_RIDGE)
        inverse = np.linalg.inv(
            scale[:, None] * training[first:-1, first:-1] * scale + np.diag(ridge)
        )
        theta = inverse @ (scale * training[first:-1, -1])
        fits = [theta] + [
            theta - np.linalg.solve(inverse[np.ix_(s, s)], theta[s]) @ inverse[s] for s in sets
        ]
        gaps = np.column_stack([-scale * np.array(fits), np.ones(len(fits))])
        return np.asarray((gaps @ subset[first:, first:] * gaps).sum(axis=1))

    return np.asarray(np.maximum(sum(each(errors_on, list(subsets), n_terms > EXACT_TERMS)), 0))
