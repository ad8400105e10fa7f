"""What an export computes: a model's predictions, or their inverse."""

from dataclasses import dataclass

import numpy as np

from ..errors import DataError
from ..model.fit_result import FitResult
from ..model.predictor import Predictor
from ..support.arrays import Floats


class TooLongError(DataError):
    """An export is longer than its language allows."""


@dataclass(frozen=True, eq=False)
class Subject:
    """A predictor to export, and the fit that its comment describes.

    mean, deviation, rmse: those of the values that it gives, by which an error is judged.
    defined: (2, n_variables). Beyond these ends, which may be infinite, there is no result.
    tolerance: the export may miss by this share of the deviation.
    inverse: for an inverse, the sentence that says how it is found.
    """

    result: FitResult
    predictor: Predictor
    mean: float
    deviation: float
    rmse: float
    defined: Floats
    tolerance: float = 1e-9
    inverse: str | None = None

    @classmethod
    def of(cls, result: FitResult) -> "Subject":
        predictor = result.predictor
        ends = np.array([predictor.domain.lower, predictor.domain.upper])
        refuses = (predictor.extrapolation == "error") & ~predictor.encoder.coded
        defined = np.where(refuses, ends, [[-np.inf], [np.inf]])
        return cls(result, predictor, result.y_mean, result.y_deviation, result.train.rmse, defined)

    @property
    def transformed_deviation(self) -> float:
        """The deviation, in the units that the expansion gives."""
        transform = self.predictor.encoder.target_transform
        if transform is None or not self.deviation:
            return self.deviation
        return self.deviation * abs(float(transform.slope(np.array([self.mean]))[0]))
