"""Lay a result out as the interactive page, or as a notebook's fragment."""

from base64 import b64encode
from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import DataError, DrawingError
from ..export import export
from ..export.equation import MAX_TERMS, equation
from ..model.fit_result import FitResult
from ..notes.sentences import headline, honest_error, r2_text, residual_figures, rounded
from ..support.wording import option
from . import bar_charts, fit_charts, residual_charts, search_charts, tables, words
from .candidates import Candidates, most_points
from .document import render, render_page
from .engine import drawn
from .figure import Figure
from .picture import picture_spec
from .scene import Scene, grid_penalty

# Words a message that names flags for the front end that asked for the page.
Wording = Callable[[str], str]
# An equation too long for the terminal is in the page, and as code too, up to these sizes.
_MOST_TERMS, _MOST_CODED_TERMS, _MOST_BYTES = 4000, 1500, 250_000


# Wild candidates overflow. They are drawn cut off, and their scores read "undefined".
@np.errstate(all="ignore")
def page(result: FitResult, worded: Wording = str) -> str:
    scene, explored = Scene.of(result, most_points(result)), result.exploration
    candidates = None if explored is None else Candidates(scene, explored)
    sliding = explored is not None and bool(explored.etas.any())
    curves = [fit_charts.curve(scene, place, sliding) for place in range(len(scene.profiles))]
    main, effects = (curves[0], []) if scene.alone else (None, curves)
    if not scene.alone and len(scene.points):
        main = residual_charts.predicted_against_actual(scene)
    details, chosen, held = _details(scene, candidates), _chosen(result), tables.held_values(result)
    bands = words.bands(result)
    if result.predictor.uncertainty and explored and explored.freedom.size > 1:
        bands += " They are drawn for the chosen model only."
    swings = " Upright dashes are an unpenalized curve that swings far off the chart." * sliding
    lines = _equation(result)
    return render_page(
        "report.html",
        [*([main] if main else []), *effects, *details, *chosen],
        **_sentences(result, worded),
        subject=words.subject(result),
        main=main,
        effects=[(own, f"Held at {held[own.title]} in the other charts.") for own in effects],
        effects_key=fit_charts.curve_looks(scene, sliding),
        effects_caption=words.effects(result) + swings,
        bands=bands,
        points_remark=scene.points.remark(result),
        details=details,
        chosen=chosen,
        candidates=candidates and candidates.payload(),
        pattern=_pattern(result, worded),
        rmse_name=words.rmse_name(result),
        scores=words.scores(result),
        facts=words.facts(result),
        tables=tables.of_model(result),
        features=None if scene.alone else tables.features(result),
        equation=lines,
        long=result.n_terms > MAX_TERMS,
        copyable=" = " in lines[0],
        python=_python(result),
        rounded=rounded,
        r2_text=r2_text,
    )


def fragment(result: FitResult, worded: Wording) -> str:
    """If the picture cannot be drawn, the rest is still worth showing."""
    said, picture = _sentences(result, worded), ""
    try:
        picture = b64encode(drawn(picture_spec(result), "png", scale=1.1)).decode()
    except DrawingError as error:
        said["messages"].append(str(error))
    return render("notebook.html", **said, equation=equation(result), picture=picture)


def _sentences(result: FitResult, worded: Wording) -> dict[str, Any]:
    return {
        "result": result,
        "answer": words.answer(result),
        "headline": headline(result),
        "honest_error": honest_error(result),
        "disagreement": words.disagreement(result),
        "validity": words.validity(result),
        "residual_figures": residual_figures(result),
        "messages": [worded(message) for message in result.warnings],
    }


def _pattern(result: FitResult, worded: Wording) -> str:
    """The settings that give a candidate, with blanks for sliders.js to fill."""
    settings = [worded("--degree 0")[:-1] + "{degree}", worded("--eta 0")[:-1] + "{eta}"]
    settings.append(worded(f"--penalty {grid_penalty(result)}"))
    transforms = result.predictor.encoder.transforms
    if worded("--eta 0") == "--eta 0":
        named = (option("--transform", f"{name}={kind}") for name, kind in transforms.items())
        return " ".join([*settings, *named])
    return ", ".join([*settings, *[f"transform={transforms}"] * bool(transforms)])


def _equation(result: FitResult) -> list[str]:
    lines = equation(result, _MOST_TERMS)
    return lines if sum(map(len, lines)) <= _MOST_BYTES else equation(result)


def _python(result: FitResult) -> str | None:
    if not MAX_TERMS < result.n_terms <= _MOST_CODED_TERMS:
        return None
    try:
        code = export(result, "python")
    except DataError:
        return None  # The page points to `polyridge export`, which will give the reason.
    return code if len(code.encode()) <= _MOST_BYTES else None


def _details(scene: Scene, candidates: Candidates | None) -> list[Figure]:
    result, figures = scene.result, []
    if len(scene.points):
        figures.append(residual_charts.residuals(scene))
        if residual_charts.has_weighted_residuals(result):
            figures.append(residual_charts.residuals(scene, weighted=True))
    figures += search_charts.main_error_chart(result)
    if candidates is None:
        return figures
    explored = candidates.explored
    if explored.freedom.size > 1 and np.isfinite(explored.cv.rmse).any():
        figures.append(search_charts.error_map(result, explored, candidates.kept))
    if len(explored.etas) > 1 and len(explored.powers) > 1:
        etas, caption = explored.etas[candidates.kept], candidates.paths_caption
        figures.append(search_charts.coefficient_paths(result, etas, candidates.knee, caption))
    return figures


def _chosen(result: FitResult) -> list[Figure]:
    figures = [bar_charts.importance(result)] if result.importance else []
    if len(result.features) > 1 and any(entry.total for entry in result.sensitivity or ()):
        figures.append(bar_charts.sensitivity(result))
    if result.exploration is not None and result.exploration.trace is not None:
        figures.append(search_charts.descent(result.exploration.trace))
    return figures
