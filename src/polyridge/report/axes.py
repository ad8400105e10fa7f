"""Axes in the user's own units, and names that are safe to draw and wrapped to fit."""

import json
import math
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import altair as alt
import numpy as np

from ..features.columns import Feature
from ..features.transforms import Transform
from ..support.arrays import Floats
from .style import LINE_HEIGHT

Span = tuple[float, float]

# In pixels: the least length of the x axis of a chart on a phone, and of a small chart.
WIDE, NARROW = 260, 180
# The width of a name beside a bar or a category, and about that of one of its letters.
_BESIDE, _LETTER = 150, 6.6
# Longer than this, a name is a paragraph, and would leave no room for its chart.
_LONGEST_NAME = 200
# Values that differ by less than this factor read better on a linear axis.
_LOGARITHMIC = 10
# A curve is cut off this many heights outside its chart, where renderers still draw it truly.
_OVERSHOOT = 100
MILLISECONDS_A_DAY = 86_400_000.0


def label(name: str) -> str:
    """A name on one line, without the control characters that SVG cannot hold."""
    plain = "".join(
        " " if unicodedata.category(letter) in ("Cc", "Cs", "Cn", "Zl", "Zp") else letter
        for letter in name
    )
    # Vega's parser reads the texts "if", "constructor" and their like as variables, and fails.
    # A closing space prevents that, and is not drawn.
    return plain + " " if len(plain) <= _LONGEST_NAME else plain[: _LONGEST_NAME - 1] + "…"


def width_of(name: str) -> float:
    """About how many pixels a name takes."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in name)
    return _LETTER * (len(name) + wide + 0.4 * sum(map(str.isupper, name)))


def wrapped(name: str, room: float) -> str | list[str]:
    """A name in lines of at most `room` pixels."""
    if width_of(name) <= room:
        return label(name)
    letters = max(4, int(room / width_of(name) * len(name)))
    return [label(line) for line in textwrap.wrap(label(name), letters)]


def literal(text: str) -> str:
    """The text as a constant in one of Vega's expressions."""
    return json.dumps(label(text))


def span_of(values: Floats, margin: float = 0.05) -> Span:
    """A range around the finite values, which has a width even if they are all equal."""
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    size = max(abs(low), abs(high))
    # A difference in the last few bits is rounding, and no axis can label it.
    pad = margin * (high - low) if high - low > 1e-14 * size else 0.1 * size or 1.0
    return low - pad, high + pad


def is_logarithm(transform: Transform | None) -> bool:
    return transform is not None and transform.kind in ("log", "log10", "loglogistic")


