"""Charts of a model against its rows: curves, predicted against actual, and residuals."""

from collections.abc import Sequence

import altair as alt
import numpy as np

from ..model.uncertainty import Band
from . import style
from .figure import Figure, rows_of, source
from .profiles import MOST_LEVELS, Profile
from .scene import Scene
from .style import CONFIDENCE, FIT, PREDICTION, TEST, TRAINING, UNPENALIZED, Look

_BANDS: dict[Band, Look] = {"prediction": PREDICTION, "confidence": CONFIDENCE}
# The names of more categories than this do not fit under a small chart.
_FEW_LEVELS = 10


def curve(scene: Scene, place: int = 0, compared: bool = False, name: str = "") -> Figure:
    """The model along one profile, with its bands. A lone feature gets the points and a key too.

    `compared` adds the curve without a penalty, which on a page comes and goes with the slider.
    """
    profile, result, name = scene.profiles[place], scene.result, name or f"curve{place}"
    x, y = _x_of(profile, 6 if scene.alone else 4), _y_of(scene)
    data = {"fit": rows_of(x=profile.at, y=scene.tamed(scene.fit(profile.x))), "unpenalized": []}
    if compared and scene.unpenalized is not None:
        data["unpenalized"] = rows_of(x=profile.at, y=scene.tamed(scene.unpenalized(profile.x)))
    layers = []
    for band, look in _BANDS.items():
        if limits := scene.band(profile, band):
            data[band] = rows_of(x=profile.at, y=scene.tamed(limits[0]), top=scene.tamed(limits[1]))
            layers.append(_band(source(name, band), profile, look).encode(x, y, alt.Y2("top")))
    if scene.alone:
        data["points"] = scene.points.rows(profile.position(scene.points.x), scene.points.y)
        looks = [*_point_looks(scene), *_curve_looks(scene, compared)]
        layers.append(_points(source(name, "points"), looks).encode(x, y))
    layers += [
        _line(source(name, "unpenalized"), profile, UNPENALIZED).encode(x, y),
        _line(source(name, "fit"), profile, FIT).encode(x, y),
    ]
    feature = profile.feature
    title = f"{result.target} against {feature.name}" if scene.alone else feature.name
    caption = _levels_remark(scene, profile)
    height, wide = 360 if scene.alone else 190, len(feature.levels) > _FEW_LEVELS
    return Figure(name, title, caption, alt.layer(*layers), data, height, wide)


def effects_key(scene: Scene, compared: bool = False) -> Figure:
    """One key for the curves of several features: a chart with nothing else in it."""
    chart = _points(source("key", "nothing"), _curve_looks(scene, compared))
    chart = chart.properties(view=alt.ViewBackground(stroke=None))
    return Figure("key", "Each feature's effect", "", chart, {"nothing": []}, 1)


def predicted_against_actual(scene: Scene) -> Figure:
    name, span, target = "predicted", scene.y_span, scene.result.target
    x = alt.X("x:Q", scale=style.fixed(span, clamp=True))
    x = x.axis(style.number_axis(f"predicted {target}", span))
    y = _y_of(scene, f"actual {target}")
    chart = alt.layer(
        _points(source(name, "points"), _point_looks(scene)).encode(x, y),
        source(name, "diagonal").mark_line(color=style.INK, strokeWidth=1.5).encode(x, y),
    )
    data = {
        "points": scene.points.rows(np.clip(scene.fit(scene.points.x), *span), scene.points.y),
        "diagonal": rows_of(x=span, y=span),
    }
    caption = (
        "A perfect model puts every point on the line. Wild predictions are drawn at the edge."
    )
    return Figure(name, "Predicted against actual", caption, chart, data, 360)


def residuals(scene: Scene) -> Figure:
    name, points, (low, high) = "residuals", scene.points, scene.y_span
    predicted = scene.fit(points.x)
    if scene.alone:
        x, at = _x_of(scene.profiles[0]), scene.profiles[0].position(points.x)
    else:
        axis = style.number_axis(f"predicted {scene.result.target}", scene.y_span)
        x = alt.X("x:Q", scale=style.fixed(scene.y_span), axis=axis)
        at = np.clip(predicted, low, high)
    y = alt.Y(
        "y:Q",
        scale=alt.Scale(zero=True, padding=8, nice=False),
        axis=alt.Axis(title="actual − predicted", format=".6~g", tickCount=5, minExtent=44),
    )
    chart = alt.layer(
        _points(source(name, "points"), _point_looks(scene)).encode(x, y),
        source(name, "zero").mark_rule(color=style.INK).encode(y),
    )
    misses = np.clip(points.y - predicted, low - high, high - low)
    data = {"points": points.rows(at, misses), "zero": [{"y": 0}]}
    caption = (
        "A good fit leaves an even scatter about 0. A wave or a bow is shape that it missed. "
        "A miss larger than the target's whole range is cut to that size."
    )
    return Figure(name, "Residuals", caption, chart, data)


