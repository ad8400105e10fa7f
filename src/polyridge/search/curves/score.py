"""The one score by which all curves compete, whatever their scales, weights and terms.

It is the mean of −2·log evidence and −2·log leave-one-out density, both of y in its own units.
Each departure from a plain polynomial adds a charge, which stands for the search that found it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product

import numpy as np

from ...features.transforms import restored
from ...support.arrays import Floats
from ...support.cached import cached_property
from ...terms.design import Design
from ...terms.factor import Factor
from .frame import Frame

# Terms: all products of one function from each of these factors.
Part = tuple[Factor, ...]

# The prior's variance over the noise's, from a flat line to an exact fit.
_STRENGTHS = np.logspace(-3, 29, 81)
# The charge for an error that replicates share, which is one more variance.
_SHARED_CHARGE = 1.0
# Residuals look like noise if they pass tests at this normal deviate, with this many to a term.
_QUIET_Z, _POINTS_PER_TERM = 2.0, 8


def columns_of(parts: Sequence[Part], u: Floats) -> Floats:
    """The terms at u, by the factors' own formulas: (n_terms, n_values)."""

    def times(first: Floats, second: Floats) -> Floats:
        return np.asarray((first[:, None] * second).reshape(-1, len(u)))

    blocks = [reduce(times, (factor.values(u) for factor in part)) for part in parts]
    return np.vstack([np.empty((0, len(u))), *blocks])


def design_of(parts: Sequence[Part]) -> Design:
    """The constant, and then the terms in the order of `columns_of`."""
    factors = tuple(factor for part in parts for factor in part)
    firsts = iter(np.cumsum([1, *(factor.size for factor in factors)]).tolist())
    codes = [[next(firsts) + np.arange(own.size) for own in part] for part in parts]
    width = max(map(len, parts), default=1)
    terms = [(), *(term for part in codes for term in product(*part))]
    return Design(factors, np.array([(*term, *[0] * (width - len(term))) for term in terms]))


@dataclass(frozen=True, eq=False)
class Curve:
    """A ridge fit to a frame's z. The terms are those of `trend`, and then those of `cycles`.

    variances: each term's prior variance, over that of the noise.
    means: the terms' weighted means. spread: F, where `coef` has the covariance σ²·F·F'.
    residuals, left: each point's residual, and one minus its leverage.
    variance: σ², for a point's weight of 1. shared: whether replicates share an error.
    learned: how many knots, periods and the like were fitted besides the coefficients.
    """

    frame: Frame
    trend: tuple[Part, ...]
    cycles: tuple[Part, ...]
    variances: Floats
    means: Floats
    coef: Floats
    spread: Floats
    residuals: Floats
    left: Floats
    variance: float
    shared: bool
    score: float
    charge: float = 0.0
    learned: int = 0

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.trend + self.cycles

    @property
    def freedom(self) -> float:
        return float(len(self.left) - self.left.sum())

    @cached_property
    def errors(self) -> Floats:
        """The points' held-out errors, each as large as the noise of a weight of 1."""
        return np.asarray(self.residuals * np.sqrt(self.frame.w / self.left))

    @property
    def is_exact(self) -> bool:
        return self.variance * len(self.left) < 1e4 * self.frame.floor

    @cached_property
    def is_independent(self) -> bool:
        """Whether each residual says nothing of the next. Fitting alone makes them differ."""
        errors, n = self.errors, len(self.errors)
        return bool(
            errors[1:] @ errors[:-1] / (errors @ errors) + self.freedom / n < _QUIET_Z / n**0.5
        )

    @cached_property
    def is_quiet(self) -> bool:
        """Whether the residuals are plenty, and as independent and even as noise would be."""
        errors, n = self.errors, len(self.errors)
        if n < _POINTS_PER_TERM * (self.freedom + 1) or not self.is_independent:
            return False
        sizes, ranks = np.abs(errors) - np.abs(errors).mean(), np.linspace(-1, 1, n) * 3**0.5
        trends = sizes @ ranks, sizes[(self.frame.z - self.residuals).argsort()] @ ranks
        # A short cycle makes neighbours differ.
        differ = -errors[1:] @ errors[:-1] / (errors @ errors) - self.freedom / n
        return bool(max(*np.abs(trends) / np.linalg.norm(sizes), differ * n**0.5) < _QUIET_Z)

    def at(self, u: Floats) -> tuple[Floats, Floats]:
        """The curve at u, and its variance over σ²."""
        centred, w = columns_of(self.parts, u) - self.means[:, None], self.frame.w
        values = w @ self.frame.z / w.sum() + self.coef @ centred
        return values, 1 / w.sum() + np.square(self.spread.T @ centred).sum(axis=0)

    def fitted(self) -> Floats:
        """The curve at each row's point, in y's own units."""
        return self.decoded(self.frame.z - self.residuals)[self.frame.points.owners]

    def decoded(self, z: Floats) -> Floats:
        centre, unit = self.frame.standard
        return restored(self.frame.scales.y, centre + unit * z)

    def charged(self, charge: float, learned: int = 0) -> "Curve":
        totals = self.score + charge, self.charge + charge, self.learned + learned
        return replace(self, score=totals[0], charge=totals[1], learned=totals[2])


