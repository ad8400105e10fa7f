"""What all charts share: colours, the key, axes, and names made safe to draw."""

import json
import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np

from ..support.arrays import Floats

Span = tuple[float, float]

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
# No two series differ by colour alone: each also has its own shape or dash.
BLUE, ORANGE, VERMILION, GREEN, GREY = "#0072b2", "#e69f00", "#d55e00", "#009e73", "#6b7280"
INK = "#1b1f24"
DASH = [6, 4]

_LINE = "M-1.5,-.2H1.5V.2H-1.5Z"
_DASHES = "M-1.5,-.2H-.3V.2H-1.5ZM.3,-.2H1.5V.2H.3Z"
_TRIANGLE = "M0,-1.3L1.25,.9H-1.25Z"
_LONGEST_LABEL = 60


@dataclass(frozen=True)
class Look:
    """How a series is drawn, and what the key calls it."""

    label: str
    colour: str
    shape: str


TRAINING = Look("training", BLUE, "circle")
TEST = Look("test", ORANGE, _TRIANGLE)
HELD_OUT = Look("held out", GREEN, "square")
HELD_OUT_FREE = Look("held out, η = 0", VERMILION, "diamond")
FIT = Look("fit", INK, _LINE)
UNPENALIZED = Look("no penalty (η = 0)", VERMILION, _DASHES)
CONFIDENCE = Look("95% confidence band", "#b4cde0", "square")
PREDICTION = Look("95% prediction band", "#e3edf5", "square")

CONFIG: dict[str, Any] = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "background": "white",
    # Vega-Lite would paste column names into expressions to describe each mark. Captions do that.
    "aria": False,
    "view": {"stroke": "#d5d9de"},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 13,
        "titleFontWeight": "normal",
        "labelColor": "#454c55",
        "titleColor": INK,
        "gridColor": "#eef0f2",
        "tickColor": "#b8bec6",
        "domain": False,
        "labelOverlap": "greedy",
        "labelSeparation": 8,
        "titleLimit": 420,
    },
    "legend": {
        "orient": "top",
        "offset": 8,
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titleLimit": 300,
        "symbolOpacity": 1,
        "symbolSize": 90,
        "columnPadding": 14,
    },
    "title": {"anchor": "start", "fontSize": 14, "subtitleFontSize": 12, "color": INK},
}


def label(name: str) -> str:
    """A name on one line, without the control characters that SVG cannot hold."""
    plain = "".join(
        " " if unicodedata.category(letter) in ("Cc", "Cs", "Cn", "Zl", "Zp") else letter
        for letter in name
    )
    # Vega's parser reads the texts "if", "constructor" and their like as variables, and fails.
    # A closing space prevents that, and is not drawn.
    return plain + " " if len(plain) <= _LONGEST_LABEL else plain[: _LONGEST_LABEL - 1] + "…"


def keyed(looks: Sequence[Look]) -> tuple[alt.Color, alt.Shape]:
    """Colour and shape by the field `series`, with one key that lists all the looks."""
    labels = [look.label for look in looks]
    colours = alt.Scale(domain=labels, range=[look.colour for look in looks])
    shapes = alt.Scale(domain=labels, range=[look.shape for look in looks])
    return (
        alt.Color("series:N", scale=colours, title=None),
        alt.Shape("series:N", scale=shapes, title=None),
    )


def span_of(values: Floats, margin: float = 0.05) -> Span:
    """A range around the finite values, which has a width even if they are all equal."""
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    size = max(abs(low), abs(high))
    # A difference in the last few bits is rounding, and no axis can label it.
    pad = margin * (high - low) if high - low > 1e-14 * size else 0.1 * size or 1.0
    return low - pad, high + pad


def number_axis(title: str, span: Span, ticks: int = 6) -> alt.Axis:
    """Years get no comma, large numbers do, and extreme ones get an exponent."""
    size = max(map(abs, span))
    style = "~f" if 1e-3 <= size < 1e4 else ",~f" if 1e4 <= size < 1e13 else ".12~g"
    return alt.Axis(title=label(title), format=style, tickCount=ticks)


def named_axis(title: str | None, names: Sequence[str], step: int = 1, **more: Any) -> alt.Axis:
    """An axis whose places 0, 1, … show these names, which so never become fields or keys."""
    return alt.Axis(
        title=title and label(title),
        values=list(range(0, len(names), step)),
        labelExpr=f"{json.dumps([label(name) for name in names])}[datum.value]",
        grid=False,
        **more,
    )


def eta_axis(etas: Floats, penalty: str) -> alt.Axis:
    """The values tried, evenly spaced, so that 0 has a place beside a logarithmic grid."""
    names = [f"{eta:.3g}" for eta in etas]
    # The default grid has three values a decade, so every third is a power of ten.
    step = 1 if len(etas) <= 8 else 3 * math.ceil(len(etas) / 27)
    axis = named_axis(f"η ({penalty} penalty)", names, labelAngle=0, labelFlush=False)
    if step > 1:
        axis["values"] = [0, *range(step + 1, len(etas), step)]
    return axis


def fixed(span: Span, clamp: bool = False) -> alt.Scale:
    return alt.Scale(domain=list(span), nice=False, zero=False, clamp=clamp)
