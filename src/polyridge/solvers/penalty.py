"""Each penalty, as a change of basis.

A penalty is η·‖θ‖² on the coefficients θ of its own terms. Its `prior` is the matrix that turns θ
into Chebyshev coefficients, the constant left out of both. For `smooth` that matrix is diagonal,
and is held as a vector.
"""

import numpy as np

from ..settings import Penalty
from ..support.arrays import Floats, Numbers
from ..terms.polynomial import bases
from ..terms.polynomial.digits import like, narrow, product
from ..terms.polynomial.domain import Domain
from ..terms.polynomial.series import Basis


def prior_of(
    penalty: Penalty, basis: Basis, covariance: Numbers, noise: float
) -> tuple[Numbers, Numbers]:
    """The prior, and what each of the penalty's terms was divided by.

    `covariance` is that of the Chebyshev terms without the constant, right to `noise`. The
    results are in its arithmetic.
    """
    if penalty == "smooth":
        divisors = like(covariance, np.ldexp(1.0, basis.terms.degrees[1:]))
        return 1 / divisors, divisors
    prior = raw_terms(basis, covariance)[1:, 1:].T
    divisors = like(covariance, np.ones(len(prior)))
    if penalty == "standardized" and len(prior):
        sizes = np.abs(prior).max(axis=0)
        sizes[sizes == 0] = 1
        variances = (prior / sizes * product(covariance, prior / sizes)).sum(axis=0)
        # As StandardScaler does, leave a constant term unscaled.
        varies = narrow(variances / noise) > 1
        divisors[varies] = np.sqrt(variances[varies]) * sizes[varies]
    return prior / divisors, divisors


def raw_terms(basis: Basis, arithmetic: Numbers) -> Numbers:
    """Entry (i, j) is the share of Chebyshev term j in raw term i."""
    half, centre = like(arithmetic, basis.domain.half), like(arithmetic, basis.domain.centre)
    degree = int(basis.terms.powers.max(initial=0))
    return basis.terms.expand(bases.powers_in_chebyshev(half, centre, degree))


def leading(prior: Numbers, size: int) -> Numbers:
    """The prior of the first `size` terms."""
    return prior[:size] if prior.ndim == 1 else prior[:size, :size]


def times(matrix: Floats, prior: Floats) -> Floats:
    """matrix @ prior."""
    return matrix * prior if prior.ndim == 1 else matrix @ prior


def grading_bits(domain: Domain, degree: int, penalty: Penalty) -> int:
    """A bound on the bits that are lost between raw and Chebyshev coefficients.

    An offset cancels digits. A scale costs none, unless the penalty adds up raw terms of all sizes.
    """
    bits = np.log2(1 + np.abs(domain.centre) / domain.half) + 2
    if penalty != "smooth":
        bits += np.abs(np.log2(domain.half))
    return int(degree * bits.max(initial=0))
