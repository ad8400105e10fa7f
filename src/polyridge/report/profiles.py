"""The model along one feature, with any others held at a typical value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..features.columns import Feature
from ..features.transforms import restored, transformed
from ..model.fit_result import FitResult
from ..support.arrays import Floats, Ints
from .axes import MILLISECONDS_A_DAY, Ruler, span_of
from .points import Points

MOST_FEATURES = 24
MOST_LEVELS = 30
# From this many rows on, an effect is drawn without the outer 1% at each end.
TRIMMED_FROM = 200
# The steps along a curve that stands alone, and along one effect of several.
_STEPS, _EFFECT_STEPS = 300, 50
# Up to this many rows, a curve has a step at each, so that a wild one is seen to pass through them.
_FEW_ROWS = 100
# On linear axes, standards that differ by this factor leave the lowest ones in one spot.
_DILUTED = 100


@dataclass(frozen=True, eq=False)
class Profile:
    """A path through the inputs on which only `feature` changes.

    places: which inputs are the feature's.
    x: the inputs along the path, (n_inputs, n_steps).
    diluted: see `is_dilution_series`.
    """

    feature: Feature
    places: Ints
    x: Floats
    diluted: bool

    @cached_property
    def at(self) -> Floats:
        """Where each step is drawn: the number, a date in milliseconds, or a level's place."""
        return self.position(self.x).round() if self.levels else self.position(self.x)

    @property
    def levels(self) -> list[str]:
        return [level or "(blank)" for level in self.feature.levels[:MOST_LEVELS]]

    @cached_property
    def ruler(self) -> Ruler:
        if self.levels:
            return Ruler((-0.5, len(self.at) - 0.5))
        if self.diluted:
            return Ruler.around(self.at, 0.02, logarithmic=True)
        return Ruler.along(self.feature, self.at)

    def position(self, x: Floats) -> Floats:
        """Where rows are drawn. Those of one level are spread sideways, by less than ½."""
        if not self.levels:
            return drawn_at(self.feature, x[self.places[0]])
        own = x[self.places]
        level = np.arange(1, len(own) + 1) @ own
        # A level that was never seen has fractions for indicators, and no place on the axis.
        level[((own != 0) & (own != 1)).any(axis=0)] = -1
        # Multiples of the golden ratio fill an interval evenly.
        sideways = (np.arange(len(level)) * 0.618034 % 1 - 0.5) / 2
        return np.asarray(level + sideways.round(3))

    def transformed_input(self, x: Floats) -> dict[str, Floats]:
        """A further field for a chart's rows, where the sliders need more than the position."""
        return {"input": x[self.places[0]]} if self.feature.transform else {}


def drawn_at(feature: Feature, inputs: Floats) -> Floats:
    """Where a number's or a date's inputs lie on its axis."""
    return restored(feature.transform, inputs) * unit_of(feature)


def unit_of(feature: Feature) -> float:
    return MILLISECONDS_A_DAY if feature.kind == "date" else 1.0


def held_inputs(result: FitResult) -> Floats:
    """Each number's median, the commonest level, and no blank. An old file lacks the medians."""
    middles = result.predictor.domain.centre if result.typical is None else result.typical[1]
    return np.where(result.predictor.encoder.indicators, 0.0, middles)


def ranked_places(result: FitResult) -> list[int]:
    """The places of the features, the most important first."""
    rank = {entry.feature: place for place, entry in enumerate(result.importance)}
    names = [feature.name for feature in result.features]
    return sorted(range(len(names)), key=lambda place: rank.get(names[place], len(rank)))


def profiles_of(result: FitResult, points: Points) -> list[Profile]:
    """One for each feature, the most important first, up to MOST_FEATURES."""
    held, profiles = held_inputs(result), []
    for place in ranked_places(result)[:MOST_FEATURES]:
        feature = result.features[place]
        places = np.flatnonzero(result.predictor.encoder.owners == place)
        if feature.kind == "text":
            own = np.eye(len(feature.levels))[1:, :MOST_LEVELS]
        else:
            places = places[:1]
            own = _steps(result, points, feature, int(places[0]))[None]
        x = np.repeat(held[:, None], own.shape[1], axis=1)
        x[places] = own
        profiles.append(Profile(feature, places, x, is_dilution_series(result, points)))
    return profiles


def is_dilution_series(result: FitResult, points: Points) -> bool:
    """Whether a weighted curve spans so many decades that it is drawn on two logarithmic axes."""
    predictor, feature = result.predictor, result.features[0]
    if not result.weighted_by or len(result.features) > 1 or predictor.encoder.transforms:
        return False
    if feature.kind != "number":
        return False
    ends = np.column_stack([predictor.domain.lower, predictor.domain.upper])
    spans = np.append(ends[0], points.x[0]), np.append(predictor.evaluate(ends), points.y)
    return all(0 < _DILUTED * values.min() < values.max() for values in spans)


def breaks_of(result: FitResult) -> Floats:
    """The inputs at which one piece ends and the next starts."""
    return np.array([piece.basis.domain.lower[0] for piece in result.predictor.pieces[1:]])


def _steps(result: FitResult, points: Points, feature: Feature, place: int) -> Floats:
    domain, seen = result.predictor.domain, points.x[place]
    low, high = float(domain.lower[place]), float(domain.upper[place])
    alone, exact = len(result.features) == 1, []
    if alone:
        exact = [[low, high], breaks_of(result)]
        exact += [seen[: points.n_train]] if points.n_train <= _FEW_ROWS else []
        # A far test row must not squeeze the training range into a corner.
        reach, ends = (high - low) or np.inf, np.append(seen, [low, high])
        low, high = max(ends.min(), low - reach), min(ends.max(), high + reach)
    elif result.typical is not None and result.rows >= TRIMMED_FROM:
        inner = result.typical[[0, 2], place]
        low, high = inner if inner[0] < inner[1] else (low, high)
    if low == high:
        low, high = span_of(np.array([low]))
    # Closer together at the ends, where a polynomial turns fastest.
    shares = (1 - np.cos(np.linspace(0, np.pi, _STEPS if alone else _EFFECT_STEPS))) / 2
    steps = low * (1 - shares) + high * shares
    if feature.transform:
        # Even steps in the input may leave a long gap on the axis.
        first, last = restored(feature.transform, np.array([low, high]))
        exact.append(transformed(feature.transform, np.linspace(first, last, len(shares) // 2)))
    if is_dilution_series(result, points):
        exact.append(np.geomspace(low, high, len(shares) // 2))
    steps = np.unique(np.concatenate([steps, *exact]))
    return np.asarray(steps[np.isfinite(restored(feature.transform, steps))])
