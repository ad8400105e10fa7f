"""One run of the learner: rounds of choosing terms and tuning their prior, in growing stages."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import blas

from ...settings import Extrapolation
from ...support.arrays import Floats, Ints
from . import growth, term_sets
from .design import Design, Training
from .evidence import Rejected, tune
from .factors import Factors
from .posterior import Posterior
from .prior import Prior

# Pruning up to 5% of the freedom cost nothing on the tuning tables.
_PRUNED_SHARE = 0.02
# One polynomial may have this many divisors, which leaves room for the others in a blend.
_MOST_DIVISORS = 3000
# A set of this many terms takes milliseconds. A larger one has at most _ROOM terms for each row,
# and for each term that the last stage had a use for.
_SMALL_SET, _ROOM = 300, 3
_FAR_MORE = 1.7
# Newton's steps in a round, for a small set and for a large one, which starts near its optimum.
_STEPS = 3, 1


@dataclass(frozen=True)
class Stage:
    """A round for each of `sizes`, of up to that many terms.

    Where it `grows`, the residual picks terms as well as the prior. `with_pairs`, it is screened
    against all pairs of inputs too.
    """

    sizes: tuple[int, ...]
    grows: bool = True
    with_pairs: bool = False


@dataclass(frozen=True, eq=False)
class Member:
    """A fitted polynomial, constant + Σ coef·(term − offset), in the target's own units.

    log_variances: the prior's. factor: upper triangular F; `coef` has the covariance σ²·F·F', where
    σ is the noise of a row of `unit_weight`. mean_variance: likewise the constant's, over σ².
    """

    factors: Factors
    terms: Ints
    offsets: Floats
    constant: float
    coef: Floats
    log_variances: Floats
    factor: Floats
    mean_variance: float
    sigma: float
    unit_weight: float
    freedom: float

    @np.errstate(over="ignore", invalid="ignore")
    def predict(self, x: Floats, extrapolation: Extrapolation) -> tuple[Floats, Floats]:
        """The values at x, and their variances over σ²."""
        columns = self.factors.terms_at(self.terms, x, extrapolation) - self.offsets[:, None]
        spread = blas.dtrmm(1.0, self.factor, columns.T, side=True)
        return self.constant + self.coef @ columns, np.square(spread).sum(1) + self.mean_variance


class Learner:
    """Each stage starts from the terms and the prior that the last one left."""

    def __init__(self, training: Training) -> None:
        self.training = training
        self.prior = Prior.initial(training.factors)
        self.posterior: Posterior | None = None
        self._room = _SMALL_SET
        self._random = np.random.default_rng(0)

    @property
    def can_learn(self) -> bool:
        """Whether the target and some input vary."""
        return bool(self.training.factors.tops.any() and self.training.y.any())

    @property
    def is_cramped(self) -> bool:
        """Whether the next stage may have far more terms than the last had."""
        return self.posterior is None or self._room > _FAR_MORE * len(self.posterior.design.terms)

    def advance(self, stage: Stage) -> Member:
        for size in stage.sizes:
            self.posterior = self._round(stage, min(size, self._room))
        assert self.posterior is not None
        member = _pruned(self.training, self.posterior)
        self._room = max(_SMALL_SET, _ROOM * min(len(member.terms), len(self.training.y)))
        return member

    def _round(self, stage: Stage, size: int) -> Posterior:
        training, prior, last = self.training, self.prior, self.posterior
        earlier = None if last is None else last.design
        if last is None or not stage.grows:
            terms = prior.likeliest(size)
            if last is None:
                # The first round sees every input, and so learns which ones matter.
                lines = term_sets.singles(np.flatnonzero(prior.factors.powers == 1))
                terms = term_sets.distinct(lines, terms)[: _MOST_DIVISORS - 1]
            design = Design.of(training, terms, earlier)
            excess, rejected = np.zeros(len(terms)), Rejected(terms[:0], np.zeros(0), np.zeros(0))
        else:
            scored = growth.score(training, prior, last, size, stage.with_pairs, self._random)
            design = Design.of(training, scored.best(prior, size, _MOST_DIVISORS), earlier)
            excess = scored.excess(prior, design.terms)
            rejected = scored.without(prior, design.terms)
        steps = _STEPS[size > _SMALL_SET]
        self.prior, posterior = tune(training, design, prior, excess, rejected, steps)
        return posterior


def _pruned(training: Training, posterior: Posterior) -> Member:
    """The fit without the terms that, all together, take next to none of its freedom."""
    design, use = posterior.design, posterior.freedom + posterior.sizes
    order = np.argsort(use, kind="stable")
    kept = np.sort(
        order[
            use[order].cumsum()
            > _PRUNED_SHARE * 2 * np.minimum(posterior.freedom.sum(), use.sum() / 2)
        ]
    )
    columns = design.columns[kept]
    gram = columns @ columns.T if design.gram is None else design.gram[kept][:, kept]
    design = replace(
        design, terms=design.terms[kept], offsets=design.offsets[kept], columns=columns, gram=gram
    )
    found = Posterior.of(training, design, 2 * np.log(posterior.deviations[kept]))
    return Member(
        training.factors,
        design.terms,
        design.offsets,
        training.y_offset,
        found.coef * training.y_scale,
        2 * np.log(found.deviations),
        np.asfortranarray((found.inverse * found.deviations).T),
        training.intercept / len(training.y),
        found.noise**0.5 * training.y_scale,
        training.unit_weight,
        float(found.freedom.sum()) + training.intercept,
    )
