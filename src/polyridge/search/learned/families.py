"""The factors that each variable offers the learner. A new kind of factor is offered here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...support.arrays import Floats, Ints, blurred
from ...terms.chebyshev import Chebyshev, chebyshev_values
from ...terms.factor import Factor
from ...terms.harmonics import Harmonics
from ...terms.levels import Levels
from ...terms.spline import Spline
from ...terms.weekdays import Weekdays, weekday_of

# Higher degrees gained nothing on the tuning tables.
TOP_DEGREE = 24
# The share of Chebyshev's distribution in the mixture. From 0.05 to 0.4 does as well.
_CHEBYSHEV_SHARE = 0.15
# New rows fall outside the range, where the tangent of T_k has the slope k². So the mixture also
# has this weight at a point beyond each end, as far out as the outermost few rows are spread.
_BEYOND_SHARE, _OUTERMOST = 0.075, 3
# A polynomial may swing by this many half waves across the widest gap between two values.
_HALF_WAVES_IN_GAP = 1.5
_MOST_KNOTS = 32
# Where each value is a knot, the rows cannot tell a polynomial from a spline, and only a low degree
# is safe between them.
_TOP_BESIDE_KNOTS = 5
# A spline's warp is this share of the variable's rank, and for the rest the variable itself.
_RANK_SHARE = 0.7
# Only this many of a category's levels get functions. `rare_levels.py` sees to the others.
MOST_LEVELS = 256
YEAR = 365.25
# A cycle is offered if the rows span this many periods, with up to this many harmonics.
_LEAST_PERIODS, _MOST_HARMONICS = 1.5, 24


@dataclass(frozen=True, eq=False)
class Family:
    """Functions of one variable that have about the mean 0 on the rows, and swing by about ±1.

    factor_of: gives the factor that holds the functions at some places, which come in whole runs
    of `run` functions. degrees: how rough each function is, as a polynomial's degree says.
    trait: the kind of family, for the prior. aspect: two families of one variable may share a
    term only if they differ in this, as a date's hour and its weekday do.
    """

    factor_of: Callable[[Ints], Factor]
    degrees: Ints
    trait: str
    aspect: float = 0.0
    run: int = 1


@dataclass(frozen=True, eq=False)
class Column:
    """A variable's values, the rows' shares of the weight, and its range in the whole table."""

    variable: int
    x: Floats
    shares: Floats
    lower: float
    upper: float

    @property
    def placed(self) -> dict[str, Any]:
        return {"variable": self.variable, "lower": self.lower, "upper": self.upper}


def polynomials(column: Column, top: int, stable: bool) -> Iterator[Family]:
    """Orthogonal under a mixture of the variable's own distribution and Chebyshev's.

    The first part makes a product of factors a pure interaction on the rows at hand, however
    skewed they are. The second keeps it bounded between them. A `stable` family stops at the degree
    past which it could ring between the values.
    """
    u = Chebyshev(**column.placed, degree=1).values(column.x)[0]
    ordered = np.sort(u)
    n_gaps = int(np.count_nonzero(np.diff(ordered)))
    top = min(top, n_gaps, _TOP_BESIDE_KNOTS if stable and n_gaps < _MOST_KNOTS else top)
    if stable and top:
        widest = -np.diff(np.arccos(ordered.clip(-1, 1)), prepend=np.pi, append=0).min()
        top = min(top, int(_HALF_WAVES_IN_GAP * np.pi / widest))
    if not top:
        return
    k, values = np.arange(top + 1), chebyshev_values(u, top)
    inner = min(_OUTERMOST, len(u) // 4)
    gaps = 1 - np.abs(ordered[[inner, -1 - inner]]).clip(0, 1)
    beyond = (1 + gaps[:, None] * k**2) * np.array([(-1.0) ** k, k**0])
    gram = (1 - _CHEBYSHEV_SHARE) * (values * column.shares) @ values.T
    gram += _BEYOND_SHARE * beyond.T @ beyond + _CHEBYSHEV_SHARE * np.diag(np.where(k, 0.5, 1))
    table = np.tril(np.linalg.inv(np.linalg.cholesky(gram)))[1:]
    # Each swings as far over the range as T_k does, so that the prior bounds the fit everywhere.
    table /= np.linalg.norm(table[:, 1:], axis=1, keepdims=True)
    table[:, 0] -= table @ (values @ column.shares)

    def factor_of(own: Ints) -> Factor:
        degree = int(own.max()) + 1
        return Chebyshev(
            **column.placed, tangent=1.0, degree=degree, table=table[own, : degree + 1]
        )

    yield Family(factor_of, k[1:], "polynomial")


def splines(column: Column, top: int) -> Iterator[Family]:
    """Waves in a warp that spreads the rows out. They are straight between knots, and level beyond.

    So they resolve a skewed variable where its rows are, and do nothing wild where they are not.
    """
    ordered = np.sort(np.append(column.x, [column.lower, column.upper]))
    knots = np.unique(ordered)
    if len(knots) > _MOST_KNOTS:
        places = np.linspace(0, len(ordered) - 1, _MOST_KNOTS)[1:-1].astype(np.int64)
        middles = ordered[places] / 2 + ordered[places + 1] / 2
        knots = np.unique([column.lower, *middles, column.upper])
    if len(knots) < 3:
        return
    knots = blurred(knots, ordered)
    ranks = (ordered.searchsorted(knots) + ordered.searchsorted(knots, "right")) / len(ordered)
    warp = _RANK_SHARE * _unit(_unit(ranks) + np.linspace(0, 1, len(knots)))
    warp += (1 - _RANK_SHARE) * _unit(knots)
    k = np.arange(1, min(top, len(knots) - 1) + 1)
    table = np.cos(np.pi * k[:, None] * warp)
    table[0] = 1 - 2 * warp
    table[1] = 2 * table[0] ** 2 - 1
    table -= (Spline(**column.placed, knots=knots, table=table).values(column.x) @ column.shares)[
        :, None
    ]
    yield Family(
        lambda own: Spline(**column.placed, tangent=0.0, knots=knots, table=table[own]), k, "spline"
    )


def levels(column: Column) -> Iterator[Family]:
    """An indicator for each level, the commonest too, so that all are shrunk towards each other.

    A level never seen has none, and so gets the typical level's value.
    """
    codes = column.x.astype(np.int64)
    shares = np.bincount(codes, column.shares, int(column.upper) + 1)
    seen = np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares), MOST_LEVELS)]

    def factor_of(own: Ints) -> Factor:
        table = 2.0 * (seen[own, None] == np.arange(len(shares)))
        if len(seen) == 2:
            table[0, seen] = -1, 1
        table -= (table @ shares)[:, None]
        return Levels.of(column.variable, table)

    if len(seen) > 1:
        yield Family(factor_of, np.ones(len(seen) - (len(seen) == 2), dtype=np.int64), "levels")


def cycle(column: Column, period: float) -> Iterator[Family]:
    """As many harmonics as the widest gap between the rows' phases leaves room for."""
    phases = np.sort(column.x % period / period)
    widest = np.diff(phases, append=phases[0] + 1).max()
    multiples = np.arange(1, 1 + min(_MOST_HARMONICS, int(0.5 / widest + 1e-6)))

    def factor_of(own: Ints) -> Factor:
        return Harmonics(**column.placed, period=period, multiples=multiples[own[::2] // 2])

    if len(multiples):
        yield Family(factor_of, multiples.repeat(2), "cycle", aspect=period, run=2)


def calendar(column: Column) -> Iterator[Family]:
    """A date's hour, weekday and time of year, as far as the rows can tell them."""
    days = column.upper - column.lower
    for period in 1.0, YEAR:
        if days >= _LEAST_PERIODS * period:
            yield from cycle(column, period)
    shares = np.bincount(weekday_of(column.x), column.shares, 7)
    if days >= _LEAST_PERIODS * 7 and np.median(np.diff(np.unique(column.x))) < 7:
        # The weekend comes first, and then each day alone.
        table = 2 * np.vstack([np.arange(7) >= 5, np.eye(7)])
        table -= (table @ shares)[:, None]
        degrees = np.array([1, *[2] * 7])
        yield Family(lambda own: Weekdays(**column.placed, table=table[own]), degrees, "cycle", 7.0)


def _unit(rising: Floats) -> Floats:
    return np.asarray((rising - rising[0]) / (rising[-1] - rising[0]))
