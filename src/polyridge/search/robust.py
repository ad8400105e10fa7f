"""Set aside the rows that would pull a fit, so that the search and the fit see only the others."""

from dataclasses import dataclass, replace

import numpy as np

from ..settings import Settings
from ..sums.rows import Rows
from ..sums.training_data import TrainingData
from ..support.arrays import Flags, Floats, Ints
from ..terms.polynomial.series import Series
from ..validation.noise_scale import LocalScale
from ..validation.outliers import LEAST_NOISE, SMALL_TABLE, critical_z, outlying_rows
from .by_degree.degree_search import search_degrees
from .choice import Choice, Procedure
from .task import Task

# The first fits are to the rows nearest the previous fit, as in least trimmed squares.
_TRIMMED_STEPS, _TRIMMED_SHARE = 2, 0.75
# The later ones take back every row that is no outlier, until the set stops changing.
_MOST_STEPS = 5


def without_outliers(procedure: Procedure, task: Task) -> Choice:
    data, settings = task.polynomial, task.settings
    rows = data.sample
    if len(rows) <= SMALL_TABLE and data.held is not None:
        places = outlying_rows(rows, data.shape, settings, thorough=True)
        positions = rows.positions_or_places()[places]
    else:
        positions = data.scan(_near_the_fit(data, settings).others, np.append)
    choice = procedure(task.on(task.data.without(positions)))
    return choice.setting_aside(task, positions)


@dataclass(frozen=True, eq=False)
class _Near:
    """Keeps the rows within `most` local standard deviations of a curve, or within `floor`."""

    series: Series
    scale: LocalScale
    most: float
    floor: float

    def others(self, rows: Rows) -> Ints:
        return rows.positions_or_places()[~self.keeps(rows)]

    def keeps(self, rows: Rows) -> Flags:
        axis, residuals = _residuals(self.series, rows)
        near = np.abs(residuals) <= self.most * self.scale(axis)
        return np.asarray(
            near | (np.abs(residuals) <= self.floor * np.sqrt(rows.weights_or_ones()))
        )


def _near_the_fit(data: TrainingData, settings: Settings) -> _Near:
    rows = data.thinned_sample()
    plain = replace(settings.in_fold(), penalty="smooth", forward=False, cv=5)

    def fitted(kept: Flags) -> Series:
        return search_degrees(data.of_rows(rows[kept]), plain, inner=True).series

    kept = np.ones(len(rows), dtype=bool)
    for _ in range(_TRIMMED_STEPS):
        axis, residuals = _residuals(fitted(kept), rows)
        sizes = np.abs(residuals) / (LocalScale.by_evidence(axis, residuals)(axis) + 1e-300)
        kept = sizes <= np.quantile(sizes, _TRIMMED_SHARE)
    floor = critical_z(data.n_rows) * LEAST_NOISE * float(np.ptp(rows.y[kept])) / 2
    for _ in range(_MOST_STEPS):
        series = fitted(kept)
        axis, residuals = _residuals(series, rows)
        scale = LocalScale.by_evidence(axis[kept], residuals[kept])
        rule = _Near(series, scale, critical_z(data.n_rows), floor)
        kept, before = rule.keeps(rows), kept
        if (kept == before).all():
            break
    return rule


def _residuals(series: Series, rows: Rows) -> tuple[Floats, Floats]:
    """What the noise's size may follow, and the weighted residuals."""
    fitted = series(rows.x)
    axis = rows.x[0] if len(rows.x) == 1 else fitted
    return axis, (rows.y - fitted) * np.sqrt(rows.weights_or_ones())
