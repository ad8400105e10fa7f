"""The scores that a fit reports, which are always in the target's own units."""

import math
from dataclasses import dataclass
from typing import Any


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
class OtherScore(Keyed):
    """The score on new rows of another kind.

    Of a forecast, `feature` is the date, and `days` is how far ahead it reaches. Of new families,
    it is the feature in which a family's rows differ.
    """

    rmse: float
    r2: float | None
    feature: str
    days: float | None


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
