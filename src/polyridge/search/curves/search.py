"""Search the scales, the laws and the terms in turn, for the curve of least score."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...features.columns import Feature
from ...features.transforms import Logistic, Transform
from ...features.weighting import FORMULAS, Weighting
from .cycles import find_cycles
from .frame import Frame, Scales
from .gaps import wide_gaps
from .hinges import best_hinges, with_round_knots
from .logistic import best_logistic
from .periods import hinted_periods
from .points import Points
from .polynomials import TOP_DEGREE, best_polynomial, rough_score
from .scales import charge_of, laws, with_high_floor
from .score import Curve, Part, best_of, columns_of, ridge
from .waves import periods_of

# The charge for having hinges at all.
_HINGES_CHARGE = 5.0
_HINGE_DEGREES, _HOPELESS = (1, 3), 25.0
# Fewer points than these cannot show a logistic curve, a knot or a cycle.
_FOR_LOGISTIC, _FOR_HINGES, _FOR_CYCLES = 5, 8, 12
# So many pairs of scales are scored in earnest, unless their rough score is this far behind.
_SHORT_LIST, _BEHIND = 3, 10.0
# With fewer points than this the rough score ranks poorly, so the list is longer.
_FOR_RANKING = 15
# A polynomial of this degree whose residuals look like noise leaves no room for a knot.
_SIMPLE_DEGREE = 2
_MANY_TURNS = 5
# Cycles may swing by this many half ranges of y.
_WIDEST_WAVE = 2.7
# Beside a wide gap, some stretch of rows must hold this many turns of a cycle that was found.
_TURNS_IN_STRETCH = 1.5


@dataclass(frozen=True)
class Options:
    """What the settings leave to the search.

    scales_of_x, scales_of_y, formulas: the scales and the laws of the noise that may be tried.
    periods: those that the user named. logistic: whether the user asked for that scale.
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
    hinted = options.periods or (options.cycles and hinted_periods(options.feature, points.x))
    if plain.is_exact and not (options.periods or options.logistic):
        return Found(plain, plain)
    ranked = _on_scales(plain, options)
    best = _with_best_law(ranked[0], options)
    if hinted or not (options.logistic or _is_settled(best)):
        best = _with_further_terms(best, ranked, plain, options)
    return Found(with_high_floor(_rounded(best)), plain)


def _is_settled(curve: Curve) -> bool:
    """Whether the residuals leave nothing for a knot or a cycle to find."""
    # A logistic curve with hardly a point on its slope is a step.
    if curve.learned and np.count_nonzero(np.abs(curve.frame.u - 0.5) < 0.49) < 2:
        return False
    simple = len(curve.coef) <= _SIMPLE_DEGREE and curve.is_independent
    return simple or curve.is_quiet or curve.is_exact


def _with_further_terms(
    smooth: Curve, ranked: list[Curve], plain: Curve, options: Options
) -> Curve:
    best = smooth
    if options.periods or (options.cycles and len(smooth.left) >= _FOR_CYCLES):
        best = best_of(*_with_cycles(smooth, options), None if options.periods else smooth)
    # No knots could follow a cycle that has made this many turns.
    turns = np.ptp(plain.frame.u) / min(periods_of(best.cycles), default=np.inf)
    if options.hinges and not (options.periods or (turns > _MANY_TURNS and len(best.trend) < 2)):
        likeliest = next(own.frame for own in (smooth, *ranked) if not own.learned)
        best = best_of(best, *(found := list(_hinges(likeliest))))
        if likeliest.scales != plain.frame.scales:
            # Other weights alone will not save a power that lost by far.
            alike = not (likeliest.scales.x or likeliest.scales.y)
            lost = [own for own in found if alike and own.score > best_of(*found).score + _HOPELESS]
            degrees = {*_HINGE_DEGREES} - {own.trend[0][0].order for own in lost}
            best = best_of(best, *_hinges(plain.frame, degrees=sorted(degrees)))
    return best if best is smooth else _with_best_law(best, options)


def fitted_on(frame: Frame, fit: Callable[[Frame], Curve]) -> Curve:
    """The fit with the charge for its scales. A law in y is made to follow the curve itself."""
    curve = fit(frame)
    if frame.level is not None:
        curve = fit(replace(frame, level=curve.fitted()))
    return curve.charged(charge_of(curve.frame))


def _on_scales(plain: Curve, options: Options) -> list[Curve]:
    """The best polynomials on the likeliest scales, the best first."""
    points = plain.frame.points

    def rough(frame: Frame) -> float:
        return rough_score(frame, options.top) + charge_of(frame)

    starts = [plain.frame, *(Frame(points, Scales(y=own)) for own in options.scales_of_y)]
    for name in () if plain.is_quiet else ("1/y^2", "1/x^2"):
        if name in options.formulas and (tried := [*laws(name, points, floored=False)]):
            starts.append(min((plain.frame.under(law) for law in tried), key=rough))
            break
    if options.logistic:
        return [best_of(*(_logistic(start, "logistic") for start in starts))]
    learned = [own.kind for own in options.scales_of_x if isinstance(own, Logistic)]
    fixed = [own for own in options.scales_of_x if own.kind not in learned]
    frames = [*starts, *(start.on(scale) for start in starts for scale in fixed)]
    scores = np.array([rough(frame) for frame in frames])
    listed = [at for at in scores.argsort()[:_SHORT_LIST] if scores[at] < scores.min() + _BEHIND]
    if len(points) < _FOR_RANKING:
        listed = sorted(
            {*listed, *range(len(starts)), *np.flatnonzero(scores < scores.min() + _BEHIND)}
        )
    polynomial = partial(best_polynomial, top=options.top)
    found = [plain, *(fitted_on(frames[at], polynomial) for at in listed if at)]
    if 2 * len(plain.coef) > len(points):
        # The rough score flatters a degree near the number of points, which may hide a power law.
        logs = (own for own in frames if own.scales.y and own.scales.x == own.scales.y)
        found += [fitted_on(own, partial(best_polynomial, top=min(options.top, 1))) for own in logs]
    if len(points) >= _FOR_LOGISTIC and _may_saturate(best := best_of(*found)):
        for start in starts[:1] if best.is_quiet and best is plain else starts:
            found += [_logistic(start, kind) for kind in learned]
    return sorted(found, key=lambda curve: curve.score)


