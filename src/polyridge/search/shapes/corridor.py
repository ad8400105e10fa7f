"""Where a curve may run: within the tolerance of each row, and of what lies between the rows.

Nobody measured between the rows, so the corridor there is wider by the doubt about it.
"""

import numpy as np

from ...solvers.constrained import CurvePath
from ...solvers.curves import Curves, FixedPoints
from ...solvers.minimax import Corridor
from ...sums.rows import Rows
from ...support.arrays import Floats, Ints
from ...terms.polynomial.series import Basis
from .demands import Demands

# A gap is checked at a place for each 1/400 of the range, which resolves degree 20 and more.
_CHECKS_IN_RANGE, _MOST_IN_GAP = 400, 15
# Interpolation goes up to this order. Each order is judged by the two above it.
_HIGHEST_ORDER = 9
# Nodes keep this share of the gap apart. Closer ones, as replicates are, would magnify noise.
_SPACING = 0.25
# An order that magnifies noise is used only if it narrows the doubt by twice as much.
_NOISE_COST = 2
# Noise leaves the narrowest span at about a tenth of its deviation, so it is at most this many.
_NOISE_IN_SPANS = 50
# With several inputs, the curve is checked at this many places at most.
_MOST_PROBES = 1000
# A tolerance that reaches past the transform's range leaves that side this many times as wide.
_OPEN_SIDE = 1e3


def corridor_of(rows: Rows, demands: Demands) -> Corridor:
    """With one input, the places are in ascending order, and a row comes once for each x."""
    x, y = np.hstack([rows.x, demands.points.x]), np.append(rows.y, demands.points.y)
    if demands.one_input:
        order = np.argsort(x[0], kind="stable")
        places, starts = np.unique(x[0, order], return_index=True)
        # The highest of several rows at one x sets the floor, and the lowest the ceiling.
        x = places[None]
        low, high = np.maximum.reduceat(y[order], starts), np.minimum.reduceat(y[order], starts)
    else:
        low = high = y
    middle, margins = low / 2 + high / 2, np.minimum(*_widths(low, high, demands))
    between = _between if demands.one_input else _between_in_space
    probes, lowest, highest = between(x, middle, margins, demands)
    measured = np.arange(len(low) + len(lowest)) < len(low)
    below, above = _widths(low, high, demands)
    widths = [np.append(own, _widths_between(x, own, probes)) for own in (below, above)]
    low, high, x = np.append(low, lowest), np.append(high, highest), np.hstack([x, probes])
    corridor = Corridor(x, low, high, widths[0], widths[1], measured)
    return corridor[np.argsort(x[0], kind="stable")] if demands.one_input else corridor


def rows_corridor(rows: Rows, demands: Demands) -> Corridor:
    """The corridor at each row alone."""
    below, above = _widths(rows.y, rows.y, demands)
    return Corridor(rows.x, rows.y, rows.y, below, above, np.ones(len(rows), dtype=bool))


@np.errstate(all="ignore")
def _widths(low: Floats, high: Floats, demands: Demands) -> tuple[Floats, Floats]:
    """How far the tolerance reaches below `low` and above `high`, after the target's transform."""
    target = demands.encoder.target_transform
    if target is None:
        return demands.tolerance_at(low), demands.tolerance_at(high)

    def reach(y: Floats, side: int) -> Floats:
        tolerance = demands.tolerance_at(user := target.inverse(y))
        steps = np.array([target.forward(user + by) - y for by in (-tolerance, tolerance)])
        # Past the pole of a reciprocal, both steps have one sign, and the shorter is the true one.
        width = np.where(side * steps > 0, np.abs(steps), np.inf).min(axis=0)
        least = np.nanmin(np.abs(steps), axis=0, initial=np.inf)
        rounding = np.finfo(np.float64).eps * np.abs(y).max() + np.finfo(np.float64).tiny
        return np.asarray(np.maximum(np.minimum(width, _OPEN_SIDE * least), rounding))

    return reach(low, -1), reach(high, 1)


def _widths_between(x: Floats, widths: Floats, probes: Floats) -> Floats:
    if len(x) == 1 and (np.diff(x[0]) > 0).all():
        return np.asarray(np.interp(probes[0], x[0], widths))
    return np.full(probes.shape[1], widths.max())


