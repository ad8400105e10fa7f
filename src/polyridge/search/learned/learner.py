"""One run of the learner: rounds of choosing terms and tuning their prior, in growing stages."""

from dataclasses import dataclass, replace

import numpy as np

from ...support.arrays import Floats, Ints
from . import growth, term_sets
from .evidence import Rejected, tune
from .posterior import Posterior
from .prior import Prior
from .knobs import K
from .training import Columns, Training

# Pruning up to 5% of the freedom cost nothing on the tuning tables.
_PRUNED_SHARE = 0.02
_MOST_FIRST_TERMS = 1200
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
    """One stage's fit, less the terms that it had next to no use for.

    misses: each training row's leave-one-out residual, in the units of `Training.y`.
    """

    posterior: Posterior
    misses: Floats
    complements: Floats

    @property
    def terms(self) -> Ints:
        return self.posterior.design.terms


class Learner:
    """Each stage starts from the terms and the prior that the last one left."""

    def __init__(self, training: Training) -> None:
        self.training = training
        self.prior = Prior.initial(training.dictionary, training.log_sizes)
        self.posterior: Posterior | None = None
        self._room = _SMALL_SET
        self._random = np.random.default_rng(0)

    @property
    def can_learn(self) -> bool:
        """Whether the target and some input vary."""
        return bool(self.training.dictionary.families and self.training.y.any())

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
                lines = term_sets.singles(np.flatnonzero((prior.dictionary.degrees > 0) & (prior.dictionary.degrees <= K.get('first',1))))
                terms = term_sets.distinct(terms, lines)[:_MOST_FIRST_TERMS]
            design = Columns.of(training, terms, earlier)
            excess, rejected = np.zeros(len(terms)), Rejected(terms[:0], np.zeros(0), np.zeros(0))
        else:
            scored = growth.score(training, prior, last, size, stage.with_pairs, self._random)
            design = Columns.of(training, scored.best(prior, size), earlier)
            excess = scored.excess(prior, design.terms)
            rejected = scored.without(prior, design.terms)
        steps = K.get('steps',_STEPS)[size > _SMALL_SET]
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
    leverages = np.square(found.inverse @ (columns * found.deviations[:, None])).sum(axis=0)
    leverages += training.intercept * training.roots**2 / len(training.y)
    complements = np.maximum(1 - leverages, 1e-9)
    return Member(found, found.residual / complements, complements)
