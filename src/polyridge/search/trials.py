"""Compare rival fits on the rows that the outer folds hold out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..sums.training_data import TrainingData
from ..support.arrays import Floats, Ints
from ..validation.nested import OuterFold
from .by_degree.folds.validation import HeldOut

# A choice is cross-fitted over this many parts. It is prime, so that they cut across the folds.
_PARTS = 7


def enough_folds(folds: Sequence[OuterFold], n_rows: int) -> Sequence[OuterFold]:
    """The first folds, as few as hold out this many rows, or all if groups or time define them.

    The error of groups or of forecasts varies from fold to fold, however many rows each has.
    """
    if not folds or folds[0].test.groups is not None or folds[0].whole.plan.settings.forward:
        return folds
    held_out = np.cumsum([len(fold.test) for fold in folds])
    return folds[: 1 + int(held_out.searchsorted(n_rows))]


@dataclass(frozen=True, eq=False)
class HeldOutRows:
    """Some rows of the sample, by their places. Predictions for them are (..., n_places)."""

    data: TrainingData
    places: Ints

    @classmethod
    def of(cls, folds: Sequence[OuterFold]) -> "HeldOutRows":
        return cls(folds[0].whole, np.concatenate([fold.places for fold in folds]))

    @np.errstate(over="ignore", invalid="ignore")
    def misses(self, predictions: Floats) -> Floats:
        """The errors, over half the target's range and times the roots of the weights."""
        rows = self.data.sample
        weights = rows.weights_or_ones()[self.places]
        roots = np.sqrt(weights / weights.mean())
        return np.asarray((predictions - rows.y[self.places]) / self.data.domain.half[-1] * roots)

    @np.errstate(over="ignore", invalid="ignore")
    def error(self, predictions: Floats) -> float:
        return float(np.sqrt(np.square(self.misses(predictions)).mean()))

    def taken_from(self, held_out: HeldOut | None) -> Floats:
        if held_out is None:
            return np.full(len(self.places), np.nan)
        return held_out.predictions[self.places]

    def held_out(self, predictions: Floats) -> HeldOut:
        spread = np.full(len(self.data.sample), np.nan)
        spread[self.places] = predictions
        return HeldOut(spread)

    @np.errstate(all="ignore")
    def steadied(self, predictions: Floats, control: HeldOut | None) -> HeldOut:
        """`held_out`, with an error for all rows from a `control` that covers them all.

        These rows may happen to be easier or harder than the rest. The control shows by how much,
        and a regression of the squared misses on the control's says how much carries over.
        """
        held_out = self.held_out(predictions)
        if control is None or np.isnan(control.predictions).any():
            return held_out
        everywhere = control.error
        if everywhere is None:
            every_row = HeldOutRows(self.data, np.arange(len(self.data.sample)))
            everywhere = every_row.error(control.predictions) ** 2
        own, others = np.square(self.misses(np.array([predictions, self.taken_from(control)])))
        slope = np.mean((own - own.mean()) * others) / others.var()
        error = own.mean() + slope.clip(0, own.mean() / others.mean()) * (
            everywhere - others.mean()
        )
        return replace(held_out, error=float(error)) if 0 < error < np.inf else held_out

    def cross_fitted(self, predictions: Floats, weigh: Callable[[Floats], Floats]) -> Floats:
        """Weights for the rivals, (n_rivals, n_places), that each row had no part in choosing.

        `weigh` gives the weights from the rivals' misses on some rows.
        """
        misses, parts = self.misses(predictions), self.data.units[self.places] % _PARTS
        weights = np.empty(misses.shape)
        for part in np.unique(parts):
            own = parts == part
            weights[:, own] = weigh(misses[:, own if own.all() else ~own])[:, None]
        return weights


def mixed(weights: Floats, predictions: Floats) -> Floats:
    """The weighted sum over rivals. One of no weight may have failed to predict."""
    weights = weights.reshape(len(predictions), -1)
    return np.asarray((weights * np.where(weights > 0, predictions, 0)).sum(axis=0))
