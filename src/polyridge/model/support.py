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
        if not self.relations:
            return
        used, weights = self._relation_matrix
        u = ((x[used] - domain.centre[used, None]) / domain.half[used, None]).clip(-1, 1)
        rests = weights[0] @ u + weights[1] @ np.square(u, out=u)
        for relation, rest in zip(self.relations, rests, strict=True):
            if (rest < relation.lower).any() or (rest > relation.upper).any():
                beyond = np.maximum(relation.lower - rest, rest - relation.upper)
                yield "combination", [relation.variable, relation.terms[0][0]], beyond / 2

    @property
    def inner(self) -> set[int]:
        """The variables that may leave the rows while they are in range."""
        return {own.variable for own in self.gaps} | {own.variable for own in self.relations}

    @property
    def _relation_matrix(self) -> tuple[list[int], Floats]:
        """The variables in any relation, and each relation's weights for their u and their u²."""
        terms = [((own.variable, 1, -1.0), *own.terms) for own in self.relations]
        used = sorted({at for own in terms for at, _, _ in own})
        weights = np.zeros((2, len(terms), len(used)))
        for place, own in enumerate(terms):
            for at, power, coefficient in own:
                weights[power - 1, place, used.index(at)] -= coefficient
        return used, weights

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
