"""Explain a model of several features: each one's main effect, and what it adds to each row."""

import calendar
from typing import Any

import altair as alt
import numpy as np

from ..support.arrays import Floats
from . import axes, marks, style
from .figure import Figure, rows_of, source
from .fit_charts import channels, levels_remark
from .profiles import Profile, unit_of
from .scene import Scene
from .words import variable_value

# An effect's chart has at most this many dots, and a row's explanation this many features.
_MOST_DOTS, _MOST_PARTS = 250, 8
# A date's effect is averaged by week if it spans this many, and at most the second number of them.
_LEAST_WEEKS, _MOST_WEEKS = 3, 160
# A pattern within the week gets a chart if it is this large beside the change over the weeks.
_TELLING = 0.05
# Days from 1970-01-01 to the first Monday.
_MONDAY = 4
# A curve's places, its heights, its dots' places, and which of a date's two charts it is, if any.
_Curve = tuple[Floats, Floats, Floats, bool | None]


def effect_charts(scene: Scene, height: int = 190) -> list[Figure]:
    """One for each profile, and a second for a date's week. All share the axis of the effect."""
    some = np.flatnonzero(~scene.points.is_test)
    some = some[:: len(some) // _MOST_DOTS + 1]
    x, panels = scene.points.x[:, some], []
    for profile in scene.profiles:
        shares = scene.shares[profile.place, some]
        # A blank has no place on the axis.
        blank = x[profile.variable + 1] > 0 if profile.feature.marks_blanks else False
        dots = np.where(blank, np.nan, profile.position(x))
        panels += [(profile, *own, shares) for own in _curves(scene, profile, dots)]
    heights = [panel[2] for panel in panels]
    # A few rows far out must not flatten every curve.
    heights += [np.quantile(panel[-1], [0.01, 0.99]) for panel in panels if len(some)]
    ruler, figures = axes.Ruler.around(np.concatenate(heights)), []
    for place, (profile, at, curve, dots, weekly, shares) in enumerate(panels):
        name, feature = f"effect{place}", profile.feature
        across, up, _, side, tall = channels(
            profile, ruler, f"effect on {scene.result.target}", axes.NARROW, height
        )
        title, caption, where = feature.name, levels_remark(profile), marks.feature_tip(profile)
        if weekly is not None:
            caption = "Averaged over the weeks." if weekly else "Averaged within each week."
        if weekly:
            days = axes.named_axis(None, list(calendar.day_abbr))
            across = alt.X("x:Q", scale=axes.fixed((-0.2, at[-1] + 0.2)), axis=days)
            title, where = (
                f"{title}, through the week",
                ("days from Monday", "format(datum.x, '.3~g')"),
            )
        tip = marks.tip(where, ("effect", "format(datum.y, '.4~g')"))
        rows = source(name, "points").transform_calculate(tip=tip)
        rows = rows.mark_point(filled=True, color=style.BLUE, opacity=0.4, size=34, clip=True)
        chart = alt.layer(
            rows.encode(across, up, alt.Tooltip("tip:N")),
            marks.line(source(name, "fit"), profile, style.FIT).encode(across, up, *side),
        )
        low, high = (0, 7) if weekly else profile.ruler.span
        seen = (low <= dots) & (dots <= high)
        numbers = scene.points.numbers[some[seen]]
        data = {
            "points": rows_of(x=dots[seen], y=shares[seen], row=numbers, at=some[seen]),
            "fit": rows_of(x=at, y=ruler.tamed(curve)),
        }
        figures.append(Figure(name, title, caption, chart, data, tall))
    return figures


def _curves(scene: Scene, profile: Profile, dots: Floats) -> list[_Curve]:
    """Hours and weekdays are only a blur on an axis of years, so they are drawn apart."""
    main_effect = scene.result.explainer.main_effect
    whole: list[_Curve] = [(profile.at, main_effect(profile.place, profile.x), dots, None)]
    low, high = profile.x[profile.variable, [0, -1]]
    n_weeks = int(high - low) // 7
    if profile.feature.kind != "date" or profile.feature.transform or n_weeks < _LEAST_WEEKS:
        return whole
    timed = (np.array([low, high, *scene.result.predictor.range_of(profile.place)]) % 1).any()
    phases, unit = np.arange(0, 7, 1 / 24 if timed else 1), unit_of(profile.feature)
    starts = np.floor(np.linspace(low, high - 7, min(2 * n_weeks, _MOST_WEEKS)))[:, None]
    days = starts + (phases + _MONDAY - starts) % 7
    x = np.repeat(profile.x[:, :1], days.size, axis=1)
    x[profile.variable] = days.ravel()
    heights = main_effect(profile.place, x).reshape(days.shape)
    trend, week = heights.mean(axis=1), heights.mean(axis=0)
    if np.ptp(week) <= _TELLING * np.ptp(trend):
        return whole
    return [
        (days.mean(axis=1) * unit, trend, dots, False),
        (phases, week, (dots / unit - _MONDAY) % 7, True),
    ]


def explanations(scene: Scene) -> dict[str, Any]:
    """For explain.js: the largest shares of each point's prediction, and their values."""
    result, points, shares = scene.result, scene.points, scene.shares
    largest = np.argsort(-np.abs(shares), axis=0, kind="stable")[:_MOST_PARTS].T.tolist()
    rows = rows_of(row=points.numbers, actual=points.y, predicted=scene.predicted)
    for at, (row, places) in enumerate(zip(rows, largest, strict=True)):
        row["parts"] = [
            [own, variable_value(result, own, points.x[:, at]), f"{shares[own, at]:.6g}"]
            for own in places
        ]
    return {
        "features": [feature.name for feature in result.features],
        "baseline": result.explainer.baseline,
        "rows": rows,
        "first": int(points.worst.argmax()),
    }
