"""How much the held-out error rises when all of a feature's terms are dropped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..solvers.penalty import times
from ..sums.folds import DEFAULT_FOLDS
from ..sums.grams import EXACT_TERMS
from ..sums.training_data import TrainingData
from ..support.arrays import Flags, Floats, Ints
from ..support.threads import each
from ..terms.design import Design
from .scores import scores_on_sample

# A ridge of at least this share of each term's mean square keeps float64 solves sound.
_LEAST_RIDGE = 1e-11


@dataclass(frozen=True, eq=False)
class FoldSystems:
    """A candidate's normal equations without each fold, in the terms that its penalty acts on.

    sums: each fold's Gram matrix of the constant, those terms and the mapped target, less offsets.
    values: the constant and those terms at the rows of the sample. folds: each such row's fold.
    y_offset: what was taken from the mapped target.
    """

    data: TrainingData
    sums: Floats
    values: Floats
    folds: Ints
    y_offset: float

    @classmethod
    def of(
        cls, data: TrainingData, design: Design, units: Ints, prior: Floats, sums: Floats | None
    ) -> "FoldSystems":
        """For `units`, see `TrainingData`, and for `prior`, `solvers.penalty`.

        `sums` are the search's, by subset. Without them, they are taken of the sample.
        """
        rows, y_domain = data.sample, data.domain[-1:]
        values = np.hstack([block for _, block in design.blocks(rows.x)])
        if sums is None:
            folds = np.unique(units % DEFAULT_FOLDS, return_inverse=True)[1]
            columns = np.vstack([values, y_domain.mapped(rows.y[None])])
            columns *= np.sqrt(rows.weights_or_ones())
            parts = (columns[:, folds == fold] for fold in range(folds.max() + 1))
            sums = np.array([part @ part.T for part in parts])
        else:
            folds, places = units % len(sums), np.append(np.arange(len(design)), -1)
            sums = sums[:, places[:, None], places]
        sums /= sums[:, 0, 0].sum()
        offsets = sums[:, 0].sum(axis=0)
        if not data.plan.settings.intercept:
            origin = design.at(np.zeros((len(rows.x), 1)))[:, 0]
            offsets = np.append(origin, -y_domain.centre / y_domain.half)
        offsets[0] = 0
        for fold in sums:
            # First the columns, then the rows.
            for side in (fold, fold.T):
                side -= np.outer(side[:, 0], offsets)
                side[:, 1:-1] = times(side[:, 1:-1], prior)
        values[1:] = times((values[1:] - offsets[1:-1, None]).T, prior).T
        return cls(data, sums, values, folds, float(offsets[-1]))

    @np.errstate(all="ignore")
    def errors(self, eta: float, drops: Sequence[Flags]) -> Floats:
        """The held-out RMSE of the full fit, of the fit without each set of terms, and of the mean.

        With C the inverse of a fold's system and θ its solution, the solution without the terms S
        is θ − C[:, S]·C[S, S]⁻¹·θ[S]. So a fold is factorised once, however many sets there are.
        """
        data, total = self.data, self.sums.sum(axis=0)
        first, n_terms = int(not data.plan.settings.intercept), len(total) - 1
        scale = 1 / np.sqrt(np.where(total.diagonal() > 0, total.diagonal(), 1))[first:-1]
        penalized = np.arange(first, n_terms) > 0
        sets = [np.flatnonzero(drop[first:]) for drop in drops]
        predictions = np.full((len(sets) + 2, len(data.sample)), np.nan)

        def hold_out(fold: int) -> None:
            training, own = total - self.sums[fold], self.folds == fold
            ridge = penalized * np.maximum(2 * eta * training[0, 0] * scale**2, _LEAST_RIDGE)
            system = scale[:, None] * training[first:-1, first:-1] * scale + np.diag(ridge)
            inverse = np.linalg.inv(system)
            theta = inverse @ (scale * training[first:-1, -1])
            fits = [theta] + [
                theta - np.linalg.solve(inverse[np.ix_(s, s)], theta[s]) @ inverse[s] for s in sets
            ]
            predictions[:-1, own] = scale * np.array(fits) @ self.values[first:, own]
            predictions[-1, own] = (1 - first) * training[0, -1] / training[0, 0]

        each(hold_out, range(len(self.sums)), n_terms > EXACT_TERMS)
        centre, half = data.domain.centre[-1], data.domain.half[-1]
        return scores_on_sample(data, centre + half * (predictions + self.y_offset))[0]
