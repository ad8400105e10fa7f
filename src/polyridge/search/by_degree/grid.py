"""Every degree and η of a search, and all that is known of them before any row is held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...settings import Settings
from ...solvers.problem import ExactProblem, Problem, bits_needed, problem_of
from ...solvers.ridge_path import Fits, RidgePath
from ...solvers.row_paths import SOUND_SIZE, RowFrames, RowPaths, RowProblem
from ...sums.grams import FEW_VALUES, FLOAT_BITS
from ...sums.limits import check_size
from ...sums.row_sample import SAMPLE_ROWS
from ...sums.training_data import TrainingData
from ...support.arrays import Floats
from ...support.cached import cached_property
from ...support.threads import each
from ...terms.polynomial.series import Basis, Series
from ...terms.polynomial.terms import Shape, Terms
from . import defaults
from .spectra import Spectra

# Up to here a search is small: it may stack its degrees, and even one that only predicts, as those
# inside a score do, can afford many digits.
_SMALL_TERMS = 32
# Bits that each degree may cost where the terms are nearly dependent.
_BITS_PER_DEGREE = 16
_EPSILON = float(np.finfo(np.float64).eps)
# While the top degree's RMSE is above this share of y's range, each score keeps eight digits.
_LEAST_NOISE = 1e-6


@dataclass(frozen=True, eq=False)
class Grid:
    """The candidates. Arrays are (n_degrees, n_etas); errors are mean squares of the mapped target.

    n_rows: the rows that count as evidence. independent: whether they are taken to be so.
    """

    problem: Problem
    shape: Shape
    degrees: Sequence[int]
    n_rows: int
    independent: bool

    @classmethod
    def of(
        cls, data: TrainingData, settings: Settings, n_subsets: int = 1, inner: bool = False
    ) -> "Grid":
        """The candidates that the settings allow. An `inner` grid serves only to predict."""
        shape, degrees = candidates(data, settings)
        check_size(shape, degrees[-1], n_subsets)
        terms, independent = shape.terms(degrees[-1]), data.sample.groups is None
        about = shape, degrees, data.n_independent, independent and not settings.forward
        # A given degree is solved in many digits in any case.
        searched = inner or settings.degree is None
        from_rows = n_subsets == 1 and (settings.forward or not isinstance(settings.cv, int))
        if searched and from_rows and suits_rows(data, len(terms), settings):
            frames = RowFrames.of([data], terms, settings.intercept)
            if frames.sizes[0, -1] <= SOUND_SIZE and abs(frames.target[0, -1]) > _LEAST_NOISE:
                return RowGrid(RowProblem(data, frames, settings), *about)
        return Grid(_problem(data, terms, n_subsets, settings, inner), *about)

    @cached_property
    def paths(self) -> Sequence[RidgePath]:
        problem, new = self.problem, sorted(set(self.counts), reverse=True)
        made = each(partial(RidgePath.of, problem), new, threaded=not problem.grams.exact)
        return [made[new.index(count)] for count in self.counts]

    def path(self, degree: int) -> RidgePath:
        """That of one place among the degrees."""
        return self.paths[degree]

    @cached_property
    def counts(self) -> list[int]:
        """The number of terms of each degree."""
        return [self.problem.grams.terms.count(degree) for degree in self.degrees]

    @cached_property
    def etas(self) -> Floats:
        return defaults.eta_grid(self.paths, self.problem.settings)

    def basis(self, degree: int) -> Basis:
        """The terms at this place among the degrees. Held-out rows out of range are not refused."""
        basis = self.problem.basis
        extrapolation = "linear" if basis.extrapolation == "error" else basis.extrapolation
        return Basis(basis.terms.up_to(self.degrees[degree]), basis.domain, extrapolation)

    def series(self, degree: int, eta: int) -> Series:
        """The candidate at these places."""
        return Series(self.basis(degree), self.fits[degree].cheb_coef[eta])

    @property
    def freedom(self) -> Floats:
        """The effective number of coefficients: the trace of the hat matrix."""
        return self._spectra.freedom

    @cached_property
    def train(self) -> Floats:
        return self._spectra.unpenalized + self._spectra.bias

    @cached_property
    def fits(self) -> list[Fits]:
        """Each degree's coefficients at every η, and last at η = 0."""
        etas = np.append(self.etas, 0.0)
        return [path.fits(etas) for path in self.paths]

    def cost(self, degree: int, eta: int) -> float:
        """2·J at these places: the training error and the penalty together."""
        return float(self._spectra.cost[degree, eta])

    @np.errstate(all="ignore")
    def merits(self, errors: Floats, n_rows: float) -> Floats:
        """What the search minimises, given held-out errors on `n_rows` independent rows."""
        return self._spectra.merits(errors, self._rounding, n_rows)

    def defined(self, errors: Floats) -> Floats:
        """Without a penalty, a fit through every row leaves nothing to hold out: NaN there."""
        return self._spectra.defined(errors)

    @cached_property
    def _spectra(self) -> Spectra:
        settings = self.problem.settings
        return Spectra.of(
            *self._along_axes(),
            self.etas,
            n_rows=self.n_rows,
            intercept=settings.intercept,
            floor=self.problem.error_floor,
            with_evidence=settings.penalty == "smooth" and self.independent,
        )

    def _along_axes(self) -> tuple[Floats, Floats, Floats]:
        """The eigenvalues, the target and the unpenalized error, as `Spectra.of` takes them."""
        axes = np.zeros((2, len(self.paths), max(own.rank for own in self.paths)))
        for place, path in enumerate(self.paths):
            axes[:, place, : path.rank] = path.eigenvalues, path.target
        return axes[0], axes[1], np.array([[path.frame.error] for path in self.paths])

    @cached_property
    def _rounding(self) -> Floats:
        """The error that huge coefficients hide in the sums, or add when they are evaluated."""
        reach = np.array([np.abs(fit.cheb_coef[:-1, 1:]).sum(axis=1) for fit in self.fits])
        noise = max(_EPSILON**2, 2.0 ** -(self.problem.grams.bits + 4))
        return np.asarray(noise * np.square(reach / self.problem.y_half))


