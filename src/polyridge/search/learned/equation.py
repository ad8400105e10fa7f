"""Write a blend of fits as one polynomial, in the Chebyshev terms that every model has."""

from collections.abc import Sequence

import numpy as np

from ...settings import Settings
from ...solvers.ridge import Solution
from ...sums.training_data import TrainingData
from ...support.arrays import Floats, Ints
from ...terms.polynomial import bases
from ...terms.polynomial.series import Basis, Series
from ...terms.polynomial.sparse import change_of_basis, in_order_of_degree
from ...terms.polynomial.terms import Terms
from ..choice import Choice
from ..solutions import solution_for
from . import term_sets
from .learner import Member

# The features are ranked on at most this many terms, those of the greatest prior variance.
_RANKED_TERMS = 1000


def terms_of(members: Sequence[Member], smooth: Choice | None) -> tuple[Ints, Ints]:
    """The exponents of the blend's terms, and where those of `smooth` stand among them."""
    factors = members[0].factors
    divisors = term_sets.closure(factors, term_sets.distinct(*(each.terms for each in members)))[0]
    own = term_sets.exponents(factors, divisors)
    others = own[:0] if smooth is None else smooth.solution.series.basis.terms.powers
    powers, (_, places) = in_order_of_degree(own, others)
    return powers, places


def blended(
    data: TrainingData,
    settings: Settings,
    members: Sequence[Member],
    weights: Floats,
    smooth: Choice | None,
) -> tuple[Solution, Floats]:
    """The blend, and the prior variance of each Chebyshev coefficient over the noise's.

    `smooth` has the weight that the members leave. The covariance is the last member's.
    """
    factors, (powers, places) = members[0].factors, terms_of(members, smooth)
    coef, variances, freedom = np.zeros(len(powers)), np.zeros(len(powers)), 0.0
    unit_weight, tables = data.total_weight / data.n_rows, factors.tables()
    for member, weight in zip(members, weights, strict=True):
        change = change_of_basis(term_sets.exponents(factors, member.terms), powers, tables)
        coef += weight * (change @ member.coef)
        coef[0] -= weight * (member.offsets @ member.coef)
        variances += weight * (change.power(2) @ np.exp(member.log_variances))
        freedom += weight * member.freedom
    factor = np.column_stack(
        [np.eye(len(powers), 1) * member.mean_variance**0.5, change @ member.factor]
    )
    factor[0, 1:] -= member.offsets @ member.factor
    factor *= (data.n_rows * unit_weight / member.unit_weight) ** 0.5
    # The constants may be huge, so they are blended as differences from one of them.
    coef[0] += weights @ [each.constant - member.constant for each in members]
    if smooth is not None:
        rest, own = 1 - weights.sum(), smooth.solution.series.cheb_coef
        coef[places] += rest * (own - np.eye(1, len(own))[0] * member.constant)
        freedom += rest * smooth.solution.freedom
        if smooth.eta:
            variances[places] += (
                rest / (2 * data.n_rows * smooth.eta) / 4.0 ** powers[places].sum(1)
            )
    coef[0] += member.constant

    domain = factors.domain
    with np.errstate(all="ignore"):
        top = int(powers.max())
        to_raw = bases.chebyshev_in_powers(1 / domain.half, -domain.centre / domain.half, top)
        change = change_of_basis(powers, powers, to_raw)
        raw = change @ np.column_stack([coef, factor])
        raw[0] *= settings.intercept
        doubts = (np.finfo(float).eps * (abs(change) @ np.abs(coef)) / np.abs(raw[:, 0]))[1:]
    series = Series(Basis(Terms(powers), domain, settings.extrapolation), coef)
    solution = solution_for(data, series, factor, raw, freedom, float(np.nanmax(doubts, initial=0)))
    variances[1 + np.argsort(-variances[1:], kind="stable")[_RANKED_TERMS:]] = 0
    return solution, variances[1:]
