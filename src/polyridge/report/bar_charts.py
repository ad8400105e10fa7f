"""Bars that rank the features: by held-out error, and by their share of the model's variance."""

from collections.abc import Sequence

import altair as alt
import numpy as np

from ..model.fit_result import FitResult
from ..notes.sentences import rounded
from ..support.arrays import Floats
from . import axes, style
from .figure import Figure, rows_of, source
from .profiles import MOST_FEATURES
from .style import Look
from .words import rmse_name

_RISE = Look("rise", style.BLUE, style.SQUARE)
_ALONE = Look("alone", style.BLUE, style.SQUARE)
_TOGETHER = Look("with its interactions", style.PALE_BLUE, style.SQUARE)
# The axis runs on by this share of the longest bar, to leave room for its number.
_ROOM_FOR_NUMBER = 0.6


def importance(result: FitResult, most: int = MOST_FEATURES) -> Figure:
    ranked = result.importance[:most]
    rises = np.array([entry.rise for entry in ranked])
    caption = (
        "How much worse the chosen model predicts without any term that holds the feature. "
        f"Features that repeat each other all rank low.{_cut(len(ranked), result)}"
    )
    return _bars(
        ("importance", "What matters", caption),
        f"rise in held-out {rmse_name(result)}",
        [entry.feature for entry in ranked],
        {_RISE: rises},
        ["+" * (rise > 0) + rounded(rise, 3) for rise in rises.tolist()],
    )


def sensitivity(result: FitResult) -> Figure:
    ranked = sorted(result.sensitivity or (), key=lambda entry: -entry.total)[:MOST_FEATURES]
    first, total = 100 * np.array([[entry.first, entry.total] for entry in ranked]).T
    caption = (
        "Sobol indices: each feature's share of the fitted function's variance, alone and then "
        "with its interactions. They take the features to be independent, and uniform over their "
        "ranges. Where features move together, they describe the equation far from the rows."
    )
    return _bars(
        ("sensitivity", "Sensitivity", caption + _cut(len(ranked), result)),
        "share of the variance, %",
        [entry.feature for entry in ranked],
        {_TOGETHER: total, _ALONE: first},
        [f"{abs(own):.0f}%, {abs(whole):.0f}%" for own, whole in zip(first, total, strict=True)],
    )


def _cut(n_shown: int, result: FitResult) -> str:
    n_features = len(result.features)
    return f" These are the highest {n_shown} of {n_features:,} features." * (n_shown < n_features)


def _bars(
    words: tuple[str, str, str],
    axis_title: str,
    names: Sequence[str],
    lengths: dict[Look, Floats],
    numbers: Sequence[str],
) -> Figure:
    """`words` are the figure's name, title and caption. Later bars lie over earlier ones."""
    name, places, longest = words[0], np.arange(len(names)), next(iter(lengths.values()))
    low, high = axes.span_of(np.append(longest, 0), margin=0)
    ruler = axes.Ruler((low, high + _ROOM_FOR_NUMBER * (high - low)))
    x, (y, height) = ruler.x(axis_title, axes.NARROW), axes.listed("place", names)
    key = list(lengths)[::-1] if len(lengths) > 1 else []
    colour = style.keyed(key)[0] if key else alt.ColorValue(style.BLUE)
    bars = source(name, "bars").mark_bar(orient="horizontal", size=15)
    chart = alt.layer(
        bars.encode(x.stack(None), y, colour),
        source(name, "numbers").mark_text(align="left", dx=4).encode(x, y, alt.Text("number:N")),
    )
    data = {
        "bars": [
            row
            for look, values in lengths.items()
            for row in rows_of(place=places, x=values, series=look.label)
        ],
        "numbers": rows_of(place=places, x=np.maximum(longest, 0), number=numbers),
    }
    return Figure(*words, chart, data, height, key)