def best_of(*curves: Curve | None) -> Curve:
    """Ties go to the first."""
    return min(filter(None, curves), key=lambda curve: curve.score)


def centred(frame: Frame, columns: Floats) -> Floats:
    """Rows of values at the points, weighted, and with the constant projected out."""
    found: Floats = columns - (columns @ frame.shares)[..., None]
    found *= frame.roots
    return found


def triangle_of(matrix: Floats) -> Floats:
    """R of its QR factorization."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def ridge(
    frame: Frame,
    trend: tuple[Part, ...],
    cycles: tuple[Part, ...],
    sizes: Floats | None = None,
    columns: Floats | None = None,
) -> Curve:
    """The fit at the strength of greatest evidence. `columns` are the terms, if they are at hand.

    `sizes` are the coefficients' expected sizes. By default they are those of least squares, as
    suits a few terms that were each chosen on their merit.
    """
    columns = columns_of(trend + cycles, frame.u) if columns is None else columns
    design, target, n = centred(frame, columns).T, centred(frame, frame.z), len(frame.z)
    sizes = _own_sizes(design, target) if sizes is None else sizes
    axes, singular, turn = np.linalg.svd(design * sizes, full_matrices=False)
    rank = min(n - 1, int((singular > 1e-14 * singular.max(initial=0)).sum()))
    axes, singular, turn = axes[:, :rank], singular[:rank], turn[:rank]
    along, has_rest = target @ axes, rank < n - 1
    rest = (target - axes @ along) * has_rest

    strengths = _STRENGTHS / frame.w.sum()
    shrinkages = 1 / (1 + np.square(singular)[:, None] * strengths)
    misfits = rest @ rest + np.square(along) @ shrinkages + frame.floor
    likelihoods, shares = _likelihoods(frame, misfits)
    evidences = likelihoods - np.log(shrinkages).sum(axis=0)
    best = int(evidences.argmin())
    shrinkage, shared = shrinkages[:, best], bool(shares[best])

    residuals, squares = rest + axes @ (shrinkage * along), np.square(axes)
    unspanned = np.maximum(1 - frame.shares - squares.sum(axis=1), 1e-15) * has_rest
    left = unspanned + squares @ shrinkage
    total, freedom = misfits[best] + frame.within * (not shared), n - 1 + frame.spare * (not shared)
    # Student's t for each point, with the noise that the other points show.
    added = np.square(residuals) / left
    others = np.maximum(total - added, 1e-12 * total)
    densities = np.log(others / (freedom - 1) / left) + freedom * np.log1p(added / others)
    held_out = densities.sum() + of_replicates(frame, None if shared else total / freedom)
    score = float(evidences[best] + held_out) / 2 + frame.offset
    spread = sizes[:, None] * turn.T * (np.sqrt(1 - shrinkage) / singular)
    return Curve(
        *(frame, trend, cycles, np.square(sizes) * strengths[best]),
        means=columns @ frame.shares,
        coef=spread @ (np.sqrt(1 - shrinkage) * along),
        spread=spread,
        residuals=residuals / frame.roots,
        left=left,
        variance=float(total / freedom),
        shared=shared,
        score=score if np.isfinite(score) else np.inf,
    )


def _likelihoods(frame: Frame, misfits: Floats) -> tuple[Floats, Floats]:
    """−2·log likelihood at the best σ, and whether it takes an error that replicates share."""
    n, spare = len(frame.z), frame.spare
    pooled = (n - 1 + spare) * np.log((misfits + frame.within) / (n - 1 + spare)) + n + spare
    if not spare:
        return pooled, np.zeros(len(pooled), dtype=bool)
    apart = (n - 1) * np.log(misfits / (n - 1)) + n + of_replicates(frame, None) + _SHARED_CHARGE
    shared = (apart < pooled) & (misfits * spare > frame.within * (n - 1))
    return np.where(shared, apart, pooled), shared


def of_replicates(frame: Frame, variance: float | None) -> float:
    """−2·log density of the replicates about their means, at this variance or else their own."""
    if not frame.spare:
        return 0.0
    variance = variance or frame.within / frame.spare
    return float(frame.spare * np.log(variance) + frame.within / variance)


def _own_sizes(design: Floats, target: Floats) -> Floats:
    lengths = np.linalg.norm(design, axis=0) + 1e-300
    coef = np.linalg.lstsq(design / lengths, target, rcond=1e-13)[0]
    noise = np.linalg.norm(target - design / lengths @ coef) / len(target) ** 0.5
    return np.asarray(np.hypot(coef, noise + 1e-14) / lengths)
