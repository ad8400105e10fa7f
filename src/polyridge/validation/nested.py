"""The nested score: repeat a whole procedure without some rows, and predict those rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..features.encoder import Encoder
from ..features.transforms import restored, transformed
from ..search.by_degree.folds.forward import forward_splits
from ..search.by_degree.folds.validation import HeldOut
from ..settings import Settings
from ..sums.rows import Rows
from ..sums.training_data import TrainingData
from ..support.arrays import Floats, Ints
from ..support.threads import each

# Given a fold's training data, the function that its fit predicts with.
Procedure = Callable[[TrainingData], Callable[[Floats], Floats]]


@dataclass(frozen=True, eq=False)
class OuterFold:
    """Rows of the sample, as this fold's own fit encodes them: it may choose other transforms.

    places: where the test rows stand in the sample of `whole`.
    encoder: the fold's own, unless the rows are just as they are there.
    """

    train: TrainingData
    test: Rows
    places: Ints
    whole: TrainingData
    encoder: Encoder | None = None

    @property
    def as_encoded(self) -> bool:
        return self.encoder is None

    def on_common_scale(self, predictions: Floats) -> Floats:
        """The fold's predictions, on the scale of the whole fit's target."""
        own, common = self.train.target_transform, self.whole.target_transform
        return predictions if own == common else on_scale_of(self.whole, restored(own, predictions))


def on_scale_of(data: TrainingData, values: Floats) -> Floats:
    """Values of the target as the data hold it. One below its transform's domain is their least."""
    z = transformed(data.target_transform, values)
    return np.where(np.isnan(z) & ~np.isnan(values), data.domain.lower[-1], z)


def outer_folds(data: TrainingData, settings: Settings, n_folds: int) -> list[OuterFold]:
    """Folds that keep groups whole, or that forecast. Empty if nothing can be held out."""
    if settings.forward:
        splits = forward_splits(data.sample, settings)
    else:
        folds = data.units % n_folds
        splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(n_folds)]
    return [
        OuterFold(data.of_rows(data.sample[train]), data.sample[test], test, data)
        for train, test in splits
        if len(train) and len(test)
    ]


def inner_settings(settings: Settings) -> Settings:
    """The settings of a fit inside an outer fold."""
    extrapolation = "linear" if settings.extrapolation == "error" else settings.extrapolation
    return replace(settings, nested=False, windows=(), extrapolation=extrapolation)


def nested_predictions(
    folds: Sequence[OuterFold], procedure: Procedure, threaded: bool = False
) -> HeldOut | None:
    if not folds:
        return None
    predictions = np.full(len(folds[0].whole.sample), np.nan)

    def hold_out(fold: OuterFold) -> None:
        predictions[fold.places] = fold.on_common_scale(procedure(fold.train)(fold.test.x))

    each(hold_out, folds, threaded)
    return HeldOut(predictions)
