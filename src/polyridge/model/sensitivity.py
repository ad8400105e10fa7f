"""Each feature's share of the fitted function's variance: its Sobol indices."""

from dataclasses import dataclass

import numpy as np

from ..polynomial.sobol import sobol_indices
from ..selection.scores import Keyed
from .predictor import Predictor


@dataclass(frozen=True)
class Sensitivity(Keyed):
    """The share that the feature explains alone, and with all its interactions."""

    feature: str
    first: float
    total: float


def sensitivity_of(predictor: Predictor) -> tuple[Sensitivity, ...] | None:
    """None where the function is no polynomial in the user's own columns."""
    encoder = predictor.encoder
    marked = any(feature.marks_blanks for feature in encoder.features)
    if encoder.transforms or marked or len(predictor.pieces) > 1:
        return None
    shares = {at: own.shares for at, own in enumerate(encoder.features) if own.kind == "text"}
    indices = np.array(sobol_indices(predictor.curve.series, encoder.owners.tolist(), shares))
    if not np.isfinite(indices).all():
        return None
    return tuple(
        Sensitivity(feature.name, first, total)
        for feature, (first, total) in zip(encoder.features, indices.T.tolist(), strict=True)
    )
