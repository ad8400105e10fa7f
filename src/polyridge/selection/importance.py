"""How much the held-out error rises when all of a feature's terms are dropped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..moments.folds import DEFAULT_FOLDS
from ..moments.sums import EXACT_TERMS, float_grams
from ..moments.training_data import TrainingData
from ..polynomial.series import Basis
from ..solvers.penalty import times
from ..support.arrays import Flags, Floats
from ..support.threads import each
from .scores import scores_on_sample

# A ridge of at least this share of each term's mean square keeps float64 solves sound.
_LEAST_RIDGE = 1e-11


@dataclass(frozen=True, eq=False)
class FoldSystems:
    """A candidate's normal equations without each fold, in the terms that its penalty acts on.

    prior: see `solvers.penalty`. offsets: what is taken from each term but the constant.
    sums: each fold's Gram matrix of the constant, those terms and the mapped target.
    """

    data: TrainingData
    basis: Basis
    prior: Floats
    offsets: Floats
    sums: Floats

    @classmethod
    def of(
        cls, data: TrainingData, basis: Basis, prior: Floats, sums: Floats | None
    ) -> "FoldSystems":
        """`sums` are the search's, by subset. Without them, they are taken of the sample."""
        if sums is None:
            folds = np.unique(data.units % DEFAULT_FOLDS, return_inverse=True)[1]
            sums = float_grams(data.sample, folds, basis.terms, data.domain).subsets
        columns = np.array([*range(len(basis.terms)), -1])
        sums = sums[:, columns[:, None], columns] / sums[:, 0, 0].sum()
        offsets = sums[:, 0].sum(axis=0)
        if not data.plan.settings.intercept:
            origin = basis.at(np.zeros((len(basis.domain.lower), 1)))[:, 0]
            offsets = np.append(origin, -data.domain.centre[-1] / data.domain.half[-1])
        offsets[0] = 0
        for fold in sums:
            # First the columns, then the rows.
            for side in (fold, fold.T):
                side -= np.outer(side[:, 0], offsets)
                side[:, 1:-1] = times(side[:, 1:-1], prior)
        return cls(data, basis, prior, offsets, sums)

    @np.errstate(all="ignore")
    def errors(self, eta: float, drops: Sequence[Flags]) -> Floats:
        """The held-out RMSE of the full fit, then of the fit without each set of terms.

        With C the inverse of a fold's system and θ its solution, the solution without the terms S
        is θ − C[:, S]·C[S, S]⁻¹·θ[S]. So a fold is factorised once, however many sets there are.
        """
        data, total = self.data, self.sums.sum(axis=0)
        first, n_terms = int(not data.plan.settings.intercept), len(total) - 1
        scale = 1 / np.sqrt(np.where(total.diagonal() > 0, total.diagonal(), 1))[first:-1]
        penalized = np.arange(first, n_terms) > 0
        sets = [np.flatnonzero(drop[first:]) for drop in drops]
        predictions = np.full((len(sets) + 1, len(data.sample)), np.nan)

        def hold_out(fold: int) -> None:
            training = total - self.sums[fold]
            ridge = penalized * np.maximum(2 * eta * training[0, 0] * scale**2, _LEAST_RIDGE)
            system = scale[:, None] * training[first:-1, first:-1] * scale + np.diag(ridge)
            inverse = np.linalg.inv(system)
            theta = inverse @ (scale * training[first:-1, -1])
            fits = [theta] + [
                theta - np.linalg.solve(inverse[np.ix_(s, s)], theta[s]) @ inverse[s] for s in sets
            ]
            coef = np.pad(scale * np.array(fits), ((0, 0), (first, 0)))
            coef[:, 1:] = times(coef[:, 1:], self.prior.T)
            coef[:, 0] += self.offsets[-1] - coef @ self.offsets[:-1]
            own = np.flatnonzero(data.units % len(self.sums) == fold)
            for block, values in self.basis.blocks(data.sample.x[:, own]):
                predictions[:, own[block]] = coef @ values

        each(hold_out, range(len(self.sums)), n_terms > EXACT_TERMS)
        return scores_on_sample(data, data.domain.centre[-1] + data.domain.half[-1] * predictions)[
            0
        ]
