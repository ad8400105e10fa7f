"""The points as a search sees them: on some scales, and weighted by some law of the noise."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...features.transforms import Transform, transformed
from ...features.weighting import FORMULAS, Weighting
from ...support.arrays import Floats
from ...support.cached import cached_property
from .points import Points

# Residuals below this share of the target's size are float64's rounding.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Scales:
    """None leaves a column as it was given, and the noise even."""

    x: Transform | None = None
    y: Transform | None = None
    law: Weighting | None = None


@dataclass(frozen=True, eq=False)
class Frame:
    """level: for each row, the value of y that a law in y goes by.

    The frame's u, z and w belong to the points: the scaled x, the scaled and standardized y, and
    the weight, which is 1 for a row of average weight.
    """

    points: Points
    scales: Scales
    level: Floats | None = None

    def on(self, scale: Transform | None) -> "Frame":
        """The frame on another scale of x."""
        return replace(self, scales=replace(self.scales, x=scale))

    def under(self, law: Weighting | None, level: Floats | None = None) -> "Frame":
        """The frame under another law. By default, one in y goes by the rows themselves."""
        if law is None or FORMULAS[law.name][0] == "x":
            level = None
        elif level is None:
            level = self.points.smoothed
        return Frame(self.points, replace(self.scales, law=law), level)

    @cached_property
    def row_weights(self) -> Floats:
        weights = self._weights(self.points, self.level)
        return np.asarray(weights / weights.mean())

    def weights_of(self, points: Points, level: Floats | None) -> Floats:
        """Those of any rows, on the scale of the frame's own."""
        return self._weights(points, level) / float(self._weights(self.points, self.level).mean())

    def _weights(self, points: Points, level: Floats | None) -> Floats:
        return points.weights if self.scales.law is None else self.law_weights(points.x, level)

    def law_weights(self, x: Floats, level: Floats | None) -> Floats:
        law = self.scales.law
        assert law is not None
        if self.level is None or level is None:
            return law.of_values(x)
        # A curve that dips below all the rows must not give those there an infinite weight.
        return law.of_values(np.maximum(level, self.points.y.min()))

    @cached_property
    def row_u(self) -> Floats:
        return transformed(self.scales.x, self.points.x)

    @cached_property
    def standard(self) -> tuple[float, float]:
        """The centre and the half range of the scaled y."""
        ends = transformed(self.scales.y, np.array([self.points.y.min(), self.points.y.max()]))
        return float(ends[0] / 2 + ends[1] / 2), float(abs(ends[1] / 2 - ends[0] / 2)) or 1.0

    def standardized(self, y: Floats) -> Floats:
        return (transformed(self.scales.y, y) - self.standard[0]) / self.standard[1]

    @cached_property
    def row_z(self) -> Floats:
        return self.standardized(self.points.y)

    @cached_property
    def u(self) -> Floats:
        return self.points.means(self.row_u, self.row_weights)

    @cached_property
    def z(self) -> Floats:
        return self.points.means(self.row_z, self.row_weights)

    @cached_property
    def w(self) -> Floats:
        return np.asarray(np.bincount(self.points.owners, self.row_weights))

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(self.w / self.w.sum())

    @cached_property
    def roots(self) -> Floats:
        return np.sqrt(self.w)

    @cached_property
    def ends(self) -> dict[str, Any]:
        """What places a factor on this scale of x."""
        return {"variable": 0, "lower": float(self.row_u.min()), "upper": float(self.row_u.max())}

    @cached_property
    def spare(self) -> int:
        """The degrees of freedom among the replicates."""
        return 0 if self.points.are_copies else len(self.points.x) - len(self.points)

    @cached_property
    def within(self) -> float:
        """The replicates' sum of squares, less what the curve's slope makes of their jitter."""
        if not self.spare:
            return 0.0
        owners, slopes = self.points.owners, np.gradient(self.z) / np.gradient(self.u)
        rises = np.nan_to_num(slopes)[owners] * (self.row_u - self.u[owners])
        return float(self.row_weights @ np.square(self.row_z - self.z[owners] - rises)) + self.floor

    @cached_property
    def floor(self) -> float:
        """The least sum of squares that can be told from 0."""
        centre, unit = self.standard
        return len(self.row_z) * (_ROUNDING * (1 + abs(centre) / unit)) ** 2

    @cached_property
    def offset(self) -> float:
        """What turns −2·log of a density of the weighted z into one of y: the Jacobian."""
        points, scale = self.points, self.scales.y
        stretch = 0.0 if scale is None else np.log(np.abs(scale.slope(points.y)))
        each = 2 * (np.log(self.standard[1]) - stretch) - np.log(self.row_weights)
        if points.replicated and not self.spare:
            each = each / points.counts[points.owners]
        return float(each.sum())
