"""Set aside gross errors: rows that miss by far more than any other, and that no curve explains."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from ...features.transforms import transformed
from ...support.arrays import Flags, Floats
from ...validation.outliers import critical_z
from .frame import Frame, Scales
from .points import Points
from .polynomials import best_polynomial, powers
from .score import Curve, best_of, columns_of
from .search import Found

# −2·log of the chance that a row is bad: 0.002, or 0.05 where the user expects bad rows.
_CHARGE, _HARDER_CHARGE = 12.4, 6.0
# The largest share of the rows that may be bad, and the fewest that must be left.
_SHARE, _HARDER_SHARE, _LEAST_KEPT = 0.15, 0.35, 5
# A gross error is this many times the next largest. Under heavy tails it must be more.
_LEAST_RATIO = 2.5
# The median size of normal noise, and about the most medians that a few hundred rows reach.
_MEDIAN_SIZE, _NORMAL_REACH = 0.6745, 1.6
# An x is suspect if it lies this many times the others' range beyond them.
_FAR = 2.0
# Fits of these degrees to the nearest rows show up what a flexible curve has bent to meet.
_DEGREES, _TRIMMED_SHARE, _TRIMMINGS = (1, 2, 4, 8), 0.75, 3
_MOST_ROUNDS, _MOST_TRIALS = 3, 3


def without_bad_rows(
    search: Callable[[Points], Found], points: Points, harder: bool, n_rows: int
) -> Found:
    """The search on the rows that are kept. One that looks `harder` also drops heavy tails.

    The points hold the most extreme of a table of `n_rows`.
    """
    best, n = search(points), len(points.x)
    for _ in range(_MOST_ROUNDS):
        # One bad row can mask another, so those that are left are tried again.
        better = _better(search, best.curve, harder, n_rows - n)
        if better is None or n - len(better.curve.frame.row_z) > _most_bad(n, harder):
            break
        best = better
    return best


def _better(
    search: Callable[[Points], Found], curve: Curve, harder: bool, n_unseen: int
) -> Found | None:
    """The search without the first set of suspects that proves to be bad, and worth its price."""
    points = curve.frame.points
    if curve.is_exact or len(points.x) <= _LEAST_KEPT:
        return None
    tried, waiting = {bytes(len(points.x))}, _suspects(curve, harder, n_unseen)
    while len(tried) <= _MOST_TRIALS and (bad := next(waiting, None)) is not None:
        if bad.tobytes() in tried or len(kept := points[~bad]) < 3 or not np.ptp(kept.x):
            continue
        tried.add(bad.tobytes())
        found = search(kept)
        sizes = misses(found.curve, points, ~bad)
        missed, far = _gross(sizes, harder, _step(found.curve)), bad & _far(points.x)
        if ((missed | far) != bad).any():
            waiting = chain([missed | far], waiting)
        pays = found.curve.score + _price(found.curve, points, bad, harder) < curve.score
        # Beside a cycle, a slope can take the curve to any far row at little cost.
        pays |= bool(curve.cycles) and ((missed & far) == bad).all()
        if (missed | far)[bad].all() and (pays or (harder and _is_a_spell(bad, sizes))):
            return found
    return None


def _most_bad(n_rows: int, harder: bool) -> int:
    share = _HARDER_SHARE if harder else _SHARE
    return min(int(share * n_rows) + 1, n_rows - _LEAST_KEPT)


def misses(curve: Curve, points: Points, fitted: Flags) -> Floats:
    """Each row's miss over its standard deviation, but for a common factor.

    `fitted` marks the rows that the curve has seen, and so has been drawn towards.
    """
    frame = curve.frame
    values, variances = curve.at(transformed(frame.scales.x, points.x))
    weights = frame.weights_of(points, curve.decoded(values))
    leverages = weights * variances
    shares = np.where(fitted, np.maximum(1 - leverages, 1e-6), 1 + leverages)
    sizes = np.abs(frame.standardized(points.y) - values) * np.sqrt(weights / shares)
    return np.asarray(np.nan_to_num(sizes))


def _step(curve: Curve) -> float:
    """The miss that a reading makes by being one step off, where readings are coarse."""
    frame = curve.frame
    middle = np.median(frame.points.y) + np.array([0, frame.points.resolution])
    return float(np.ptp(frame.standardized(middle)) * frame.row_weights.max() ** 0.5)


def _gross(sizes: Floats, harder: bool, least: float) -> Flags:
    """The rows above a gap in the sizes that is wide for the spread of the sizes below it."""
    n, ordered = len(sizes), np.maximum(np.sort(sizes)[::-1], max(least, 1e-12))
    counts = np.arange(1, _most_bad(n, harder) + 1)
    last, following, median = ordered[counts - 1], ordered[counts], ordered[(counts + n) // 2]
    gross = last > following * np.maximum(_LEAST_RATIO, following / median / _NORMAL_REACH)
    if harder:
        # The median of a few rows is a poor measure of the noise.
        reach = critical_z(n) * (1 + 2 * _LEAST_KEPT / n) / _MEDIAN_SIZE
        gross |= (last > reach * median) & (last > _LEAST_RATIO * least)
    return sizes >= last[gross][-1] if gross.any() else np.zeros(n, dtype=bool)


def _far(x: Floats) -> Flags:
    """The few rows at either end that are far from all the others. x is ascending."""
    far, counts = np.zeros(len(x), dtype=bool), np.arange(1, 2 + len(x) // 50)
    for own, flags in (x, far), (-x[::-1], far[::-1]):
        inner = own[-1 - counts]
        beyond = own[-counts] - inner > _FAR * (inner - own[len(counts)])
        # In a geometric series, each value is far from those before it.
        beyond &= inner - own[-2 - counts] < 0.4 * (inner - own[len(counts)])
        flags[len(x) - counts[beyond].max(initial=0) :] = True
    return far


def _suspects(curve: Curve, harder: bool, n_unseen: int) -> Iterator[Flags]:
    points, least = curve.frame.points, _step(curve)
    yield _far(points.x)
    yield _gross(sizes := misses(curve, points, np.ones(len(points.x), bool)), harder, least)
    usual = sizes.max() < critical_z(len(sizes) + n_unseen) * np.median(sizes) / _MEDIAN_SIZE
    if usual and curve.is_quiet and len(curve.trend) < 2:
        return
    # A bad row may itself have chosen the curve's scales.
    frames = {Scales(): Frame(points, Scales()), curve.frame.scales: curve.frame}
    trials = [
        (np.median(own), _gross(own, harder, least))
        for frame in frames.values()
        for own in _trimmed_misses(frame)
    ]
    for _, bad in sorted(trials, key=lambda trial: trial[0]):
        if bad.any() and (harder or _is_promising(curve, bad)):
            yield bad


def _is_promising(curve: Curve, bad: Flags) -> bool:
    """A knee stands out from a stiff fit too, but without it the rest is no better fitted."""
    frame, kept = curve.frame, curve.frame.points[~bad]
    if len(kept) < _LEAST_KEPT:
        return False
    own = Frame(kept, frame.scales, None if frame.level is None else frame.level[~bad])
    rivals = best_of(best_polynomial(own), best_polynomial(Frame(kept, Scales())))
    return rivals.score + _price(rivals, frame.points, bad, harder=False) < curve.score + _CHARGE


def _trimmed_misses(frame: Frame) -> Iterator[Floats]:
    """Least trimmed squares, and then a fit to all rows that are not far from that."""
    n, roots = len(frame.row_z), np.sqrt(frame.row_weights)
    columns = np.vstack([np.ones(n), columns_of(powers(frame, max(_DEGREES)), frame.row_u)]) * roots
    for degree in (own for own in _DEGREES if 3 * own < len(frame.u)):
        design, target, kept = columns[: degree + 1], frame.row_z * roots, np.ones(n, dtype=bool)
        for step in range(_TRIMMINGS + 1):
            own = design * kept
            solved = np.linalg.inv(own @ own.T + 1e-10 * np.eye(degree + 1)) @ design
            leverages = np.einsum("ij,ij->j", design, solved)
            sizes = np.abs(target - solved @ (target * kept) @ design)
            sizes /= np.sqrt(np.maximum(np.where(kept, 1 - leverages, 1 + leverages), 1e-9))
            nearest = np.partition(sizes, at := int(_TRIMMED_SHARE * n))[at]
            kept = sizes <= nearest * (1 if step < _TRIMMINGS - 1 else _LEAST_RATIO)
        yield sizes


def _price(curve: Curve, points: Points, bad: Flags, harder: bool) -> float:
    """A bad row is rare, and is then anywhere in y's range, or within a few times its miss."""
    values = curve.decoded(curve.at(transformed(curve.frame.scales.x, points.x[bad]))[0])
    widths = np.fmin(5 * np.abs(points.y[bad] - values), np.ptp(points.y))
    far = _far(points.x)[bad]
    charges = np.where(far | harder, _HARDER_CHARGE, _CHARGE) - np.log(2 * np.pi)
    # Among few rows, the rest can look precise by chance.
    charges += _CHARGE / (len(bad) - _LEAST_KEPT)
    return float((charges + 2 * np.log(np.where(far, np.ptp(points.y), widths))).sum())


def _is_a_spell(bad: Flags, sizes: Floats) -> bool:
    """Two steps would fit a spell of bad rows, but the user has said that there are such rows."""
    apart = sizes[bad].min() > _LEAST_RATIO * sizes[~bad].max()
    return bool(apart and not (bad[0] or bad[-1]) and (bad[1:] & bad[:-1]).any())