def _may_saturate(curve: Curve) -> bool:
    """Whether the rows end far from where they start, and are not already a line."""
    z = curve.frame.z - curve.residuals
    return len(curve.coef) > 1 and abs(z[-1] - z[0]) > 0.6 * np.ptp(z)


def _logistic(frame: Frame, kind: str, rounded: bool = False) -> Curve:
    return fitted_on(frame.on(None), partial(best_logistic, kind=kind, rounded=rounded))


def _with_best_law(curve: Curve, options: Options) -> Curve:
    """The residuals show which law to try in earnest."""
    frame, scales = curve.frame, curve.frame.scales
    if not options.formulas or scales.y or curve.is_exact or (curve.is_quiet and not scales.law):
        return curve
    points, level, logistic = frame.points, curve.fitted(), isinstance(scales.x, Logistic)
    offered: list[Weighting | None] = [None]
    for name in options.formulas:
        # A logistic scale saturates, so x cannot be recovered from it.
        if FORMULAS[name][0] == "y" or not logistic:
            offered += laws(name, points, floored=True)
    squares = np.square(points.y - level) / (1 - (1 - curve.left) / points.counts)[points.owners]

    def rough(own: Frame) -> float:
        weights = own.row_weights
        misfit = len(weights) * np.log(weights @ squares) - np.log(weights).sum()
        return float(misfit) + charge_of(own)

    likely = min((frame.under(law, level) for law in offered), key=rough)
    if likely.scales == scales:
        return curve
    if scales.x and logistic:
        return best_of(curve, _logistic(likely, scales.x.kind))
    if not (curve.learned or curve.cycles):
        return best_of(curve, fitted_on(likely, partial(best_polynomial, top=options.top)))
    again = fitted_on(likely, partial(ridge, trend=curve.trend, cycles=curve.cycles))
    return best_of(curve, again.charged(curve.charge - charge_of(frame), curve.learned))


def _hinges(
    frame: Frame, cycles: tuple[Part, ...] = (), degrees: Sequence[int] = _HINGE_DEGREES
) -> Iterator[Curve]:
    for degree in degrees if len(frame.u) >= _FOR_HINGES else ():
        if found := best_hinges(frame, degree, cycles):
            yield found.charged(_HINGES_CHARGE + charge_of(frame))


def _with_cycles(smooth: Curve, options: Options) -> Iterator[Curve]:
    """A period is in x's own units. Under a log of y, a cycle multiplies the trend."""
    points, scale = smooth.frame.points, smooth.frame.scales.y
    frames = [
        Frame(points, Scales(y=own)) for own in dict.fromkeys((scale, None, *options.scales_of_y))
    ]
    degree = min(len(smooth.coef), len(points) // 8)
    for cycles in find_cycles(frames[0], options.feature, options.periods, degree, options.cycles):
        polynomial = partial(best_polynomial, cycles=cycles.parts, top=options.top)
        best = best_of(*(fitted_on(frame, polynomial) for frame in frames)).charged(cycles.charge)
        doubts = _outgrows_the_rows, _is_part_of_the_trend, _repeats_only_across_gaps
        if not options.periods and any(doubt(best) for doubt in doubts):
            continue
        yield best
        if options.hinges and not best.is_independent and cycles.repeats:
            yield from (own.charged(cycles.charge) for own in _hinges(best.frame, cycles.parts))


def _outgrows_the_rows(curve: Curve) -> bool:
    """Waves that swing more widely than y does have cancelled each other at the rows."""
    waves = columns_of(curve.cycles, np.linspace(curve.frame.u[0], curve.frame.u[-1], 199))
    return bool(np.ptp(curve.coef[-len(waves) :] @ waves) > _WIDEST_WAVE)


def _is_part_of_the_trend(curve: Curve) -> bool:
    """A polynomial follows a wave at π degrees to a turn, so a slower wave is no cycle."""
    turns = np.ptp(curve.frame.u) / min(periods_of(curve.cycles), default=1.0)
    return any(own.order > max(np.pi * turns, _SIMPLE_DEGREE + 1) for (own,) in curve.trend)


def _repeats_only_across_gaps(curve: Curve) -> bool:
    """Some period will join any two stretches of rows, so a cycle must repeat within one."""
    gaps, u = wide_gaps(curve), curve.frame.row_u
    stretches = np.diff([u.min(), *np.ravel(gaps), u.max()])[::2]
    return bool(
        gaps and stretches.max() < _TURNS_IN_STRETCH * min(periods_of(curve.cycles), default=0)
    )


def _rounded(curve: Curve) -> Curve:
    if isinstance(scale := curve.frame.scales.x, Logistic):
        # Rounding fits the scale afresh, which in a far tail may go astray.
        rounded = _logistic(curve.frame, scale.kind, rounded=True)
        return rounded if rounded.score < curve.score + _BEHIND else curve
    return with_round_knots(curve) if len(curve.trend) > 1 else curve
