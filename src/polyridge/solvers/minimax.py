"""The curve whose largest error is least, as a share of what each place allows."""

from dataclasses import dataclass

import numpy as np

from ..support.arrays import Flags, Floats, Ints
from .curves import Curves
from .least_distance import least_distance

# The solver minimises t² + (d / _PRIORITY)², where d is the RMS distance from least squares. That
# makes the curve unique, and as d is at most 2t, it raises t by 2 parts in _PRIORITY² at most.
_PRIORITY = 1e3
# Directions whose singular value is below this share of the largest are rounding.
_RANK = 1e-13
# A monotone curve keeps a slope of this share of the tolerance, so that rounding cannot undo it.
_MARGIN = 1e-6
# Columns up to this condition number are made orthonormal from their Gram matrix, which is quick.
_WELL_CONDITIONED = 1e4


@dataclass(frozen=True, eq=False)
class Corridor:
    """Where a curve may run. x is (n_inputs, n_places).

    A curve uses the share t of the tolerance if low − t·below ≤ f(x) ≤ high + t·above everywhere.
    At a row, low and high are both y. `measured` marks the rows, as against places between them.
    """

    x: Floats
    low: Floats
    high: Floats
    below: Floats
    above: Floats
    measured: Flags

    def __len__(self) -> int:
        return len(self.low)

    def __getitem__(self, places: slice | Flags | Ints) -> "Corridor":
        columns = self.low, self.high, self.below, self.above
        low, high, below, above = (column[places] for column in columns)
        return Corridor(self.x[:, places], low, high, below, above, self.measured[places])

    def shares(self, values: Floats) -> Floats:
        """The share of the tolerance that these values use at each place."""
        return np.maximum((self.low - values) / self.below, (values - self.high) / self.above)


@dataclass(frozen=True, eq=False)
class Minimax:
    """A curve, and the share of the tolerance that it uses: infinite if there is no curve."""

    curves: Curves
    vector: Floats
    share: float


def minimax(curves: Curves, corridor: Corridor, useful: float = np.inf) -> Minimax:
    """The curve of the family that uses the least share of the tolerance.

    If that share is more than is `useful`, there may be no curve in the answer.
    """
    none = Minimax(curves, np.zeros(curves.size), np.inf)
    if curves.through is None:
        return none
    columns, (base, free) = curves.columns(corridor.x), curves.through
    # Start from least squares, and move along axes that are orthonormal in units of the corridor.
    scales = 2 / (np.maximum(corridor.high - corridor.low, 0) + corridor.below + corridor.above)
    unit = 1 / scales.max()
    axes = free @ _whitening(columns @ free * (scales * unit)[:, None]) * unit
    moves, middle, start = columns @ axes, corridor.low / 2 + corridor.high / 2, base
    scaled = moves * scales[:, None]
    for _ in range(2):
        start = start + axes @ ((middle - columns @ start) * scales @ scaled) / len(corridor)
    values = columns @ start
    shortfalls = np.append(
        (corridor.low - values) / corridor.below, (values - corridor.high) / corridor.above
    )
    matrix = np.ones((2 * len(corridor), 1 + axes.shape[1]))
    matrix[: len(corridor), 1:] = moves * (_PRIORITY / corridor.below)[:, None]
    matrix[len(corridor) :, 1:] = moves * (-_PRIORITY / corridor.above)[:, None]

    def held(slopes: Floats, least: float) -> Floats | None:
        system, bounds = matrix, shortfalls
        if len(slopes):
            steeper = np.column_stack([np.zeros(len(slopes)), slopes @ axes * _PRIORITY])
            system, bounds = np.vstack([system, steeper]), np.append(bounds, least - slopes @ start)
        found = least_distance(
            system, bounds, float(shortfalls.max()), useful * (1 + 1 / _PRIORITY)
        )
        return None if found is None else np.asarray(start + axes @ found[1:] * _PRIORITY)

    vector = curves.monotone(held, _MARGIN * float(corridor.below.min()))
    if vector is None:
        return none
    return Minimax(curves, vector, max(0.0, float(corridor.shares(columns @ vector).max())))


def closest_within(
    found: Minimax, corridor: Corridor, share: float, centre: Floats, factor: Floats
) -> Floats:
    """Of the vectors centre + factor @ q that use at most this share, the one with the least q.

    With least squares as the centre and its covariance factor, that is least squares within the
    corridor. `found` is such a vector, and stands if rounding hides all others.
    """
    columns = found.curves.columns(corridor.x)
    values, moves = columns @ centre, columns @ factor
    floor, ceiling = corridor.low - share * corridor.below, corridor.high + share * corridor.above

    def held(slopes: Floats, least: float) -> Floats | None:
        bounds = np.concatenate([floor - values, values - ceiling, least - slopes @ centre])
        move = least_distance(np.vstack([moves, -moves, slopes @ factor]), bounds)
        return None if move is None else centre + factor @ move

    vector = found.curves.monotone(held, _MARGIN * float(corridor.below.min()))
    inside = vector is not None and corridor.shares(columns @ vector).max() <= 1
    return vector if vector is not None and inside else found.vector


def _whitening(columns: Floats) -> Floats:
    """A matrix that makes the columns orthogonal, each with a mean square of 1."""
    gram = columns.T @ columns / len(columns)
    sizes = np.sqrt(gram.diagonal())
    sizes = np.where(sizes > 0, sizes, 1)
    squares, axes = np.linalg.eigh(gram / sizes / sizes[:, None])
    if squares.min(initial=1) * _WELL_CONDITIONED**2 > squares.max(initial=1):
        return np.asarray(axes / np.sqrt(squares) / sizes[:, None])
    _, singular, right = np.linalg.svd(columns / sizes, full_matrices=False)
    kept = singular > _RANK * singular[0]
    return np.asarray(right[kept].T / singular[kept] / sizes[:, None] * np.sqrt(len(columns)))
