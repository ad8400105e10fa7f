"""The curves that a shape allows: continuous pieces, through given points, never turning back.

A curve is a + Σ c_j·φ_j(x). Each φ_j is a Chebyshev term of one piece, less its value at that
piece's lower end, and is level outside the piece. So every such sum is continuous at the breaks.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from ..support.arrays import Floats
from ..support.cached import cached_property
from ..terms.polynomial import bases
from ..terms.polynomial.curve import Curve
from ..terms.polynomial.domain import Domain
from ..terms.polynomial.series import Basis, Series
from ..terms.polynomial.terms import Terms

# A curve passes through a point if it misses by this share of the points' values: rounding.
_ROUNDING = 1e-13
# The slope is first held at this many places for each degree. Then each dip adds its own.
_SLOPES_FOR_EACH = 8
# A dip shrinks at least fourfold in a round, so this many take it below any rounding.
_MOST_ROUNDS = 30


@dataclass(frozen=True, eq=False)
class FixedPoints:
    """Points that a curve must pass through. x is (n_inputs, n_points)."""

    x: Floats
    y: Floats

    def __len__(self) -> int:
        return len(self.y)

    def within(self, lower: float, upper: float) -> "FixedPoints":
        inside = (self.x[0] >= lower) & (self.x[0] <= upper)
        return FixedPoints(self.x[:, inside], self.y[inside])


@cache
def powers_up_to(degree: int) -> Terms:
    """The terms of one input."""
    return Terms(np.arange(degree + 1, dtype=np.int64)[:, None])


def piece_bases(edges: Sequence[float] | Floats, degrees: Sequence[int]) -> tuple[Basis, ...]:
    """A basis of each degree, on the stretches from each edge to the next."""
    ends = np.asarray(edges, dtype=np.float64)
    return tuple(
        Basis(powers_up_to(degree), Domain(ends[at : at + 1], ends[at + 1 : at + 2]))
        for at, degree in enumerate(degrees)
    )


@dataclass(frozen=True, eq=False)
class Curves:
    """A family of curves, each given by its vector (a, c). Several inputs allow one piece.

    direction: 1 if the curves must rise, −1 if they must fall, else 0.
    """

    bases: tuple[Basis, ...]
    points: FixedPoints
    direction: int = 0

    @property
    def degrees(self) -> tuple[int, ...]:
        return tuple(int(basis.terms.degrees[-1]) for basis in self.bases)

    @property
    def edges(self) -> Floats:
        """The ends of the range of the first input, and the breaks between them."""
        lowers = [basis.domain.lower[0] for basis in self.bases]
        return np.array([*lowers, self.bases[-1].domain.upper[0]])

    @cached_property
    def _places(self) -> list[slice]:
        """Where each piece's c lie in the vector."""
        ends = np.cumsum([1, *(len(basis.terms) - 1 for basis in self.bases)]).tolist()
        return list(map(slice, ends[:-1], ends[1:]))

    @property
    def size(self) -> int:
        return int(self._places[-1].stop)

    def columns(self, x: Floats) -> Floats:
        """1 and each φ_j, (n_rows, size), for x of shape (n_inputs, n_rows) within the range."""
        columns = np.ones((self.size, x.shape[1]))
        for basis, place in zip(self.bases, self._places, strict=True):
            u = basis.domain.mapped(x).clip(-1, 1)
            columns[place] = bases.chebyshev(basis.terms, u)[1:] - _at_lower_end(basis)[:, None]
        return columns.T

    @cached_property
    def prior(self) -> Floats:
        """What turns the smooth penalty's θ into the vector. The entry for a is 1."""
        degrees = np.concatenate([[0], *(basis.terms.degrees[1:] for basis in self.bases)])
        return np.asarray(np.ldexp(1.0, -degrees))

    @cached_property
    def through(self) -> tuple[Floats, Floats] | None:
        """(v, N) such that the vectors v + N·z pass through the points, or None if none can.

        The smooth penalty's ‖θ‖² is then that of v, plus ‖z‖². Without points N is square, and
        z[0] is a, which is not penalized.
        """
        if not len(self.points):
            return np.zeros(self.size), np.diag(self.prior)
        # The first point fixes a, and the others bind θ.
        columns, y = self.columns(self.points.x), self.points.y
        equations = ((columns[1:] - columns[0]) * self.prior)[:, 1:]
        left, singular, right = np.linalg.svd(equations)
        rank = int((singular > _ROUNDING * singular.max(initial=0)).sum())
        along = left.T @ (y[1:] - y[0])
        if np.abs(along[rank:]).max(initial=0) > _ROUNDING * np.abs(y).max():
            return None
        theta = np.column_stack([right[:rank].T @ (along[:rank] / singular[:rank]), right[rank:].T])
        slopes = self.prior[1:, None] * theta
        vectors = np.vstack([-columns[0, 1:] @ slopes, slopes])
        vectors[0, 0] += y[0]
        return vectors[:, 0], vectors[:, 1:]

    def in_pieces(self, vectors: Floats) -> list[Floats]:
        """Each piece's Chebyshev coefficients, for a vector or for each column of a matrix."""
        pieces, start = [], vectors[0]
        for basis, place in zip(self.bases, self._places, strict=True):
            slopes = vectors[place]
            constant = start - _at_lower_end(basis) @ slopes
            pieces.append(np.concatenate([np.asarray(constant)[None], slopes]))
            start = constant + slopes.sum(axis=0)
        return pieces

    def curve(self, vector: Floats) -> Curve:
        return Curve(tuple(map(Series, self.bases, self.in_pieces(vector))))

    def monotone(
        self, solve: Callable[[Floats, float], Floats | None], margin: float, rough: bool = False
    ) -> Floats | None:
        """The vector that `solve` finds, held to the direction over the whole range.

        `solve(slopes, least)` gives the best vector with slopes @ vector ≥ least, or None. That
        holds the slope at a few places, and the places where it still dips below 0 are added
        until there are none. Slopes are per half of a piece. The `margin` above 0 ends this
        early, and keeps rounding from turning the curve back. A `rough` vector, which serves to
        compare candidates, may dip between the first places.
        """
        counts = (_SLOPES_FOR_EACH * max(degree, 1) - 6 for degree in self.degrees)
        places = [np.cos(np.linspace(0, np.pi, count)) for count in counts]
        if rough and self.direction:
            return solve(self._slopes(places), margin)
        vector = solve(np.zeros((0, self.size)), margin)
        for _ in range(_MOST_ROUNDS):
            if vector is None or not self.direction:
                return vector
            dips = [_dips(self.direction * vector[place]) for place in self._places]
            if not any(map(len, dips)):
                return vector
            places = [np.concatenate(both) for both in zip(places, dips, strict=True)]
            vector = solve(self._slopes(places), margin)
        return None

    def _slopes(self, places: Sequence[Floats]) -> Floats:
        """The matrix from a vector to its slope in the direction, at each piece's own u."""
        blocks = [np.zeros((0, self.size))]
        for degree, place, u in zip(self.degrees, self._places, places, strict=True):
            if degree:
                blocks.append(np.zeros((len(u), self.size)))
                blocks[-1][:, place] = _cosines(u, degree) @ _derivatives(degree)
        return self.direction * np.vstack(blocks)


