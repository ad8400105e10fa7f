"""Arrange the page's charts as one still picture."""

import textwrap
from collections.abc import Sequence

import altair as alt
import numpy as np
import vl_convert

from ..model.fit_result import FitResult
from . import fit_charts, search_charts
from .document import vega_lite_version
from .figure import Figure, Spec, spec_of
from .scene import Scene
from .style import label

# In pixels: the charts of a row together, and about what each further one needs for its axis.
_WIDTH, _GUTTER = 760, 76
_MOST_EFFECTS, _EFFECTS_A_ROW = 6, 3
_OWN_KEYS = alt.Resolve(scale={"color": "independent", "shape": "independent"})
# A figure, and its height.
Panel = tuple[Figure, int]


def png(result: FitResult, scale: float = 2) -> bytes:
    spec, version = picture_spec(result), vega_lite_version()
    return vl_convert.vegalite_to_png(spec, version, scale=scale, allowed_base_urls=[])


def svg(result: FitResult) -> bytes:
    spec, version = picture_spec(result), vega_lite_version()
    return vl_convert.vegalite_to_svg(spec, version, allowed_base_urls=[]).encode()


@np.errstate(all="ignore")
def picture_spec(result: FitResult) -> Spec:
    scene = Scene.of(result)
    rows = [row for row in _layout(scene) if row]
    title = alt.Title(
        f"{label(result.target).rstrip()}: degree {result.degree}, "
        f"η = {result.eta:g} ({result.penalty} penalty)",
        subtitle=_subtitle(scene),
        fontSize=17,
        offset=14,
    )
    chart = alt.vconcat(*map(_row, rows), spacing=24, title=title, padding=14, resolve=_OWN_KEYS)
    datasets = {key: data for row in rows for one, _ in row for key, data in one.datasets.items()}
    return spec_of(chart, datasets)


def _layout(scene: Scene) -> list[list[Panel]]:
    result, explored = scene.result, scene.result.exploration
    checks = [fit_charts.residuals(scene)] if explored else []
    if len(result.by_degree) > 1:
        checks.append(search_charts.error_by_degree(result))
    elif explored and len(explored.etas) > 1:
        checks.append(search_charts.error_along_eta(result, explored))
    last = [(figure, 170) for figure in checks]
    trace = [(search_charts.descent(explored.trace), 150)] if explored and explored.trace else []
    if scene.alone:
        compared = scene.unpenalized is not None
        return [[(fit_charts.curve(scene, compared=compared), 320)], last, trace]

    first = [fit_charts.predicted_against_actual(scene)] if explored else []
    first += [search_charts.importance(result)] if result.importance else []
    height = max(260, 14 * min(len(result.importance), len(scene.profiles)))
    shown = range(min(len(scene.profiles), _MOST_EFFECTS))
    effects = [(fit_charts.curve(scene, place), 140) for place in shown]
    rows = [effects[at : at + _EFFECTS_A_ROW] for at in shown[::_EFFECTS_A_ROW]]
    key = [(fit_charts.effects_key(scene), 1)]
    return [[(figure, height) for figure in first], last, trace, key, *rows]


def _row(panels: Sequence[Panel]) -> alt.HConcatChart:
    width = (_WIDTH - _GUTTER * (len(panels) - 1)) // len(panels)
    charts = [
        figure.chart.properties(width=width, height=height, title=_title(figure, width))
        for figure, height in panels
    ]
    return alt.hconcat(*charts, spacing=22, resolve=_OWN_KEYS)


def _title(figure: Figure, width: int) -> alt.Title:
    return alt.Title(label(figure.title), limit=width, frame="group")


def _subtitle(scene: Scene) -> list[str]:
    result = scene.result
    scores = {"training": result.train, "nested": result.nested, "test": result.test}
    if result.nested is None:
        scores = {"training": result.train, "cross-validation": result.cv, "test": result.test}
    errors = ", ".join(f"{name} {score.rmse:.4g}" for name, score in scores.items() if score)
    said = f"{result.rows:,} row{'s' * (result.rows != 1)}. RMSE: {errors}. "
    if not scene.alone:
        said += "Each feature's curve holds the others at typical values. "
    if len(result.features) > _MOST_EFFECTS:
        said += f"{_MOST_EFFECTS} of {len(result.features):,} are drawn. "
    return textwrap.wrap(said + scene.points.remark(result), 130)