@dataclass(frozen=True)
class Ruler:
    """The range and the kind of an axis. Dates are in milliseconds.

    knee: a logarithmic axis that must also hold 0, as for an assay's blank, is linear below this.
    """

    span: Span
    kind: Literal["linear", "log", "date"] = "linear"
    knee: float = 0.0

    @classmethod
    def around(cls, values: Floats, margin: float = 0.05, logarithmic: bool = False) -> "Ruler":
        """`logarithmic` is a wish, which holds if the values are positive and far apart."""
        values = values[np.isfinite(values)]
        if logarithmic and len(values) and 0 < _LOGARITHMIC * values.min() < values.max():
            low, high = np.exp(span_of(np.log(values), margin)).tolist()
            return cls((low, high), "log")
        return cls(span_of(values, margin))

    @classmethod
    def along(cls, feature: Feature, values: Floats, logarithmic: bool = False) -> "Ruler":
        """For a number or a date."""
        if feature.kind == "date":
            return cls(span_of(values, 0.02), "date")
        ruler = cls.around(
            values[values != 0], 0.02, logarithmic or is_logarithm(feature.transform)
        )
        if ruler.kind != "log":
            return cls.around(values, 0.02)
        knee = ruler.span[0] / 2
        return ruler if values.all() else cls((-knee / 10, ruler.span[1]), "log", knee)

    def steps(self, count: int) -> Floats:
        """Values that are drawn at even distances."""
        low, high = self.span
        if self.kind == "log":
            return np.geomspace(low + self.knee, high + self.knee, count) - self.knee
        return np.linspace(low, high, count)

    @property
    def reach(self) -> Span:
        """Where a wild curve is cut off."""
        low, high = self.span
        if self.kind == "log":
            return low * 1e-20, high * 1e20
        return low - _OVERSHOOT * (high - low), high + _OVERSHOOT * (high - low)

    def tamed(self, values: Floats) -> Floats:
        return np.clip(values, *self.reach)

    def x(self, title: str, room: float = WIDE, clamp: bool = False) -> alt.X:
        field = "x:T" if self.kind == "date" else "x:Q"
        return alt.X(field, scale=self.scale(clamp), axis=self.axis(title, room))

    def y(self, title: str, room: float) -> alt.Y:
        return alt.Y("y:Q", scale=self.scale(), axis=self.axis(title, room))

    def scale(self, clamp: bool = False) -> alt.Scale:
        if self.kind == "linear":
            return fixed(self.span, clamp)
        if self.knee:
            return alt.Scale(type="symlog", constant=self.knee, domain=list(self.span), nice=False)
        kind: Literal["utc", "log"] = "utc" if self.kind == "date" else "log"
        return alt.Scale(type=kind, domain=list(self.span), nice=False, clamp=clamp)

    def axis(self, title: str, room: float) -> alt.Axis:
        """`room` is the least length of the axis, in pixels."""
        title += " (log scale)" * (self.kind == "log")
        ticks = 6 if room >= WIDE else 5
        axis = alt.Axis(title=wrapped(title, room), format=self._format, tickCount=ticks)
        if self.kind == "log":
            first, last = max(self.span[0], 2 * self.knee), self.span[1]
            low, high = np.log10([first, last])
            digits = (1, 2, 5) if high - low < 2.5 else (1,)
            powers = range(math.floor(low), math.ceil(high))
            values = [float(f"{digit}e{power}") for power in powers for digit in digits]
            axis["values"] = [0] * bool(self.knee) + [own for own in values if first <= own <= last]
        return axis

    def written(self, value: str) -> str:
        """A Vega expression that writes the expression `value` for a tooltip."""
        if self.kind == "date":
            return f"replace(utcFormat({value}, '%Y-%m-%d %H:%M:%S'), ' 00:00:00', '')"
        # Enough digits to tell apart values that lie far from 0 and close together.
        spread = max(map(abs, self.span)) / (self.span[1] - self.span[0])
        digits = int(np.clip(6 + np.log10(spread), 6, 15)) if spread > 1 else 6
        return f"format({value}, '.{digits}~g')"

    @property
    def _format(self) -> str:
        """Years get no comma, large numbers do, and extreme ones get an exponent."""
        low, high = self.span
        if self.kind == "date":
            # Fine enough to tell the ticks apart.
            days = (high - low) / MILLISECONDS_A_DAY
            formats = [(6 * 366, "%Y"), (6 * 31, "%b %Y"), (6, "%Y-%m-%d"), (0.01, "%b %d %H:%M")]
            return next((pattern for least, pattern in formats if days >= least), "%H:%M:%S.%L")
        if self.kind == "log":
            return ",.9~g"
        size = max(abs(low), abs(high))
        return "~f" if 1e-3 <= size < 1e4 else ",~f" if 1e4 <= size < 1e13 else ".12~g"


def fixed(span: Span, clamp: bool = False) -> alt.Scale:
    return alt.Scale(domain=list(span), nice=False, zero=False, clamp=clamp)


def named_axis(title: str | None, names: Sequence[str], room: float = WIDE) -> alt.Axis:
    """An x axis whose places 0, 1, … show these names, which so never become fields or keys."""
    return alt.Axis(
        title=title and wrapped(title, room),
        values=list(range(len(names))),
        labelExpr=f"{json.dumps([label(name) for name in names])}[datum.value]",
        labelAngle=0,
        labelFlush=False,
        grid=False,
    )


def listed(field: str, names: Sequence[str]) -> tuple[alt.Y, int]:
    """A y axis that lists the names whole, from the top down, and the height that it needs."""
    lines = [wrapped(name, _BESIDE) for name in names]
    counts = [1 if isinstance(own, str) else len(own) for own in lines]
    # Vega sets the first line at the tick, and the others below it.
    raised = [-LINE_HEIGHT * (count - 1) / 2 for count in counts]
    axis = alt.Axis(
        title=None,
        values=list(range(len(names))),
        labelExpr=f"{json.dumps(lines)}[datum.value]",
        labelOffset=alt.ExprRef(f"{raised}[datum.value]"),
        labelOverlap=False,
        labelPadding=6,
        ticks=False,
        grid=False,
    )
    scale = fixed((len(names) - 0.5, -0.5))
    height = len(names) * (LINE_HEIGHT * max(counts) + 8)
    return alt.Y(f"{field}:Q", scale=scale, axis=axis), max(height, 60)


def eta_axis(etas: Floats, penalty: str) -> alt.Axis:
    """The values tried, evenly spaced, so that 0 has a place beside a logarithmic grid."""
    axis = named_axis(f"η ({penalty} penalty)", [f"{eta:.3g}" for eta in etas])
    if len(etas) > 8:
        # The default grid has three values a decade, so every third is a power of ten.
        step = 3 * math.ceil(len(etas) / 27)
        axis["values"] = [0, *range(step + 1, len(etas), step)]
    return axis