def _between(
    x: Floats, y: Floats, margins: Floats, demands: Demands
) -> tuple[Floats, Floats, Floats]:
    """Places between neighbouring rows, and the least and greatest value that the rows suggest.

    Those are the span of three interpolations of successive orders from the nearest rows, widened
    by the last one's step. Smooth rows agree best at a high order, and noisy ones at the lowest.
    """
    places = x[0]
    if len(places) < 2:
        return np.zeros((1, 0)), np.zeros(0), np.zeros(0)
    lengths = np.diff(places)
    counts = np.ceil(lengths / lengths.sum() * _CHECKS_IN_RANGE).clip(1, _MOST_IN_GAP).astype(int)
    gaps = np.repeat(np.arange(len(lengths)), counts)
    at = (1 + np.arange(len(gaps)) - (counts.cumsum() - counts)[gaps]) / (1 + counts[gaps])
    nodes = _nodes(places)[:, gaps]
    present = nodes >= 0
    u = np.where(present, (places[nodes] - places[gaps]) / lengths[gaps], np.nan)

    # Lagrange's weights, for one more node at a time. A missing node leaves the estimate as it is.
    rises, weights = y[nodes] - y[gaps], np.ones((1, len(gaps)))
    estimates, gains = [np.zeros(len(gaps))], [np.ones(len(gaps))]
    for new in range(1, len(nodes)):
        own = np.prod((at - u[:new]) / (u[new] - u[:new]), axis=0)
        weights = np.vstack([weights * (at - u[new]) / (u[:new] - u[new]), own])
        estimate = (weights * rises[: new + 1]).sum(axis=0)
        estimates.append(np.where(present[new], estimate, estimates[-1]))
        gains.append(np.abs(weights).sum(axis=0))

    threes = np.array([estimates[order : order + 3] for order in range(1, _HIGHEST_ORDER + 1)])
    steps = np.abs(threes[:, 2] - threes[:, 1])
    lows, highs = threes.min(axis=1) - steps, threes.max(axis=1) + steps
    spans = np.where(present[3:], highs - lows, np.inf)
    noise = np.minimum(margins[gaps], _NOISE_IN_SPANS * np.median(spans.min(axis=0)))
    costs = spans + _NOISE_COST * np.nan_to_num(np.array(gains[1:-2]) - 1) * noise
    best = costs.argmin(axis=0), np.arange(len(gaps))
    lowest, highest = lows[best], highs[best]
    # With no third row in reach, nothing tells how the curve bends.
    doubt = np.where(present[2], 0, np.ptp(y))
    probes = (places[gaps] + at * lengths[gaps])[None]
    lowest, highest = y[gaps] + lowest - doubt, y[gaps] + highest + doubt
    # A polynomial that foretells every row within the tolerance may be trusted across a wide gap.
    values, misses = _plain_fit(x, y, margins, probes, demands)
    if (misses <= margins).all():
        lowest, highest = np.minimum(lowest, values), np.maximum(highest, values)
    inside = (probes[0] > places[gaps]) & (probes[0] < places[gaps + 1])
    return probes[:, inside], lowest[inside], highest[inside]


def _nodes(places: Floats) -> Ints:
    """For each gap, the places to interpolate from, nearest first, or −1: (order + 3, n_gaps)."""
    spacing, middles = _SPACING * np.diff(places), places[:-1] / 2 + places[1:] / 2
    left, right = np.arange(len(spacing)), np.arange(1, len(places))
    nodes, padded = [left, right], np.concatenate([places, [np.inf]])
    for _ in range(_HIGHEST_ORDER + 1):
        before = np.minimum(places.searchsorted(places[left] - spacing, "right"), left) - 1
        after = np.maximum(places.searchsorted(places[right] + spacing), right + 1)
        to_left, to_right = np.abs(middles - padded[before]), padded[after] - middles
        leftwards, rightwards = to_left < to_right, (to_right <= to_left) & (after < len(places))
        left, right = np.where(leftwards, before, left), np.where(rightwards, after, right)
        nodes.append(np.where(leftwards, left, np.where(rightwards, right, -1)))
    return np.array(nodes)


def _between_in_space(
    x: Floats, y: Floats, margins: Floats, demands: Demands
) -> tuple[Floats, Floats, Floats]:
    """The same for several inputs: places halfway between two rows, near each other or not.

    There the curve must stay by the plain fit, within twice that fit's largest held-out error.
    """
    order = np.lexsort(x)
    first = order[:: 1 + 2 * len(y) // _MOST_PROBES]
    u = demands.domain(Rows(x, y)).mapped(x)
    distances = np.square(u[:, first]).sum(axis=0)[:, None] + np.square(u).sum(axis=0)
    distances -= 2 * u[:, first].T @ u
    distances[distances < 1e-9] = np.inf
    others = np.random.default_rng(demands.settings.seed).permutation(order)[: len(first)]
    first, second = np.append(first, first), np.append(distances.argmin(axis=1), others)
    probes = x[:, first] / 2 + x[:, second] / 2
    # A level, or an input with two values, has nothing between.
    for place, column in enumerate(x):
        if len(np.unique(column)) <= 2:
            probes[place] = column[first]
    values, misses = _plain_fit(x, y, margins, probes, demands)
    doubt = 2 * misses.max()
    if not np.isfinite(doubt):
        return probes[:, :0], values[:0], values[:0]
    return probes, values - doubt, values + doubt


def _plain_fit(
    x: Floats, y: Floats, margins: Floats, probes: Floats, demands: Demands
) -> tuple[Floats, Floats]:
    """Least squares at the probes, and its leave-one-out error at each row.

    Its degree is the first whose errors are within the margins, or else has the least largest one.
    """
    domain, middle = demands.domain(Rows(x, y)), y.mean()
    best = np.full(probes.shape[1], middle), np.full(len(y), np.inf)
    for terms in demands.ladder(x):
        if len(terms) >= len(y):
            break
        curves = Curves((Basis(terms, domain),), FixedPoints(x[:, :0], y[:0]))
        path = CurvePath.of(curves, curves.columns(x), y)
        with np.errstate(all="ignore"):
            misses = np.nan_to_num(np.abs(path.held_out_residuals(np.zeros(1))[0]), nan=np.inf)
        if (misses / margins).max() < (best[1] / margins).max():
            best = curves.columns(probes) @ path.vectors(np.zeros(1))[0], misses
        if (misses <= margins).all():
            break
    return best
