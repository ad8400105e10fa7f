"""A path along one feature, and where its steps and the rows lie on that feature's axis."""

from dataclasses import dataclass

import numpy as np

from ..features.columns import Feature
from ..features.transforms import restored, transformed
from ..model.analysis.effects import natural_order
from ..model.fit_result import FitResult
from ..support.arrays import Floats, Ints
from ..support.cached import cached_property
from .axes import MILLISECONDS_A_DAY, Ruler, span_of
from .points import Points

MOST_LEVELS = 30
# From this many rows on, an effect is drawn without the outer 1% at each end.
TRIMMED_FROM = 200
# The steps along a curve that stands alone, and along one effect of several.
_STEPS, _EFFECT_STEPS = 300, 50
# A wave needs about this many steps to look round. No screen shows more than the second number.
_STEPS_A_CUT, _MOST_STEPS = 10, 3000
# Up to this many rows, a curve has a step at each, so that a wild one is seen to pass through them.
_FEW_ROWS = 100
# On linear axes, standards that differ by this factor leave the lowest ones in one spot.
_DILUTED = 100


@dataclass(frozen=True, eq=False)
class Profile:
    """x is (n_variables, n_steps), and 0 but for the `variable` of the feature at `place`."""

    feature: Feature
    place: int
    variable: int
    x: Floats
    ruler: Ruler

    @cached_property
    def at(self) -> Floats:
        """Where each step is drawn: the number, a date in milliseconds, or a level's place."""
        return self.position(self.x).round() if self.levels else self.position(self.x)

    @cached_property
    def levels(self) -> list[str]:
        """The names of a text feature's steps."""
        codes = self.x[self.variable] if self.feature.kind == "text" else ()
        return [self.feature.levels[int(code)] or "(blank)" for code in codes]

    def position(self, x: Floats) -> Floats:
        """Where rows are drawn. Those of one level are spread sideways, by less than ½."""
        if not self.levels:
            return drawn_at(self.feature, x[self.variable])
        places = np.full(len(self.feature.levels) + 1, np.nan)
        places[self.x[self.variable].astype(np.int64)] = np.arange(len(self.levels))
        # Multiples of the golden ratio fill an interval evenly.
        sideways = (np.arange(x.shape[1]) * 0.618034 % 1 - 0.5) / 2
        return np.asarray(places[x[self.variable].astype(np.int64)] + sideways.round(3))

    def transformed_input(self, x: Floats) -> dict[str, Floats]:
        """A further field for a chart's rows, where the sliders need more than the position."""
        return {"input": x[self.variable]} if self.feature.transform else {}


def drawn_at(feature: Feature, variable: Floats) -> Floats:
    """Where a number's or a date's variable lies on its axis."""
    return restored(feature.transform, variable) * unit_of(feature)


def unit_of(feature: Feature) -> float:
    return MILLISECONDS_A_DAY if feature.kind == "date" else 1.0


def profile_of(result: FitResult, points: Points, place: int) -> Profile:
    feature, variable = result.features[place], int(result.predictor.encoder.firsts[place])

    def path(steps: Floats | Ints) -> Floats:
        x = np.zeros((len(result.predictor.domain.lower), len(steps)))
        x[variable] = steps
        return x

    if feature.kind == "text":
        codes = np.array(natural_order(feature.levels[:MOST_LEVELS]))
        return Profile(feature, place, variable, path(codes), Ruler((-0.5, len(codes) - 0.5)))
    low, high = _ends(result, points, variable)
    known = drawn_at(feature, np.append(points.x[variable].clip(low, high), [low, high]))
    ruler = Ruler.along(feature, known, is_dilution_series(result, points))
    # Even steps in the variable may leave a long gap on the axis.
    even = ruler.steps(_EFFECT_STEPS) / unit_of(feature)
    steps = np.append(
        _steps(result, points, variable, low, high), transformed(feature.transform, even)
    )
    steps = np.unique(steps[(low <= steps) & (steps <= high)])
    return Profile(
        feature, place, variable, path(steps[np.isfinite(drawn_at(feature, steps))]), ruler
    )


def is_dilution_series(result: FitResult, points: Points) -> bool:
    """Whether a weighted curve spans so many decades that it is drawn on two logarithmic axes."""
    predictor = result.predictor
    if not predictor.weighting or [own.kind for own in result.features] != ["number"]:
        return False
    ends = np.column_stack([predictor.domain.lower, predictor.domain.upper])
    spans = predictor.encoder.decode(0, ends), np.append(predictor.evaluate(ends), points.y)
    return all(0 < _DILUTED * values.min() < values.max() for values in spans)


def _ends(result: FitResult, points: Points, variable: int) -> tuple[float, float]:
    domain = result.predictor.domain
    low, high = float(domain.lower[variable]), float(domain.upper[variable])
    if len(result.features) == 1:
        # A far test row must not squeeze the training range into a corner.
        reach, ends = (high - low) or np.inf, np.append(points.x[variable], [low, high])
        low, high = max(ends.min(), low - reach), min(ends.max(), high + reach)
    elif result.typical is not None and result.rows >= TRIMMED_FROM:
        inner = result.typical[[0, 2], variable]
        low, high = inner if inner[0] < inner[1] else (low, high)
    return span_of(np.array([low])) if low == high else (low, high)


def _steps(result: FitResult, points: Points, variable: int, low: float, high: float) -> Floats:
    predictor, alone = result.predictor, len(result.features) == 1
    factors = [own for own in predictor.expansion.design.factors if own.variable == variable]
    cuts = np.unique(np.concatenate([[], *(own.cuts(low, high) for own in factors)]))
    # Closer together at the ends, where a polynomial turns fastest.
    shares = (1 - np.cos(np.linspace(0, np.pi, _STEPS if alone else _EFFECT_STEPS))) / 2
    steps = [low * (1 - shares) + high * shares]
    resolved = _STEPS_A_CUT * len(cuts) <= _MOST_STEPS
    if resolved:
        # On both sides of each cut, so that a jump is upright.
        steps += [
            cuts,
            np.nextafter(cuts, np.inf),
            np.linspace(low, high, _STEPS_A_CUT * len(cuts)),
        ]
    if alone:
        steps += [predictor.domain.lower[:1], predictor.domain.upper[:1]]
        steps += [points.x[variable]] * (result.rows <= _FEW_ROWS or not resolved)
    return np.concatenate(steps)
