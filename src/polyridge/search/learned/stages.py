"""Run the learner on the outer folds, a stage at a time, for as long as growing pays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...settings import Settings
from ...sums.training_data import TrainingData
from ...support.arrays import Floats
from ...support.threads import each
from ...validation.nested import OuterFold, inner_settings
from ..choice import Advance
from ..trials import HeldOutRows
from .design import Training
from .learner import Learner, Member, Stage

# The next stage is tried if the last lowered the held-out RMSE by the first share and left too
# little room for its terms, or by the second share in any case.
_LEAST_GAIN, _LARGE_GAIN = 0.02, 0.2
_STAGES = (
    Stage((60, 120), grows=False),
    Stage((150, 200, 300), with_pairs=True),
    Stage((600, 600)),
    Stage((1200, 1200)),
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
    members = [learner.advance(stage) for stage in _STAGES[: max(wanted) + 1]]
    return [members[at] for at in wanted]


def try_stages(
    learners: Sequence[Learner], folds: Sequence[OuterFold], settings: Settings, advance: Advance
) -> list[Trial]:
    """The trials of the first stages, or of none if some fold leaves nothing to learn."""
    rows, work = HeldOutRows.of(folds), len(learners) * sum(sum(s.sizes) for s in _STAGES)
    trials, least = [], np.inf
    for stage in _STAGES if all(learner.can_learn for learner in learners) else ():
        members = each(partial(Learner.advance, stage=stage), learners)
        advance(len(learners) * sum(stage.sizes) / work)
        trials.append(Trial.of(members, folds, settings))
        error = rows.error(trials[-1].predictions)
        cramped = 2 * sum(learner.is_cramped for learner in learners) >= len(learners)
        if stage.grows and not error < (1 - (_LEAST_GAIN if cramped else _LARGE_GAIN)) * least:
            break
        least = min(least, error)
    return trials
