"""Run the learner in growing stages for as long as that pays, and weigh the stages' fits."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...support.arrays import Floats
from .learner import Learner, Stage
from .member import Member
from .training import Training

# Asking for gains of 0.2 and 0.1 would save time, but raise the tuning tables' errors by 0.5%.
STAGES = (
    Stage((60, 120), grows=False),
    Stage((150, 200, 300), with_pairs=True, least_gain=0.08),
    Stage((600, 600), least_gain=0.06),
    Stage((1200, 1200), least_gain=0.3),
    Stage((1200,)),
)
# The largest sets never helped where this share of the target's variance was left unexplained.
_NOISY = 0.25
# A fit's weight falls as this power of its error. From 3 to 12 does as well on the tuning tables.
_SHARPNESS = 6
# A smaller weight is not worth the terms that it adds to the equation.
_LEAST_WEIGHT = 0.08
# Splines distract the learner from a smooth function of which it has few runs. So up to this many
# rows, and below this share of the target's variance, it also tries without them.
_FEW_RUNS, _PRECISE = 500, 0.03


def members_of(training: Training) -> Iterator[Member]:
    """Each stage's fit in turn. A caller that has seen enough need not ask for the next."""
    least = np.inf
    for member in _grown(Learner(training)):
        least = min(least, member.merit)
        yield member
    if len(training.y) <= _FEW_RUNS and least < np.log(_PRECISE):
        yield from _grown(Learner(training, splines=False))


def _grown(learner: Learner) -> Iterator[Member]:
    least = np.inf
    for stage in STAGES:
        yield (member := learner.advance(stage))
        if stage.grows and not member.merit < least - stage.least_gain:
            return
        if stage is STAGES[2] and member.merit > np.log(_NOISY):
            return
        least = min(least, member.merit)


def weights_of(members: Sequence[Member]) -> Floats:
    """Fits of nearly equal error miss in different ways, so their mean beats each of them."""
    merits = np.array([member.merit for member in members])
    weights = np.exp(_SHARPNESS * (merits.min() - merits))
    weights *= weights >= min(_LEAST_WEIGHT * weights.sum(), 1)
    return np.asarray(weights / weights.sum())
