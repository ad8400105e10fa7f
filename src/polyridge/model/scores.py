"""The scores that a fit reports, which are always in the target's own units."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..features.transforms import restored
from ..search.by_degree.folds.validation import HeldOut
from ..sums.training_data import TrainingData
from ..support.arrays import Floats


class Keyed:
    """A record that answers to `record["name"]` too, as its JSON form does."""

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]


@dataclass(frozen=True)
class Score(Keyed):
    """RMSE, and R² about the mean of the training rows. R² is None if no row leaves that mean."""

    rmse: float
    r2: float | None


@dataclass(frozen=True)
class DegreeScore(Keyed):
    """One degree at its best η. `largest_coefficient` is the largest raw one in size."""

    degree: int
    eta: float
    train: Score | None
    cv: Score | None
    test: Score | None
    largest_coefficient: float | None


@dataclass(frozen=True)
class SizeScore(Keyed):
    """The held-out score of the best equation of this many terms."""

    terms: int
    cv: Score | None


@dataclass(frozen=True)
class Importance(Keyed):
    """The held-out RMSE without any term that holds `feature`, and its rise over the full fit's."""

    feature: str
    rmse: float
    rise: float


def finite(value: Any) -> float | None:
    """The value as a float, or None where JSON has no number for it."""
    return float(value) if value is not None and math.isfinite(value) else None


def score_of(rmse: float, r2: float | None) -> Score | None:
    return Score(float(rmse), finite(r2)) if math.isfinite(rmse) else None


@np.errstate(all="ignore")
def scores_on_sample(data: TrainingData, predictions: Floats) -> tuple[Floats, Floats]:
    """RMSE and R² of each set of predictions, (..., n_rows), for the rows of the sample.

    Rows that no set predicts are left out.
    """
    rows, transform = data.sample, data.target_transform
    y, weights = restored(transform, rows.y), rows.weights_or_ones()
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
    if held_out.error is None or data.target_transform is not None:
        return score_on_sample(data, held_out.predictions)
    rmse = (
        math.sqrt(held_out.error) * float(data.domain.half[-1]) if held_out.error >= 0 else np.nan
    )
    deviation = data.target_spread[1]
    with np.errstate(over="ignore"):
        return score_of(rmse, 1 - np.square(rmse / deviation) if deviation else None)
