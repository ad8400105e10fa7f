"""One degree's fit for every η, from one singular value decomposition.

Turn a frame until the penalty is diagonal too. Then the fit keeps the share s / (s + ridge) of the
target along each axis, where s is the axis's `strength`: the variance that θ of unit size gives it.
"""

from dataclasses import dataclass

import numpy as np

from ..support.arrays import Floats
from ..support.cached import cached_property
from ..terms.polynomial.digits import narrow
from .penalty import leading, times
from .problem import Frame, Problem

# Singular values are held within these, so that their squares and ratios stay finite.
WEAKEST, _STRONGEST = 1e-120, 1e150
# η = 0 is the limit η → 0. A ridge this far below the weakest strength is that limit in float64.
_VANISHING = 1e-40
# Chebyshev coefficients come from θ, unless that would cancel more digits than this factor.
_MOST_CANCELLED = 1e6


@dataclass(frozen=True, eq=False)
class Fits:
    """Coefficients in the user's units, (n_etas, n_terms), to float64's accuracy or a bit less."""

    cheb_coef: Floats
    power_coef: Floats


@dataclass(frozen=True, eq=False)
class RidgePath:
    """`turn` (r, r) takes the frame's axes to ours. `own` holds the penalty's θ along each."""

    problem: Problem
    frame: Frame
    prior: Floats
    turn: Floats
    eigenvalues: Floats
    own: Floats | None

    @classmethod
    def of(cls, problem: Problem, n_terms: int, careful: bool = False) -> "RidgePath":
        frame, prior = problem.frame(n_terms), leading(problem.float_prior, n_terms - 1)
        design = times(frame.design, prior)
        if not len(design):
            return cls(problem, frame, prior, np.zeros((0, 0)), np.zeros(0), design)
        if prior.ndim == 2:
            turn, singular, own = _graded_svd(design)
        elif careful or problem.grams.exact:
            turn, singular, own = np.linalg.svd(design, full_matrices=False)
        else:
            # Three times quicker, and what it blurs is below the rounding of float64 sums.
            eigenvalues, turn = np.linalg.eigh(design @ design.T)
            eigenvalues = np.maximum(eigenvalues, np.finfo(np.float64).eps * eigenvalues[-1])
            return cls(problem, frame, prior, turn.T[::-1].copy(), eigenvalues[::-1], None)
        return cls(problem, frame, prior, turn.T, singular.clip(WEAKEST, _STRONGEST) ** 2, own)

    @property
    def rank(self) -> int:
        return len(self.eigenvalues)

    @property
    def undetermined(self) -> bool:
        return self.rank < len(self.prior)

    @cached_property
    def target(self) -> Floats:
        return self.turn @ self.frame.target

    @cached_property
    def axes(self) -> Floats:
        """Our axes in the problem's working columns."""
        return self.turn @ self.frame.axes

    @cached_property
    def least_ridge(self) -> float:
        return _VANISHING * float(self.eigenvalues.min(initial=1))

    def shrinkage(self, ridges: Floats) -> Floats:
        """The share of each axis that the penalty takes away, (*ridges.shape, r)."""
        ridges = np.maximum(ridges, self.least_ridge)[..., None]
        return ridges / (self.eigenvalues + ridges)

    def covariance(self, eta: float) -> tuple[Floats, float]:
        """The design's covariance factor along the axes that the rows decide, and its freedom."""
        kept = 1 - self.shrinkage(np.array(2 * eta))
        return (self.turn @ self.frame.in_design).T * np.sqrt(kept), float(kept.sum())

    @np.errstate(over="ignore", invalid="ignore")
    def cheb_coef(self, etas: Floats) -> Floats:
        """Chebyshev coefficients in the target's units, (n_etas, n_terms)."""
        return self._coefficients(etas)[1]

    def fits(self, etas: Floats) -> Fits:
        problem, size = self.problem, len(self.prior)
        with np.errstate(over="ignore", invalid="ignore"):
            theta, cheb_coef = self._coefficients(etas)
            if self.prior.ndim == 1:
                return Fits(cheb_coef, cheb_coef @ problem.in_powers[: size + 1, : size + 1])
            # These θ are the raw coefficients, which a change of basis could cancel away.
            raw = problem.y_half * theta / narrow(problem.divisors[:size])
            constant = (
                problem.y_mean * problem.settings.intercept - raw @ problem.raw_offsets[:size]
            )
            return Fits(cheb_coef, np.column_stack([constant, raw]))

    def _coefficients(self, etas: Floats) -> tuple[Floats, Floats]:
        """The penalty's θ for the mapped target, and `cheb_coef`."""
        along = self.target / (self.eigenvalues + 2 * etas[:, None])
        if self.own is None:
            theta = times(along @ self.turn @ self.frame.design, self.prior)
        else:
            theta = along * np.sqrt(self.eigenvalues) @ self.own
        from_theta = times(theta, self.prior.T)
        # The frame gives the same fitted values, but cannot place what the rows leave open.
        from_frame = along * self.eigenvalues @ self.turn @ self.frame.in_design
        sound = (etas > 0) | self.undetermined
        if self.prior.ndim == 2:
            reach = np.abs(self.prior).max(initial=0) * np.abs(theta).max(axis=1, initial=0)
            sound &= reach <= _MOST_CANCELLED
        slopes = self.problem.y_half * np.where(sound[:, None], from_theta, from_frame)
        offsets = self.problem.float_offsets[: len(self.prior)]
        constant = float(self.problem.y_offset) - slopes @ offsets
        return theta, np.concatenate([constant[:, None], slopes], axis=1)


def shrinkage_of(eigenvalues: Floats, ridges: Floats) -> Floats:
    """`RidgePath.shrinkage` for many paths, (..., r, n_ridges). Eigenvalues of 0 only fill up r."""
    weakest = eigenvalues.min(axis=-1, initial=1, where=eigenvalues > 0)
    ridges = np.maximum(ridges, _VANISHING * weakest[..., None, None])
    total = eigenvalues[..., None] + ridges
    return np.asarray(np.divide(ridges, total, out=total))


def held_out_residuals(
    shrinkage: Floats,
    target: Floats,
    values: Floats,
    residuals: Floats,
    one_minus_leverage: Floats,
) -> Floats:
    """Each row's residual under the fit that leaves it out, (..., n_ridges, n_rows).

    `values` holds a path's axes at the rows, and is overwritten. `residuals` and
    `one_minus_leverage` are those without a penalty.
    """
    # Both parts are sums of what the penalty takes away, so nothing cancels as it vanishes.
    found = (shrinkage * target) @ values
    plain = one_minus_leverage.min() > 0
    found += residuals if plain else np.where(one_minus_leverage == 0, 0.0, residuals)
    divisors = shrinkage @ np.square(values, out=values)
    divisors += one_minus_leverage
    found /= divisors
    return found if plain else np.where(divisors > 0, found, np.nan)


def _graded_svd(design: Floats) -> tuple[Floats, Floats, Floats]:
    """An SVD whose smallest values stay accurate where rows and columns differ hugely in size.

    Raw powers of years do, by 1e30 and more. This is LAPACK's preconditioned Jacobi method.
    """
    from scipy.linalg import lapack

    singular, right, left, scaling, _, _ = lapack.dgejsv(design.T, joba=2, jobr=0, jobp=0)
    return left, singular * (scaling[0] / scaling[1]), right.T
