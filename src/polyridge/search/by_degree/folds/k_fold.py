"""A few large folds, fitted and scored from their sums. Inside an outer fold, so are the rest."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ....solvers.fold_fits import FoldFits, FoldSums, Subsets, Trial, Trials, fit_folds
from ....sums.rows import Rows
from ....sums.training_data import TrainingData
from ....support.arrays import Flags, Floats, Ints
from ....support.cached import cached_property
from ....terms.polynomial.series import Basis, Series
from ....validation.scores import HeldOut
from .. import defaults
from ..grid import Grid
from .validation import Validation

# Where one row's error leaves less than this share of a fold's, the rest is lost to rounding.
_LEAST_REMAINDER = 1e-6


@dataclass(frozen=True, eq=False)
class KFold:
    data: TrainingData
    n_folds: int
    n_subsets: int

    def validate(self, grid: Grid, n_outer: int) -> Validation:
        everything, trials = range(self.n_subsets), dict[Trial, int]()

        def places(left_out: Subsets, folds: list[Subsets]) -> list[int]:
            return [trials.setdefault((left_out | fold, fold), len(trials)) for fold in folds]

        folds, outer = _dealt(everything, self.n_folds), _dealt(everything, n_outer)
        main, has_choice = places(frozenset(), folds), grid.freedom.size > 1
        inner = [places(fold, self._within(fold, outer) * has_choice) for fold in outer]
        sums, plan = grid.problem.subsets(), Trials.of(list(trials), self.n_subsets)
        fits = [fit_folds(FoldSums.of(path, sums), grid.etas, plan) for path in grid.paths[:-1]]
        top = FoldSums.of(grid.paths[-1], sums)
        fits.append(fit_folds(top, grid.etas, plan))
        errors = np.array([fit.errors for fit in fits])

        def pooled(own: list[int]) -> Floats:
            return grid.defined(errors[:, own].sum(axis=1))

        @np.errstate(over="ignore", invalid="ignore")
        def predictions(degree: int, etas: Ints) -> Floats:
            # In order of fold, so that each fold's rows are a slice of the terms' values.
            owners = self._subsets % len(folds)
            order, found = np.argsort(owners, kind="stable"), []
            coefs = [fits[degree].cheb_coef(fold, etas) for fold in folds]
            for block, values in grid.basis(degree).blocks(self.data.sample.x.take(order, axis=1)):
                cuts = owners[order[block]].searchsorted(np.arange(len(folds) + 1)).tolist()
                for coef, (start, end) in zip(coefs, pairwise(cuts), strict=True):
                    found.append(coef @ values[:, start:end])
            predicted = np.empty((len(etas), len(order)))
            predicted[:, order] = np.hstack(found)
            return predicted

        validation = Validation(self.n_folds, pooled(main), grid.n_rows, predictions)
        if not outer or (has_choice and not all(inner)):
            return validation

        def fitted_without(degree: int, won: list[Subsets]) -> FoldFits:
            if set(won) <= set(folds):
                return fits[degree]
            path = grid.paths[degree]
            tests = Trials.of([(fold, fold) for fold in won], self.n_subsets)
            return fit_folds(top if path is top.path else FoldSums.of(path, sums), grid.etas, tests)

        winners = [defaults.winner(grid.merits(pooled(own), grid.n_rows)) for own in inner]
        nested = self._nested(grid, dict(zip(outer, winners, strict=True)), fitted_without)
        return replace(validation, nested=nested)

    def _nested(
        self,
        grid: Grid,
        winners: dict[Subsets, tuple[int, int]],
        fitted_without: Callable[[int, list[Subsets]], FoldFits],
    ) -> HeldOut:
        """Score each outer fold's winner. Only the degree that won is fitted without that fold."""
        won = defaultdict[int, list[Subsets]](list)
        for fold, (degree, _) in winners.items():
            won[degree].append(fold)
        fits = {degree: fitted_without(degree, folds) for degree, folds in won.items()}
        predicted, error = np.empty(len(self.data.sample)), 0.0
        for fold, (degree, eta) in winners.items():
            series = Series(grid.basis(degree), fits[degree].cheb_coef(fold, np.array([eta]))[0])
            share = fits[degree].error(fold, eta)
            predicted[self._in(fold)], share = self._as_handed_over(series, fold, share)
            error += share
        return HeldOut(predicted, error)

    def _in(self, fold: Subsets) -> Flags:
        """Which rows of the sample the fold holds."""
        return self._members(fold)[self._subsets]

    def _members(self, fold: Subsets) -> Flags:
        members = np.zeros(self.n_subsets + 1, dtype=bool)
        members[list(fold)] = True
        return members

    @cached_property
    def _subsets(self) -> Ints:
        return self.data.units % self.n_subsets

    @cached_property
    def _edge_subsets(self) -> Ints:
        return self.data.subset_rule(self.data.edges)

    def _within(self, fold: Subsets, outer: list[Subsets]) -> list[Subsets]:
        """The folds of the search inside an outer fold: no finer than the outer ones are."""
        rest = [subset for subset in range(self.n_subsets) if subset not in fold]
        folds = _dealt(rest, self.n_folds)
        folds = [other for other in outer if other != fold] if len(folds) >= len(outer) else folds
        return folds if len(folds) > 1 else []

    @np.errstate(over="ignore", invalid="ignore")
    def _as_handed_over(self, series: Series, fold: Subsets, error: float) -> tuple[Floats, float]:
        """The fit's predictions for the sample's rows in the fold, and its share of the error.

        `error` is from the sums, which can only score the plain polynomial. The model follows its
        tangent past the range of its own rows, so the rows at the edges are scored again.
        """
        data, inside = self.data, self._in(fold)
        known = data.sample.x.compress(~inside, axis=1)
        if data.held is None:
            ours = self._members(fold)[self._edge_subsets]
            known, edges = np.hstack([known, data.edges.x[:, ~ours]]), data.edges[ours]
        else:
            edges = data.sample[np.flatnonzero(inside)]
        seen = None
        if known.shape[1]:
            seen = Rows(known, np.zeros(1)).domain(not data.plan.settings.intercept)[:-1]
        basis: Basis = replace(series.basis, seen=seen)
        model = Series(basis, series.cheb_coef)

        def share(fit: Series, rows: Rows) -> float:
            if not len(rows):
                return 0.0
            misses = (fit(rows.x) - rows.y) / data.domain.half[-1]
            return float(rows.weights_or_ones() / data.total_weight @ np.square(misses))

        remainder = 0.0 if data.held is not None else error - share(series, edges)
        if data.held is None and not remainder > _LEAST_REMAINDER * error:
            usual = data.sample[inside & ~np.isin(data.sample.keys(0), edges.keys(0))]
            remainder = share(model, usual) * data.n_rows / len(data.sample)
        return model(data.sample.x.compress(inside, axis=1)), remainder + share(model, edges)


def _dealt(subsets: Sequence[int], n_folds: int) -> list[Subsets]:
    return [frozenset(subsets[fold::n_folds]) for fold in range(min(n_folds, len(subsets)))]
