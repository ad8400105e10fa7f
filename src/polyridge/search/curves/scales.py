"""The scales and the laws of the noise that the rows allow, and what each is charged."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...features.transforms import Logistic, Transform
from ...features.weighting import FORMULAS, Weighting
from ...support.arrays import Floats
from .frame import Frame
from .points import Points
from .score import Curve, ridge

# About 2·log of the odds against each, set so that 95% of plain polynomials stay so.
_X_CHARGES = {"log": 6.0, "sqrt": 8.0, "reciprocal": 8.0, "logistic": 8.0, "loglogistic": 7.0}
_Y_CHARGE, _SHIFT_CHARGE = 6.5, 2.0
_LAW_CHARGES = {"1/y^2": 6.0, "1/x^2": 6.5, "1/y": 8.0, "1/x": 8.5}
# Values span decades if the second largest is over this many medians. That takes off up to so much.
_EVEN_SKEW, _MOST_RELIEF = 3.0, 12.0
# Two logs are one idea, a power law, and so cost less than each alone.
_POWER_LAW_RELIEF = 3.0
# Over a smaller ratio of the largest value to the least, a scale or a law changes little.
_LEAST_RATIO = 2.0
# Floors are tried this many times apart, and are at least this share of the largest value.
_FLOOR_STEP, _LEAST_FLOOR = 3.0, 1e-6
# The floor is then raised in these steps, while that costs no more than this of the score. Set so
# that about 5% of blanks pass the decision limit at α = 0.05, with two or three among the rows.
_FINE_STEP, _LEANING = 1.2, 1.5


def charge_of(frame: Frame) -> float:
    """Values that span decades are likely to be right in proportion, and so are charged less."""
    x, y, law = frame.scales.x, frame.scales.y, frame.scales.law
    of_x, of_y = (
        min(_MOST_RELIEF, 5 * np.log(max(own / _EVEN_SKEW, 1))) for own in frame.points.skews
    )
    charge = _Y_CHARGE - of_y if y else 0.0
    if x:
        charge += _X_CHARGES[x.kind] + _SHIFT_CHARGE * bool(x.shift) - of_x / 3
    if x and y and x == y:
        charge -= _POWER_LAW_RELIEF
    if law:
        growth = np.log(frame.row_weights.max() / frame.row_weights.min())
        charge += _LAW_CHARGES[law.name] + _SHIFT_CHARGE * bool(law.floor) - min(of_y, growth)
    return float(charge)


def scales_of_x(x: Floats) -> Iterator[Transform]:
    """x is ascending. Where the rows come near 0, new ones may be 0, so its log must be defined."""
    positive = x[x > 0]
    yield Logistic("logistic")
    if x[0] < 0 or not len(positive) or x[-1] < _LEAST_RATIO * positive[0]:
        return
    yield from (Transform("sqrt"), Logistic("loglogistic"))
    if x[0] > 0:
        yield from (Transform("log"), Transform("reciprocal"))
    if x[0] < np.diff(np.unique(x))[:3].mean():
        shifts = (positive[0], np.quantile(positive, 0.2))
        yield from (Transform("log", shift) for shift in dict.fromkeys(map(_short, shifts)))


def scales_of_y(y: Floats) -> Iterator[Transform]:
    if y.max() > _LEAST_RATIO**0.5 * y.min() > 0:
        yield Transform("log")


def laws(name: str, points: Points, floored: bool) -> Iterator[Weighting]:
    """Those of this formula: with each floor that may serve, or else with as few as need be."""
    values = points.y if FORMULAS[name][0] == "y" else points.x
    sizes = np.abs(values)
    if not sizes.max() > _LEAST_RATIO * sizes.min() or values.min() < -0.1 * values.max():
        return
    if values.min() > 0:
        yield Weighting("formula", name, chosen=True)
        if not floored:
            return
    floor = max(sizes[sizes > 0].min(), -3 * values.min(), _LEAST_FLOOR * sizes.max())
    while floor < sizes.max() / _LEAST_RATIO:
        yield Weighting("formula", name, chosen=True, floor=_short(floor))
        floor *= _FLOOR_STEP if floored else _FLOOR_STEP**2


def with_high_floor(curve: Curve) -> Curve:
    """The curve under the highest floor that its rows allow, at the score that it has earned.

    A blank's noise rests on the few lowest rows, yet the intervals take the law as known.
    """
    frame, law = curve.frame, curve.frame.scales.law
    if law is None or not len(curve.coef) or not (law.floor or frame.points.x[0] == 0):
        return curve
    values = frame.points.x if frame.level is None else frame.points.y
    floor, sizes = law.floor or values.min() / _FLOOR_STEP, np.sqrt(curve.variances)
    best, least = curve, np.inf
    while floor < values.max():
        own = frame.under(replace(law, floor=_short(floor)), frame.level)
        found = ridge(own, curve.trend, curve.cycles, sizes / sizes.max())
        if found.score > least + _LEANING:
            break
        best, least, floor = found, min(least, found.score), floor * _FINE_STEP
    return replace(best, score=curve.score, charge=curve.charge, learned=curve.learned)


def _short(value: float) -> float:
    return float(f"{value:.2g}")
