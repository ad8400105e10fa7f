"""Search the scales, the laws and the terms in turn, for the curve of least score."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...features.columns import Feature
from ...features.transforms import Logistic, Transform
from ...features.weighting import FORMULAS, Weighting
from ...support.arrays import Floats
from .cycles import find_cycles, hinted_periods
from .frame import Frame, Scales
from .hinges import best_hinges, with_round_knots
from .logistic import best_logistic
from .points import Points
from .polynomials import TOP_DEGREE, best_polynomial
from .scales import charge_of, laws
from .score import Curve, Part, best_of, ridge

# The charge for having hinges at all.
_HINGES_CHARGE = 6.0
# Fewer points than these cannot show a logistic curve, a knot or a cycle.
_FOR_LOGISTIC, _FOR_HINGES, _FOR_CYCLES = 5, 10, 16
# A candidate this far behind the best is not worth refining.
_BEHIND = 12.0
# Residuals look like noise if they pass tests at this normal deviate, with this many to a term.
_QUIET_Z, _POINTS_PER_TERM = 2.0, 8


@dataclass(frozen=True)
class Options:
    """What the settings leave to the search.

    periods: those that the user named. logistic: whether the user asked for that scale.
    scales_of_x, scales_of_y, formulas: the scales and the laws of the noise that may be tried.
    """

    feature: Feature
    scales_of_x: tuple[Transform, ...]
    scales_of_y: tuple[Transform, ...]
    formulas: tuple[str, ...]
    hinges: bool
    cycles: bool
    periods: tuple[float, ...] = ()
    logistic: bool = False
    top: int = TOP_DEGREE


@dataclass(frozen=True, eq=False)
class Found:
    """The winner, and the plain polynomial that it had to beat."""

    curve: Curve
    plain: Curve


def search(options: Options, points: Points) -> Found:
    plain = best_polynomial(Frame(points, Scales()), top=options.top)
    if options.logistic:
        return Found(_with_best_law(_logistic(plain.frame, "logistic"), options), plain)
    hinted = options.periods or (options.cycles and hinted_periods(options.feature, points.x))
    if not hinted and (is_exact(plain) or (is_quiet(plain) and len(plain.coef) <= 3)):
        return Found(plain, plain)
    ranked = _on_scales(plain, options)
    best = _with_best_law(ranked[0], options)
    if hinted or (not is_quiet(best) and not is_exact(best)):
        frames = [best.frame, *(own.frame for own in ranked[:2]), plain.frame]
        if options.hinges and not options.periods:
            for frame in {frame.scales: frame for frame in frames}.values():
                best = best_of(best, *_hinges(frame))
        if options.periods or (options.cycles and len(points) >= _FOR_CYCLES):
            # A period is in x's own units. Under a log of y, a cycle multiplies the trend.
            frames = [Frame(points, Scales(y=own)) for own in (None, *options.scales_of_y)]
            cyclic = [own for frame in frames for own in _with_cycles(frame, options)]
            best = best_of(*cyclic, None if options.periods else best)
        if best.learned or best.cycles:
            best = _with_best_law(best, options)
    return Found(_rounded(best), plain)


def is_exact(curve: Curve) -> bool:
    return curve.variance * len(curve.left) < 1e4 * curve.frame.floor


def is_quiet(curve: Curve) -> bool:
    """Whether the residuals are plenty, and as independent and even as noise would be."""
    errors, n = curve.errors, len(curve.errors)
    if n < _POINTS_PER_TERM * (curve.freedom + 1):
        return False
    # Fitting makes neighbouring residuals differ, by about this much.
    serial = errors[1:] @ errors[:-1] / (errors @ errors) + curve.freedom / n
    sizes = np.abs(errors) / np.abs(errors).mean() - 1
    levels = curve.frame.z - curve.residuals
    trends = (np.corrcoef(sizes, own)[0, 1] for own in (np.arange(n), levels.argsort().argsort()))
    return bool(max(abs(serial), *map(abs, trends)) * n**0.5 < _QUIET_Z)


def on(frame: Frame, fit: Callable[[Frame], Curve], **changes: object) -> Curve:
    """A fit on other scales, with their charge. A law in y goes by the curve, and not by the noise."""
    scales = replace(frame.scales, **changes)  # type: ignore[arg-type]
    level = None
    if scales.law and FORMULAS[scales.law.name][0] == "y":
        level = _smoothed(frame.points) if frame.level is None else frame.level
    found = fit(Frame(frame.points, scales, level))
    return found.charged(charge_of(found.frame.scales))


def _on_scales(plain: Curve, options: Options) -> list[Curve]:
    """The best polynomial on each pair of scales, the best first."""
    points, polynomial = plain.frame.points, partial(best_polynomial, top=options.top)
    starts = [plain, *(on(plain.frame, polynomial, y=scale) for scale in options.scales_of_y)]
    for name in "1/y^2", "1/x^2":
        tried = [*laws(name, points, floored=False)] if name in options.formulas else []
        if weighted := [on(plain.frame, polynomial, law=law) for law in tried]:
            starts.append(_settled(best_of(*weighted), polynomial))
            break
    found = list(starts)
    for start in starts:
        for scale in options.scales_of_x:
            if not isinstance(scale, Logistic):
                rival = on(start.frame, polynomial, x=scale)
            elif len(points) >= _FOR_LOGISTIC and _is_saturating(start):
                rival = _logistic(start.frame, scale.kind)
            else:
                continue
            if rival.score < min(own.score for own in found) + _BEHIND:
                found.append(_settled(rival, partial(_again, rival, options)))
    return sorted(found, key=lambda curve: curve.score)


def _is_saturating(curve: Curve) -> bool:
    """Whether it may be: the rows mostly rise or mostly fall, and are not plainly a line."""
    z, n = curve.frame.z, len(curve.left)
    straight = len(curve.coef) < 2 and n > 2 * _FOR_HINGES
    return not straight and abs(np.corrcoef(z, np.arange(n))[0, 1]) > 0.4


def _logistic(frame: Frame, kind: str) -> Curve:
    return on(frame, partial(best_logistic, kind=kind), x=None)


def _again(curve: Curve, options: Options, frame: Frame) -> Curve:
    """The same kind of curve under other weights, without the charge for its scales."""
    if isinstance(scale := frame.scales.x, Logistic):
        return best_logistic(replace(frame, scales=replace(frame.scales, x=None)), scale.kind)
    if not (curve.learned or curve.cycles):
        return best_polynomial(frame, top=options.top)
    charge = curve.charge - charge_of(curve.frame.scales)
    return ridge(frame, curve.trend, curve.cycles).charged(charge, curve.learned)


def _settled(curve: Curve, fit: Callable[[Frame], Curve]) -> Curve:
    """Under a law in y, the fit again with the weights that it gives itself."""
    if curve.frame.level is None:
        return curve
    return on(replace(curve.frame, level=curve.fitted()), fit)


def _with_best_law(curve: Curve, options: Options) -> Curve:
    frame, points = curve.frame, curve.frame.points
    if not options.formulas or frame.scales.y or is_exact(curve):
        return curve
    if frame.scales.law is None and is_quiet(curve):
        return curve
    frame, fit = replace(frame, level=curve.fitted()), partial(_again, curve, options)
    offered: list[Weighting | None] = [None]
    for name in options.formulas:
        # A logistic scale saturates, so x cannot be recovered from it.
        if FORMULAS[name][0] == "y" or not isinstance(frame.scales.x, Logistic):
            offered += laws(name, points, floored=True)
    # The same terms show which law to try in earnest.
    same = partial(ridge, trend=curve.trend, cycles=curve.cycles)
    likely = min(offered, key=lambda law: on(frame, same, law=law).score)
    if likely == frame.scales.law:
        return curve
    return best_of(curve, _settled(on(frame, fit, law=likely), fit))


def _smoothed(points: Points) -> Floats:
    """Each row's y, averaged with a few neighbours if there are many."""
    means, reach = points.means(points.y, points.weights), len(points) // 30
    window = np.ones(2 * reach + 1)
    totals, counts = (np.convolve(own, window, "same") for own in (means, np.ones(len(means))))
    return np.asarray((totals / counts)[points.owners])


