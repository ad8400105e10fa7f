"""Points with tooltips, lines and bands, as the charts of the rows draw them."""

import json
from collections.abc import Sequence

import altair as alt

from . import style
from .axes import label, literal
from .figure import source
from .points import Points
from .profiles import Profile
from .style import TEST, UNPENALIZED, Look

# Half the width of a category's line or band, where categories are 1 apart.
_HALF_WIDTH = 0.35


def tip(*lines: tuple[str, str]) -> str:
    """A Vega expression for a point's tooltip, from names and expressions for their values."""
    row = f"datum.row ? 'Row ' + datum.row : datum.series == '{TEST.label}' ? 'Test row' : 'Row'"
    return " + '\\n' + ".join(
        [f"({row})", *(f"{literal(f'{name} =')} + ({value})" for name, value in lines)]
    )


def feature_tip(profile: Profile) -> tuple[str, str]:
    names = json.dumps([label(level) for level in profile.levels])
    value = f"{names}[round(datum.x)]" if profile.levels else profile.ruler.written("datum.x")
    return profile.feature.name, value


def scatter(
    name: str, points: Points, looks: Sequence[Look], said: str, x: alt.X, y: alt.Y, **computed: str
) -> list[alt.Chart]:
    """The layers for a figure's `points`. `said` is their tooltip, and `computed` adds fields."""
    rows = source(name, "points").transform_calculate(**computed, tip=said)
    marks = rows.mark_point(filled=True, opacity=0.7, clip=True)
    sized = alt.Size("size:Q", scale=None)
    named = rows.transform_filter("isValid(datum.leftward)")
    text = named.transform_calculate(number="'row ' + datum.row").mark_text(
        align=alt.ExprRef("datum.leftward ? 'right' : 'left'"),
        dx=alt.ExprRef("datum.leftward ? -9 : 9"),
        clip=True,
    )
    dots = marks.encode(x, y, *style.keyed(looks), sized, alt.Tooltip("tip:N"))
    return [dots, *[text.encode(x, y, alt.Text("number:N"))] * bool(points.named.any())]


def line(chart: alt.Chart, profile: Profile, look: Look) -> alt.Chart:
    dash, width = (style.DASH, 1.4) if look is UNPENALIZED else ([1, 0], 1.8)
    if profile.levels:
        marks = chart.mark_rule(color=look.colour, strokeDash=dash, strokeWidth=width, clip=True)
        return _level_wide(marks)
    drawn: alt.Chart = chart.mark_line(
        color=look.colour, strokeDash=dash, strokeWidth=width, strokeJoin="round", clip=True
    )
    return drawn


def band(chart: alt.Chart, profile: Profile, look: Look) -> alt.Chart:
    if profile.levels:
        return _level_wide(chart.mark_rect(color=look.colour, clip=True))
    area: alt.Chart = chart.mark_area(color=look.colour, opacity=1, clip=True)
    return area


def _level_wide(chart: alt.Chart) -> alt.Chart:
    sides = {"right": f"datum.x + {_HALF_WIDTH}", "x": f"datum.x - {_HALF_WIDTH}"}
    widened: alt.Chart = chart.transform_calculate(**sides)
    return widened
