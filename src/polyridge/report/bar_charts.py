"""Bars that rank the features by the size of their effects."""

import altair as alt
import numpy as np

from ..model.fit_result import FitResult
from ..notes.sentences import rounded
from . import axes, style
from .figure import Figure, rows_of, source
from .scene import MOST_EFFECTS

# The axis runs on by this share of the longest bar, to leave room for its number.
_ROOM_FOR_NUMBER = 0.5


def ranking(result: FitResult) -> Figure:
    name, ranked, n_features = "ranking", result.effects[:MOST_EFFECTS], len(result.features)
    sizes = np.array([effect.size for effect in ranked])
    ruler = axes.Ruler((0, (1 + _ROOM_FOR_NUMBER) * np.nanmax(sizes, initial=0) or 1.0))
    x = ruler.x(f"typical effect on {result.target}", axes.NARROW)
    y, height = axes.listed("place", [effect.feature for effect in ranked])
    bars = source(name, "bars").encode(x.stack(None), y)
    chart = alt.layer(
        bars.mark_bar(orient="horizontal", size=15, color=style.BLUE),
        bars.mark_text(align="left", dx=4).encode(alt.Text("number:N")),
    )
    numbers = [rounded(size, 3) for size in sizes.tolist()]
    data = {"bars": rows_of(place=np.arange(len(sizes)), x=sizes, number=numbers)}
    caption = "How far each feature moves a prediction: the root mean square over the rows."
    if len(ranked) < n_features:
        caption += f" These are the largest {len(ranked)} of {n_features:,} features."
    return Figure(name, "What matters", caption, chart, data, height)
