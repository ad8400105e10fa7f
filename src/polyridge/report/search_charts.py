"""Charts of the search: errors by degree, η and size, coefficients along η, and descent."""

import math
from typing import TYPE_CHECKING

import altair as alt
import numpy as np

from ..model.exploration import Exploration
from ..model.fit_result import FitResult
from ..support.arrays import Floats, Ints
from . import axes, style
from .figure import Figure, rows_of, source
from .scene import grid_of, is_learned
from .style import HELD_OUT, HELD_OUT_FREE, TEST, TRAINING, Look
from .words import rmse_name

if TYPE_CHECKING:
    from ..solvers.descent import Trace

# Errors that differ by more than this factor get a logarithmic axis.
_LOGARITHMIC = 20
# The chart ends at this multiple of the error of predicting the mean.
_WILD = 1.6


def main_error_chart(result: FitResult) -> list[Figure]:
    """The error against whatever was searched, if anything was."""
    if is_learned(result):
        return [error_by_terms(result)] if len(result.by_terms or ()) > 1 else []
    if len(result.by_degree) > 1:
        return [error_by_degree(result)]
    if (explored := grid_of(result)) is not None and len(explored.etas) > 1:
        return [error_along_eta(result, explored, *explored.winner)]
    return []


def error_by_degree(result: FitResult) -> Figure:
    def column(key: str) -> Floats:
        return np.array([row[key].rmse if row[key] else np.nan for row in result.by_degree])

    errors = {TRAINING: column("train"), HELD_OUT: column("cv"), TEST: column("test")}
    explored, etas = result.exploration, {row.eta for row in result.by_degree}
    at = f"η = {etas.pop():g}" if len(etas) == 1 else "its best η"
    caption = f"Each degree at {at} ({result.penalty} penalty)"
    if explored is not None and len(explored.etas) > 1 and explored.etas[0] == 0:
        errors[HELD_OUT_FREE] = explored.cv.rmse[:, 0]
        caption += ", and held out without a penalty too"
    degrees = np.array([row.degree for row in result.by_degree])
    words = "degrees", "Error by degree", f"{caption}. The upright line marks the chosen degree."
    return _errors(words, result, degree_x(degrees), degrees, errors, result.degree)


def error_along_eta(result: FitResult, explored: Exploration, degree: int, eta: int) -> Figure:
    """At these places in the grid."""
    scores = {TRAINING: explored.train, HELD_OUT: explored.cv, TEST: explored.test}
    errors = {look: own.rmse[degree] for look, own in scores.items() if own is not None}
    penalty, places = result.penalty, np.arange(len(explored.etas))
    caption = f"At degree {explored.degrees[degree]}. The upright line marks its best η."
    words = "etas", f"Error along η ({penalty} penalty)", caption
    return _errors(words, result, _eta_x(explored.etas, penalty), places, errors, eta)


def error_by_terms(result: FitResult) -> Figure:
    sizes = np.array([row.terms for row in result.by_terms or ()])
    errors = np.array([row.cv.rmse if row.cv else np.nan for row in result.by_terms or ()])
    caption = "The best equation found of each length. The upright line marks the chosen one."
    words, x = ("sizes", "Error by number of terms", caption), degree_x(sizes, "terms")
    return _errors(words, result, x, sizes, {HELD_OUT: errors}, result.n_terms)


