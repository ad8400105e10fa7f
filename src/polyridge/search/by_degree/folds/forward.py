"""Folds that forecast: each is fitted to the earlier rows alone, and predicts the next ones.

A forecast follows the tangent, which sums cannot. So each fold is a fit of its own to rows, and a
long table is represented by its sample.
"""

from dataclasses import dataclass, replace

import numpy as np

from ....sums.training_data import TrainingData
from ....support.arrays import Floats
from ....validation.splits import Split
from ..grid import Grid
from .validation import Validation

# However closely the errors follow each other, they are worth this many rows.
_LEAST_EFFECTIVE = 20


@dataclass(frozen=True, eq=False)
class Forward:
    data: TrainingData
    splits: list[Split]
    n_subsets: int = 1

    @np.errstate(over="ignore", invalid="ignore", divide="ignore")
    def validate(self, grid: Grid, n_outer: int) -> Validation:
        rows, settings = self.data.sample, grid.problem.settings
        top = grid.degrees[-1] if settings.degree is None else None
        settings = replace(settings, max_degree=top, etas=tuple(grid.etas.tolist()))
        # For each degree, (n_etas, n_rows).
        forecasts = np.full((len(grid.degrees), len(grid.etas), len(rows)), np.nan)
        for train, test in self.splits:
            earlier = Grid.of(self.data.of_rows(rows[train]), settings, inner=True)
            for block, values in earlier.basis(-1).blocks(rows.x[:, test]):
                for found, fits in zip(forecasts, earlier.fits, strict=True):
                    coef = fits.cheb_coef[:-1]
                    found[:, test[block]] = coef @ values[: coef.shape[1]]

        tested = np.concatenate([test for _, test in self.splits])
        misses = (forecasts[..., tested] - rows.y[tested]) / grid.problem.y_half
        errors = np.average(np.square(misses), axis=2, weights=rows.weights_or_ones()[tested])
        errors[np.isinf(errors)] = np.nan
        best = np.unravel_index(np.nan_to_num(errors, nan=np.inf).argmin(), errors.shape)
        n_effective = effective_count(misses[best])
        return Validation(len(self.splits), errors, n_effective, lambda d, e: forecasts[d, e])


def effective_count(misses: Floats) -> float:
    """How many independent errors these are worth, given that neighbours in time are alike."""
    correlation = float(np.nan_to_num(misses[1:] @ misses[:-1] / (misses @ misses)))
    worth = len(misses) * (1 - correlation) / (1 + max(correlation, 0))
    return float(min(len(misses), max(_LEAST_EFFECTIVE, worth)))
