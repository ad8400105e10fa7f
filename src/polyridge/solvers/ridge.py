"""The winner's coefficients and their covariance, as exactly as the sums allow."""

from dataclasses import dataclass, replace

import numpy as np

from ..support.arrays import Floats, Numbers
from ..terms.polynomial.curve import Curve
from ..terms.polynomial.digits import like, narrow, precision, product, widen
from ..terms.polynomial.series import Basis, Series
from .orthogonal import orthogonalise
from .penalty import times
from .problem import ExactProblem, Problem
from .ridge_path import RidgePath

# From this η up, the ridge dwarfs the rounding of float64 sums, and plain Cholesky is sound.
_CHOLESKY_ETA = 1e-8


@dataclass(frozen=True, eq=False)
class Solution:
    """A fit to the encoded rows. Raw coefficients include each piece's constant, even if it is 0.

    factor: F, (n_terms, k). The Chebyshev coefficients have covariance F·F'·σ² / n_rows.
    spreads: likewise the raw coefficients' standard errors, over σ / √n_rows.
    freedom: the effective degrees of freedom. rmse, r2: on the training rows, as the curve is.
    noise: σ and its degrees of freedom, where the residuals are not the best guide to them.
    doubt: a bound on the relative error that the sums' rounding leaves in the Chebyshev
    coefficients as a whole, and `raw_doubt` in the worst raw one.
    stand_in: whether `curve` or `factor` is the minimiser's only at the training rows.
    """

    curve: Curve
    power_coef: Floats
    factor: Floats
    spreads: Floats
    rmse: float
    r2: float | None
    doubt: float
    raw_doubt: float
    freedom: float
    undetermined: bool = False
    stand_in: bool = False
    noise: tuple[float, float] | None = None

    @property
    def series(self) -> Series:
        return self.curve.series


def solve(problem: Problem, degree: int, eta: float) -> Solution:
    basis = replace(problem.basis, terms=problem.basis.terms.up_to(degree))
    if not isinstance(problem, ExactProblem):
        with np.errstate(over="ignore", invalid="ignore"):
            return _solve_float(problem, basis, eta)
    # The penalty's matrix is as ill-conditioned as the change to raw powers, squared. Where the
    # rows leave θ open, it alone decides, at a ridge as small as η or as good as zero.
    graded = 2 * problem.grading * (problem.settings.penalty != "smooth")
    size = len(basis.terms) - 1
    rank = problem.orthogonal.rank(size)
    open_ended = rank < size
    small = problem.grams.bits + graded if eta == 0 else max(0, -int(np.log2(eta)))
    bits = problem.bits + graded + open_ended * (small + graded)
    with precision(bits):
        ridge = widen(np.array([eta]))[0] * 2 if eta else widen(np.array([0.5]))[0] ** small
        slopes, factor = _solve_exact(problem, basis, ridge if eta or open_ended else None, bits)
        seen = product(problem.orthogonal.coordinates[:rank, :size], factor)
        if eta == 0 and open_ended:
            factor = product(factor, seen.T)
        found = solution_of(problem, basis, slopes, factor, float((seen * seen).sum()))
        return replace(found, undetermined=open_ended)


def _solve_exact(
    problem: ExactProblem, basis: Basis, ridge: object, bits: int
) -> tuple[Numbers, Numbers]:
    """The design's coefficients, and F with F·F' = (G + ridge·P)⁻¹."""
    size, found = len(basis.terms) - 1, problem.orthogonal
    if ridge is not None and size:
        # G is rebuilt from its factor, which is rid of the directions that were only rounding.
        rank = found.rank(size)
        columns = found.coordinates[:rank, [*range(size), -1]]
        system = product(columns.T, columns)
        if problem.prior.ndim == 1:
            system[range(size), range(size)] += problem.divisors[:size] ** 2 * ridge
        else:
            to_theta = basis.in_powers(system)[1:, 1:] * problem.divisors[:size]
            system[:size, :size] += product(to_theta, to_theta.T) * ridge
        # A pivot may be tiny and yet sound, so none is taken for rounding.
        found = orthogonalise(system, 4 * bits)
    rank = found.rank(size)
    factor = found.functions[:rank, :size].T
    return product(factor, found.coordinates[:rank, -1:])[:, 0], factor


