"""Choose the scales of a table's target and features, by the learner's first stage on each."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...features.encoder import Encoder
from ...features.transforms import Transform
from ...model.fit_result import Chosen
from ...sums.folds import rank_keys
from ...sums.rows import Rows
from ...support.arrays import Floats
from ...support.threads import each
from ...support.wording import option
from ..choice import Choice, Procedure
from ..means import bias_for, predicting_the_mean
from ..task import Recoding, Task
from .learner import Learner
from .rival import Rival
from .search import FEWEST_TO_LEARN
from .stages import STAGES
from .training import Training

_MOST_ROWS = 1500
# A scale is tried for values whose greatest is this many times their least.
_LEAST_RATIO = 3
# Errors in the target's own units decide, but a few large rows make them noisy. So the density of
# the held-out rows has this share of the say. From 0.1 to 0.4 does as well on the tuning tables.
_DENSITY_SHARE = 0.1
# The logarithm of the RMSE must fall by the first number, and by the second over the rows, for the
# target's scale. Logarithms of the features make the equation longer, and must gain the third too.
_LEAST_GAIN, _CHARGE, _GAIN_FOR_FEATURES = 0.012, 2.0, 0.03
# Where splines compete, they already do what a logarithm would, unless it gains this much.
_GAIN_BESIDE_SPLINES = 0.3


def with_scales(procedure: Procedure, task: Task) -> Choice:
    rows, given = task.data.thinned_sample(), task.encoder
    rivals = list(_encoders(task))
    if not rivals or len(rows) < FEWEST_TO_LEARN // 2 or not np.ptp(rows.y):
        return procedure(task)
    rows = rows[np.argsort(rank_keys(rows, 0), kind="stable")[:_MOST_ROWS]]
    for_features = _GAIN_BESIDE_SPLINES if task.settings.chooses("pieces") else _GAIN_FOR_FEATURES
    scores = each(lambda encoder: _score(task, encoder, rows), [given, *rivals])
    charges = [
        _LEAST_GAIN + _CHARGE / len(rows) + for_features * (own.features != given.features)
        for own in rivals
    ]
    best = int(np.argmin(scores + np.append(0, charges)))
    if not best:
        return procedure(task)
    encoder = rivals[best - 1]
    choice = procedure(task.encoded(encoder))
    if encoder.target_transform != given.target_transform:
        choice = predicting_the_mean(choice)
    new = {name: kind for name, kind in encoder.transforms.items() if name not in given.transforms}
    flag = " ".join(option("--transform", f"{name}={kind}") for name, kind in new.items())
    gain = 1 - np.exp(scores[best] - scores[0])
    why = f"On this scale a quick fit's held-out errors are {gain:.0%} smaller, or more even."
    return replace(choice, nested=None, twin=None, chosen=(Chosen(flag, why), *choice.chosen))


def _encoders(task: Task) -> Iterator[Encoder]:
    """The rivals of the encoder as it is. Weights already say how the noise varies in y's units."""
    encoder, domain = task.encoder, task.data.domain
    spans = (domain.upper > _LEAST_RATIO * domain.lower) & (domain.lower >= 0)
    positive = spans & (domain.lower > 0)
    free = encoder.target_transform is None and not task.data.weighted and task.settings.intercept
    kinds = ["sqrt"] * int(free and spans[-1]) + ["log"] * int(free and positive[-1])
    yield from (replace(encoder, target_transform=Transform(kind)) for kind in kinds)
    features = tuple(
        replace(own, transform=Transform("log"))
        if own.kind == "number"
        and not own.transform
        and positive[at]
        and not task.periods_of(place)
        else own
        for place, (own, at) in enumerate(zip(encoder.features, encoder.firsts, strict=True))
    )
    if features != encoder.features:
        logarithms = replace(encoder, features=features)
        if "log" in kinds:
            yield replace(logarithms, target_transform=Transform("log"))
        if not task.settings.chooses("pieces"):
            yield logarithms


@np.errstate(all="ignore")
def _score(task: Task, encoder: Encoder, given: Rows) -> float:
    """About the logarithm of the held-out RMSE, in the units of the rows as given."""
    rows = Recoding(task.encoder, encoder)(given)
    small = replace(task.on(task.data.of_rows(rows)), encoder=encoder)
    training = Training.of(small, rows)
    if not training.dictionary.families:
        return np.inf
    member = Learner(training).advance(STAGES[0])
    misses: Floats = (training.y_scale * member.misses / training.roots)[training.places]
    # Learned terms stop at a noise floor, and a power law is exactly a plane in the logarithms.
    misses *= min(1, np.exp((Rival.of(small, rows).merit - np.log(np.mean(member.misses**2))) / 2))
    held_out, jacobian = (rows.y - misses).clip(rows.y.min(), rows.y.max()), 0.0
    if (transform := encoder.target_transform) and not task.encoder.target_transform:
        held_out = transform.inverse(held_out + bias_for(transform, held_out, given.y))
        jacobian = np.log(transform.slope(given.y.clip(given.y[given.y > 0].min() / 2))).mean()
    error, spread = (
        np.log(np.hypot.reduce(own * np.sqrt(given.weights_or_ones())) + 1e-13 * np.ptp(y))
        - np.log(given.weights_or_ones().sum()) / 2
        for own, y in ((held_out - given.y, given.y), (misses, rows.y))
    )
    return float((1 - _DENSITY_SHARE) * error + _DENSITY_SHARE * (spread - jacobian))
