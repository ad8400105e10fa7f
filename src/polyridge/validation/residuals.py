"""The training rows' residuals on the transformed target's scale, for intervals and diagnostics."""

from dataclasses import dataclass

import numpy as np

from ..model.uncertainty import Uncertainty
from ..solvers.linear import LinearFit
from ..sums.rows import Rows
from ..sums.training_data import TrainingData
from ..support.arrays import Floats

# An error this small beside y's standard deviation is rounding, whatever else is true.
ROUNDING = 1e-9
# Where the mean leverage is below this, each row's is taken for 0: it costs a product of matrices.
_NEGLIGIBLE_LEVERAGE = 0.02
# Nearer to 1 than this, a leverage is mostly rounding.
_LEAST_COMPLEMENT = 1e-3


@dataclass(frozen=True, eq=False)
class Residuals:
    """Of the rows of the sample.

    at_edges: the curve at the rows of `TrainingData.edges`.
    relative_weights: over the mean weight. along: the input that `axis` is, or None for `fitted`.
    studentized: as large as the noise of a row of average weight, whatever its own weight is.
    """

    rows: Rows
    fitted: Floats
    at_edges: Floats
    relative_weights: Floats
    one_minus_leverage: Floats
    studentized: Floats
    along: int | None
    exact: bool
    bias: float

    @classmethod
    def of(cls, fit: LinearFit, data: TrainingData, noise: Uncertainty | None) -> "Residuals":
        rows = data.sample
        values, leverage = (
            fit.expansion(np.hstack([rows.x, data.edges.x])).clip(*fit.bounds),
            np.zeros(len(rows)),
        )
        fitted, at_edges = values[: len(rows)], values[len(rows) :]
        weights = rows.weights_or_ones() / (data.total_weight / data.n_rows)
        if noise is not None and fit.freedom > _NEGLIGIBLE_LEVERAGE * data.n_rows:
            leverage = weights * noise.curve_variances(fit.expansion.design, rows.x)
        complement = np.fmax(1 - leverage, _LEAST_COMPLEMENT)
        with np.errstate(over="ignore", invalid="ignore"):
            studentized = np.nan_to_num(
                (rows.y + fit.bias - fitted) * np.sqrt(weights / complement)
            )
        along = 0 if len(rows.x) == 1 else None
        exact = fit.rmse <= ROUNDING * data.domain.half[-1] or not np.ptp(data.edges.y)
        return cls(
            rows, fitted, at_edges, weights, complement, studentized, along, bool(exact), fit.bias
        )

    @property
    def axis(self) -> Floats:
        """What the size of the noise may follow."""
        return self.fitted if self.along is None else self.rows.x[self.along]