def _hinges(frame: Frame, cycles: tuple[Part, ...] = ()) -> Iterable[Curve]:
    if len(frame.u) < _FOR_HINGES or isinstance(frame.scales.x, Logistic):
        return
    for degree in 1, 3:
        if found := best_hinges(frame, degree, cycles):
            yield found.charged(_HINGES_CHARGE + charge_of(frame.scales))


def _rounded(curve: Curve) -> Curve:
    frame = curve.frame
    if isinstance(scale := frame.scales.x, Logistic):
        return on(frame, partial(best_logistic, kind=scale.kind, rounded=True), x=None)
    return with_round_knots(curve) if len(curve.trend) > 1 else curve


def _with_cycles(frame: Frame, options: Options) -> Iterable[Curve]:
    """A line, or no trend at all, leaves a single turn to the cycle. A cubic shows up short ones."""
    seen = []
    for degree in 0, 1, 3:
        cycles = find_cycles(frame, options.feature, options.periods, degree, options.cycles)
        if not cycles.parts or (key := (cycles.periods, cycles.charge)) in seen:
            continue
        seen.append(key)
        smooth = best_polynomial(frame, cycles.parts, options.top)
        yield smooth.charged(cycles.charge + charge_of(frame.scales))
        if options.hinges and not is_quiet(smooth):
            yield from (own.charged(cycles.charge) for own in _hinges(frame, cycles.parts))