def error_map(result: FitResult, explored: Exploration, kept: Ints) -> Figure:
    """Held-out error of each degree at the η whose places are `kept`."""
    name, errors, etas = "map", explored.cv.rmse[:, kept], explored.etas[kept]
    degrees = np.array(explored.degrees)
    low, high = _error_span(result, errors, wild=1)
    x = _eta_x(etas, result.penalty)
    y = alt.Y("y:Q", scale=axes.fixed((degrees[0] - 0.5, degrees[-1] + 0.5)))
    y = y.axis(_degree_axis(degrees))
    digits = ",.3~r" if 1e-3 < low < high < 1e9 else ".2~g"
    ends = [low, math.sqrt(low) * math.sqrt(high), high]
    colour = alt.Color(
        "rmse:Q",
        scale=alt.Scale(type="log", domain=[low, high], clamp=True, scheme="viridis", reverse=True),
        legend=alt.Legend(title=rmse_name(result), titleOrient="left", values=ends, format=digits),
    )
    tip = (
        f"'degree ' + datum.degree + ', η = ' + format({etas.tolist()}[datum.place], '.3~g')"
        " + ': ' + format(datum.error, '.5~g')"
    )
    cells = (
        source(name, "cells")
        .transform_filter("isValid(datum.error)")
        # The cells overlap a little, which leaves no seams between them.
        .transform_calculate(x="datum.place - 0.5", right="datum.place + 0.6")
        .transform_calculate(y="datum.degree - 0.5", top="datum.degree + 0.55")
        .transform_calculate(rmse=f"max(datum.error, {low!r})")
        .transform_calculate(tip=tip)
        .mark_rect(clip=True)
        .encode(x, y, alt.X2("right"), alt.Y2("top"), colour, alt.Tooltip("tip:N"))
    )
    chart = alt.layer(
        cells,
        source(name, "setting").mark_point(size=260, color="white", strokeWidth=5).encode(x, y),
        source(name, "setting").mark_point(size=260, color="black").encode(x, y),
        source(name, "winner")
        .mark_point(shape="diamond", size=130, fill=style.VERMILION, stroke="black", opacity=1)
        .encode(x, y),
    )
    places, rows = np.meshgrid(np.arange(len(etas)), degrees)
    data = {
        "cells": rows_of(place=places.ravel(), degree=rows.ravel(), error=errors.ravel()),
        "winner": rows_of(x=[kept.searchsorted(explored.winner[1])], y=degrees[explored.winner[0]]),
        "setting": [],
    }
    caption = (
        "Lighter is better, and a blank has no score. The diamond is the winner: the search "
        "prefers a simpler model unless a more flexible one is clearly better."
    )
    return Figure(name, "Held-out error by degree and η", caption, chart, data)


def coefficient_paths(result: FitResult, etas: Floats, knee: float, caption: str) -> Figure:
    """The page fills it for the slider's degree. `candidates.squeezed` gives the heights."""
    name, x = "paths", _eta_x(etas, result.penalty)
    size = f"{knee!r} * pow(10, abs(datum.value) - 1)"
    labels = f"datum.value % 1 ? '' : format(datum.value && datum.value / abs(datum.value) * {size}"
    axis = alt.Axis(
        title="coefficient",
        labelExpr=f"{labels}, '.5~g')",
        tickMinStep=1,
        tickCount=7,
        minExtent=44,
    )
    y, top = alt.Y("y:Q", axis=axis), max(result.by_degree[-1].degree, 2)
    colour = alt.Color(
        "degree:Q",
        scale=alt.Scale(domain=[1, top], scheme=alt.SchemeParams("viridis", extent=[0.35, 0.9])),
        legend=alt.Legend(title="term's degree", titleOrient="left", format="d", tickMinStep=1),
    )
    chart = alt.layer(
        source(name, "zero").mark_rule(color=style.GREY).encode(y),
        source(name, "lines").mark_line(strokeWidth=1.5).encode(x, y, colour, alt.Detail("term:N")),
        source(name, "setting").mark_rule(color=style.INK).encode(x),
    )
    title = f"Coefficients along η ({result.penalty} penalty)"
    # One point draws no line, and spares Vega a warning that it has nothing to scale.
    origin = [{"x": 0, "y": 0, "term": 0, "degree": 1}]
    return Figure(name, title, caption, chart, {"zero": origin, "lines": origin, "setting": []})


