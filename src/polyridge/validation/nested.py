"""The one nested loop: repeat a whole procedure without some rows, and predict those rows."""

from collections.abc import Callable, Sequence

import numpy as np

from ..features.transforms import restored
from ..model.scores import Score, score_of
from ..sums.rows import Rows
from ..sums.training_data import TrainingData
from ..support.arrays import Floats
from .scores import HeldOut, held_out_score, score_on_sample
from .splits import Split

# Predictions for some rows, in the target's own units: (n_rows), or (n_rivals, n_rows).
Predict = Callable[[Rows], Floats]
# Given each fold's training data, what each fold's fit predicts with.
Refit = Callable[[Sequence[TrainingData]], Sequence[Predict]]


def nested_predictions(data: TrainingData, splits: Sequence[Split], refit: Refit) -> Floats:
    """What `refit` predicts for each row of the sample, or NaN if no fold holds it out."""
    rows = data.sample
    fits = refit([data.of_rows(rows[train]) for train, _ in splits])
    parts = [predict(rows[test]) for predict, (_, test) in zip(fits, splits, strict=True)]
    predictions = np.full((*parts[0].shape[:-1], len(rows)), np.nan)
    for part, (_, test) in zip(parts, splits, strict=True):
        predictions[..., test] = part
    return predictions


@np.errstate(all="ignore")
def steadied(data: TrainingData, predictions: Floats, control: HeldOut | None) -> Score | None:
    """The score for all rows, from predictions for some of them and a `control` for all.

    Those rows may happen to be easier or harder than the rest. The control shows by how much,
    and a regression of the squared misses on the control's says how much carries over.
    """
    score, everywhere = score_on_sample(data, predictions), held_out_score(data, control)
    scored = ~np.isnan(predictions)
    if control is None or score is None or everywhere is None or not score.rmse:
        return score
    y = restored(data.target_transform, data.sample.y)
    misses = restored(data.target_transform, np.array([predictions, control.predictions])) - y
    weights = data.scoring_weights[scored]
    own, others = np.square(misses[:, scored] / score.rmse) * (weights / weights.mean())
    slope = np.clip(np.mean((own - 1) * others) / others.var(), 0, 1 / others.mean())
    error = 1 + slope * ((everywhere.rmse / score.rmse) ** 2 - others.mean())
    if not 0 < error < np.inf:
        return score
    rmse, deviation = score.rmse * error**0.5, data.target_spread[1]
    return score_of(rmse, 1 - (rmse / deviation) ** 2 if deviation else None)