@dataclass(frozen=True, eq=False)
class RowGrid(Grid):
    """The grid of a few noisy, well-conditioned rows, with all its degrees in each array."""

    problem: RowProblem

    @cached_property
    def stacked(self) -> RowPaths:
        return RowPaths.of(self.problem.frames, self.counts, careful=True)

    def path(self, degree: int) -> RidgePath:
        return RidgePath.of(self.problem, self.counts[degree], careful=True)

    @cached_property
    def etas(self) -> Floats:
        return np.array(self.problem.settings.etas or defaults.SMOOTH_ETAS)

    @cached_property
    @np.errstate(over="ignore", invalid="ignore")
    def fits(self) -> list[Fits]:
        problem = self.problem
        slopes = problem.y_half * self.stacked.slopes(0, slice(None), np.append(self.etas, 0.0))
        constant = float(problem.y_offset) - slopes @ problem.float_offsets[:-1, None]
        coef = np.concatenate([constant, slopes], axis=2)
        return [
            Fits(own[:, :count], own[:, :count] @ problem.in_powers[:count, :count])
            for own, count in zip(coef, self.counts, strict=True)
        ]

    def _along_axes(self) -> tuple[Floats, Floats, Floats]:
        return self.stacked.eigenvalues[0], self.stacked.target[0], self.stacked.unpenalized[0]

    @cached_property
    def _rounding(self) -> Floats:
        """Beside the noise of such rows, it is nothing."""
        return np.zeros(1)


def suits_rows(data: TrainingData, n_terms: int, settings: Settings) -> bool:
    """Whether `RowPaths` can take this search."""
    small = 1 < n_terms <= _SMALL_TERMS and data.n_rows <= SAMPLE_ROWS
    ungrouped = data.held is not None and data.held.groups is None
    return small and ungrouped and settings.penalty == "smooth"


def candidates(data: TrainingData, settings: Settings) -> tuple[Shape, range]:
    """The rules for the terms, and the degrees to try."""
    shape, top = _capped(data, settings), settings.top_degree
    if top is None:
        top = defaults.default_top_degree(shape, data.n_distinct, settings)
        top = top if data.held is not None else min(top, data.plan.degree)
    top = defaults.degree_in_range(top, data.domain[:-1], settings)
    return shape, range(0 if settings.degree is None else top, top + 1)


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
    bits = FLOAT_BITS if inner and len(terms) > _SMALL_TERMS else None
    problem = problem_of(data.grams(terms, n_subsets, bits), settings)
    few = data.held is not None and data.n_rows * len(terms) <= FEW_VALUES
    if few and isinstance(problem, ExactProblem) and problem.strained:
        bits = bits_needed(problem.basis, settings.penalty, _BITS_PER_DEGREE)
        return problem_of(data.grams(terms, n_subsets, bits), settings)
    return problem
