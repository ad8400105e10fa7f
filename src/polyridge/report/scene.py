"""What the charts of one result have in common: its points, its profiles and the axis of y."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..model.exploration import Exploration
from ..model.fit_result import FitResult
from ..support.arrays import Floats
from ..support.cached import cached_property
from .axes import Ruler, is_logarithm
from .points import MOST_POINTS, Points
from .profiles import Profile, is_dilution_series, profile_of

LEVEL = 0.95
# A page draws the effects of this many features. Its table lists them all.
MOST_EFFECTS = 12


def is_learned(result: FitResult) -> bool:
    """Whether the fit chose its own terms. Such a model is not on the grid of degree and η."""
    return result.automatic or result.penalty == "adaptive" or result.max_terms is not None


def grid_of(result: FitResult) -> Exploration | None:
    """The candidates that the model won among, if it is one of them and they were kept."""
    return None if is_learned(result) else result.exploration


def ranked_places(result: FitResult) -> list[int]:
    """The places of the features, the largest effect first."""
    names = [feature.name for feature in result.features]
    return [names.index(effect.feature) for effect in result.effects] if names[1:] else [0]


@dataclass(frozen=True, eq=False)
class Scene:
    result: FitResult
    points: Points
    profiles: list[Profile]
    given_ruler: Ruler | None = None

    @classmethod
    def of(cls, result: FitResult, most_points: int = MOST_POINTS) -> "Scene":
        points = Points.of(result, most_points)
        places = ranked_places(result)[:MOST_EFFECTS]
        return cls(result, points, [profile_of(result, points, place) for place in places])

    @property
    def alone(self) -> bool:
        """Whether the model has one feature, so that its one profile is the whole model."""
        return len(self.result.features) == 1

    def fit(self, x: Floats) -> Floats:
        """A model that refuses to extrapolate is drawn as its test rows are scored."""
        return self.result.predictor.unguarded().evaluate(x)

    @cached_property
    def predicted(self) -> Floats:
        return self.fit(self.points.x)

    @cached_property
    def shares(self) -> Floats:
        """Each feature's Shapley value at each point, (n_features, n_points)."""
        return self.result.explainer.shares(self.points.x)

    @property
    def has_unpenalized(self) -> bool:
        return grid_of(self.result) is not None and self.result.eta != 0

    def unpenalized(self, x: Floats) -> Floats:
        """The winner's degree at η = 0."""
        explored = self.result.exploration
        assert explored is not None
        coef = explored.unpenalized[explored.winner[0]]
        encoder = self.result.predictor.encoder
        return encoder.decode_target(coef @ explored.terms_at(encoder, x)[: len(coef)])

    def band(
        self, x: Floats, band: Literal["prediction", "confidence"]
    ) -> tuple[Floats, Floats] | None:
        if self.result.predictor.uncertainty is None:
            return None
        return self.result.predictor.unguarded().limits(x, LEVEL, band)

    @cached_property
    def ruler(self) -> Ruler:
        """The range of the rows, widened a little for the curve, but never to a wild one's."""
        if self.given_ruler is not None:
            return self.given_ruler
        known = np.append(self.points.y, [y for _, y in self.result.through])
        if not self.alone:
            return self._around(known, 0.05)
        margin = 0.2
        if not len(self.points):
            known, margin = np.append(known, self.fit(self.profiles[0].x)), 1
        x = self.profiles[0].x
        drawn = np.concatenate([self.fit(x), *(self.band(x, "prediction") or ())])
        drawn = np.clip(drawn, *self._around(known, margin).span)
        if self._around(known, 0).kind == "log":
            drawn = drawn[drawn > self._around(known, margin).span[0]]
        return self._around(np.append(known, drawn), 0.04)

    def _around(self, values: Floats, margin: float) -> Ruler:
        logarithmic = is_logarithm(self.result.predictor.encoder.target_transform)
        return Ruler.around(
            values, margin, logarithmic or is_dilution_series(self.result, self.points)
        )
