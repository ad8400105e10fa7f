"""Lay a result out as the interactive page, or as a notebook's fragment."""

from base64 import b64encode
from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import DrawingError
from ..export.equation import MAX_TERMS, equation
from ..model.fit_result import FitResult
from ..notes.sentences import headline, honest_error, r2_text, residual_figures, rounded
from ..support.wording import option
from . import bar_charts, explaining, fit_charts, residual_charts, search_charts, tables, words
from .candidates import Candidates, most_points
from .document import render, render_page
from .engine import drawn
from .figure import Figure
from .picture import picture_spec
from .scene import Scene, grid_of, is_learned

# Words a message that names flags for the front end that asked for the page.
Wording = Callable[[str], str]
# A plain polynomial's equation is on the page up to these sizes, though too long for the terminal.
_MOST_TERMS, _MOST_BYTES = 4000, 250_000


# Wild candidates overflow. They are drawn cut off, and their scores read "undefined".
@np.errstate(all="ignore")
def page(result: FitResult, worded: Wording = str) -> str:
    scene, explored = Scene.of(result, most_points(result)), grid_of(result)
    candidates = None if explored is None else Candidates(scene, explored)
    details = _details(scene, candidates)
    lines = equation(result, MAX_TERMS if is_learned(result) else _MOST_TERMS)
    lines = lines if sum(map(len, lines)) <= _MOST_BYTES else equation(result)
    explained, caption = not scene.alone and len(scene.points) > 0, scene.points.remark(result)
    main = residual_charts.predicted_against_actual(scene) if explained else None
    if scene.alone:
        main = fit_charts.curve(scene, compared=explored is not None and bool(explored.etas.any()))
        caption = f"{words.bands(result)} {caption}"
    effects = [] if scene.alone else explaining.effect_charts(scene)
    return render_page(
        "report.html",
        [*([main] if main else []), *effects, *details],
        **_sentences(result, worded),
        subject=words.subject(result),
        main=main,
        effects=effects,
        effects_caption=words.effects(result),
        explanations=explaining.explanations(scene) if explained else None,
        caption=caption,
        privacy=words.privacy(len(scene.points)),
        details=details,
        candidates=candidates and candidates.payload(),
        pattern=_pattern(result, worded),
        rmse_name=words.rmse_name(result),
        scores=words.scores(result),
        facts=words.facts(result) + words.row_figures(scene),
        tables=tables.of_model(scene),
        equation=lines,
        long=result.n_terms > MAX_TERMS,
        copyable=" = " in lines[0],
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
    said["residual_figures"] = residual_figures(result)
    return render("notebook.html", **said, equation=equation(result), picture=picture)


def _sentences(result: FitResult, worded: Wording) -> dict[str, Any]:
    return {
        "result": result,
        "answer": words.answer(result),
        "headline": headline(result),
        "honest_error": honest_error(result),
        "disagreement": words.disagreement(result),
        "validity": words.validity(result),
        "choices": [(own.flag and worded(own.flag), worded(own.why)) for own in result.choices],
        "messages": [worded(message) for message in result.warnings],
    }


def _pattern(result: FitResult, worded: Wording) -> str:
    """The settings that give a candidate, with blanks for sliders.js to fill."""
    settings = [worded("--degree 0")[:-1] + "{degree}", worded("--eta 0")[:-1] + "{eta}"]
    settings.append(worded(f"--penalty {result.penalty}"))
    transforms = result.predictor.encoder.transforms
    if worded("--eta 0") == "--eta 0":
        named = (option("--transform", f"{name}={kind}") for name, kind in transforms.items())
        return " ".join([*settings, *named])
    return ", ".join([*settings, *[f"transform={transforms}"] * bool(transforms)])


def _details(scene: Scene, candidates: Candidates | None) -> list[Figure]:
    result = scene.result
    figures = [] if scene.alone else [bar_charts.ranking(result)]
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
    return figures + ([search_charts.descent(explored.trace)] if explored.trace else [])
