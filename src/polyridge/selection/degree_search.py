"""Score every degree and η, pick the winner, and estimate what the whole search is worth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import DataError
from ..moments.folds import DEFAULT_FOLDS, LOO_ROWS, shuffled_units, subset_count
from ..moments.limits import check_size
from ..moments.rows import Rows, count_distinct
from ..moments.summary import GROUP_SUBSETS, MAX_LOO_ROWS, Summary
from ..moments.sums import EXACT_TERMS, FEW_VALUES, float_grams, grams_of, many_digit_grams
from ..polynomial.domain import Domain
from ..polynomial.series import Series
from ..polynomial.terms import Shape, Terms
from ..settings import Settings
from ..solvers.problem import ExactProblem, Problem, bits_needed, problem_of
from ..support.arrays import Floats, Ints
from ..support.threads import each
from . import defaults
from .fold_errors import Subsets, Trial, trial_errors
from .grid import Grid
from .leave_out import leave_out_errors

OUTER_FOLDS = 10
# The searches inside the nested score only predict, so they use many digits only while it is cheap.
_EXACT_INNER_TERMS = 32
# Bits that each degree may cost where the terms are nearly dependent.
_BITS_PER_DEGREE = 16
# A nested error this many times the winner's own is not luck undone, but a fold that ran wild.
_WILD = 1.5
# Identical rows of one group count as one, as a weight would, unless there are more than this.
_MOST_COPIES = 5


@dataclass(frozen=True, eq=False)
class Selection:
    """A grid's held-out errors, and the nested one: mean squares of the mapped target, or NaN.

    n_folds is the number of rows or groups under leave-one-out.
    """

    shape: Shape
    grid: Grid
    n_folds: int
    cv: Floats
    nested: float = np.nan

    @cached_property
    def merit(self) -> Floats:
        return self.grid.merits(self.cv)

    @cached_property
    def winner(self) -> tuple[int, int]:
        """The places of the best degree and η in the grid."""
        return defaults.winner(self.merit)


def search_rows(rows: Rows, shape: Shape, settings: Settings, inner: bool = False) -> Selection:
    """The search on a table whose rows are all at hand."""
    shape = capped(shape, [np.unique(column) for column in rows.x], settings)
    n_distinct = count_distinct(rows)
    domain = rows.domain(with_origin=not settings.intercept)
    top = settings.top_degree
    top = defaults.default_top_degree(shape, n_distinct, settings) if top is None else top
    top = defaults.degree_in_range(top, domain[:-1], settings)

    units = shuffled_units(rows, settings.seed)
    n_units = int(units.max()) + 1
    n_folds = _fold_count(settings, len(rows), n_units)
    # Many small folds are left out of one fit by algebra. Few large ones have sums of their own.
    by_rows = n_folds > GROUP_SUBSETS or n_folds == len(rows) or n_folds == 1
    n_subsets = n_folds if n_folds == n_units else min(subset_count(settings), n_units)
    n_subsets = 1 if by_rows else n_subsets
    check_size(shape, top, n_subsets)
    problem = _problem_on(rows, units % n_subsets, shape.terms(top), domain, settings, inner)
    n_rows = _rows_that_count(len(rows), n_distinct, rows.groups is not None)
    grid = Grid.of(problem, top, n_rows, singly=n_folds == len(rows))
    if n_folds == 1:
        return _unscored(shape, grid)
    if not by_rows:
        return _tamed(_search_subsets(shape, grid, n_folds), rows)
    errors = leave_out_errors(grid.paths, grid.etas, rows, units % n_folds)
    nested = _nested_rows(rows, shape, grid) if settings.nested else np.nan
    return Selection(shape, grid, n_folds, grid.defined(errors), nested)


def search_summary(summary: Summary, shape: Shape, top: int, settings: Settings) -> Selection:
    """The search on a table of which only sums are kept, taken up to degree `top`."""
    if settings.cv == "loo" and not summary.by_group:
        raise DataError(
            f"Leave-one-out keeps every row in memory, and is limited to {MAX_LOO_ROWS:,} rows. "
            f"This table has {summary.n_rows:,}: use a number of folds, such as cv=10."
        )
    grams, sample, n_rows = summary.moments.grams(), summary.sample, summary.n_rows
    if sample.counts.sum() == n_rows:
        n_rows = _rows_that_count(n_rows, len(sample.rows), sample.rows.groups is not None)
        if sample.rows.groups is None:
            # Hashing keeps equal rows together, which with few distinct rows makes poor folds.
            # But then the sample is the whole table, and its copies can be dealt out.
            rows, subsets = sample.spread_over(subset_count(settings))
            grams = grams_of(rows, subsets, grams.terms, grams.domain)
    shape = capped(shape, summary.distinct, settings)
    top = defaults.degree_in_range(top, grams.domain[:-1], settings)
    if settings.top_degree is None:
        top = min(top, defaults.default_top_degree(shape, np.inf, settings))
    grams = grams.only(grams.terms.within(shape.caps) & (grams.terms.degrees <= top))
    grid = Grid.of(problem_of(grams, settings), top, n_rows)
    n_folds = _fold_count(settings, summary.n_rows, len(grams.subsets))
    if n_folds == 1:
        return _unscored(shape, grid)
    return _tamed(_search_subsets(shape, grid, n_folds), summary)


def capped(shape: Shape, distinct: Sequence[Floats], settings: Settings) -> Shape:
    """Under the smooth penalty, an input with k distinct values has powers up to k − 1 alone."""
    if settings.penalty != "smooth":
        return shape
    counts = [len(values) + (not settings.intercept and 0 not in values) for values in distinct]
    return replace(shape, caps=tuple(map(min, shape.caps, [count - 1 for count in counts])))


def _problem_on(
    rows: Rows, subsets: Ints, terms: Terms, domain: Domain, settings: Settings, inner: bool
) -> Problem:
    if inner and len(terms) > _EXACT_INNER_TERMS:
        return problem_of(float_grams(rows, subsets, terms, domain), settings)
    problem = problem_of(grams_of(rows, subsets, terms, domain), settings)
    few = len(rows) * len(terms) <= FEW_VALUES
    if few and isinstance(problem, ExactProblem) and problem.strained:
        bits = bits_needed(problem.basis, _BITS_PER_DEGREE)
        return problem_of(many_digit_grams(rows, subsets, terms, domain, bits), settings)
    return problem


def _rows_that_count(n_rows: int, n_distinct: int, grouped: bool) -> int:
    return max(n_distinct, n_rows // _MOST_COPIES) if grouped else n_rows


def _fold_count(settings: Settings, n_rows: int, n_units: int) -> int:
    if settings.cv == "loo" or (settings.cv is None and n_rows <= LOO_ROWS):
        return n_units
    return min(n_units, settings.cv if isinstance(settings.cv, int) else DEFAULT_FOLDS)


def _unscored(shape: Shape, grid: Grid) -> Selection:
    return Selection(shape, grid, 1, np.full(grid.freedom.shape, np.nan))


def _deal(subsets: Sequence[int], n_folds: int) -> list[Subsets]:
    return [frozenset(subsets[fold::n_folds]) for fold in range(min(n_folds, len(subsets)))]


def _search_subsets(shape: Shape, grid: Grid, n_folds: int) -> Selection:
    """Cross-validate from the sums. Inside each outer fold, the other subsets are the folds."""
    subsets, has_choice = grid.problem.subsets(), grid.freedom.size > 1
    everything = range(len(subsets))
    trials: dict[Trial, int] = {}

    def places(left_out: Subsets, folds: list[Subsets]) -> list[int]:
        return [trials.setdefault((left_out | fold, fold), len(trials)) for fold in folds]

    main = places(frozenset(), _deal(everything, n_folds))
    outer = _deal(everything, OUTER_FOLDS) if grid.problem.settings.nested else []
    tests = places(frozenset(), outer)
    inner = []
    for fold in outer:
        folds = _deal([subset for subset in everything if subset not in fold], n_folds)
        inner.append(places(fold, folds) if len(folds) > 1 and has_choice else [])
    errors = np.array([trial_errors(s, subsets, grid.etas, list(trials)) for s in grid.paths])

    def pooled(own: list[int]) -> Floats:
        return grid.defined(errors[:, own].sum(axis=1))

    if not outer or (has_choice and not all(inner)):
        return Selection(shape, grid, n_folds, pooled(main))
    winners = [defaults.winner(grid.merits(pooled(own))) for own in inner]
    nested = sum(errors[d, test, e] for test, (d, e) in zip(tests, winners, strict=True))
    return Selection(shape, grid, n_folds, pooled(main), nested)


def _tamed(found: Selection, table: Rows | Summary) -> Selection:
    """Redo from rows a nested score that ran wild in the sums.

    Sums can only score the plain polynomial. When an outer fold holds a row far beyond all others,
    that misses it by millions, where the model follows its tangent.
    """
    settings = found.grid.problem.settings
    wild = settings.nested and found.nested > _WILD * found.cv[found.winner]
    if not wild or settings.extrapolation == "continue":
        return found
    rows = table if isinstance(table, Rows) else table.miniature()
    redone = _nested_rows(rows, found.shape, found.grid)
    return replace(found, nested=float(np.fmin(found.nested, redone)))


def _nested_rows(rows: Rows, shape: Shape, grid: Grid) -> float:
    """Search without each outer fold, ranges and all, and predict that fold as a user would."""
    settings, top = grid.problem.settings, grid.degrees[-1]
    inner = replace(
        settings,
        nested=False,
        max_degree=top if settings.degree is None else None,
        extrapolation="linear" if settings.extrapolation == "error" else settings.extrapolation,
    )
    folds = shuffled_units(rows, settings.seed) % OUTER_FOLDS
    if not folds.any():
        return np.nan
    misses = np.empty(len(rows))

    def hold_out(fold: int) -> None:
        found = search_rows(rows[folds != fold], shape, inner, inner=True)
        (degree, eta), basis = found.winner, found.grid.problem.basis
        basis = replace(basis, terms=basis.terms.up_to(found.grid.degrees[degree]))
        series = Series(basis, found.grid.fits[degree].cheb_coef[eta])
        misses[folds == fold] = series(rows.x[:, folds == fold]) - rows.y[folds == fold]

    each(hold_out, range(folds.max() + 1), threaded=shape.count(top) > EXACT_TERMS)
    with np.errstate(over="ignore", invalid="ignore"):
        return float(np.average(np.square(misses / grid.problem.y_half), weights=rows.weights))