def _levels_remark(scene: Scene, profile: Profile) -> str:
    """Which categories cannot be seen."""
    levels, (low, high), said = profile.feature.levels, scene.y_span, []
    if len(levels) > MOST_LEVELS:
        said.append(f"The {MOST_LEVELS} commonest of {len(levels):,} categories.")
    values = zip(levels, scene.fit(profile.x), strict=False)
    if beyond := [level for level, value in values if not low <= value <= high]:
        said.append(f"Off the chart in the chosen model: {', '.join(beyond)}.")
    return " ".join(said)


def _x_of(profile: Profile, ticks: int = 6) -> alt.X:
    feature, span = profile.feature, profile.span
    if feature.kind == "date":
        scale = alt.Scale(type="utc", domain=list(span))
        axis = alt.Axis(title=style.label(feature.name), tickCount=ticks, format=_dates(span))
        return alt.X("x:T", scale=scale, axis=axis)
    axis = style.number_axis(feature.name, span, ticks)
    if feature.kind == "text":
        levels = feature.levels[:MOST_LEVELS]
        slant = -45 if sum(len(level) + 2 for level in levels) > 30 else 0
        axis = style.named_axis(feature.name, levels, labelAngle=slant, labelLimit=100)
        axis["labelOverlap"], axis["labelSeparation"] = False, -2
        if len(levels) > _FEW_LEVELS:
            axis["labelAngle"], axis["labelOverlap"] = -90, "greedy"
    return alt.X("x:Q", scale=style.fixed(span), axis=axis)


def _dates(span: style.Span) -> str:
    """A format fine enough to tell the ticks apart, given the axis in milliseconds."""
    days = (span[1] - span[0]) / 86_400_000
    formats = [(6 * 366, "%Y"), (6 * 31, "%b %Y"), (6, "%Y-%m-%d"), (0.01, "%b %d %H:%M")]
    return next((pattern for least, pattern in formats if days >= least), "%H:%M:%S.%L")


def _y_of(scene: Scene, title: str | None = None) -> alt.Y:
    axis = style.number_axis(title or scene.result.target, scene.y_span, 5)
    return alt.Y("y:Q", scale=style.fixed(scene.y_span), axis=axis)


def _point_looks(scene: Scene) -> list[Look]:
    counts = {TRAINING: scene.points.n_train, TEST: scene.points.n_test}
    return [look for look, count in counts.items() if count]


def _curve_looks(scene: Scene, compared: bool) -> list[Look]:
    bands = [CONFIDENCE, PREDICTION] if scene.result.predictor.uncertainty else []
    return [FIT, *[UNPENALIZED] * compared, *bands]


def _points(chart: alt.Chart, looks: Sequence[Look]) -> alt.Chart:
    marks = chart.mark_point(filled=True, opacity=0.7, clip=True)
    encoded: alt.Chart = marks.encode(*style.keyed(looks), alt.Size("size:Q", scale=None))
    return encoded


def _line(chart: alt.Chart, profile: Profile, look: Look) -> alt.Chart:
    dash, width = (style.DASH, 1.4) if look is UNPENALIZED else ([1, 0], 2.2)
    if profile.feature.kind == "text":
        marks = chart.mark_rule(color=look.colour, strokeDash=dash, strokeWidth=width, clip=True)
        return _level_wide(marks)
    line: alt.Chart = chart.mark_line(
        color=look.colour, strokeDash=dash, strokeWidth=width, strokeJoin="round", clip=True
    )
    return line


def _band(chart: alt.Chart, profile: Profile, look: Look) -> alt.Chart:
    if profile.feature.kind == "text":
        return _level_wide(chart.mark_rect(color=look.colour, clip=True))
    area: alt.Chart = chart.mark_area(color=look.colour, opacity=1, clip=True)
    return area


def _level_wide(chart: alt.Chart) -> alt.Chart:
    chart = chart.transform_calculate(right="datum.x + 0.35", x="datum.x - 0.35")
    chart = chart.encode(alt.X2("right"))
    return chart
