"""Write Chebyshev series as powers, or in Newton's form.

With knots z_0, z_1, …, Newton's basis is N_j(u) = (u − z_0)⋯(u − z_{j−1}), and

    Σ a_j·N_j(u) = ((a_3·(u − z_2) + a_2)·(u − z_1) + a_1)·(u − z_0) + a_0.

Knots that are all 0 give Horner's rule for plain powers, whose rounding error can grow as
2.4^degree. Knots in Leja's order keep it small at any degree. Either takes one factor for each term
and stores nothing, which suits a spreadsheet or a query. Chebyshev's own recurrence would not: it
uses each value twice.
"""

import math

import numpy as np

from ..support.arrays import Floats
from .factor import ROUNDING, Form, Written
from .polynomial.domain import Domain
from .tree import Node, Number, Operation, Variable, minus, over

# Four digits of the half-width keep the range within 0.1% of [−1, 1].
_CENTRING_DIGITS = 4


@np.errstate(all="ignore")
def written_series(table: Floats, domain: Domain, x: Node, form: Form, named: bool) -> Written:
    """Each row of Chebyshev coefficients on `domain`. If `named`, the scaled x is a variable."""
    centre, half, degree = float(domain.centre[0]), float(domain.half[0]), table.shape[1] - 1
    if form in ("raw", "centred"):
        centre, half = _round_centre(table, domain) if form == "centred" else 0.0, 1.0
    elif form != "chebyshev":
        centre, half = _rounded_for(centre, half), float(f"{half:.{_CENTRING_DIGITS}g}")
    u = over(minus(x, Number(centre)), Number(half))
    u = Variable("u", u) if named and half != 1 else u
    if form == "chebyshev":
        higher = [(Operation(Number(k), "T", u),) for k in range(2, degree + 1)]
        return Written([(u,), *higher][:degree], table)
    knots = leja_knots(degree) if form == "newton" else np.zeros(degree)
    steps = tuple(minus(u, Number(knot)) for knot in knots.tolist())
    monomials = [steps[:k] for k in range(1, degree + 1)]
    return Written(monomials, _in_newton(table, domain, centre, half, knots))


def leja_knots(count: int) -> Floats:
    """0, then each time the point of [−1, 1] with the largest product of distances to the rest."""
    grid = np.arange(1000, -1001, -1) / 1000
    knots, distances = np.zeros(count), np.ones(len(grid))
    for at in range(1, count):
        distances *= np.abs(grid - knots[at - 1])
        knots[at] = grid[distances.argmax()]
    return knots


def _in_newton(table: Floats, domain: Domain, centre: float, half: float, knots: Floats) -> Floats:
    """The rows' coefficients of the N_j of (x − centre) / half, less what is only rounding."""
    scale, shift = half / domain.half[0], (centre - domain.centre[0]) / domain.half[0]
    change = np.eye(len(knots) + 1)
    for k in range(1, len(change)):
        # u·N_j = N_{j+1} + z_j·N_j
        times_u = np.append(0, change[k - 1, :-1]) + np.append(knots, 0) * change[k - 1]
        change[k] = scale * times_u + shift * change[k - 1]
        if k > 1:
            change[k] = 2 * change[k] - change[k - 2]
    found = table @ change
    return np.where(np.abs(found) < ROUNDING * (np.abs(table) @ np.abs(change)), 0, found)


def _round_centre(table: Floats, domain: Domain) -> float:
    """A point of which each row is a single power, or else the roundest near the range's middle."""
    middle, half, zeros = float(domain.centre[0]), float(domain.half[0]), np.zeros(len(table.T) - 1)
    centres = [0.0]
    for row in _in_newton(table, domain, middle, half, zeros)[-1:]:
        if top := int(np.flatnonzero(row).max(initial=0)):
            centres.append(_rounded_for(middle - half * row[top - 1] / (top * row[top]), half))
    for centre in centres:
        if np.count_nonzero(_in_newton(table, domain, centre, half, zeros), axis=1).max() <= 1:
            return centre
    places = -math.floor(math.log10(half))
    tries = (round(middle, digits) for digits in range(places - 17, places + 2))
    return next((own for own in tries if abs(own - middle) <= half / 2), middle) + 0.0


def _rounded_for(centre: float, half: float) -> float:
    """Excel reads no more than 15 digits, and a centre must mean the same in every language."""
    short = round(float(centre), _CENTRING_DIGITS - 1 - math.floor(math.log10(half)))
    return float(f"{short:.15g}") + 0.0
