"""Find a few knots at which a line bends or steps, or a cubic changes, beside any cycles."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...support.arrays import Floats
from ...support.cached import cached_property
from ...terms.hinges import Hinges
from .frame import Frame
from .polynomials import powers
from .rounding import AFFORDABLE, roundest, roundings
from .score import Curve, Part, centred, columns_of, ridge, triangle_of

# The places at which knots are first tried, and the most knots that are kept.
_PLACES, _MOST_KNOTS = 100, 40
# A knot has this many points on each side, so that it cannot serve one bad row alone.
_LEAST_BEYOND = 3
# A peak takes several knots before any of them pays, so the search goes on for this many.
_PATIENCE = 4
# Each knot is then tried at these shares of the way to the next place, ever more finely.
_NUDGES, _REFINEMENTS = np.array([-0.75, -0.5, -0.25, 0.25, 0.5, 0.75]), 3


def best_hinges(frame: Frame, degree: int, cycles: tuple[Part, ...] = ()) -> Curve | None:
    """Hinges of this power on a polynomial of this degree. A line may also have steps."""
    u, base = np.unique(frame.u), powers(frame, degree)
    fixed = columns_of(base + cycles, frame.u)
    most = min(_MOST_KNOTS, (len(u) - len(fixed) - 2) * 2 // 3)
    if most < 1 or len(u) <= 2 * _LEAST_BEYOND:
        return None
    inner = u[_LEAST_BEYOND - 1 : len(u) - _LEAST_BEYOND]
    picks = np.unique(np.linspace(0, len(inner) - 1, _PLACES).round().astype(np.int64))
    knots, exponents = inner[picks][1:], np.full(len(picks) - 1, degree)
    if degree == 1:
        steps = (inner / 2 + u[_LEAST_BEYOND : len(u) - _LEAST_BEYOND + 1] / 2)[picks]
        knots, exponents = np.append(knots, steps), np.append(exponents, np.zeros(len(steps), int))
    offered = Hinges(knots=knots, powers=exponents, tangent=1.0, **frame.ends)
    chosen = _Selection.of(frame, fixed, offered).grown(most)
    if not chosen:
        return None
    hinges = _some(offered, sorted(chosen, key=knots.__getitem__))
    widths = np.interp(
        hinges.knots,
        inner[picks],
        np.gradient(u)[_LEAST_BEYOND - 1 + picks] * max(len(inner) / _PLACES, 1),
    )
    for _ in range(_REFINEMENTS if degree == 1 else 1):
        nudged = (hinges.knots + _NUDGES[:, None] * widths).clip(inner[0], u[-1 - _LEAST_BEYOND])
        knots, exponents = np.append(hinges.knots, nudged), np.tile(hinges.powers, 1 + len(nudged))
        if degree == 1:
            merged = _merged(frame, fixed, hinges).clip(inner[0], u[-1 - _LEAST_BEYOND])
            knots, exponents = (
                np.append(knots, merged),
                np.append(exponents, np.ones(len(merged), int)),
            )
        offered = replace(hinges, knots=knots, powers=exponents)
        chosen = _Selection.of(frame, fixed, offered).pruned(list(range(hinges.size)))
        chosen.sort(key=knots.__getitem__)
        hinges, widths = _some(offered, chosen), widths[np.array(chosen) % hinges.size] / 4
    found = ridge(frame, (*base, (hinges,)), cycles)
    return found.charged(_charge(len(u), len(fixed) + 1, hinges.size), hinges.size)


def with_round_knots(curve: Curve) -> Curve:
    """All the knots together may cost what one round number may."""
    frame, hinges = curve.frame, curve.trend[-1][0]
    assert isinstance(hinges, Hinges)
    others = columns_of(curve.trend[:-1] + curve.cycles, frame.u)
    target, knots = centred(frame, frame.z), hinges.knots.copy()

    def cost(rest: Floats, basis: Floats, at: int, knot: float) -> float:
        knots[at] = knot
        own = centred(frame, _some(replace(hinges, knots=knots), [at]).values(frame.u)[0])
        own -= basis @ (own @ basis)
        misfit = np.square(rest - own * (own @ rest / (own @ own))).sum()
        return len(target) * float(np.log(misfit + frame.floor))

    for at, knot in enumerate(hinges.knots):
        columns = np.vstack(
            [others, np.delete(replace(hinges, knots=knots).values(frame.u), at, 0)]
        )
        basis = np.linalg.qr(centred(frame, columns).T)[0]
        own = partial(cost, target - basis @ (target @ basis), basis, at)
        most = own(knot) + AFFORDABLE / hinges.size
        knots[at] = roundest(roundings(knot, np.ptp(frame.u) / 10), own, most)
    found = ridge(frame, (*curve.trend[:-1], (replace(hinges, knots=knots),)), curve.cycles)
    return found.charged(curve.charge, curve.learned)


def _merged(frame: Frame, fixed: Floats, hinges: Hinges) -> Floats:
    """Two neighbours may stand for one kink between them: where the outer lines meet."""
    design = centred(frame, np.vstack([fixed, hinges.values(frame.u)]))
    lengths = np.linalg.norm(design, axis=1) + 1e-300
    coef = (np.linalg.lstsq(design.T / lengths, centred(frame, frame.z))[0] / lengths)[len(fixed) :]
    slopes, heights = coef * hinges.powers, np.where(hinges.powers, coef * hinges.knots, -coef)
    return np.asarray(np.nan_to_num((heights[1:] + heights[:-1]) / (slopes[1:] + slopes[:-1])))


def _charge(n_points: int, n_fixed: int, n_knots: int) -> float:
    """A knot is the best of many places. Such luck gains more where few points are to spare."""
    spare = max(n_points - n_fixed - 1.5 * n_knots - 1, 0.5)
    return float(n_knots * (np.log(min(n_points, _PLACES)) + 1) * n_points / spare)


def _some(hinges: Hinges, places: list[int]) -> Hinges:
    return replace(hinges, knots=hinges.knots[places], powers=hinges.powers[places])


@dataclass(frozen=True, eq=False)
class _Subset:
    """losses: how the misfit would grow without each column. following: the best one to add."""

    chosen: list[int]
    criterion: float
    losses: Floats
    following: int | None


@dataclass(frozen=True, eq=False)
class _Selection:
    """Least squares on some of the `rows`, whose last is the target, less the fixed columns' span.

    n_points, n_fixed: the counts before that, and before the points were compressed.
    """

    rows: Floats
    n_points: int
    n_fixed: int
    floor: float

    @classmethod
    def of(cls, frame: Frame, fixed: Floats, hinges: Hinges) -> "_Selection":
        rows = centred(frame, np.vstack([fixed, hinges.values(frame.u), frame.z]))
        rows[:-1] /= np.sqrt(np.vecdot(rows[:-1], rows[:-1]))[:, None] + 1e-300
        if len(rows) < len(frame.u):
            rest = triangle_of(rows.T)[len(fixed) :, len(fixed) :].T
        else:
            axes = np.linalg.qr(rows[: len(fixed)].T, mode="complete")[0]
            rest = rows[len(fixed) :] @ axes[:, len(fixed) :]
        return cls(np.ascontiguousarray(rest), len(frame.u), len(fixed) + 1, frame.floor)

    @cached_property
    def preferences(self) -> Floats:
        """Of columns that fit alike, as a step and a bend may, the first wins."""
        return np.linspace(1, 1 - 1e-6, len(self.rows))

    def grown(self, most: int) -> list[int]:
        """Add the best column, swap while that helps, and keep the size of least criterion."""
        best = last = self.swapped([])
        while last.following is not None and len(last.chosen) < min(
            most, len(best.chosen) + _PATIENCE
        ):
            last = self.swapped([*last.chosen, last.following])
            best = last if last.criterion < best.criterion else best
        return best.chosen

    def pruned(self, chosen: list[int]) -> list[int]:
        """The columns after swaps, less those that the others have then made needless."""
        best = self.swapped(chosen)
        while len(best.chosen) > 1:
            least = int(best.losses.argmin())
            fewer = self.swapped(best.chosen[:least] + best.chosen[least + 1 :])
            if fewer.criterion > best.criterion:
                break
            best = fewer
        return best.chosen

    def swapped(self, chosen: list[int]) -> _Subset:
        """The columns after the swaps that help."""
        n, n_swaps = self.n_points, 2 * len(chosen) + bool(chosen)
        while True:
            basis, triangle = np.linalg.qr(self.rows[chosen].T)
            inside = self.rows @ basis
            outside = inside @ basis.T
            outside -= self.rows
            lengths, pulls = np.vecdot(outside, outside), outside @ outside[-1]
            misfit, lengths[-1], pulls[-1] = float(lengths[-1]) + self.floor, np.inf, 0
            # What is left of a spanned column is rounding, and gains nothing beside this.
            lengths += 1e-22
            # Row j is the direction that column j alone adds to the others.
            alone = np.linalg.inv(triangle + 1e-30 * np.eye(len(triangle)))
            shares = alone / np.sqrt(np.vecdot(alone, alone))[:, None] @ inside.T
            if not n_swaps:
                break
            lost, lengths_without = shares[:, -1:], lengths + shares * shares
            swaps = np.square(pulls + shares * lost) / lengths_without - lost * lost
            out, into = divmod(int((swaps * self.preferences).argmax()), len(lengths))
            if into in chosen or not swaps[out, into] > misfit / n / 2:
                break
            chosen, n_swaps = [*chosen[:out], into, *chosen[out + 1 :]], n_swaps - 1
        gains = pulls * pulls / lengths * (lengths > 2e-22)
        following, size = int((gains * self.preferences).argmax()), len(chosen)
        criterion = n * float(np.log(misfit / (n - self.n_fixed - size))) + 2 * size
        criterion += _charge(n, self.n_fixed, size)
        added = following if gains[following] and following not in chosen else None
        return _Subset(chosen, criterion, np.square(shares[:, -1]), added)
