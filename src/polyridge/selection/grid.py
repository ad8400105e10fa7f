"""Every degree and η of a search, and all that is known of them before any row is held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..moments.limits import check_size
from ..moments.sums import FEW_VALUES, FLOAT_BITS
from ..moments.training_data import TrainingData
from ..polynomial.series import Basis, Series
from ..polynomial.terms import Shape, Terms
from ..settings import Settings
from ..solvers.problem import ExactProblem, Problem, bits_needed, problem_of
from ..solvers.ridge_path import Fits, RidgePath
from ..support.arrays import Floats
from ..support.threads import each
from . import defaults

# A search that only predicts, as those inside a score do, uses many digits only while it is cheap.
_EXACT_INNER_TERMS = 32
# Bits that each degree may cost where the terms are nearly dependent.
_BITS_PER_DEGREE = 16
_EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class Grid:
    """The candidates. Arrays are (n_degrees, n_etas); errors are mean squares of the mapped target.

    n_rows: the rows that count as evidence. independent: whether they are taken to be so.
    """

    problem: Problem
    shape: Shape
    degrees: Sequence[int]
    paths: Sequence[RidgePath]
    etas: Floats
    n_rows: int
    independent: bool

    @classmethod
    def of(
        cls, data: TrainingData, settings: Settings, n_subsets: int = 1, inner: bool = False
    ) -> "Grid":
        """The candidates that the settings allow. An `inner` grid serves only to predict."""
        shape, top = _capped(data, settings), settings.top_degree
        if top is None:
            top = defaults.default_top_degree(shape, data.n_distinct, settings)
            top = top if data.held is not None else min(top, data.plan.degree)
        top = defaults.degree_in_range(top, data.domain[:-1], settings)
        check_size(shape, top, n_subsets)
        problem = _problem(data, shape.terms(top), n_subsets, settings, inner)

        degrees = range(0 if settings.degree is None else top, top + 1)
        sizes = [problem.grams.terms.count(degree) for degree in degrees]
        new = sorted(set(sizes), reverse=True)
        made = each(partial(RidgePath.of, problem), new, threaded=not problem.grams.exact)
        paths = [made[new.index(size)] for size in sizes]
        independent = data.sample.groups is None and not settings.forward
        etas = defaults.eta_grid(paths, settings)
        return cls(problem, shape, degrees, paths, etas, data.n_independent, independent)

    def basis(self, degree: int) -> Basis:
        """The terms at this place among the degrees. Held-out rows out of range are not refused."""
        basis = self.problem.basis
        extrapolation = "linear" if basis.extrapolation == "error" else basis.extrapolation
        return Basis(basis.terms.up_to(self.degrees[degree]), basis.domain, extrapolation)

    def series(self, degree: int, eta: int) -> Series:
        """The candidate at these places."""
        return Series(self.basis(degree), self.fits[degree].cheb_coef[eta])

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

    def cost(self, degree: int, eta: int) -> float:
        """2·J at these places: the training error and the penalty together."""
        penalized = self._shrinkage[degree, eta] @ self._axes[1, degree, 0]
        return float(self._unpenalized[degree, 0] + penalized)

    @np.errstate(all="ignore")
    def merits(self, errors: Floats, n_rows: float) -> Floats:
        """What the search minimises, given held-out errors on `n_rows` independent rows."""
        # Below the floor an error is only rounding, but what the penalty adds to it is still known.
        floor = self.problem.error_floor
        errors = np.where(errors < floor, floor + self._bias, errors) + self._rounding
        return defaults.merits(errors, self.freedom, self._neg_log_evidence, n_rows)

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
        return self._shrinkage_at(self.etas)

    def _shrinkage_at(self, etas: Floats) -> Floats:
        """`RidgePath.shrinkage` for all degrees at once, (n_degrees, n_etas, r)."""
        least = [[path.least_ridge] for path in self.paths]
        ridges = np.maximum(2 * etas, least)[..., None]
        return np.asarray(ridges / (self._axes[0] + ridges))

    @cached_property
    def _unpenalized(self) -> Floats:
        return np.array([[path.frame.error] for path in self.paths])

    @cached_property
    def _bias(self) -> Floats:
        """What the penalty adds to the training error."""
        return np.asarray(np.vecdot(self._shrinkage**2, self._axes[1]))

    @cached_property
    def _neg_log_evidence(self) -> Floats | float:
        """−2·log of the marginal likelihood, less a constant.

        The penalty is read as a normal prior on θ, and the noise takes its likeliest size. That
        needs independent rows and a sensible prior, which only the smooth penalty is.

        Each η stands for the default ones from there up to the next, and takes their best
        evidence. So a short list, or η = 0 alone, does not count against the higher degrees.
        """
        settings = self.problem.settings
        if settings.penalty != "smooth" or not self.independent:
            return 0.0
        etas = np.union1d(self.etas, defaults.SMOOTH_ETAS)
        # At η = 0 the evidence vanishes. It borrows its neighbour's, and the error decides.
        shrinkage = self._shrinkage_at(np.maximum(etas, etas[1]))
        cost = self._unpenalized + np.vecdot(shrinkage, self._axes[1])
        misfit = np.log(np.maximum(cost, self.problem.error_floor))
        found = (self.n_rows - settings.intercept) * misfit - np.log(shrinkage).sum(axis=2)
        starts = np.append(0, etas.searchsorted(self.etas[1:]))
        return np.asarray(np.minimum.reduceat(found, starts, axis=1))

    @cached_property
    def _rounding(self) -> Floats:
        """The error that huge coefficients hide in the sums, or add when they are evaluated."""
        reach = np.array([np.abs(fit.cheb_coef[:-1, 1:]).sum(axis=1) for fit in self.fits])
        noise = max(_EPSILON**2, 2.0 ** -(self.problem.grams.bits + 4))
        return np.asarray(noise * np.square(reach / self.problem.y_half))


def _capped(data: TrainingData, settings: Settings) -> Shape:
    """Under the smooth penalty, an input with k distinct values has powers up to k − 1 alone."""
    if settings.penalty != "smooth":
        return data.shape
    highest = [
        len(values) - 1 + (not settings.intercept and 0 not in values)
        for values in data.distinct_values
    ]
    return replace(data.shape, caps=tuple(map(min, data.shape.caps, highest)))


def _problem(
    data: TrainingData, terms: Terms, n_subsets: int, settings: Settings, inner: bool
) -> Problem:
    bits = FLOAT_BITS if inner and len(terms) > _EXACT_INNER_TERMS else None
    problem = problem_of(data.grams(terms, n_subsets, bits), settings)
    few = data.held is not None and data.n_rows * len(terms) <= FEW_VALUES
    if few and isinstance(problem, ExactProblem) and problem.strained:
        bits = bits_needed(problem.basis, settings.penalty, _BITS_PER_DEGREE)
        return problem_of(data.grams(terms, n_subsets, bits), settings)
    return problem
