"""Fit one degree to some subsets for every η, and score it on others, from the sums alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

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
# Small matrices are solved in stacks of about this many values, which stay in the cache.
_STACK_VALUES = 2**15


@dataclass(frozen=True, eq=False)
class FoldSums:
    """Each subset's sums, for the columns (constant, r axes, residual).

    The penalty on the axes is diagonal, 1 / eigenvalues. The target is `target`·axes + residual.
    `change` gives these columns in the problem's working ones. None means that they are those.
    """

    path: RidgePath
    sums: Floats
    change: Floats | None
    eigenvalues: Floats
    target: Floats

    @classmethod
    @np.errstate(divide="ignore", invalid="ignore", over="ignore")
    def of(cls, path: RidgePath, subsets: Floats) -> "FoldSums":
        """`subsets` is `Problem.subsets()`."""
        problem, rank = path.problem, path.rank
        intercept, diagonal = problem.settings.intercept, path.prior.ndim == 1
        plain = intercept and diagonal and not (problem.grams.exact or path.undetermined)
        if plain and rank > _SMALL_RANK and problem.settings.etas != (0,):
            # The Chebyshev terms serve as they are, which spares two products for each subset.
            if rank + 2 < subsets.shape[1]:
                columns = np.array([*range(rank + 1), -1])
                subsets = subsets[:, columns[:, None], columns]
            return cls(path, subsets, None, path.prior**2, np.zeros(rank))

        whole = np.zeros((rank + 2, subsets.shape[1]))
        whole[0, 0], whole[1:-1], whole[-1] = 1, path.axes, path.frame.residual
        used = np.flatnonzero(whole.any(axis=0))
        if len(used) < subsets.shape[1]:
            subsets = subsets[:, used[:, None], used]
        change = whole[:, used] / np.sqrt(subsets[:, 0, 0].sum())
        if rank < _THREADED_RANK:
            sums = change @ subsets @ change.T
        else:
            sums = np.array(each(lambda subset: change @ subset @ change.T, list(subsets)))
        return cls(path, sums, whole, path.eigenvalues, path.target)

    def of_subsets(self, members: Floats) -> Floats:
        """The sums of each set of subsets, which is a row with a 1 for each of its members."""
        sums = self.sums
        if len(members) == 1:
            return reduce(np.add, (sums[subset, None] for subset in members[0].nonzero()[0]))
        if len(members) < len(sums):
            used = np.flatnonzero(members.any(axis=0))
            members, sums = members[:, used], sums[used]
        return (members @ sums.reshape(len(sums), -1)).reshape(-1, *sums.shape[1:])


@dataclass(frozen=True, eq=False)
class Trials:
    """Trials that leave out the same subsets share one fit. Sets are as `of_subsets` takes them.

    fits: the place of each fit. owners: that of each trial's fit.
    wanted: the fits that are scored on all they leave out, each with the place of that trial.
    """

    fits: dict[Subsets, int]
    left_out: Floats
    scored: Floats
    owners: Ints
    wanted: dict[int, int]

    @classmethod
    def of(cls, trials: Sequence[Trial], n_subsets: int) -> "Trials":
        def members(sets: Sequence[Subsets]) -> Floats:
            marks = np.zeros((len(sets), n_subsets))
            for row, subsets in zip(marks, sets, strict=True):
                row[list(subsets)] = 1
            return marks

        fits: dict[Subsets, int] = {}
        owners = np.array([fits.setdefault(left_out, len(fits)) for left_out, _ in trials])
        wanted = {fits[out]: place for place, (out, scored) in enumerate(trials) if out == scored}
        return cls(fits, members(list(fits)), members([own for _, own in trials]), owners, wanted)


@dataclass(frozen=True, eq=False)
class FoldFits:
    """errors: each trial's squared error over the total weight, (n_trials, n_etas)."""

    errors: Floats
    path: RidgePath
    change: Floats | None
    trials: Trials
    gaps: dict[int, Floats]

    def error(self, left_out: Subsets, eta: int) -> float:
        """That of the fit without these subsets, on them."""
        return float(self.errors[self.trials.wanted[self.trials.fits[left_out]], eta])

    def cheb_coef(self, left_out: Subsets, etas: Ints) -> Floats:
        """The fits without these subsets, at these places among the η: (n_etas, n_terms)."""
        problem, gaps = self.path.problem, self.gaps[self.trials.fits[left_out]].T[etas]
        if self.change is not None:
            gaps = problem.in_terms(gaps @ self.change)
        coef = -problem.y_half * gaps[:, : len(self.path.prior) + 1]
        coef[:, 0] += problem.grams.domain.centre[-1]
        return coef


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def fit_folds(folds: FoldSums, etas: Floats, trials: Trials) -> FoldFits:
    path, total = folds.path, folds.sums.sum(axis=0)
    errors, kept = np.empty((len(trials.owners), len(etas))), dict[int, Floats]()
    threaded = path.rank >= _THREADED_RANK
    step = 1 if threaded else max(1, _STACK_VALUES // (len(total) * (len(etas) + len(total))))

    def run(first: int) -> None:
        fitted = _gaps(folds, total - folds.of_subsets(trials.left_out[first : first + step]), etas)
        own = [fit for fit in trials.wanted if first <= fit < first + step]
        kept.update((fit, fitted[fit - first].copy()) for fit in own)
        places = np.flatnonzero((first <= trials.owners) & (trials.owners < first + step))
        gaps = fitted[trials.owners[places] - first]
        errors[places] = np.einsum(
            "tce,tce->te", folds.of_subsets(trials.scored[places]) @ gaps, gaps
        )

    each(run, range(0, len(trials.fits), step), threaded)
    return FoldFits(np.maximum(errors, 0) / total[0, 0], path, folds.change, trials, kept)


def _gaps(folds: FoldSums, training: Floats, etas: Floats) -> Floats:
    """The target less each fit, in the folds' columns: (n_fits, r + 2, n_etas).

    On a path's axes these are small, so the error that they give cancels no digits.
    `training` is overwritten.
    """
    weight, sums, rank = training[:, 0, :1], training[:, 0, 1:-1], len(folds.target)
    cross = training[:, :-1, 1:-1] @ folds.target + training[:, :-1, -1]
    matrix, right = training[:, 1:-1, 1:-1], cross[:, 1:]
    if intercept := folds.path.problem.settings.intercept:
        matrix -= (sums / weight)[:, :, None] * sums[:, None, :]
        right = right - sums / weight * cross[:, :1]

    ridges = 2 * etas * weight
    if 0 < rank <= _SMALL_RANK:
        theta = _solve_small(matrix, right, folds.eigenvalues, ridges)
    elif rank and etas.any():
        systems = zip(matrix, right, ridges, strict=True)
        theta = np.array([solve_reduced(a, b, folds.eigenvalues, own).T for a, b, own in systems])
    elif rank:
        theta = solve_limit(matrix, right, folds.eigenvalues)[..., None]
    else:
        theta = np.zeros((len(ridges), 0, len(etas)))

    gaps = np.empty((len(ridges), rank + 2, len(etas)))
    gaps[:, 0] = ((sums[:, None] @ theta)[:, 0] - cross[:, :1]) / weight * intercept
    np.subtract(folds.target[:, None], theta, out=gaps[:, 1:-1])
    gaps[:, -1] = 1
    return gaps


def _solve_small(matrix: Floats, right: Floats, eigenvalues: Floats, ridges: Floats) -> Floats:
    from .small_systems import solve_each

    theta, pivots = solve_each(matrix, right, eigenvalues, ridges)
    # No eigenvalue exceeds 1, so the determinant is no larger than the least of them.
    doubtful = ~((pivots.min(axis=1) > 0) & (pivots.prod(axis=1) > _SURELY_SEEN))
    if not ridges[:, 0].any() and doubtful.any():
        theta[doubtful, :, 0] = solve_limit(matrix[doubtful], right[doubtful], eigenvalues)
    return theta
