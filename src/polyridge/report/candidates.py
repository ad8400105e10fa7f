"""Pack every candidate's numbers small enough for a page. templates/sliders.js reads them."""

import math
from base64 import b64encode
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..model.exploration import Exploration
from ..model.fit_result import FitResult
from ..polynomial.terms import Terms
from ..support.arrays import Floats, Ints
from .points import MOST_POINTS
from .profiles import Profile, drawable
from .scene import OVERSHOOT, Scene

# The coefficients that are listed, and those drawn along η.
MOST_COEFFICIENTS = 30
MOST_PATHS = 20
# All candidates get this many bytes, before base64. With Vega's 0.9 MB and the points, a page
# then stays under 3 MB. With several features, residuals take up to the second number of them.
_BUDGET = 1_250_000
_RESIDUAL_BUDGET = 640_000
# A candidate's scores and its cell in the map; about all that it needs but its residuals; and
# the curves and bands that a profile starts with.
_SCORE_BYTES, _CANDIDATE_BYTES, _PROFILE_BYTES = 110, 800, 8000
_INT16 = 32767


def most_points(result: FitResult) -> int:
    """A page computes one feature's residuals itself. Those of several are stored, at 2 bytes."""
    if result.exploration is None or len(result.features) == 1:
        return MOST_POINTS
    count = result.exploration.freedom.size
    room = min(_RESIDUAL_BUDGET, _BUDGET - count * _CANDIDATE_BYTES)
    return int(np.clip(room // (2 * count), 200, 1500))


@dataclass(frozen=True, eq=False)
class Candidates:
    scene: Scene
    explored: Exploration

    @cached_property
    def kept(self) -> Ints:
        """The places of the η on the slider: all of them, unless the grid is huge."""
        n_etas, room = len(self.explored.etas), _BUDGET - _PROFILE_BYTES * len(self.scene.profiles)
        shared = _SCORE_BYTES + (0 if self.scene.alone else 2 * len(self.scene.points.y))
        each = sum(
            shared
            + 8 * (min(size, MOST_COEFFICIENTS) + sum(r.shape[1] for r in self._reductions(size)))
            + 4 * min(size, MOST_PATHS)
            for size in (coef.shape[1] for coef in self.explored.cheb_coef)
        )
        spread = np.linspace(0, n_etas - 1, np.clip(room // each, 2, max(n_etas, 2)))
        return np.union1d(spread.round().astype(np.int64), [self.explored.winner[1]])

    @cached_property
    def knee(self) -> float:
        """The power of ten below which the axis of the coefficients is linear."""
        degree, eta = self.explored.winner
        sizes = np.abs(self._shrunk(degree)[eta])
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        result = self.scene.result
        typical = float(np.median(sizes)) if len(sizes) else 1.0
        typical = result.y_deviation if result.penalty == "smooth" else typical
        return float(f"1e{math.floor(math.log10(typical or 1)) - 1}")

    @property
    def paths_caption(self) -> str:
        smooth = self.scene.result.penalty == "smooth"
        said = "The Chebyshev coefficients θ that η shrinks" if smooth else "The raw coefficients"
        said += ", at the slider's degree, on an axis that is logarithmic away from 0."
        if len(self.explored.basis.terms) - 1 > MOST_PATHS:
            said += f" Where there are more, the {MOST_PATHS} largest at the degree's best η."
        return said

    def payload(self) -> dict[str, Any]:
        result, explored = self.scene.result, self.explored
        powers = explored.basis.terms.powers[int(not result.intercept) :][:MOST_COEFFICIENTS]
        return {
            "etas": explored.etas[self.kept].tolist(),
            "penalty": result.penalty,
            "winner": [result.degree, int(self.kept.searchsorted(explored.winner[1]))],
            "terms": [term_name(result.inputs, term) for term in powers],
            "extrapolation": drawable(explored.basis).extrapolation,
            "span": self.scene.y_span,
            "overshoot": OVERSHOOT,
            "alone": self.scene.alone,
            "profiles": [self._axis(profile) for profile in self.scene.profiles],
            "degrees": {degree: self._degree(at) for at, degree in enumerate(explored.degrees)},
        }

    def _reductions(self, n_terms: int) -> list[Floats]:
        basis = replace(
            self.explored.basis, terms=Terms(self.explored.basis.terms.powers[:n_terms])
        )
        return [profile.reduction(basis) for profile in self.scene.profiles]

    @cached_property
    def _terms_at_points(self) -> Floats:
        return drawable(self.explored.basis).at(self.scene.points.x)

    def _axis(self, profile: Profile) -> dict[str, float] | None:
        if profile.feature.kind == "text":
            return None
        domain, place = self.explored.basis.domain, profile.places[0]
        names = ("lower", "upper", "centre", "half")
        return {name: float(getattr(domain, name)[place]) * profile.unit for name in names}

    def _shrunk(self, at: int) -> Floats:
        """The coefficients to draw along η, without the intercept, (n_etas, n_terms − 1)."""
        if self.scene.result.penalty != "smooth":
            return self.explored.power_coef[at][:, 1:]
        cheb_coef = self.explored.cheb_coef[at]
        return (cheb_coef * 2.0 ** self.explored.basis.terms.degrees[: cheb_coef.shape[1]])[:, 1:]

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
        for name in ("train", "cv", "test"):
            if (scores := getattr(explored, name)) is not None:
                columns[f"{name}-rmse"] = scores.rmse[at, kept]
                columns[f"{name}-r2"] = scores.r2[at, kept]
        return {
            "count": power_coef.shape[1],
            "scores": {name: packed(values) for name, values in columns.items()},
            "coefficients": packed(power_coef[:, :MOST_COEFFICIENTS]),
            "curves": [packed(with_free @ r) for r in self._reductions(cheb_coef.shape[1])],
            "paths": packed(squeezed(shrunk[kept][:, drawn] / self.knee), "<f4"),
            "pathDegrees": explored.basis.terms.degrees[1:][drawn].tolist(),
            **({} if self.scene.alone else self._residuals(cheb_coef)),
        }

    def _residuals(self, cheb_coef: Floats) -> dict[str, str]:
        """Whole multiples of a step that each candidate sets by its own largest miss."""
        low, high = self.scene.y_span
        misses = self.scene.points.y - cheb_coef @ self._terms_at_points[: cheb_coef.shape[1]]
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
