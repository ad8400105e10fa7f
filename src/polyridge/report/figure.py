"""A chart with its data and its words, ready for a page or a picture."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np

from .style import CONFIG, Look

Records = list[dict[str, Any]]
Spec = dict[str, Any]
Chart = alt.Chart | alt.LayerChart | alt.FacetChart


@dataclass(frozen=True, eq=False)
class Figure:
    """The chart reads each of `data` through `source(name, key)`, so a page can replace it.

    Fields have fixed names, such as x and y. A user's names appear only as titles and labels.
    `key` lists the series. A page sets it as text, which wraps at any width, and Vega cannot.
    """

    name: str
    title: str
    caption: str
    chart: Chart
    data: Mapping[str, Records]
    height: int = 260
    key: Sequence[Look] = ()

    @property
    def datasets(self) -> dict[str, Records]:
        return {f"{self.name}_{key}": rows for key, rows in self.data.items()}

    def fluid(self) -> Spec:
        """The Vega-Lite spec of a chart as wide as its place on a page."""
        fit = alt.AutoSizeParams(type="fit-x", contains="padding")
        chart = self.chart.properties(width="container", height=self.height, autosize=fit)
        legend = CONFIG["legend"] | {"disable": bool(self.key)}
        config = CONFIG | {"background": "transparent", "legend": legend}
        return spec_of(chart, self.datasets) | {"config": config}


def source(name: str, key: str) -> alt.Chart:
    return alt.Chart(alt.NamedData(name=f"{name}_{key}"))


def spec_of(chart: alt.TopLevelMixin, datasets: Mapping[str, Records]) -> Spec:
    """The rows join after Altair is done, which would copy and check each of them."""
    return {**chart.to_dict(validate=False), "config": CONFIG, "datasets": datasets}


def rows_of(**columns: Any) -> Records:
    """Rows from columns, a single value standing for all rows. JSON has null for NaN."""
    lists = (column.tolist() for column in np.broadcast_arrays(*columns.values()))
    return [dict(zip(columns, map(_plain, row), strict=True)) for row in zip(*lists, strict=True)]


def _plain(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
