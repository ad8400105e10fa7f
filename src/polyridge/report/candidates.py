"""Pack every candidate's numbers small enough for a page. templates/sliders.js reads them."""

import math
from base64 import b64encode
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.exploration import Exploration
from ..model.fit_result import FitResult
from ..support.arrays import Floats, Ints
from ..support.cached import cached_property
from .points import MOST_POINTS
from .profiles import unit_of
from .residual_charts import is_along_feature
from .scene import Scene, grid_of

# The coefficients that are listed, and those drawn along η.
MOST_COEFFICIENTS = 30
MOST_PATHS = 20
# All candidates get this many bytes, before base64. With Vega's 0.9 MB and the points, a page
# then stays under 3 MB. With several features, residuals take up to the second number of them.
_BUDGET = 1_250_000
_RESIDUAL_BUDGET = 640_000
# A candidate's scores and its cell in the map, and about all that it needs but its residuals.
_SCORE_BYTES, _CANDIDATE_BYTES = 110, 800
_INT16 = 32767
_SCORES = "train", "cv", "test"


def most_points(result: FitResult) -> int:
    """A page computes a curve's residuals itself. Any others are stored, at 2 bytes."""
    if _is_curve(result):
        return MOST_POINTS
    explored = grid_of(result)
    count = 1 if explored is None else explored.freedom.size
    room = min(_RESIDUAL_BUDGET, _BUDGET - count * _CANDIDATE_BYTES)
    return int(np.clip(room // (2 * count), 200, 1500))


def _is_curve(result: FitResult) -> bool:
    return len(result.features) == 1 and result.features[0].kind != "text"


@dataclass(frozen=True, eq=False)
class Candidates:
    scene: Scene
    explored: Exploration

    @cached_property
    def kept(self) -> Ints:
        """The places of the η on the slider: all of them, unless the grid is huge."""
        n_etas, is_curve = len(self.explored.etas), _is_curve(self.scene.result)
        each = sum(
            _SCORE_BYTES
            + (8 * size if is_curve else 2 * len(self.scene.points))
            + 8 * min(size, MOST_COEFFICIENTS)
            + 4 * min(size, MOST_PATHS)
            for size in (coef.shape[1] for coef in self.explored.cheb_coef)
        )
        spread = np.linspace(0, n_etas - 1, np.clip(_BUDGET // each, 2, max(n_etas, 2)))
        return np.union1d(spread.round().astype(np.int64), [self.explored.winner[1]])

    @cached_property
    def knee(self) -> float:
        """The power of ten below which the axis of the coefficients is linear."""
        degree, eta = self.explored.winner
        sizes = np.abs(self._shrunk(degree)[eta])
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        typical = float(np.median(sizes)) if len(sizes) else 1.0
        if self._smooth:
            typical = self.scene.result.predictor.encoder.encode_target(self.scene.points.y).std()
        typical = typical if math.isfinite(typical) else 1.0
        return float(f"1e{math.floor(math.log10(typical or 1)) - 1}")

    @property
    def paths_caption(self) -> str:
        said = "Chebyshev coefficients θ that η shrinks" if self._smooth else "raw coefficients"
        said = f"The {said}, at the slider's degree, on an axis that is logarithmic away from 0."
        if len(self.explored.powers) - 1 > MOST_PATHS:
            said += f" Where there are more, the {MOST_PATHS} largest at the degree's best η."
        return said

    def payload(self) -> dict[str, Any]:
        scene, result, explored = self.scene, self.scene.result, self.explored
        powers = explored.powers[int(not result.intercept) :][:MOST_COEFFICIENTS]
        transform, (degree, eta) = result.predictor.encoder.target_transform, explored.winner
        feature = result.features[0]
        return {
            "etas": explored.etas[self.kept].tolist(),
            "penalty": result.penalty,
            "winner": [explored.degrees[degree], int(self.kept.searchsorted(eta))],
            "terms": [term_name(result.raw.inputs, term) for term in powers],
            "extrapolation": result.predictor.unguarded().extrapolation,
            "transform": transform and {"kind": transform.kind, "shift": transform.shift},
            "span": scene.ruler.span,
            "reach": np.nan_to_num(scene.ruler.reach).tolist(),
            "alone": scene.alone,
            "alongFeature": is_along_feature(scene),
            "levels": feature.kind == "text",
            # As they are drawn, unless the feature is transformed.
            "ends": [end * (1 if feature.transform else unit_of(feature)) for end in explored.span],
            "degrees": {degree: self._degree(at) for at, degree in enumerate(explored.degrees)},
        }

    @property
    def _smooth(self) -> bool:
        return self.scene.result.penalty == "smooth"

    def _curves(self, cheb_coef: Floats) -> Floats:
        """A number's Chebyshev series, or the value at each level of a text feature."""
        if _is_curve(self.scene.result):
            return self.explored.curves(cheb_coef)
        encoder, x = self.scene.result.predictor.encoder, self.scene.profiles[0].x
        return cheb_coef @ self.explored.terms_at(encoder, x)[: cheb_coef.shape[1]]

    @cached_property
    def _terms_at_points(self) -> Floats:
        return self.explored.terms_at(self.scene.result.predictor.encoder, self.scene.points.x)

    def _shrunk(self, at: int) -> Floats:
        """The coefficients to draw along η, without the intercept, (n_etas, n_terms − 1)."""
        return (self.explored.thetas(at) if self._smooth else self.explored.power_coef[at])[:, 1:]

    def _degree(self, at: int) -> dict[str, Any]:
        """One degree's arrays, each with a row for each η. The curves have a last for η = 0."""
        explored, kept = self.explored, self.kept
        cheb_coef = explored.cheb_coef[at][kept]
        power_coef = explored.power_coef[at][kept, int(not self.scene.result.intercept) :]
        with_free = np.vstack([cheb_coef, explored.unpenalized[at]])
        shrunk = self._shrunk(at)
        drawn = np.argsort(-np.abs(shrunk[explored.best_etas[at]]), kind="stable")[:MOST_PATHS]
        columns = {
            "freedom": explored.freedom[at, kept],
            "largest": np.abs(power_coef).max(axis=1, initial=0),
        }
        for name in _SCORES:
            if (scores := getattr(explored, name)) is not None:
                columns[f"{name}-rmse"] = scores.rmse[at, kept]
                columns[f"{name}-r2"] = scores.r2[at, kept]
        return {
            "count": power_coef.shape[1],
            "scores": {name: packed(values) for name, values in columns.items()},
            "coefficients": packed(power_coef[:, :MOST_COEFFICIENTS]),
            "curves": packed(self._curves(with_free)) if self.scene.alone else None,
            "paths": packed(squeezed(shrunk[kept][:, drawn] / self.knee), "<f4"),
            "pathDegrees": explored.powers[1:][drawn].sum(axis=1).tolist(),
            **({} if _is_curve(self.scene.result) else self._residuals(cheb_coef)),
        }

    def _residuals(self, cheb_coef: Floats) -> dict[str, str]:
        """Whole multiples of a step that each candidate sets by its own largest miss."""
        low, high = self.scene.ruler.span
        fitted = cheb_coef @ self._terms_at_points[: cheb_coef.shape[1]]
        misses = self.scene.points.y - self.scene.result.predictor.encoder.decode_target(fitted)
        misses = np.clip(np.nan_to_num(misses, nan=np.inf), low - high, high - low)
        steps = np.abs(misses).max(axis=1, keepdims=True) / _INT16
        multiples = (misses / np.where(steps > 0, steps, 1)).round()
        return {"residuals": packed(multiples, "<i2"), "steps": packed(steps)}


def squeezed(values: Floats) -> Floats:
    """Unchanged within ±1, and beyond it 1 further for each factor of ten."""
    sizes = np.abs(values)
    return np.asarray(np.sign(values) * (np.minimum(sizes, 1) + np.log10(np.maximum(sizes, 1))))


def packed(values: Floats, dtype: str = "<f8") -> str:
    return b64encode(values.astype(dtype).tobytes()).decode()


def term_name(inputs: list[str], powers: Ints) -> str:
    raised = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
    factors = [
        name + (str(power).translate(raised) if power > 1 else "")
        for name, power in zip(inputs, powers.tolist(), strict=True)
        if power
    ]
    return " · ".join(factors) or "intercept"
