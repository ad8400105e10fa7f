"""Charts of the search: errors by degree and η, coefficients along η, importance and descent."""

import math

import altair as alt
import numpy as np

from ..model.exploration import Exploration
from ..model.fit_result import FitResult
from ..solvers.descent import Trace
from ..support.arrays import Floats, Ints
from . import style
from .figure import Chart, Figure, Records, rows_of, source
from .profiles import MOST_FEATURES
from .style import HELD_OUT, HELD_OUT_FREE, TEST, TRAINING, Look

# Errors that differ by more than this factor get a logarithmic axis.
_LOGARITHMIC = 20
# The chart ends at this multiple of the error of predicting the mean.
_WILD = 1.6


def error_by_degree(result: FitResult) -> Figure:
    def column(key: str) -> Floats:
        return np.array([row[key].rmse if row[key] else np.nan for row in result.by_degree])

    errors = {TRAINING: column("train"), HELD_OUT: column("cv"), TEST: column("test")}
    explored = result.exploration
    caption = f"Each degree at its best η ({result.penalty} penalty)"
    if explored is not None and len(explored.etas) == 1:
        caption = f"Each degree at η = {result.eta:g} ({result.penalty} penalty)"
    elif explored is not None and explored.etas[0] == 0:
        errors[HELD_OUT_FREE] = explored.cv.rmse[:, 0]
        caption += ", and held out without a penalty too"
    caption += ". The upright line marks the chosen degree."
    degrees = np.array([row.degree for row in result.by_degree])
    chart, data = _errors("degrees", result, degree_x(degrees), degrees, errors, result.degree)
    return Figure("degrees", "Error by degree", caption, chart, data)


def error_along_eta(result: FitResult, explored: Exploration) -> Figure:
    degree, eta = explored.winner
    scores = {TRAINING: explored.train, HELD_OUT: explored.cv, TEST: explored.test}
    errors = {look: own.rmse[degree] for look, own in scores.items() if own is not None}
    x = _eta_x(explored.etas, result.penalty)
    chart, data = _errors("etas", result, x, np.arange(len(explored.etas)), errors, eta)
    caption = f"At degree {result.degree}. The upright line marks the chosen η."
    return Figure("etas", f"Error along η ({result.penalty} penalty)", caption, chart, data)


