"""A small float64 ridge fit with leave-one-out errors, quick enough to try many transforms."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from ..features.transforms import Transform, restored
from ..sums.rows import Rows
from ..support.arrays import Floats
from ..terms.polynomial.series import Basis
from ..terms.polynomial.terms import Shape
from .by_degree.defaults import merits

_DEGREES_OF_ONE_INPUT = (1, 2, 3, 5, 8, 12)
# With several inputs: every product while they number this many, and then powers of single inputs
# while those number as many again, up to the last degree.
_MOST_TERMS, _HIGHEST_POWER = 70, 6
_ETAS = np.logspace(-20, 0, 21)[:, None]
# A relative error below this is rounding.
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class QuickFit:
    """The best fit's merit, which compares across transforms, and its held-out errors.

    squares: each row's weighted squared error in the target's own units, over the caller's unit.
    """

    merit: float
    squares: Floats

    @property
    def error(self) -> float:
        return float(np.sqrt(self.squares.sum()))


@np.errstate(all="ignore")
def quick_fit(rows: Rows, shape: Shape, target: Transform | None, unit: float) -> QuickFit:
    """The rows hold the target after `target`."""
    n_rows, domain = len(rows), rows.domain(with_origin=False)
    shares = rows.weights_or_ones() / rows.weights_or_ones().sum()
    roots, y, half = np.sqrt(shares), restored(target, rows.y), domain.half[-1]
    design, counts = _design(rows, shape)
    design = roots[:, None] * (design - shares @ design)
    z = roots * (rows.y - shares @ rows.y) / half
    # The evidence is a density of the transformed target, and this makes it one of the target.
    slopes = np.abs(target.slope(y)) * unit / half if target else np.full(n_rows, unit / half)
    jacobian = -2 * (n_rows - 1) * np.log(np.minimum(slopes, 1e3 * np.median(slopes))).mean()

    frame, triangle = np.linalg.qr(design)
    best = QuickFit(np.inf, np.full(n_rows, np.inf))
    for count in counts:
        turn, singular, _ = np.linalg.svd(triangle[:count, :count], full_matrices=False)
        seen = singular > _ROUNDING * singular.max(initial=0)
        axes = (frame[:, : len(turn)] @ turn[:, seen]).T
        shrinkage, along = 2 * _ETAS / (singular[seen] ** 2 + 2 * _ETAS), axes @ z
        spanned = len(axes) + 1 >= n_rows
        rest = (z - along @ axes) * (not spanned)
        unspanned = np.maximum(1 - shares - np.square(axes).sum(axis=0), 1e-14) * (not spanned)
        misses = (rest + (shrinkage * along) @ axes) / (unspanned + shrinkage @ np.square(axes))
        squares = shares * np.square((restored(target, rows.y - misses / roots * half) - y) / unit)
        cost = np.maximum(rest @ rest + shrinkage @ along**2, _ROUNDING**2)
        evidence = (n_rows - 1) * np.log(cost) - np.log(shrinkage).sum(axis=1) + jacobian
        errors = np.maximum(squares.sum(axis=1), _ROUNDING**2)
        found = merits(errors, (1 - shrinkage).sum(axis=1), evidence, n_rows)
        if found.min() < best.merit:
            best = QuickFit(float(found.min()), squares[found.argmin()])
    return best


def _design(rows: Rows, shape: Shape) -> tuple[Floats, list[int]]:
    """The smooth penalty's terms but the constant, (n_rows, n_terms), and how many to try."""
    domain = rows.domain(with_origin=False)[:-1]
    u, numeric = domain.mapped(rows.x), [at for at, cap in enumerate(shape.caps) if cap > 1]
    if len(u) == 1:
        top = _DEGREES_OF_ONE_INPUT[-1]
        values = chebvander(u[0], top) / 2.0 ** np.arange(top + 1)
        return values[:, 1:], list(_DEGREES_OF_ONE_INPUT)
    degree = 1
    while degree < _HIGHEST_POWER and shape.count(degree + 1) <= _MOST_TERMS:
        degree += 1
    terms = shape.terms(degree)
    products = np.ldexp(Basis(terms, domain).at(rows.x).T, -terms.degrees)[:, 1:]
    top = min(_HIGHEST_POWER, degree + _MOST_TERMS // max(len(numeric), 1))
    powers = (chebvander(u[numeric].T, top) / 2.0 ** np.arange(top + 1))[..., degree + 1 :]
    design = np.hstack([products, powers.reshape(len(rows), -1)])
    return design, sorted({len(u), design.shape[1]})