def descent(trace: "Trace") -> Figure:
    name, last = "descent", max(trace.steps[-1], 1)
    ticks = [0, *(10**power for power in range(len(str(last))))]
    x = alt.X("x:Q", scale=alt.Scale(type="symlog", domain=[0, last], nice=False))
    x = x.axis(title="step", values=ticks, format=",d")
    y = axes.Ruler.around(np.append(trace.costs, trace.least_cost), logarithmic=True).y("J", 150)
    chart = alt.layer(
        source(name, "least").mark_rule(color=style.GREY, strokeDash=style.DASH).encode(y),
        source(name, "costs").mark_line(color=style.BLUE, point=last < 20).encode(x, y),
    )
    ending = "converged" if trace.converged else "had not converged"
    caption = (
        f"J from θ = 0, with a step size of {trace.step_size:.3g}. It {ending} after "
        f"{trace.steps[-1]:,} steps. The dashed line is the exact minimum."
    )
    data = {"costs": rows_of(x=trace.steps, y=trace.costs), "least": rows_of(y=[trace.least_cost])}
    return Figure(name, "Gradient descent", caption, chart, data)


def degree_x(degrees: Ints, title: str = "degree") -> alt.X:
    scale = axes.fixed((degrees[0] - 0.5, degrees[-1] + 0.5))
    return alt.X("x:Q", scale=scale, axis=_degree_axis(degrees, title))


def _degree_axis(degrees: Ints, title: str = "degree") -> alt.Axis:
    values = degrees[:: math.ceil(len(degrees) / 13)].tolist()
    return alt.Axis(title=title, values=values, format="d", grid=False)


def _eta_x(etas: Floats, penalty: str) -> alt.X:
    scale = axes.fixed((-0.5, len(etas) - 0.5))
    return alt.X("x:Q", scale=scale, axis=axes.eta_axis(etas, penalty))


def _error_span(result: FitResult, errors: Floats, wild: float) -> axes.Span:
    """A positive range for errors, less the wild ones and those that are only rounding."""
    mean_only = math.hypot(result.y_deviation, 0 if result.intercept else result.y_mean) or 1.0
    known = errors[np.isfinite(errors)]
    chosen = [score.rmse for score in (result.train, result.cv, result.test) if score]
    real = known[known > 1e-11 * mean_only]
    low = float(real.min()) if len(real) else 1e-3 * mean_only
    ceiling = wild * max(mean_only, min(max(chosen), _LOGARITHMIC * mean_only))
    return low, max(min(float(known.max(initial=0)), ceiling), 1.01 * low)


def _errors(
    words: tuple[str, str, str],
    result: FitResult,
    x: alt.X,
    at: Ints,
    errors: dict[Look, Floats],
    chosen: int,
) -> Figure:
    """Lines of RMSE. Wild ones leave by the top, and exact fits lie on the floor.

    `words` are the figure's name, title and caption.
    """
    name, (low, high) = words[0], _error_span(result, np.concatenate([*errors.values()]), _WILD)
    # The key lists only lines that are in view.
    errors = {look: values for look, values in errors.items() if (values <= high).any()}
    ruler = axes.Ruler((0, high * 1.08))
    if high > _LOGARITHMIC * low:
        ruler = axes.Ruler((low / 2, high * 1.5), "log")
    floor, y = ruler.span[0], ruler.y(rmse_name(result), 170)
    colour, shape = style.keyed(list(errors))
    lines = source(name, "errors").encode(x, y, colour)
    dots = lines.mark_point(filled=True, opacity=1, size=40, clip=True)
    chart = alt.layer(
        source(name, "chosen").mark_rule(color=style.GREY).encode(x),
        lines.mark_line(strokeWidth=1.6, clip=True),
        dots.encode(shape, alt.Tooltip("error:Q", format=".5~g")),
    )
    rows = [
        row
        for look, own in reversed(errors.items())
        for row in rows_of(x=at, y=np.clip(own, floor, 100 * high), error=own, series=look.label)
    ]
    return Figure(*words, chart, {"errors": rows, "chosen": [{"x": chosen}]}, key=list(errors))