def _cosines(u: Floats, count: int) -> Floats:
    """T_0(u) to T_(count − 1)(u), (n_places, count), for u within [−1, 1]."""
    return np.asarray(np.cos(np.outer(np.arccos(u), np.arange(count))))


@cache
def _derivatives(degree: int) -> Floats:
    """Column k − 1 holds the Chebyshev coefficients of the derivative of T_k."""
    return np.asarray(chebyshev.chebder(np.eye(degree + 1))[:, 1:])


def _at_lower_end(basis: Basis) -> Floats:
    """Each term but the constant, where every u is −1."""
    return np.asarray(1.0 - 2 * (basis.terms.degrees[1:] % 2))


def _dips(slopes: Floats) -> Floats:
    """Places in [−1, 1] around each minimum of the derivative of Σ slopes[k − 1]·T_k below 0."""
    if not slopes.any():
        return np.zeros(0)
    size, of = len(slopes), _derivatives(len(slopes))
    derivative = of @ slopes / np.abs(slopes).max()
    second = of[:, :-1] @ derivative[1:]
    # Real parts of complex roots do no harm, and keep a root that rounding made complex.
    u = np.append(chebyshev.chebroots(chebyshev.chebtrim(second, 1e-15)).real.clip(-1, 1), [-1, 1])
    depths = -_cosines(u, size) @ derivative
    u, depths = u[depths > 0], depths[depths > 0]
    # The dip is nearly a parabola. Points across its width close it faster than its bottom alone.
    bends = np.abs(_cosines(u, size) @ of[:, :-1] @ second[1:])
    widths = np.sqrt(2 * depths / np.maximum(bends, 2 * depths))
    return np.asarray((u + widths * np.linspace(-0.75, 0.75, 7)[:, None]).clip(-1, 1).ravel())
