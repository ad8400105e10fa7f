"""What all charts share: colours in the light and the dark, the series, and their key."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
# No two series differ by colour alone: each also has its own shape or dash.
BLUE, ORANGE, VERMILION, GREEN, GREY = "#0072b2", "#e69f00", "#d55e00", "#009e73", "#6b7280"
INK, SOFT, PALE_BLUE, PALER_BLUE, PALE_ORANGE = (
    "#1b1f24",
    "#454c55",
    "#b4cde0",
    "#e3edf5",
    "#fae6c2",
)
_FRAME, _GRID, _TICK = "#d5d9de", "#eef0f2", "#b8bec6"
# What a page's style sheet puts in the place of each colour, under a dark theme.
IN_THE_DARK = {
    INK: "#e8eaed",
    SOFT: "#b9c0c9",
    GREY: "#9aa3ae",
    BLUE: "#56b4e9",
    VERMILION: "#ff8a47",
    PALE_BLUE: "#35546e",
    PALER_BLUE: "#22313f",
    PALE_ORANGE: "#4a3a1a",
    _FRAME: "#3b424b",
    _GRID: "#262b32",
    _TICK: "#59616b",
}
DASH, DOTS = [6, 4], [2, 3]
# In pixels, from one line of a wrapped name to the next.
LINE_HEIGHT = 15

# Each shape is an SVG path about the origin, about 2 wide.
CIRCLE = "M-1,0A1,1,0,1,1,1,0A1,1,0,1,1,-1,0Z"
SQUARE = "M-1,-1H1V1H-1Z"
DIAMOND = "M-1.2,0L0,-1.2L1.2,0L0,1.2Z"
LINE = "M-1.5,-.2H1.5V.2H-1.5Z"
_DASHES = "M-1.5,-.2H-.3V.2H-1.5ZM.3,-.2H1.5V.2H.3Z"
_TRIANGLE = "M0,-1.3L1.25,.9H-1.25Z"
_CROSS = "M-1.4,-.8L-.8,-1.4L0,-.6L.8,-1.4L1.4,-.8L.6,0L1.4,.8L.8,1.4L0,.6L-.8,1.4L-1.4,.8L-.6,0Z"


@dataclass(frozen=True)
class Look:
    """How a series is drawn, and what the key calls it."""

    label: str
    colour: str
    shape: str


TRAINING = Look("training", BLUE, CIRCLE)
TEST = Look("test", ORANGE, _TRIANGLE)
OUTLIER = Look("outlier", VERMILION, _CROSS)
SET_ASIDE = Look("set aside", VERMILION, _CROSS)
WORST = Look("largest error", VERMILION, DIAMOND)
THROUGH = Look("required point", GREEN, DIAMOND)
HELD_OUT = Look("held out", GREEN, SQUARE)
HELD_OUT_FREE = Look("held out, η = 0", VERMILION, DIAMOND)
FIT = Look("fit", INK, LINE)
UNPENALIZED = Look("no penalty (η = 0)", VERMILION, _DASHES)
CONFIDENCE = Look("95% confidence band", PALE_BLUE, SQUARE)
PREDICTION = Look("95% prediction band", PALER_BLUE, SQUARE)

CONFIG: dict[str, Any] = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "background": "white",
    # Vega-Lite would paste column names into expressions to describe each mark. Captions do that.
    "aria": False,
    "view": {"stroke": _FRAME},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 13,
        "titleFontWeight": "normal",
        "labelColor": SOFT,
        "titleColor": INK,
        "gridColor": _GRID,
        "tickColor": _TICK,
        "domain": False,
        "labelOverlap": "greedy",
        "labelSeparation": 8,
        "labelLimit": 0,
        "labelLineHeight": LINE_HEIGHT,
        "titleLineHeight": LINE_HEIGHT,
    },
    "legend": {
        "orient": "top",
        "offset": 8,
        "labelFontSize": 12,
        "labelColor": INK,
        "labelLimit": 0,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titleColor": INK,
        "gradientLength": 140,
        "symbolOpacity": 1,
        "symbolSize": 90,
        "columnPadding": 14,
    },
    "text": {"color": INK, "fontSize": 12},
    "title": {"anchor": "start", "fontSize": 14, "subtitleFontSize": 12, "color": INK},
}


def keyed(looks: Sequence[Look]) -> tuple[alt.Color, alt.Shape]:
    """Colour and shape by the field `series`, with one key that lists all the looks."""
    labels = [look.label for look in looks]
    colours = alt.Scale(domain=labels, range=[look.colour for look in looks])
    shapes = alt.Scale(domain=labels, range=[look.shape for look in looks])
    return (
        alt.Color("series:N", scale=colours, title=None),
        alt.Shape("series:N", scale=shapes, title=None),
    )
