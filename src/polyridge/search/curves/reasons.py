"""Say what was chosen for a curve, with the flag that pins each choice."""

from collections.abc import Iterator

import numpy as np

from ...features.encoder import Encoder
from ...features.transforms import restored
from ...model.fit_result import Chosen
from ...support.text import counted
from ...support.wording import option
from ...terms.hinges import Hinges
from ...terms.weekdays import Weekdays
from ..task import Task
from .ends import Onward
from .score import Curve
from .search import Found
from .waves import periods_of

_MOST_LISTED = 6


def about_curve(found: Found, task: Task) -> Iterator[Chosen]:
    """`task` has the scales. The gain is that of all these choices together."""
    said = [*_about_scales(found.curve, task.encoder)]
    # A short equation picks its own terms, and breaks that were named are not chosen.
    said += () if task.settings.short or task.settings.pieces else _about_terms(found.curve, task)
    gain = _gain(found)
    gain = f", which {gain}." if len(said) == 1 else f"; with the other choices, that {gain}."
    return (Chosen(flag, why + gain) for flag, why in said)


def knots_of(curve: Curve, encoder: Encoder) -> tuple[float, ...]:
    """In the feature's own units, and to six digits if they were rounded on another scale."""
    scale = encoder.features[0].transform
    hinges = (own for (own,) in curve.trend if isinstance(own, Hinges))
    knots = [knot for own in hinges for knot in restored(scale, own.knots).tolist()]
    return tuple(sorted({float(f"{knot:.6g}") if scale else knot for knot in knots}))


def _about_scales(curve: Curve, encoder: Encoder) -> Iterator[tuple[str | None, str]]:
    scales, weights = curve.frame.scales, curve.frame.row_weights
    for name, scale in (encoder.features[0].name, scales.x), (encoder.target, scales.y):
        if scale:
            flag = option("--transform", f"{name}={scale}")
            yield flag, f"The curve is simpler on the scale {scale.label(name)}"
    if law := scales.law:
        growth = _short((weights.max() / weights.min()) ** 0.5)
        why = f"The noise grows {growth}-fold, so rows are weighted by {law.described}"
        yield option("--weights", law.described), why


def _about_terms(curve: Curve, task: Task) -> Iterator[tuple[str | None, str]]:
    feature = task.encoder.features[0]
    if places := [feature.written(knot) for knot in knots_of(curve, task.encoder)]:
        steps = any(isinstance(own, Hinges) and not own.powers.all() for (own,) in curve.trend)
        # Pieces join, and stand alone. After a space, a negative break would be read as a flag.
        pins = feature.kind == "number" and not (steps or curve.cycles)
        flag = "--pieces" + ("=" if places[0].startswith("-") else " ") + ",".join(places)
        where = f"{feature.name} = {', '.join(places)}"
        where = where if len(places) <= _MOST_LISTED else counted(len(places), "knot")
        yield flag if pins else None, f"The curve bends{' or steps' * steps} at {where}"
    for period in (own for own in periods_of(curve.cycles) if own not in task.periods_of(0)):
        unit = (" day" + "s" * (period != 1)) if feature.kind == "date" else f" of {feature.name}"
        flag = option("--period", f"{feature.name}={period!r}".removesuffix(".0"))
        yield flag, f"A cycle repeats every {period:.6g}{unit}"
    if any(isinstance(own, Weekdays) for part in curve.cycles for own in part):
        yield None, "The day of the week matters"


def about_replicates(found: Found, encoder: Encoder) -> Chosen:
    points, name = found.curve.frame.points, encoder.features[0].name
    exact = len(np.unique(points.x)) == len(points)
    return Chosen(
        option("--groups", name) if exact else None,
        f"The {len(points.x):,} rows are replicates at {len(points):,} values of {name}, each held "
        "out whole, so that no row is given away by its twin.",
    )


def about_bad_rows(n_rows: int) -> Chosen:
    said = "misses" if n_rows == 1 else "miss"
    return Chosen(
        "--robust",
        f"Set aside {counted(n_rows, 'row')} that {said} the others' curve by far more than noise.",
    )


def about_onward(onward: Onward, has_cycles: bool) -> Chosen:
    how = f"keeps the slope of the last {onward.window:.0%} of the range"
    if onward.window in (0, 1):
        how = "keeps its overall slope" if onward.window else "stays level"
    return Chosen(
        None if onward.window or has_cycles else "--extrapolation constant",
        f"Past the last row the trend {how}: in held-out forecasts, following its tangent missed "
        f"by {_short(onward.gain)} times as much.",
    )


def about_gaps(n_gaps: int) -> Chosen:
    return Chosen(
        None, f"A straight line bridges {counted(n_gaps, 'wide gap')}, where the curve would swing."
    )


def _gain(found: Found) -> str:
    """A score is a sum over the rows of 2·log of the error that each can expect."""
    gained = found.plain.score - found.curve.score + found.curve.charge - found.plain.charge
    ratio = float(np.exp(gained / 2 / len(found.curve.frame.row_z)))
    if ratio < 1.005:
        return "predicts about as well as a plain polynomial"
    by = f"{_short(ratio)}-fold" if ratio >= 2 else f"by {1 - 1 / ratio:.0%}"
    return f"cuts a typical row's error {by}"


def _short(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"
