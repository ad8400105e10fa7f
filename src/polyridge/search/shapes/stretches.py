"""Find the breaks at which pieces meet a tolerance with the fewest coefficients.

For each count of coefficients, keep the run of pieces that reaches furthest along the rows. A run
grows by one piece that starts at the value where the last one ended, so every run is continuous.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...solvers.curves import FixedPoints
from ...solvers.minimax import Corridor, Minimax, minimax
from ...terms.polynomial.series import Series
from .demands import Demands

# Pieces aim at this share of the tolerance, which leaves room for rounding, as in float32.
_AIM = 0.995
# A piece's end is found to this share of its length.
_RESOLUTION = 0.01
# The breaks are moved to even out the pieces' errors, to 2⁻⁵ of the tolerance's upper half.
_EVENING_STEPS = 5


@dataclass(frozen=True)
class _Run:
    """Pieces from the first row on: the rows at their edges, and the value at the last edge."""

    stops: tuple[int, ...] = (0,)
    degrees: tuple[int, ...] = ()
    value: float | None = None
    last: Series | None = None

    @property
    def reach(self) -> int:
        return self.stops[-1]


class _Stretcher:
    """Lengthens runs within a share of the tolerance."""

    def __init__(self, corridor: Corridor, demands: Demands, share: float) -> None:
        self.corridor, self.demands, self.share = corridor, demands, share
        self.rows = np.flatnonzero(corridor.measured)
        self.last = len(self.rows) - 1
        self.floor = corridor.low - share * corridor.below
        self.ceiling = corridor.high + share * corridor.above
        if demands.direction:
            # A monotone run must not end at a value from which the later rows are out of reach.
            at = corridor.x[0].searchsorted(demands.points.x[0])
            self.floor[at] = self.ceiling[at] = demands.points.y
            if demands.direction > 0:
                self.ceiling = np.minimum.accumulate(self.ceiling[::-1])[::-1]
            else:
                self.floor = np.maximum.accumulate(self.floor[::-1])[::-1]

    def joined(self, run: _Run, degree: int, stop: int) -> _Run | None:
        """The run with one more piece, of this degree and up to this row, if there is one."""
        start, end = self.rows[run.reach], self.rows[stop]
        own, share = self.corridor[start : end + 1], self.share
        edges = own.x[0, [0, -1]]
        points = self.demands.points.within(*edges)
        if run.value is not None and edges[0] not in points.x:
            points = FixedPoints(
                np.append(edges[0], points.x)[None], np.append(run.value, points.y)
            )
        if self.demands.direction and edges[1] not in points.x:
            low, high = own.low.copy(), own.high.copy()
            low[-1] = self.floor[end] + share * own.below[-1]
            high[-1] = self.ceiling[end] - share * own.above[-1]
            own = replace(own, low=low, high=high)
        # The start was within the corridor when the last piece ended there.
        own = own if run.value is None else own[1:]
        found = minimax(replace(self.demands, points=points).curves(edges, [degree]), own, share)
        if found.share > share:
            return None
        (piece,) = found.curves.curve(found.vector).pieces
        return _Run((*run.stops, stop), (*run.degrees, degree), piece.cheb_coef.sum(), piece)

    def endings(self, run: _Run) -> list[_Run]:
        """The run, and the same ended a little earlier.

        A longest piece ends at the very edge of the corridor, which may be a poor start for the
        next. Its error is nearly the next Chebyshev polynomial, so it is 0 at that one's last root.
        """
        if run.last is None:
            return [run]
        domain, places = run.last.basis.domain, self.corridor.x[0, self.rows]
        root = domain.centre + domain.half * np.cos(np.pi / (2 * run.degrees[-1] + 2))
        stop = int(np.abs(places - root).argmin())
        if not run.stops[-2] + max(run.degrees[-1], 1) <= stop < run.reach:
            return [run]
        value = float(run.last(places[None, [stop]])[0])
        return [run, replace(run, stops=(*run.stops[:-1], stop), value=value)]

    def longest(self, run: _Run, degree: int, beyond: int, guess: int = 0) -> _Run | None:
        """The run with the longest piece of this degree, if that passes the row `beyond`."""
        least = max(beyond + 1, run.reach + max(degree, 1))
        if least > self.last or (best := self.joined(run, degree, least)) is None:
            return None
        failed, step = self.last + 1, max(guess - least, (least - run.reach) // 4, 1)
        while failed - best.reach > 1:
            if failed <= self.last and failed - best.reach < _RESOLUTION * (failed - run.reach):
                break
            stop = (best.reach + failed) // 2 if failed <= self.last else best.reach + step
            stop, step = min(stop, self.last), 2 * step
            if (longer := self.joined(run, degree, stop)) is None:
                failed = stop
            else:
                best = longer
        return best

    def along(self, model: _Run) -> _Run | None:
        """A run over all rows with the model's degrees, each piece as long as can be."""
        run = _Run()
        for degree, guess in zip(model.degrees, model.stops[1:], strict=True):
            longer, beyond = None, self.last - 1 if guess == self.last else run.reach
            for start in self.endings(run):
                longer = self.longest(start, degree, beyond, guess) or longer
                beyond = beyond if longer is None else longer.reach
            if longer is None or longer.reach == self.last:
                return longer
            run = longer
        return None

    def fitted(self, run: _Run) -> Minimax:
        edges = self.corridor.x[0, self.rows[list(run.stops)]]
        return minimax(self.demands.curves(edges, run.degrees), self.corridor)