def _solve_float(problem: Problem, basis: Basis, eta: float) -> Solution:
    from scipy.linalg import lapack

    size = len(basis.terms) - 1
    if eta >= _CHOLESKY_ETA and problem.prior.ndim == 1 and size:
        penalty = 2 * eta * problem.divisors[:size] ** 2
        upper, failed = lapack.dpotrf(problem.gram[:size, :size] + np.diag(penalty))
        if not failed:
            slopes = lapack.dpotrs(upper, problem.gram[:size, -1])[0]
            factor = lapack.dtrtri(upper)[0]
            # F'·G·F and the penalty's F'·P·F add up to the identity.
            freedom = max(0.0, size - float(penalty @ np.vecdot(factor, factor)))
            return solution_of(problem, basis, slopes, factor, freedom)
    path, etas = RidgePath.of(problem, size + 1, careful=True), np.array([eta])
    factor, freedom = path.covariance(eta)
    if path.undetermined and path.own is not None:
        factor = times(path.own, path.prior.T).T / np.sqrt(path.eigenvalues + 2 * eta)
        if eta > 0:
            # Where the rows say nothing of θ, it is as uncertain as the penalty alone leaves it.
            unseen = np.linalg.qr(path.own.T, mode="complete")[0][:, path.rank :]
            factor = np.hstack([factor, times(unseen.T, path.prior.T).T / np.sqrt(2 * eta)])
    slopes = path.cheb_coef(etas)[0, 1:] / problem.y_half
    found = solution_of(problem, basis, slopes, factor, freedom)
    return replace(found, undetermined=path.undetermined)


def solution_of(
    problem: Problem, basis: Basis, slopes: Numbers, factor: Numbers, freedom: float
) -> Solution:
    """Complete the design's coefficients, in their own arithmetic and at the current precision.

    `freedom` is the design's own, without the intercept.
    """
    size, intercept = len(slopes), problem.settings.intercept
    gram, offsets = problem.gram[:size, :size], problem.offsets[None, :size]
    fitted = product(gram, slopes[:, None])[:, 0]
    error = problem.gram[-1, -1] - (slopes * (2 * problem.gram[:size, -1] - fitted)).sum()
    reach = 1 + float(np.abs(narrow(slopes)).sum())
    noise = 2.0**-problem.grams.bits
    error = error if float(error) > noise * reach * reach else 0 * problem.weight
    variance = problem.y_variance

    # Column 0 holds the coefficients, and the others their covariance factor.
    lower = np.column_stack(
        [slopes * problem.y_half, np.zeros((size, 1), dtype=slopes.dtype), factor]
    )
    constant = -product(offsets, lower)
    constant[0, 0] += problem.y_offset
    constant[0, 1] = like(slopes, np.array([float(intercept)]))[0]
    cheb = np.vstack([constant, lower])
    raw = product(basis.in_powers(slopes).T, cheb)
    raw[0] *= int(intercept)
    power_coef, spreads = narrow(raw[:, 0]), _lengths(narrow(raw[:, 1:]))
    covariance_factor = narrow(cheb[:, 1:])

    with np.errstate(all="ignore"):
        looseness = float(_lengths(covariance_factor).max())
        raw_errors = noise * reach * looseness * problem.y_half * spreads / np.abs(power_coef)
    return Solution(
        Curve((Series(basis, narrow(cheb[:, 0])),)),
        power_coef,
        covariance_factor,
        spreads,
        float(np.sqrt(float(error))) * problem.y_half,
        float(1 - error / variance) if float(variance) > 0 else None,
        noise * looseness * looseness,
        float(np.nanmax(raw_errors, initial=0)),
        freedom + intercept,
    )


@np.errstate(over="ignore", invalid="ignore")
def _lengths(rows: Floats) -> Floats:
    """`np.hypot.reduce` along each row, but vectorised. Scaling keeps the squares in range."""
    exponents = np.frexp(np.abs(rows).max(axis=1))[1]
    scaled = np.ldexp(rows, -exponents[:, None])
    return np.asarray(np.ldexp(np.sqrt(np.vecdot(scaled, scaled)), exponents))
