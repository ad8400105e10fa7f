"""Where the training rows lie within their ranges, and how predictions drift away from them.

Distances are in widths of a variable's range. All of this is a summary, which holds no row.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..support.arrays import Floats
from ..terms.polynomial.domain import Domain

Reason = Literal["range", "gap", "combination", "unseen"]
# The distances at which a drift is recorded.
DISTANCES = (1 / 32, 1 / 8, 1 / 2)


@dataclass(frozen=True)
class Gap:
    """A wide stretch of a variable's range that holds no row."""

    variable: int
    start: float
    end: float


@dataclass(frozen=True)
class Relation:
    """With each variable mapped to u in [−1, 1], every row has lower ≤ u − Σ c·u_j^p ≤ upper.

    terms: each (j, p, c), the most telling first. The power p is 1 or 2.
    """

    variable: int
    terms: tuple[tuple[int, int, float], ...]
    lower: float
    upper: float


@dataclass(frozen=True)
class Drift:
    """What a prediction's standard deviation gains as a variable leaves the rows.

    Each holds a value for each of DISTANCES: below the range, above it, and within it.
    """

    variable: int
    below: tuple[float, ...]
    above: tuple[float, ...]
    within: tuple[float, ...]


@dataclass(frozen=True)
class Support:
    gaps: tuple[Gap, ...] = ()
    relations: tuple[Relation, ...] = ()
    drifts: tuple[Drift, ...] = ()

    def departures(self, domain: Domain, x: Floats) -> Iterator[tuple[Reason, list[int], Floats]]:
        """For each gap and relation, its chief variables and how far the first is from the rows.

        A distance that is not above 0 is none.
        """
        for gap in self.gaps:
            own = x[gap.variable]
            inside = np.minimum(own - gap.start, gap.end - own)
            yield "gap", [gap.variable], inside / domain.half[gap.variable] / 2
        used = {at for own in self.relations for at, *_ in [(own.variable,), *own.terms]}
        u = {at: ((x[at] - domain.centre[at]) / domain.half[at]).clip(-1, 1) for at in used}
        for relation in self.relations:
            rest = u[relation.variable].copy()
            for at, power, coefficient in relation.terms:
                rest -= coefficient * u[at] ** power
            beyond = np.maximum(relation.lower - rest, rest - relation.upper)
            yield "combination", [relation.variable, relation.terms[0][0]], beyond / 2

    def deviation(self, domain: Domain, x: Floats) -> Floats:
        """The standard deviation that each row's distance from the training rows adds."""
        drifts, inside = {own.variable: own for own in self.drifts}, np.zeros(x.shape[1])
        # Relations say the same thing in several ways, so only the largest departure counts.
        for _, (at, *_), distance in self.departures(domain, x) if drifts else ():
            if at in drifts and (distance > 0).any():
                inside = np.maximum(inside, _grown(drifts[at].within, distance))
        for at, drift in drifts.items():
            for sizes, steps in (
                (drift.below, domain.lower[at] - x[at]),
                (drift.above, x[at] - domain.upper[at]),
            ):
                if (steps > 0).any():
                    inside = np.hypot(inside, _grown(sizes, steps / domain.half[at] / 2))
        return inside


def _grown(sizes: tuple[float, ...], distance: Floats) -> Floats:
    """The sizes joined by straight lines from 0, and then in proportion to the distance."""
    further = np.maximum(distance / DISTANCES[-1], 1)
    return np.asarray(np.interp(distance, (0, *DISTANCES), (0, *sizes)) * further)
