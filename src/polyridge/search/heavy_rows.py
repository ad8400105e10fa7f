"""Keep one enormous weight from deciding the search by itself.

Such a weight pins the curve to a row. Left as it is, that row's held-out error would be the whole
score, and the other rows would vanish in the rounding of its sums.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ..sums.rows import Rows
from ..sums.training_data import TrainingData

# A row may outweigh all ordinary rows together this many times. Weights of 1/x² on standards a
# decade apart stay just below that.
_MOST_EXCESS = 100
# Any weight among the heaviest tenth, or the heaviest alone, may be out of the ordinary.
_HEAVY_SHARE = 0.1


def with_capped_weights(data: TrainingData) -> TrainingData | None:
    """The data with enormous weights cut down, if there are any."""
    weights, heaviest = data.sample.weights, data.edges.weights
    if weights is None or heaviest is None or len(weights) < 2:
        return None
    ordinary = np.sort(weights)[-max(2, int(_HEAVY_SHARE * len(weights)))]
    cap = _MOST_EXCESS * np.minimum(weights, ordinary).mean() * data.n_rows
    if heaviest.max() <= cap or (data.held is None and data.scanner is None):
        return None
    return data.adjusted(partial(_capped, float(cap)))


def _capped(cap: float, rows: Rows) -> Rows:
    return replace(rows, weights=np.minimum(rows.weights_or_ones(), cap))
