"""Held-out predictions, and the scores that follow from them in the target's own units."""

import math
from dataclasses import dataclass

import numpy as np

from ..features.transforms import restored, transformed
from ..model.scores import Score, score_of
from ..sums.training_data import TrainingData
from ..support.arrays import Floats


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Predictions for the rows of the sample, each made without that row. NaN where none was.

    They are on the scale of the data's transformed target.
    error: the mean squared error of the mapped target on all rows, where the sums give that.
    score: the score on all rows, where something else gives that.
    """

    predictions: Floats
    error: float | None = None
    score: Score | None = None


def on_scale_of(data: TrainingData, values: Floats) -> Floats:
    """Values of the target as the data hold it. One below its transform's domain is their least."""
    z = transformed(data.target_transform, values)
    return np.where(np.isnan(z) & ~np.isnan(values), data.domain.lower[-1], z)


@np.errstate(all="ignore")
def scores_on_sample(data: TrainingData, predictions: Floats) -> tuple[Floats, Floats]:
    """RMSE and R² of each set of predictions, (..., n_rows), for the rows of the sample.

    Rows that no set predicts are left out.
    """
    rows, transform = data.sample, data.target_transform
    y, weights = restored(transform, rows.y), data.scoring_weights
    covered = ~np.isnan(predictions).reshape(-1, len(rows)).all(axis=0)
    shares = weights[covered] / weights[covered].sum()
    spread = (y - weights / weights.sum() @ y)[covered]
    # Divided by this, squares neither overflow nor vanish.
    unit = np.abs(spread).max(initial=0) or np.abs(y).max() or 1.0
    misses = (restored(transform, predictions[..., covered]) - y[covered]) / unit
    errors = np.square(misses) @ shares if covered.any() else np.full(misses.shape[:-1], np.nan)
    return np.sqrt(errors) * unit, 1 - errors / (np.square(spread / unit) @ shares or np.nan)


def score_on_sample(data: TrainingData, predictions: Floats) -> Score | None:
    rmse, r2 = scores_on_sample(data, predictions)
    return score_of(float(rmse), float(r2))


def held_out_score(data: TrainingData, held_out: HeldOut | None) -> Score | None:
    """From the sums of all rows where they give it, and otherwise from the sample."""
    if held_out is None:
        return None
    if held_out.score is not None:
        return held_out.score
    if held_out.error is None or not data.sums_give_scores:
        return score_on_sample(data, held_out.predictions)
    rmse = (
        math.sqrt(held_out.error) * float(data.domain.half[-1]) if held_out.error >= 0 else np.nan
    )
    deviation = data.target_spread[1]
    with np.errstate(over="ignore"):
        return score_of(rmse, 1 - np.square(rmse / deviation) if deviation else None)
