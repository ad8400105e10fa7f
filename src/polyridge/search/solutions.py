"""Complete a polynomial whose terms were chosen from the rows, with its training error."""

import operator
from functools import partial

import numpy as np

from ..solvers.ridge import Solution
from ..sums.rows import Rows
from ..sums.training_data import TrainingData
from ..support.arrays import Floats
from ..terms.polynomial.curve import Curve
from ..terms.polynomial.series import Series


@np.errstate(all="ignore")
def solution_for(
    data: TrainingData,
    series: Series,
    factor: Floats,
    raw: Floats,
    freedom: float,
    raw_doubt: float,
) -> Solution:
    """See `Solution`. `raw` has the raw coefficients in column 0, and then their `factor`.

    A long table is read once more, for the training error.
    """
    centre, unit = float(data.domain.centre[-1]), float(data.domain.half[-1])
    sums: Floats = data.scan(partial(_squares, series, centre, unit), operator.add)
    error, mean, square = sums[1:] / sums[0]
    variance = square - mean**2
    return Solution(
        Curve((series,)),
        raw[:, 0].copy(),
        factor,
        np.hypot.reduce(raw[:, 1:], axis=1, initial=0),
        rmse=float(np.sqrt(error)) * unit,
        r2=float(1 - error / variance) if variance > 0 else None,
        doubt=0.0,
        raw_doubt=raw_doubt,
        freedom=freedom,
    )


def _squares(series: Series, centre: float, unit: float, rows: Rows) -> Floats:
    y, misses = (rows.y - centre) / unit, (series(rows.x) - rows.y) / unit
    return np.array([np.ones(len(y)), misses**2, y, y**2]) @ rows.weights_or_ones()
