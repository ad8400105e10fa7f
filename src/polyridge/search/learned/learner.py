"""One run of the learner: rounds of choosing terms and tuning their prior, in growing stages."""

from dataclasses import dataclass

import numpy as np

from . import growth, term_sets
from .evidence import Rejected, tune
from .member import Member
from .posterior import Posterior
from .prior import Prior
from .training import Columns, Training

# The first round sees every function alone, the readiest first, up to this many.
_MOST_FIRST_TERMS = 1200
# A set of this many terms takes milliseconds. A larger one has at most _ROOM terms for each row,
# and for each term that the last stage had a use for.
_SMALL_SET, _ROOM = 300, 3
# Newton's steps in a round, for a small set and for a large one, which starts near its optimum.
_STEPS = 3, 1


@dataclass(frozen=True)
class Stage:
    """A round for each of `sizes`, of up to that many terms.

    Where it `grows`, the residual picks terms as well as the prior. `with_pairs`, it is screened
    against all pairs of inputs too. Another stage is tried only if this one has lowered the
    logarithm of the error by `least_gain`.
    """

    sizes: tuple[int, ...]
    grows: bool = True
    with_pairs: bool = False
    least_gain: float = 0.0


class Learner:
    """Each stage starts from the terms and the prior that the last one left."""

    def __init__(self, training: Training, splines: bool = True) -> None:
        self.training = training
        self.prior = Prior.initial(training.dictionary, training.log_sizes, splines)
        self.posterior: Posterior | None = None
        self._room = _SMALL_SET
        self._random = np.random.default_rng(0)

    def advance(self, stage: Stage) -> Member:
        for size in stage.sizes:
            self.posterior = self._round(stage, min(size, self._room))
        assert self.posterior is not None
        member = Member.of(self.training, self.posterior)
        self._room = max(_SMALL_SET, _ROOM * min(len(member.terms), len(self.training.y)))
        return member

    def _round(self, stage: Stage, size: int) -> Posterior:
        found = self._selected(stage, size)
        # The last posterior's matrices make room for the new ones.
        design, self.posterior = self.posterior.design if self.posterior else None, None
        design = Columns.of(self.training, found.terms, design)
        excess = found.excess[term_sets.places(design.terms, found.terms)]
        steps = _STEPS[size > _SMALL_SET]
        self.prior, posterior = tune(
            self.training, design, self.prior, excess, found.rejected, steps
        )
        return posterior

    def _selected(self, stage: Stage, size: int) -> growth.Selection:
        prior, last = self.prior, self.posterior
        if last is not None and stage.grows:
            return growth.selected(self.training, prior, last, size, stage.with_pairs, self._random)
        terms = prior.likeliest(size)
        if last is None:
            lines = term_sets.allowed(prior.dictionary, term_sets.singles(prior.likeliest_alone()))
            terms = term_sets.distinct(terms, lines)[:_MOST_FIRST_TERMS]
        rejected = Rejected(terms[:0], np.zeros(0), np.zeros(0))
        return growth.Selection(terms, np.zeros(len(terms)), rejected)
