"""Tune the prior's parameters to the evidence, by Newton's method.

The curvature is the average information of restricted maximum likelihood (Gilmour, Thompson and
Cullis, 1995), which needs no matrix beyond the posterior's own factor.
"""

from dataclasses import dataclass

import numpy as np

from ...support.arrays import Floats, Ints
from .posterior import Posterior, log_ceiling
from .prior import Prior
from .training import Columns, Training

# One round moves the parameters of at most this many families, as a step costs their number cubed.
_FREE_FAMILIES = 48
# The average information is 0 for a term whose coefficient is. This share of its freedom is added.
_DAMPING = 0.1
# The most that a step may change the log variances, as a root mean square over the freedom.
_LONGEST_STEP = 3.0
# A step that promises less log evidence than this is not worth its factorization.
_LEAST_GAIN = 0.2


@dataclass(frozen=True, eq=False)
class Rejected:
    """Candidates that were not taken, with their precisions and squared z-scores.

    The terms that were taken are those that looked large, so a prior tuned to them alone expects
    too much of every term, and the fit chases noise. The rejected ones restore the balance. Each
    counts as if it were added on its own, with no more signal than noise would give it.
    """

    terms: Ints
    precisions: Floats
    z2: Floats

    def cost(self, prior: Prior) -> tuple[float, Floats, Floats]:
        """Their −log evidence, and its slope and a curvature in each one's log variance."""
        odds = np.exp(prior.log_variances(self.terms)) * self.precisions
        taken, z2 = odds / (1 + odds), self.z2.clip(max=1)
        cost = float((np.log1p(odds) - z2 * taken).sum()) / 2
        return cost, taken * (1 - z2 * (1 - taken)) / 2, 0.3 * taken * (1 - taken / 2)


def tune(
    training: Training,
    design: Columns,
    prior: Prior,
    excess: Floats,
    rejected: Rejected,
    steps: int,
) -> tuple[Prior, Posterior]:
    """A better prior, and its posterior. Each term's log variance is the prior's plus `excess`."""

    def judged(trial: Prior) -> tuple[Prior, Posterior, float]:
        # On exact data the evidence rises without end as the noise falls, so the noise has a floor.
        log_variances = trial.log_variances(design.terms) + excess
        over = max(0, log_variances.max() - log_ceiling(len(training.y)))
        trial, found = trial.moved(0, -over), Posterior.of(training, design, log_variances - over)
        return trial, found, found.cost + rejected.cost(trial)[0] + trial.cost()[0]

    prior, posterior, cost = judged(prior)
    both, n_terms = np.vstack([design.terms, rejected.terms]), len(design.terms)
    jacobian, free = prior.jacobian(both, _free_families(prior, posterior))
    own = jacobian[:n_terms]
    for _ in range(steps):
        freedom, (_, slopes, curvatures) = posterior.freedom, rejected.cost(prior)
        gradient = np.append((freedom - posterior.sizes) / 2, slopes) @ jacobian
        _, pulls, precisions = prior.cost()
        gradient += pulls[free]
        seen = posterior.resolved(own * (posterior.whitened / posterior.noise**0.5)[:, None])
        # The noise is estimated too, which takes up part of any change in the misfit.
        shared = posterior.sizes @ own
        curvature = (seen - np.outer(shared, shared) / len(training.y)) / 2
        roots = jacobian * np.sqrt(np.append(_DAMPING * freedom, curvatures))[:, None]
        curvature += roots.T @ roots
        step = -np.linalg.solve(curvature + np.diag(precisions[free]), gradient)
        if -gradient @ step < _LEAST_GAIN:
            break
        length = np.sqrt((own @ step) ** 2 @ freedom / freedom.sum())
        step *= _LONGEST_STEP / max(length, _LONGEST_STEP)
        for share in 1, 1 / 3, 1 / 9:
            trial, found, new_cost = judged(prior.moved(free, share * step))
            if new_cost < cost:
                prior, posterior, cost = trial, found, new_cost
                break
        else:
            break
    return prior, posterior


def _free_families(prior: Prior, posterior: Posterior) -> Ints:
    """The families whose terms are furthest from what the prior expects of them."""
    n_families = len(prior.dictionary.families)
    if n_families <= _FREE_FAMILIES:
        return np.arange(n_families)
    owners = prior.dictionary.owners[posterior.design.terms] + 1
    sizes, freedom = (
        np.bincount(owners.ravel(), np.repeat(each, owners.shape[1]), n_families + 1)[1:]
        for each in (posterior.sizes, posterior.freedom)
    )
    urgency = (sizes - freedom) ** 2 / (freedom + 1) + prior.relevance**2
    return np.sort(np.argsort(-urgency, kind="stable")[:_FREE_FAMILIES])
