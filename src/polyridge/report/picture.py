"""Arrange the page's charts as one still picture."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

import altair as alt
import numpy as np

from ..model.fit_result import FitResult
from ..notes.sentences import headline, rounded
from . import bar_charts, explaining, fit_charts, residual_charts, search_charts, words
from .axes import label, wrapped
from .figure import Figure, Spec, spec_of
from .scene import Scene, is_learned

# In pixels: the charts of a row together, and about what each further one needs for its axis.
_WIDTH, _GUTTER = 760, 76
_MOST_EFFECTS, _EFFECTS_A_ROW = 6, 3
_OWN_KEYS = alt.Resolve(scale={"color": "independent", "shape": "independent"})
# The letters in a line of the subtitle, and how much wider than an axis's a title's letters are.
_SUBTITLE_LETTERS, _BOLDER = 130, 1.2


@np.errstate(all="ignore")
def picture_spec(result: FitResult) -> Spec:
    scene = Scene.of(result)
    plain = not (is_learned(result) or result.in_pieces or result.tolerance is not None)
    setting = f"degree {result.degree}, η = {result.eta:g} ({result.penalty} penalty)"
    title = f"{result.target}: {setting}" if plain else words.subject(result)
    return arranged(title, f"{headline(result)} " * (not plain) + _subtitle(scene), _layout(scene))


def arranged(title: str, subtitle: str, rows: Sequence[Sequence[Figure]]) -> Spec:
    """Rows of figures under a title."""
    lines = [label(line) for line in textwrap.wrap(subtitle, _SUBTITLE_LETTERS)]
    heading = alt.Title(wrapped(title, _WIDTH / 1.4), subtitle=lines, fontSize=17, offset=14)
    charts = [_row(row) for row in rows if row]
    chart = alt.vconcat(*charts, spacing=24, title=heading, padding=14, resolve=_OWN_KEYS)
    datasets = {key: data for row in rows for one in row for key, data in one.datasets.items()}
    return spec_of(chart, datasets)


def _layout(scene: Scene) -> list[list[Figure]]:
    result, explored, has_rows = scene.result, scene.result.exploration, bool(len(scene.points))
    checks = [replace(own, height=170) for own in search_charts.main_error_chart(result)]
    if has_rows and (scene.alone or not is_learned(result)):
        weighted = residual_charts.has_weighted_residuals(result)
        checks.insert(0, residual_charts.residuals(scene, weighted, height=170))
    trace = [search_charts.descent(explored.trace)] if explored and explored.trace else []
    if scene.alone:
        curve = fit_charts.curve(scene, scene.has_unpenalized, height=320)
        return [[curve], checks, trace]

    first = [residual_charts.predicted_against_actual(scene, 280)] if has_rows else []
    first.append(bar_charts.ranking(result))
    effects = explaining.effect_charts(scene, 150)[:_MOST_EFFECTS]
    rows = [effects[at : at + _EFFECTS_A_ROW] for at in range(0, len(effects), _EFFECTS_A_ROW)]
    return [first, checks, trace, *rows]


def _row(figures: Sequence[Figure]) -> alt.HConcatChart:
    width = (_WIDTH - _GUTTER * (len(figures) - 1)) // len(figures)
    charts = [
        figure.chart.properties(
            width=width,
            height=figure.height,
            title=alt.Title(wrapped(figure.title, width / _BOLDER), frame="group"),
        )
        for figure in figures
    ]
    return alt.hconcat(*charts, spacing=22, resolve=_OWN_KEYS)


def _subtitle(scene: Scene) -> str:
    result = scene.result
    held_out = ("nested", result.nested) if result.nested else ("cross-validation", result.cv)
    scores = [("training", result.train), held_out, ("test", result.test)]
    errors = ", ".join(f"{name} {rounded(score.rmse, 4)}" for name, score in scores if score)
    weighted = f", weighted by {result.weighted_by}" * bool(result.weighted_by)
    said = [f"RMSE{weighted}: {errors}."]
    said += [f"{name}: {value}." for name, value in words.facts(result) if name != "Weights"]
    if result.diagnostics.max_error:
        said.append("{}: {}.".format(*words.row_figures(scene)[0]))
    if not scene.alone:
        said.append(words.effects(result, _MOST_EFFECTS))
    elif result.weighted_by:
        said.append(words.bands(result))
    if scene.alone and not scene.profiles[0].levels:
        said.append(fit_charts.edges(scene)[1])
    if result.tolerance is not None and len(scene.points):
        said.append("Dashed lines mark the tolerance.")
    return " ".join(filter(None, [*said, scene.points.remark(result)]))
