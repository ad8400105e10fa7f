"""Lay a result out as the interactive page, or as a notebook's fragment."""

from base64 import b64encode

import numpy as np

from ..errors import DataError
from ..export import export
from ..export.equation import MAX_TERMS, equation
from ..export.summary import headline, honest_error
from ..model.fit_result import FitResult
from . import fit_charts, picture, search_charts
from .candidates import Candidates, most_points
from .document import render, render_page
from .figure import Figure
from .profiles import MOST_FEATURES, TRIMMED_FROM
from .scene import Scene

# An equation too long to print is folded into the page as code, up to these sizes.
_MOST_CODED_TERMS, _MOST_CODE_BYTES = 1500, 250_000


# Wild candidates overflow. They are drawn cut off, and their scores read "undefined".
@np.errstate(all="ignore")
def page(result: FitResult) -> str:
    scene, explored = Scene.of(result, most_points(result)), result.exploration
    candidates = explored and Candidates(scene, explored)
    sliding = explored is not None and bool(explored.etas.any())
    curves = [fit_charts.curve(scene, place, sliding) for place in range(len(scene.profiles))]
    main = curves[0] if scene.alone else None
    effects = [] if scene.alone else [fit_charts.effects_key(scene, sliding), *curves]
    if explored is not None and not scene.alone:
        main = fit_charts.predicted_against_actual(scene)
    details = _sliding_figures(scene, candidates) if candidates else []
    if len(result.by_degree) > 1:
        details.append(search_charts.error_by_degree(result))
    elif explored is not None and len(explored.etas) > 1:
        details.append(search_charts.error_along_eta(result, explored))
    if candidates and candidates.explored.freedom.size > 1 and result.cv is not None:
        details.append(search_charts.error_map(result, candidates.explored, candidates.kept))
    chosen = [search_charts.importance(result)] if result.importance else []
    if explored is not None and explored.trace is not None:
        chosen.append(search_charts.descent(explored.trace))
    return render_page(
        "report.html",
        [*([main] if main else []), *effects, *details, *chosen],
        result=result,
        answer=_answer(result),
        headline=headline(result),
        honest_error=honest_error(result),
        equation=equation(result),
        python=_python(result),
        main=main,
        effects=effects,
        effects_caption=_effects_caption(result),
        details=details,
        chosen=chosen,
        sliding=sliding,
        points_remark=scene.points.remark(result),
        candidates=candidates and candidates.payload(),
    )


def fragment(result: FitResult) -> str:
    return render(
        "notebook.html",
        result=result,
        answer=_answer(result),
        headline=headline(result),
        honest_error=honest_error(result),
        equation=equation(result),
        picture=b64encode(picture.png(result, scale=1.25)).decode(),
    )


def _answer(result: FitResult) -> str:
    """What was fitted and what it is worth, for a reader who knows neither η nor R²."""
    lowest = {0: "A constant", 1: "A linear model" if result.features[1:] else "A straight line"}
    shape = lowest.get(result.degree, f"A polynomial of degree {result.degree}")
    if result.degree and all(feature.kind == "text" for feature in result.features):
        shape = "A value for each category"
    score = result.test or result.nested or result.cv
    if score is None or score.r2 is None:
        return f"{shape} was fitted to {result.target}."
    rows = "on the test rows" if result.test else "on held-out rows"
    if score.r2 < 0.01:
        return f"{shape} predicts {result.target} no better than its mean does, {rows}."
    share = "over 99.9%" if score.r2 > 0.999 else f"{score.r2:.{int(score.r2 > 0.99)}%}"
    return f"{shape} accounts for {share} of the variation in {result.target}, {rows}."


def _python(result: FitResult) -> str | None:
    if not MAX_TERMS < result.n_terms <= _MOST_CODED_TERMS:
        return None
    try:
        code = export(result, "python")
    except DataError:
        return None  # The page points to `polyridge export`, which will give the reason.
    return code if len(code.encode()) <= _MOST_CODE_BYTES else None


def _sliding_figures(scene: Scene, candidates: Candidates) -> list[Figure]:
    figures, explored = [fit_charts.residuals(scene)], candidates.explored
    if len(explored.etas) > 1 and len(explored.basis.terms) > 1:
        etas, caption = explored.etas[candidates.kept], candidates.paths_caption
        figures.append(
            search_charts.coefficient_paths(scene.result, etas, candidates.knee, caption)
        )
    return figures


def _effects_caption(result: FitResult) -> str:
    typical = "the middle of its range" if result.exploration is None else "its median"
    said = f"The prediction as one feature changes, with each other one at {typical}"
    if any(feature.kind == "text" for feature in result.features):
        said += " or its commonest category"
    said += ". Where features move together, few rows lie on such a path, and the bands widen."
    if result.exploration is not None and result.rows >= TRIMMED_FROM:
        said += " Numbers and dates run over the middle 98% of the rows."
    if result.exploration is not None and result.exploration.etas.any():
        said += " Upright dashes are an unpenalized curve that swings far off the chart."
    if len(result.features) > MOST_FEATURES:
        which = "most important" if result.importance else "first"
        said += f" These are the {MOST_FEATURES} {which} of {len(result.features):,} features."
    return said