def longest_pieces(corridor: Corridor, demands: Demands, fewer_than: int) -> Minimax | None:
    """Pieces that meet the tolerance with fewer coefficients than this, if any are found."""
    stretcher = _Stretcher(corridor, demands, _AIM)
    if (stretcher.floor > stretcher.ceiling).any():
        return None
    fixed = demands.settings.degree
    degrees = range(demands.top_degree + 1) if fixed is None else range(fixed, fixed + 1)
    furthest = _Run()
    runs = {0: [furthest]}
    for count in range(1, fewer_than):
        before = furthest
        # The degree that won last is the likeliest to win, and then spares the others' searches.
        likely = furthest.degrees[-1] + 1 if furthest.degrees else 0
        for degree in sorted(degrees, key=lambda degree: abs(degree - likely)):
            for run in runs.get(count - degree - 1, []):
                furthest = stretcher.longest(run, degree, furthest.reach) or furthest
        if furthest.reach == stretcher.last:
            found = _evened(stretcher, furthest)
            return found if found.share <= 1 else None
        if furthest is not before:
            runs[count] = stretcher.endings(furthest)
        elif count - max(runs) > degrees[-1]:
            break
    return None


def _evened(stretcher: _Stretcher, run: _Run) -> Minimax:
    """Long pieces use all of the tolerance and leave the last one short. Share it out."""
    best, low, high = run, _AIM / 2, _AIM
    for _ in range(_EVENING_STEPS):
        share = (low + high) / 2
        tighter = _Stretcher(stretcher.corridor, stretcher.demands, share).along(best)
        if tighter is None:
            low = share
        else:
            best, high = tighter, share
    return stretcher.fitted(best)


def even_pieces(corridor: Corridor, demands: Demands) -> Minimax:
    """As many cubic pieces as are allowed, with as many rows in each: a measure of what can be."""
    places = corridor.x[0, corridor.measured]
    degree = demands.settings.degree
    degree = min(3, demands.top_degree) if degree is None else degree
    degree = min(degree, len(places) - 1)
    count = max(
        1, min(demands.most_coefficients // (degree + 1), (len(places) - 1) // max(degree, 1))
    )
    edges = places[np.linspace(0, len(places) - 1, count + 1).round().astype(int)]
    return minimax(demands.curves(edges, [degree] * count), corridor)
