"""The plans by which rows are held out. A new plan is a new file, and a line in `plan_folds`."""

from dataclasses import dataclass

import numpy as np

from ....errors import DataError
from ....settings import Settings
from ....sums.folds import DEFAULT_FOLDS, subset_count
from ....sums.summary import GROUP_SUBSETS, MAX_HELD_ROWS, Summary
from ....sums.training_data import TrainingData
from ....validation.splits import forward_splits
from ..grid import Grid
from .forward import Forward
from .k_fold import KFold
from .leave_out import LeaveOut
from .validation import FoldPlan, Validation

# Leave-one-out is the default up to this many rows, and DEFAULT_FOLDS above.
LOO_ROWS = 2000


@dataclass(frozen=True)
class NoFolds:
    """Nothing can be held out."""

    n_rows: int
    n_subsets: int = 1

    def validate(self, grid: Grid, n_outer: int) -> Validation:
        errors = np.full(grid.freedom.shape, np.nan)
        return Validation(1, errors, 1, lambda _, etas: np.full((len(etas), self.n_rows), np.nan))


def plan_folds(data: TrainingData, settings: Settings) -> FoldPlan:
    none = NoFolds(len(data.sample))
    if settings.forward:
        splits = forward_splits(data.sample, settings)
        return Forward(data, splits) if splits else none
    n_folds, n_units = fold_count(data, settings), data.n_units
    if n_folds == 1:
        return none
    if data.held is None:
        return KFold(data, n_folds, n_units)
    # Many small folds are left out of one fit by algebra. Few large ones have sums of their own.
    if n_folds > GROUP_SUBSETS or n_folds == data.n_rows:
        return LeaveOut(data, n_folds)
    n_subsets = n_folds if n_folds == n_units else min(subset_count(settings), n_units)
    return KFold(data, n_folds, n_subsets)


def fold_count(data: TrainingData, settings: Settings) -> int:
    """How many shuffled folds there are. 1 means that nothing can be held out."""
    summary = data.gathered
    if settings.cv == "loo" and isinstance(summary, Summary) and not summary.by_group:
        raise DataError(
            f"Leave-one-out keeps every row in memory, and is limited to {MAX_HELD_ROWS:,} rows. "
            f"This table has {data.n_rows:,}: use a number of folds, such as --cv 10."
        )
    if settings.cv == "loo" or (settings.cv is None and data.n_rows <= LOO_ROWS):
        return data.n_units
    return min(data.n_units, settings.cv if isinstance(settings.cv, int) else DEFAULT_FOLDS)
