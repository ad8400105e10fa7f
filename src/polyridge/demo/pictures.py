"""Lay the lesson out as a page, with pictures made from the report's charts."""

from collections.abc import Sequence
from dataclasses import replace

import altair as alt
import numpy as np

from ..model.diagnostics import Diagnostics
from ..model.fit_result import FitResult
from ..report import axes, fit_charts, search_charts, style, words
from ..report.document import render_page
from ..report.figure import Figure, rows_of, source
from ..report.scene import Scene
from .experiments import N_SPLITS, Findings
from .section import Section

# The chart of R² ends here: far enough below 0 to show a collapse, without flattening the rest.
_LOWEST_R2 = -0.5
_MEDIAN = style.Look("test, median", style.VERMILION, style.DIAMOND)
_SPREAD = style.Look("test, 5th to 95th percentile", style.PALE_ORANGE, style.SQUARE)


@np.errstate(all="ignore")
def page(found: Findings, sections: Sequence[Section]) -> str:
    chosen, explored = found.chosen, found.chosen.exploration
    descended = found.descended.exploration
    assert explored is not None and descended is not None and descended.trace is not None
    ladder = [replace(fit, test_sample=None) for fit in found.ladder]
    tested = [found.ladder[len(ladder) // 2], found.ladder[-1]] if found.free.test_rows else []
    final = fit_charts.curve(Scene.of(replace(chosen, diagnostics=Diagnostics())), name="chosen")
    figures: list[list[Figure]] = [
        [],
        [_curve(f"ladder{place}", fit, 180) for place, fit in enumerate(ladder)],
        [_curve(f"tested{place}", fit) for place, fit in enumerate(tested)],
        [_splits(found)],
        [_curve("free", found.free), _curve("tamed", found.tamed)],
        [search_charts.descent(descended.trace)],
        [
            search_charts.error_along_eta(chosen, explored, *found.overfitting()),
            replace(final, title=f"The winner. {_setting(chosen)}", height=260),
        ],
    ]
    return render_page(
        "lesson.html",
        [figure for own in figures for figure in own],
        sections=list(zip(sections, figures, strict=True)),
        privacy=words.privacy(len(found.sample)),
    )


def _setting(fit: FitResult) -> str:
    penalty = f"η = {fit.eta:g} ({fit.penalty} penalty)" if fit.eta else "no penalty"
    return f"Degree {fit.degree}, {penalty}"


def _curve(name: str, fit: FitResult, height: int = 260) -> Figure:
    """A curve without bands, on a range of y that the rows alone set, for a fair comparison."""
    bare = replace(fit.predictor, uncertainty=None)
    scene = Scene.of(replace(fit, predictor=bare, diagnostics=Diagnostics()))
    scene = replace(scene, given_ruler=axes.Ruler.around(scene.points.y, margin=0.25))
    return replace(fit_charts.curve(scene, name=name, height=height), title=_setting(fit))


def _splits(found: Findings) -> Figure:
    name, degrees = "splits", np.arange(found.test_r2.shape[1])
    low, median, high = np.maximum(found.spread(), 20 * _LOWEST_R2)
    lines = {style.TRAINING: found.train_r2[0], style.TEST: found.test_r2[0], _MEDIAN: median}
    x = search_charts.degree_x(degrees)
    y = alt.Y("y:Q", scale=axes.fixed((_LOWEST_R2, 1.05)), axis=alt.Axis(title="R²", tickCount=6))
    colour, shape = style.keyed([*lines, _SPREAD])
    scores = source(name, "scores").encode(x, y, colour)
    band = source(name, "spread").mark_area(color=_SPREAD.colour, opacity=1, clip=True)
    chart = alt.layer(
        band.encode(x, y, alt.Y2("top")),
        scores.mark_line(clip=True),
        scores.mark_point(filled=True, opacity=1, size=50, clip=True).encode(shape),
    )
    data = {
        "spread": rows_of(x=degrees, y=low, top=high),
        "scores": [
            row
            for look, values in lines.items()
            for row in rows_of(x=degrees, y=np.maximum(values, 20 * _LOWEST_R2), series=look.label)
        ],
    }
    caption = (
        f"Training and test are from the first split; the median and the band from all {N_SPLITS}. "
        f"Scores below {_LOWEST_R2} leave the chart."
    )
    return Figure(name, "R² by degree", caption, chart, data, 320, [*lines, _SPREAD])
