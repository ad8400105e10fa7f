"""Write a blend of the learner's fits as one expansion."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...solvers.linear import LinearFit
from ...support.arrays import Floats
from ...terms.expansion import Expansion
from ..task import Task
from . import term_sets
from .member import Member
from .training import Training


@dataclass(frozen=True, eq=False)
class Blend:
    """variances: the prior's, for each term but the constant, over that of an average row's noise.

    held_out: the prediction for each of the learner's rows, made without that row.
    """

    fit: LinearFit
    variances: Floats
    held_out: Floats


def blended(
    task: Task,
    training: Training,
    members: Sequence[Member],
    weights: Floats,
    y: Floats,
    with_covariance: bool,
) -> Blend:
    """The covariance is that of the heaviest member, whose terms come first. y is the rows' own."""
    order = [at for at in np.argsort(-weights, kind="stable").tolist() if weights[at]]
    terms = term_sets.distinct(*(members[at].terms for at in order))
    coef, variances = np.zeros((2, len(terms) + 1))
    residuals, misses = np.zeros((2, len(training.y)))
    freedom = float(training.intercept)
    for at in order:
        member, weight = members[at], weights[at]
        places = 1 + term_sets.places(member.terms, terms)
        coef[places] += weight * member.coef
        coef[0] -= weight * member.offsets @ member.coef
        variances[places] += weight * member.deviations**2
        residuals += weight * member.residual
        misses += weight * member.misses
        freedom += weight * member.freedom
    coef *= training.y_scale
    coef[0] += training.y_offset

    heaviest, n_distinct = members[order[0]], len(training.y)
    own = heaviest.factor() if with_covariance else np.zeros((len(heaviest.coef), 0))
    factor = np.zeros((len(coef), own.shape[1] + 1))
    factor[1 : len(own) + 1, 1:] = own
    factor[0] = np.append(training.intercept / n_distinct**0.5, -heaviest.offsets @ own)
    fit = LinearFit(
        Expansion(training.dictionary.narrowed(terms), coef),
        task.domain,
        factor * n_distinct**0.5,
        freedom,
        training.y_scale * float(np.sqrt(np.mean(residuals**2))),
        noise=(training.y_scale * heaviest.noise**0.5, max(n_distinct - freedom, n_distinct / 2)),
    )
    held_out = y - (training.y_scale * misses / training.roots)[training.places]
    return Blend(fit, variances[1:] * n_distinct / len(y), held_out)
