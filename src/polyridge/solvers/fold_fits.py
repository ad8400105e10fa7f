"""Fit one degree to some subsets for every η, and score it on others, from the sums alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..support.arrays import Floats, Ints
from ..support.threads import each
from .fold_systems import solve_limit, solve_reduced
from .ridge_path import RidgePath

Subsets = frozenset[int]
# A trial: the subsets to leave out of the fit, and those among them to score it on.
Trial = tuple[Subsets, Subsets]

# Up to this rank, solving for each η apart is quicker than reducing the matrix first.
_SMALL_RANK = 40
# A fold whose matrix has a larger determinant than this leaves no direction open at η = 0.
_SURELY_SEEN = 1e-9
# From this rank, a fit spends enough of its time in LAPACK for threads to pay.
_THREADED_RANK = 100
# Small matrices are solved in stacks of about this many values.
_STACK_VALUES = 2**20


@dataclass(frozen=True, eq=False)
class _Folds:
    """Each subset's sums, for the columns (constant, r axes, residual).

    The penalty on the axes is diagonal, 1 / eigenvalues. The target is `target`·axes + residual.
    `change` gives these columns in the problem's working ones. None means that they are those.
    """

    sums: Floats
    change: Floats | None
    eigenvalues: Floats
    target: Floats
    intercept: bool

    @classmethod
    def of(cls, path: RidgePath, subsets: Floats) -> "_Folds":
        problem, rank = path.problem, path.rank
        intercept, diagonal = problem.settings.intercept, path.prior.ndim == 1
        plain = intercept and diagonal and not (problem.grams.exact or path.undetermined)
        if plain and rank > _SMALL_RANK and problem.settings.etas != (0,):
            # The Chebyshev terms serve as they are, which spares two products for each subset.
            if rank + 2 < subsets.shape[1]:
                columns = np.array([*range(rank + 1), -1])
                subsets = subsets[:, columns[:, None], columns]
            return cls(subsets, None, path.prior**2, np.zeros(rank), intercept)

        whole = np.vstack([np.eye(1, subsets.shape[1]), path.axes, path.frame.residual])
        used = np.flatnonzero(whole.any(axis=0))
        if len(used) < subsets.shape[1]:
            subsets = subsets[:, used[:, None], used]
        change = whole[:, used] / np.sqrt(subsets[:, 0, 0].sum())
        if rank < _THREADED_RANK:
            sums = change @ subsets @ change.T
        else:
            sums = np.array(each(lambda subset: change @ subset @ change.T, list(subsets)))
        return cls(sums, whole, path.eigenvalues, path.target, intercept)

    def of_subsets(self, sets: Sequence[Subsets]) -> Floats:
        """The sums of each set of subsets."""
        ordered = [sorted(subsets) for subsets in sets]
        sums = self.sums[[subsets[0] for subsets in ordered]]
        for total, subsets in zip(sums, ordered, strict=True):
            for subset in subsets[1:]:
                total += self.sums[subset]
        return sums


@dataclass(frozen=True, eq=False)
class FoldFits:
    """errors: each trial's squared error over the total weight, (n_trials, n_etas)."""

    errors: Floats
    path: RidgePath
    change: Floats | None
    gaps: dict[Subsets, Floats]

    def cheb_coef(self, left_out: Subsets, etas: Ints) -> Floats:
        """The fits without these subsets, at these places among the η: (n_etas, n_terms)."""
        problem, gaps = self.path.problem, self.gaps[left_out][etas]
        if self.change is not None:
            gaps = problem.in_terms(gaps @ self.change)
        coef = -problem.y_half * gaps[:, : len(self.path.prior) + 1]
        coef[:, 0] += problem.grams.domain.centre[-1]
        return coef


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def fit_folds(path: RidgePath, subsets: Floats, etas: Floats, trials: Sequence[Trial]) -> FoldFits:
    """`subsets` is `Problem.subsets()`. Trials that leave out the same subsets share one fit."""
    folds = _Folds.of(path, subsets)
    total = folds.sums.sum(axis=0)
    scored_on: dict[Subsets, list[int]] = {}
    for place, (left_out, _) in enumerate(trials):
        scored_on.setdefault(left_out, []).append(place)
    errors = np.empty((len(trials), len(etas)))
    # Only a fit that is scored on all that it left out is asked for its coefficients.
    wanted = {left_out for left_out, scored in trials if left_out == scored}
    kept: dict[Subsets, Floats] = {}

    def run(stack: list[Subsets]) -> None:
        owners = [fit for fit, left_out in enumerate(stack) for _ in scored_on[left_out]]
        places = [place for left_out in stack for place in scored_on[left_out]]
        fitted = _gaps(folds, total - folds.of_subsets(stack), etas)
        kept.update((key, own) for key, own in zip(stack, fitted, strict=True) if key in wanted)
        gaps = fitted[owners]
        errors[places] = np.vecdot(gaps @ folds.of_subsets([trials[at][1] for at in places]), gaps)

    fits, threaded = list(scored_on), path.rank >= _THREADED_RANK
    step = 1 if threaded else max(1, _STACK_VALUES // (len(etas) * total.size))
    each(run, [fits[start : start + step] for start in range(0, len(fits), step)], threaded)
    return FoldFits(np.maximum(errors, 0) / total[0, 0], path, folds.change, kept)


def _gaps(folds: _Folds, training: Floats, etas: Floats) -> Floats:
    """The target less each fit, in the folds' columns: (n_fits, n_etas, r + 2).

    On a path's axes these are small, so the error that they give cancels no digits.
    `training` is overwritten.
    """
    weight, sums, rank = training[:, 0, :1], training[:, 0, 1:-1], len(folds.target)
    cross = training[:, :-1, 1:-1] @ folds.target + training[:, :-1, -1]
    matrix, right = training[:, 1:-1, 1:-1], cross[:, 1:]
    if folds.intercept:
        matrix -= (sums / weight)[:, :, None] * sums[:, None, :]
        right = right - sums / weight * cross[:, :1]

    ridges = 2 * etas * weight
    theta = np.zeros((*ridges.shape, rank))
    if rank > _SMALL_RANK and etas.any():
        for fit, found in enumerate(theta):
            found[:] = solve_reduced(matrix[fit], right[fit], folds.eigenvalues, ridges[fit])
    elif rank > _SMALL_RANK:
        theta[:, 0] = solve_limit(matrix, right, folds.eigenvalues)
    elif rank:
        from .small_systems import solve_each

        theta, pivots = solve_each(matrix, right, folds.eigenvalues, ridges)
        # No eigenvalue exceeds 1, so the determinant is no larger than the least of them.
        doubtful = ~((pivots.min(axis=1) > 0) & (pivots.prod(axis=1) > _SURELY_SEEN))
        if etas[0] == 0 and doubtful.any():
            theta[doubtful, 0] = solve_limit(matrix[doubtful], right[doubtful], folds.eigenvalues)

    gaps = np.ones((*ridges.shape, rank + 2))
    gaps[..., 1:-1] = folds.target - theta
    constant = (cross[:, :1] - (theta @ sums[..., None])[..., 0]) / weight
    gaps[..., 0] = -constant * folds.intercept
    return gaps
