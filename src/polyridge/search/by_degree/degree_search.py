"""Score every degree and η under one penalty, and pick the winner."""

from dataclasses import dataclass, replace

import numpy as np

from ...settings import Settings
from ...sums.training_data import TrainingData
from ...support.arrays import Floats
from ...support.cached import cached_property
from ...terms.polynomial.series import Series
from . import defaults
from .folds import NoFolds, plan_folds
from .folds.validation import Validation
from .grid import Grid

# Up to this many rows, a fit without one of them says nothing of the fit with all.
_FEWEST_ROWS = 3
# Up to this many, the same holds of a given degree that leaves at most one row to spare.
_FEW_ROWS = 5


@dataclass(frozen=True, eq=False)
class DegreeSearch:
    grid: Grid
    validation: Validation

    @cached_property
    def merit(self) -> Floats:
        return self.grid.merits(self.validation.errors, self.validation.n_effective)

    @cached_property
    def winner(self) -> tuple[int, int]:
        """The places of the best degree and η in the grid."""
        return defaults.winner(self.merit)

    @property
    def series(self) -> Series:
        """The winner, to float64's accuracy or a bit less."""
        return self.grid.series(*self.winner)

    def held_out_predictions(self) -> Floats:
        """The winner's, for the rows of the sample."""
        degree, eta = self.winner
        return np.asarray(self.validation.predictions(degree, np.array([eta]))[0])


def search_degrees(
    data: TrainingData, settings: Settings, n_outer: int = 0, inner: bool = False
) -> DegreeSearch:
    """`n_outer` asks for a nested score, if the folds can give one on their way."""
    plan = plan_folds(data, settings)
    if too_few_to_validate(data, settings):
        settings, plan = _plain_fit(data, settings), NoFolds(data.n_rows)
    grid = Grid.of(data, settings, plan.n_subsets, inner)
    return DegreeSearch(grid, plan.validate(grid, n_outer))


def too_few_to_validate(data: TrainingData, settings: Settings) -> bool:
    if settings.fixed or not 1 < data.n_rows <= _FEW_ROWS:
        return False
    n_terms = data.shape.count(settings.degree or 0) - (not settings.intercept)
    return data.n_rows <= max(_FEWEST_ROWS, n_terms + 1)


def _plain_fit(data: TrainingData, settings: Settings) -> Settings:
    """The degree asked for or else a line, with the least penalty allowed."""
    degree = settings.degree
    if degree is None:
        level = settings.intercept and not np.ptp(data.sample.y)
        degree = 0 if level or settings.max_degree == 0 else 1
    return replace(settings, degree=degree, max_degree=None, etas=(settings.etas or (0.0,))[:1])