def error_map(result: FitResult, explored: Exploration, kept: Ints) -> Figure:
    """Held-out error of each degree at the η whose places are `kept`."""
    name, errors, etas = "map", explored.cv.rmse[:, kept], explored.etas[kept]
    degrees = np.array(explored.degrees)
    low, high = _error_span(result, errors, wild=1)
    x = _eta_x(etas, result.penalty)
    y = alt.Y("y:Q", scale=style.fixed((degrees[0] - 0.5, degrees[-1] + 0.5)))
    y = y.axis(_degree_axis(degrees))
    digits = ",.3~r" if 1e-3 < low < high < 1e9 else ".2~g"
    ends = [low, math.sqrt(low) * math.sqrt(high), high]
    colour = alt.Color(
        "rmse:Q",
        scale=alt.Scale(type="log", domain=[low, high], clamp=True, scheme="viridis", reverse=True),
        legend=alt.Legend(title="held-out RMSE", titleOrient="left", values=ends, format=digits),
    )
    cells = (
        source(name, "cells")
        .transform_filter("isValid(datum.error)")
        # The cells overlap a little, which leaves no seams between them.
        .transform_calculate(x="datum.place - 0.5", right="datum.place + 0.6")
        .transform_calculate(y="datum.degree - 0.5", top="datum.degree + 0.55")
        .transform_calculate(rmse=f"max(datum.error, {low!r})")
        .mark_rect(clip=True)
        .encode(x, y, alt.X2("right"), alt.Y2("top"), colour)
    )
    chart = alt.layer(
        cells,
        source(name, "setting").mark_point(size=260, color="white", strokeWidth=5).encode(x, y),
        source(name, "setting").mark_point(size=260, color=style.INK).encode(x, y),
        source(name, "winner")
        .mark_point(shape="diamond", size=130, fill=style.VERMILION, stroke=style.INK, opacity=1)
        .encode(x, y),
    )
    places, rows = np.meshgrid(np.arange(len(etas)), degrees)
    data = {
        "cells": rows_of(place=places.ravel(), degree=rows.ravel(), error=errors.ravel()),
        "winner": [{"x": int(kept.searchsorted(explored.winner[1])), "y": result.degree}],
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
        labelExpr=f"{labels}, '.4~g')",
        tickMinStep=1,
        tickCount=7,
        minExtent=44,
    )
    y, top = alt.Y("y:Q", axis=axis), max(result.by_degree[-1].degree, 2)
    colour = alt.Color(
        "degree:Q",
        scale=alt.Scale(domain=[1, top], scheme=alt.SchemeParams("viridis", extent=[0, 0.85])),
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


def importance(result: FitResult) -> Figure:
    name, ranked = "importance", result.importance[:MOST_FEATURES]
    rises = np.array([entry.rise for entry in ranked])
    names = style.named_axis(None, [entry.feature for entry in ranked], labelLimit=130)
    names["labelOverlap"], names["ticks"], names["labelPadding"] = False, False, 6
    axis = style.number_axis("rise in held-out RMSE", style.span_of(rises), 5)
    chart = (
        source(name, "bars")
        .mark_bar(color=style.BLUE, size=16)
        .encode(alt.X("rise:Q", axis=axis), alt.Y("place:O", axis=names))
    )
    caption = "How much worse the chosen model predicts without any term that holds the feature."
    caption += " Features that repeat each other all rank low."
    data = {"bars": rows_of(place=np.arange(len(ranked)), rise=rises)}
    return Figure(name, "What matters", caption, chart, data, max(90, 24 * len(ranked)))


def descent(trace: Trace) -> Figure:
    name, last = "descent", max(trace.steps[-1], 1)
    ticks = [0, *(10**power for power in range(len(str(last))))]
    x = alt.X("x:Q", scale=alt.Scale(type="symlog", domain=[0, last], nice=False))
    x = x.axis(title="step", values=ticks, format=",d")
    logarithmic = 0 < _LOGARITHMIC * min(*trace.costs, trace.least_cost) < trace.costs[0]
    scale = alt.Scale(type="log" if logarithmic else "linear", zero=False, padding=10, nice=False)
    y = alt.Y("y:Q", scale=scale, axis=alt.Axis(title="J", format=".6~g", tickCount=5))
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


def degree_x(degrees: Ints) -> alt.X:
    scale = style.fixed((degrees[0] - 0.5, degrees[-1] + 0.5))
    return alt.X("x:Q", scale=scale, axis=_degree_axis(degrees))


def _degree_axis(degrees: Ints) -> alt.Axis:
    values = degrees[:: math.ceil(len(degrees) / 13)].tolist()
    return alt.Axis(title="degree", values=values, format="d", grid=False)


def _eta_x(etas: Floats, penalty: str) -> alt.X:
    scale = style.fixed((-0.5, len(etas) - 0.5))
    return alt.X("x:Q", scale=scale, axis=style.eta_axis(etas, penalty))


def _error_span(result: FitResult, errors: Floats, wild: float) -> style.Span:
    """A positive range for errors, less the wild ones and those that are only rounding."""
    mean_only = math.hypot(result.y_deviation, 0 if result.intercept else result.y_mean) or 1.0
    known = errors[np.isfinite(errors)]
    chosen = [score.rmse for score in (result.train, result.cv, result.test) if score]
    real = known[known > 1e-11 * mean_only]
    low = float(real.min()) if len(real) else 1e-3 * mean_only
    ceiling = wild * max(mean_only, min(max(chosen), _LOGARITHMIC * mean_only))
    return low, max(min(float(known.max(initial=0)), ceiling), 1.01 * low)


def _errors(
    name: str, result: FitResult, x: alt.X, at: Ints, errors: dict[Look, Floats], chosen: int
) -> tuple[Chart, dict[str, Records]]:
    """Lines of RMSE. Wild ones leave by the top, and exact fits lie on the floor."""
    errors = {look: values for look, values in errors.items() if np.isfinite(values).any()}
    low, high = _error_span(result, np.array(list(errors.values())), _WILD)
    axis = alt.Axis(title="RMSE", format=".6~g", tickCount=5)
    if high > _LOGARITHMIC * low:
        floor, scale = low / 2, alt.Scale(type="log", domain=[low / 2, high * 1.5], nice=False)
        decades = range(math.ceil(math.log10(floor)), math.floor(math.log10(high * 1.5)) + 1)
        axis["values"] = [float(f"1e{power}") for power in decades]
    else:
        floor, scale = 0, style.fixed((0, high * 1.08))
    y, (colour, shape) = alt.Y("y:Q", scale=scale, axis=axis), style.keyed(list(errors))
    lines = source(name, "errors").encode(x, y, colour)
    chart = alt.layer(
        source(name, "chosen").mark_rule(color=style.GREY).encode(x),
        lines.mark_line(strokeWidth=1.6, clip=True),
        lines.mark_point(filled=True, opacity=1, size=40, clip=True).encode(shape),
    )
    rows = [
        row
        for look, values in reversed(errors.items())
        for row in rows_of(x=at, y=np.clip(values, floor, 100 * high), series=look.label)
    ]
    return chart, {"errors": rows, "chosen": [{"x": chosen}]}
