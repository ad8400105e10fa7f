"""Evaluate the Chebyshev basis, and change between bases.

Each change is a table (n_variables, degree + 1, degree + 1) for `Terms.expand`, in the arithmetic
of its arguments.
"""

from collections.abc import Callable

import numpy as np

from ...support.arrays import Numbers
from .terms import Terms


def chebyshev(terms: Terms, u: Numbers) -> Numbers:
    """Each term's product of T_k(u), (n_terms, n_rows), for u of shape (n_inputs, n_rows)."""
    basis = np.empty((len(terms), u.shape[1]), dtype=u.dtype)
    basis[0] = 1
    doubled = u + u
    for term, (place, once, twice) in enumerate(terms.steps[1:].tolist(), start=1):
        np.multiply(u[place] if twice < 0 else doubled[place], basis[once], out=basis[term])
        if twice >= 0:
            basis[term] -= basis[twice]
    return basis


def slopes(terms: Terms, u: Numbers, basis: Numbers, direction: Numbers) -> Numbers:
    """The derivative of `basis`, which was evaluated at u, along each row's `direction`."""
    slope = np.zeros_like(basis)
    for term, (place, once, twice) in enumerate(terms.steps[1:].tolist(), start=1):
        change = u[place] * slope[once] + direction[place] * basis[once]
        slope[term] = change if twice < 0 else 2 * change - slope[twice]
    return slope


def chebyshev_in_powers(scale: Numbers, shift: Numbers, degree: int) -> Numbers:
    """T_k(scale·x + shift), in powers of x."""
    return _table(scale, shift, degree, _times_x, of_chebyshev=True)


def powers_in_chebyshev(scale: Numbers, shift: Numbers, degree: int) -> Numbers:
    """(scale·u + shift)^k, in Chebyshev polynomials of u."""
    return _table(scale, shift, degree, _times_u, of_chebyshev=False)


def chebyshev_in_chebyshev(scale: Numbers, shift: Numbers, degree: int) -> Numbers:
    """T_k(scale·u + shift), in Chebyshev polynomials of u."""
    return _table(scale, shift, degree, _times_u, of_chebyshev=True)


def _table(
    scale: Numbers,
    shift: Numbers,
    degree: int,
    times_variable: Callable[[Numbers], Numbers],
    of_chebyshev: bool,
) -> Numbers:
    table = np.zeros((len(scale), degree + 1, degree + 1), dtype=scale.dtype)
    table[:, 0, 0] = 1
    scale, shift = scale[:, None], shift[:, None]
    for k in range(1, degree + 1):
        if of_chebyshev and k == 2:
            scale, shift = scale + scale, shift + shift
        last = table[:, k - 1, : k + 1]
        row = scale * times_variable(last) + shift * last
        if of_chebyshev and k > 1:
            row -= table[:, k - 2, : k + 1]
        table[:, k, : k + 1] = row
    return table


def _times_x(series: Numbers) -> Numbers:
    """x·x^k = x^(k+1). The last coefficient of `series` is zero."""
    raised = np.zeros(series.shape, series.dtype)
    raised[:, 1:] = series[:, :-1]
    return raised


def _times_u(series: Numbers) -> Numbers:
    """u·T_0 = T_1, and u·T_k = (T_{k+1} + T_{k−1}) / 2."""
    raised = _times_x(series)
    raised[:, 1] += series[:, 0]
    raised[:, :-1] += series[:, 1:]
    return raised / 2
