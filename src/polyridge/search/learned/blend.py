"""Write a blend of the learner's fits as one expansion."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...solvers.linear import LinearFit
from ...support.arrays import Floats
from ...terms.expansion import Expansion
from ..task import Task
from . import term_sets
from .learner import Member
from .posterior import Posterior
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
    task: Task, training: Training, members: Sequence[Member], weights: Floats, y: Floats
) -> Blend:
    """The covariance is that of the heaviest member, whose terms come first. y is the rows' own."""
    order = [at for at in np.argsort(-weights, kind="stable").tolist() if weights[at]]
    terms = term_sets.distinct(*(members[at].terms for at in order))
    coef, variances = np.zeros((2, len(terms) + 1))
    residuals, misses = np.zeros((2, len(training.y)))
    freedom = float(training.intercept)
    for at in order:
        posterior, weight = members[at].posterior, weights[at]
        places = 1 + term_sets.places(members[at].terms, terms)
        coef[places] += weight * posterior.coef
        coef[0] -= weight * posterior.design.offsets @ posterior.coef
        variances[places] += weight * posterior.deviations**2
        residuals += weight * posterior.residual
        misses += weight * members[at].misses
        freedom += weight * posterior.total_freedom
    coef *= training.y_scale
    coef[0] += training.y_offset

    heaviest, n_distinct = members[order[0]].posterior, len(training.y)
    # A fold is asked only for predictions.
    own = np.zeros((len(heaviest.coef), 0)) if task.settings.inner else _factor(training, heaviest)
    factor = np.zeros((len(coef), own.shape[1] + 1))
    factor[1 : len(own) + 1, 1:] = own
    factor[0] = np.append(training.intercept / n_distinct**0.5, -heaviest.design.offsets @ own)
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


def _factor(training: Training, posterior: Posterior) -> Floats:
    """F, where the coefficients have the covariance F·F'·σ². It takes the primal form."""
    if posterior.design.gram is None:
        design = posterior.design.only(np.arange(len(posterior.coef)), primal=True)
        posterior = Posterior.of(training, design, 2 * np.log(posterior.deviations))
    return posterior.inverse.T
