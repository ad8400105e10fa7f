"""Charts of a model against its rows: predicted against actual, and the residuals."""

from typing import Any

import altair as alt
import numpy as np

from ..model.fit_result import FitResult
from ..support.arrays import Floats
from . import marks, style
from .axes import Ruler
from .figure import Figure, rows_of, source
from .fit_charts import HEIGHT, edge_rules, edges, is_crowded, x_along
from .scene import Scene

_RESIDUAL_HEIGHT = 260


def predicted_against_actual(scene: Scene, height: int = HEIGHT) -> Figure:
    name, ruler, target, points = "predicted", scene.ruler, scene.result.target, scene.points
    x, y = ruler.x(f"predicted {target}"), ruler.y(f"actual {target}", height)
    tip = marks.tip(("actual", ruler.written("datum.y")), _prediction_tip(ruler))
    chart = alt.layer(
        *marks.scatter(name, points, points.looks, tip, x, y),
        source(name, "diagonal").mark_line(color=style.INK, strokeWidth=1.5).encode(x, y),
    )
    data = {
        "points": points.rows(
            np.clip(scene.predicted, *ruler.span), points.y, at=np.arange(len(points))
        ),
        "diagonal": rows_of(x=ruler.span, y=ruler.span),
    }
    caption = "A perfect model puts every point on the line. Wild ones are drawn at the edge."
    return Figure(name, "Predicted against actual", caption, chart, data, height, points.looks)


def residuals(scene: Scene, weighted: bool = False, height: int = _RESIDUAL_HEIGHT) -> Figure:
    """`weighted` multiplies each by the root of its weight over the mean weight."""
    name, points, result = "weighted" if weighted else "residuals", scene.points, scene.result
    largest = scene.ruler.span[1] - scene.ruler.span[0]
    x, at, across = _across(scene)
    title = "weighted residual" if weighted else "actual − predicted"
    axis = alt.Axis(title=title, format=".6~g", tickCount=5, minExtent=44)
    y = alt.Y("height:Q", scale=alt.Scale(zero=True, padding=10, nice=False), axis=axis)
    miss = f"abs(datum.y) < {0.9999 * largest!r} ? format(datum.y, '.4~g') : 'off the chart'"
    lines = [across, ("residual", miss), *[(title, "format(datum.height, '.4~g')")] * weighted]
    tip, scaled = marks.tip(*lines), "datum.y" + " * datum.root" * weighted
    layers = [
        *marks.scatter(name, points, points.looks, tip, x, y, height=scaled),
        source(name, "zero").mark_rule(color=style.INK).encode(y),
    ]
    misses = np.clip(points.y - scene.predicted, -largest, largest)
    more: dict[str, Any] = {"root": np.sqrt(points.weights)} if weighted else {}
    more |= {} if scene.alone else {"at": np.arange(len(points))}
    data = {
        "points": points.rows(at, misses, **more),
        "zero": [{"height": 0}],
    }
    caption = "A wave or a bow is shape that the fit missed. Wild misses are cut short."
    if weighted:
        caption = "Each residual times the root of its row's weight over the mean weight."
        caption += " If the weights are right, this scatter is even."
    if result.tolerance is not None:
        allowed = result.tolerance_at(points.y)
        data["tolerance"] = rows_of(x=at, height=allowed, side=0) + rows_of(
            x=at, height=-allowed, side=1
        )
        limits = source(name, "tolerance").mark_line(color=style.VERMILION, strokeDash=style.DASH)
        layers.append(limits.encode(x, y, alt.Detail("side:N")))
        caption = f"Dashed lines mark the tolerance of ±{result.described_tolerance}."
    if scene.alone and result.raw.pieces:
        data["edges"], remark = edges(scene)
        layers.append(edge_rules(name, x))
        caption += f" {remark}"
    title = "Weighted residuals" if weighted else "Residuals"
    return Figure(name, title, caption, alt.layer(*layers), data, height, points.looks)


def has_weighted_residuals(result: FitResult) -> bool:
    """Under a transform of the target, the weights are for errors on another scale."""
    return bool(result.weighted_by) and result.predictor.encoder.target_transform is None


def is_along_feature(scene: Scene) -> bool:
    """Whether the residuals are drawn against the only feature, and not the prediction."""
    return scene.alone and not is_crowded(scene.profiles[0])


def _across(scene: Scene) -> tuple[alt.X, Floats, tuple[str, str]]:
    """The x axis of the residuals, the points' places on it, and its line of their tooltips."""
    if not is_along_feature(scene):
        ruler = scene.ruler
        x = ruler.x(f"predicted {scene.result.target}")
        return x, np.clip(scene.predicted, *ruler.span), _prediction_tip(ruler)
    profile = scene.profiles[0]
    return x_along(profile), profile.position(scene.points.x), marks.feature_tip(profile)


def _prediction_tip(ruler: Ruler) -> tuple[str, str]:
    inside = f"datum.x > {ruler.span[0]!r} && datum.x < {ruler.span[1]!r}"
    return "predicted", f"{inside} ? {ruler.written('datum.x')} : 'off the chart'"
