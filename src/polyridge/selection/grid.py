"""Every degree and η of a search, and all that is known of them before any row is held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ..solvers.problem import Problem
from ..solvers.ridge_path import Fits, RidgePath
from ..support.arrays import Floats
from ..support.threads import each
from . import defaults

_EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class Grid:
    """The candidates. Arrays are (n_degrees, n_etas); errors are mean squares of the mapped target.

    n_rows: the rows that count as evidence. singly: whether they are held out one at a time.
    """

    problem: Problem
    degrees: Sequence[int]
    paths: Sequence[RidgePath]
    etas: Floats
    n_rows: int
    singly: bool

    @classmethod
    def of(cls, problem: Problem, top: int, n_rows: int, singly: bool = False) -> "Grid":
        degrees = range(0 if problem.settings.degree is None else top, top + 1)
        sizes = [problem.grams.terms.count(degree) for degree in degrees]
        new = sorted(set(sizes), reverse=True)
        made = each(partial(RidgePath.of, problem), new, threaded=not problem.grams.exact)
        paths = [made[new.index(size)] for size in sizes]
        etas = defaults.eta_grid(paths, problem.settings)
        return cls(problem, degrees, paths, etas, n_rows, singly)

    @cached_property
    def freedom(self) -> Floats:
        """The effective number of coefficients: the trace of the hat matrix."""
        return np.asarray((1 - self._shrinkage).sum(axis=2) + self.problem.settings.intercept)

    @cached_property
    def train(self) -> Floats:
        return self._unpenalized + self._bias

    @cached_property
    def fits(self) -> list[Fits]:
        """Each degree's coefficients at every η, and last at η = 0."""
        etas = np.append(self.etas, 0.0)
        return [path.fits(etas) for path in self.paths]

    @np.errstate(all="ignore")
    def merits(self, errors: Floats) -> Floats:
        """What the search minimises, given held-out errors. Infinite where there is none."""
        # Below the floor an error is only rounding, but what the penalty adds to it is still known.
        floor = self.problem.error_floor
        errors = np.where(errors < floor, floor + self._bias, errors) + self._rounding
        return defaults.merits(errors, self.freedom, self.neg_log_evidence, self.n_rows)

    def defined(self, errors: Floats) -> Floats:
        """Without a penalty, a fit through every row leaves nothing to hold out: NaN there."""
        through_all = (self.etas == 0) & (self.freedom > self.n_rows - 0.5) & (self.n_rows > 1)
        return np.where(through_all, np.nan, errors)

    @cached_property
    def _axes(self) -> Floats:
        """Each degree's eigenvalues and squared target, (2, n_degrees, 1, r), filled up with 0."""
        axes = np.zeros((2, len(self.paths), 1, max(own.rank for own in self.paths)))
        for place, path in enumerate(self.paths):
            axes[:, place, 0, : path.rank] = path.eigenvalues, path.target**2
        return axes

    @cached_property
    def _shrinkage(self) -> Floats:
        """`RidgePath.shrinkage` for all degrees at once, (n_degrees, n_etas, r)."""
        least = [[path.least_ridge] for path in self.paths]
        ridges = np.maximum(2 * self.etas, least)[..., None]
        return np.asarray(ridges / (self._axes[0] + ridges))

    @cached_property
    def _unpenalized(self) -> Floats:
        return np.array([[path.frame.error] for path in self.paths])

    @cached_property
    def _bias(self) -> Floats:
        """What the penalty adds to the training error."""
        return np.asarray(np.vecdot(self._shrinkage**2, self._axes[1]))

    @cached_property
    def neg_log_evidence(self) -> Floats | float:
        """−2·log of the marginal likelihood, less a constant.

        The penalty is read as a normal prior on θ, and the noise takes its likeliest size.
        """
        settings, shrinkage = self.problem.settings, self._shrinkage
        if not defaults.trusts_likelihood(settings, self.singly):
            return 0.0
        cost = self._unpenalized + np.vecdot(shrinkage, self._axes[1])
        neg_log_evidence = (self.n_rows - settings.intercept) * np.log(
            np.maximum(cost, self.problem.error_floor)
        )
        neg_log_evidence -= np.log(shrinkage).sum(axis=2)
        # At η = 0 the likelihood vanishes. It borrows its neighbour's, and the error decides.
        neg_log_evidence[:, 0] = neg_log_evidence[:, 1]
        return np.asarray(neg_log_evidence)

    @cached_property
    def _rounding(self) -> Floats:
        """The error that huge coefficients hide in the sums, or add when they are evaluated."""
        reach = np.array([np.abs(fit.cheb_coef[:-1, 1:]).sum(axis=1) for fit in self.fits])
        noise = max(_EPSILON**2, 2.0 ** -(self.problem.grams.bits + 4))
        return np.asarray(noise * np.square(reach / self.problem.y_half))
