"""What is kept of one stage's fit, for the blend."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...support.arrays import Floats, Ints
from . import term_sets
from .posterior import Posterior
from .training import Columns, Training

# Pruning up to 5% of the freedom cost nothing on the tuning tables.
_PRUNED_SHARE = 0.02
# A term of this log variance is as good as absent, though it keeps its place in the matrices.
_ABSENT = -200.0


@dataclass(frozen=True, eq=False)
class Member:
    """The fit without the terms that, all together, took next to none of its freedom.

    It is in the units of `Training.y`, and holds no columns, which are as long as the table.
    offsets: see `Columns`. deviations, noise: see `Posterior`.
    misses: each row's residual when it is held out with its group.
    factor: gives F, where the coefficients have the covariance F·F'·noise.
    """

    terms: Ints
    offsets: Floats
    coef: Floats
    deviations: Floats
    residual: Floats
    misses: Floats
    freedom: float
    noise: float
    factor: Callable[[], Floats]

    @classmethod
    def of(cls, training: Training, whole: Posterior) -> "Member":
        use = whole.freedom + whole.sizes
        order = np.argsort(use, kind="stable")
        least = _PRUNED_SHARE * min(2 * whole.freedom.sum(), use.sum())
        kept = np.sort(order[use[order].cumsum() > least])
        log_variances = np.full(len(use), _ABSENT)
        log_variances[kept] = 2 * np.log(whole.deviations[kept])
        design = whole.design.in_form(primal=len(use) <= len(training.y) or bool(training.groups))
        fit = Posterior.of(training, design, log_variances)
        terms, deviations = design.terms[kept], fit.deviations[kept]
        factor = partial(_factor, training, terms, deviations)
        if design.gram is not None:
            factor = partial(_transposed_part, fit.inverse, kept)
        about = fit.residual, fit.misses(training), fit.total_freedom, fit.noise, factor
        return cls(terms, design.offsets[kept], fit.coef[kept], deviations, *about)

    @property
    def merit(self) -> float:
        """The logarithm of the held-out error, raised since every row helped to pick the terms."""
        error = float(np.mean(self.misses**2)) + np.finfo(float).tiny
        return float(np.log(error) + self.freedom / len(self.misses))


def _factor(training: Training, terms: Ints, deviations: Floats) -> Floats:
    """It takes the primal form."""
    design = Columns.of(training, terms).in_form(primal=True)
    places = term_sets.places(design.terms, terms)
    inverse = Posterior.of(training, design, 2 * np.log(deviations[places])).inverse
    return inverse.T[np.argsort(places)]


def _transposed_part(inverse: Floats, kept: Ints) -> Floats:
    return inverse.T[kept][:, kept]
