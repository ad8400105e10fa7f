"""What the charts of one result have in common: its points, its profiles and the range of y."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..model.fit_result import FitResult
from ..model.uncertainty import Band
from ..polynomial.series import Series
from ..support.arrays import Floats
from .points import MOST_POINTS, Points
from .profiles import Profile, drawable, profiles_of
from .style import Span, span_of

LEVEL = 0.95
# A curve is cut off this many heights outside its chart, where renderers still draw it truly.
OVERSHOOT = 100


@dataclass(frozen=True, eq=False)
class Scene:
    result: FitResult
    points: Points
    profiles: list[Profile]
    given_span: Span | None = None

    @classmethod
    def of(cls, result: FitResult, most_points: int = MOST_POINTS) -> "Scene":
        points = Points.of(result, most_points)
        return cls(result, points, profiles_of(result, points))

    @property
    def alone(self) -> bool:
        """Whether the model has one feature, so that its one profile is the whole model."""
        return len(self.result.features) == 1

    @cached_property
    def fit(self) -> Series:
        return replace(
            self.result.predictor.curve.series,
            basis=drawable(self.result.predictor.curve.series.basis),
        )

    @property
    def unpenalized(self) -> Series | None:
        """The winner's degree at η = 0, unless that is the winner, or was not kept."""
        explored = self.result.exploration
        if explored is None or self.result.eta == 0:
            return None
        return replace(self.fit, cheb_coef=explored.unpenalized[explored.winner[0]])

    def band(self, profile: Profile, band: Band) -> tuple[Floats, Floats] | None:
        if self.result.predictor.uncertainty is None:
            return None
        return self.result.predictor.unguarded().limits(profile.x, LEVEL, band)

    @cached_property
    def y_span(self) -> Span:
        """The range of the rows, widened a little for the curve, but never to a wild one's."""
        if self.given_span is not None:
            return self.given_span
        result, known = self.result, self.points.y
        if not len(known):
            known = result.y_mean + result.y_deviation * np.array([-2.5, 2.5])
        if not self.alone:
            return span_of(known)
        low, high = span_of(known, margin=0.2 if len(self.points.y) else 1)
        profile = self.profiles[0]
        drawn = np.concatenate(self.band(profile, "prediction") or [self.fit(profile.x)])
        return span_of(np.append(self.points.y, np.clip(drawn, low, high)), margin=0.04)

    def tamed(self, y: Floats) -> Floats:
        low, high = self.y_span
        return np.clip(y, low - OVERSHOOT * (high - low), high + OVERSHOOT * (high - low))
