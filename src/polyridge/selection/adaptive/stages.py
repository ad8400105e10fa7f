"""Run the learner on the outer folds, a stage at a time, for as long as growing pays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...moments.training_data import TrainingData
from ...settings import Settings
from ...support.arrays import Floats
from ..choice import Advance
from ..nested import OuterFold, inner_settings
from ..trials import HeldOutRows
from .design import Training
from .learner import Learner, Member, Stage

# The next stage is tried if the last one lowered the held-out RMSE by this share, and had a use for
# this share of its terms.
_LEAST_GAIN, _LEAST_USED = 0.02, 0.6
# Each stage, with the fewest training rows for which it is tried.
_STAGES = (
    (Stage((60, 120), steps=3, grows=False), 0),
    (Stage((150, 200, 300), steps=2, with_pairs=True), 0),
    (Stage((600, 600), steps=1), 200),
    (Stage((1200, 1200), steps=1), 450),
)


@dataclass(frozen=True, eq=False)
class Trial:
    """One stage on the folds: each fold's fit, and what they say of the held-out rows in turn.

    predictions: on the scale of the whole fit's target.
    z: each miss over the standard deviation that the fit claimed for it.
    """

    members: tuple[Member, ...]
    predictions: Floats
    z: Floats

    @classmethod
    @np.errstate(all="ignore")
    def of(
        cls, members: Sequence[Member], folds: Sequence[OuterFold], settings: Settings
    ) -> "Trial":
        predictions, z = [], []
        for member, fold in zip(members, folds, strict=True):
            fitted, variances = member.predict(fold.test.x, inner_settings(settings).extrapolation)
            weights = fold.test.weights_or_ones() / member.unit_weight
            predictions.append(fold.on_common_scale(fitted))
            z.append((fitted - fold.test.y) / member.sigma / np.sqrt(variances + 1 / weights))
        return cls(tuple(members), np.concatenate(predictions), np.concatenate(z))


def learner_for(
    data: TrainingData, settings: Settings, whole: TrainingData | None = None
) -> Learner:
    """With `whole`, the terms span that table's ranges."""
    domain = (whole or data).domain[:-1]
    return Learner(Training.of(data.thinned_sample(), data.shape, settings.intercept, domain))


def learn(data: TrainingData, settings: Settings, wanted: Sequence[int]) -> list[Member]:
    """The fits of the stages at these places."""
    learner = learner_for(data, settings)
    members = [learner.advance(stage) for stage, _ in _STAGES[: max(wanted) + 1]]
    return [members[at] for at in wanted]


def try_stages(
    learners: Sequence[Learner], folds: Sequence[OuterFold], settings: Settings, advance: Advance
) -> list[Trial]:
    """The trials of the first stages, or of none if some fold leaves nothing to learn."""
    rows, n_rows = HeldOutRows.of(folds), max(len(learner.training.y) for learner in learners)
    stages = [stage for stage, fewest in _STAGES if n_rows >= fewest]
    work = len(learners) * sum(sum(stage.sizes) for stage in stages)
    trials, least = [], np.inf
    for stage in stages if all(learner.can_learn for learner in learners) else ():
        members = []
        for learner in learners:
            members.append(learner.advance(stage))
            advance(sum(stage.sizes) / work)
        trials.append(Trial.of(members, folds, settings))
        error = rows.error(trials[-1].predictions)
        used = np.mean([len(member.terms) for member in members]) / stage.sizes[-1]
        if stage.grows and not (error < (1 - _LEAST_GAIN) * least and used > _LEAST_USED):
            break
        least = min(least, error)
    return trials
