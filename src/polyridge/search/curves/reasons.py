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
from .cycles import periods_of
from .ends import Onward
from .search import Found, Options

_MOST_LISTED = 6


def about_curve(found: Found, options: Options, encoder: Encoder) -> Iterator[Chosen]:
    """`encoder` has the scales. The gain is that of all these choices together."""
    curve, feature = found.curve, encoder.features[0]
    scales, said = curve.frame.scales, list[tuple[str | None, str]]()
    for name, scale in (feature.name, scales.x), (encoder.target, scales.y):
        if scale:
            flag = option("--transform", f"{name}={scale}")
            said.append((flag, f"The curve is simpler on the scale {scale.label(name)}"))
    if law := scales.law:
        flag, growth = (
            None if law.floor else f"--weights {law.name}",
            np.sqrt(curve.frame.row_weights),
        )
        ratio = _short(growth.max() / growth.min())
        said.append(
            (flag, f"The noise grows {ratio}-fold, so rows are weighted by {law.described}")
        )
    for hinges in (own for (own,) in curve.trend if isinstance(own, Hinges)):
        knots = np.unique(restored(feature.transform, hinges.knots))
        places = [
            feature.written(knot, abs(knot) / 1e6 * bool(feature.transform)) for knot in knots
        ]
        pins = hinges.powers.all() and feature.kind == "number" and not curve.cycles
        verb = "changes" if hinges.powers.all() else "bends or steps"
        where = f"{feature.name} = {', '.join(places)}"
        where = where if len(knots) <= _MOST_LISTED else counted(len(knots), "knot")
        said.append(
            (
                f"--pieces={','.join(places)}".replace("=", " ", 1 - places[0].startswith("-"))
                if pins
                else None,
                f"The curve {verb} at {where}",
            )
        )
    for period in (own for own in periods_of(curve.cycles) if own not in options.periods):
        flag, days = option("--period", f"{feature.name}={period:.12g}"), feature.kind == "date"
        length = f"{period:.6g}" + (" day" + "s" * (period != 1)) * days
        said.append((flag, f"A cycle repeats every {length} of {feature.name}"))
    if any(isinstance(own, Weekdays) for part in curve.cycles for own in part):
        said.append((None, "The day of the week matters"))
    gain = _gain(found)
    gain = f", which {gain}." if len(said) == 1 else f"; with the other choices, that {gain}."
    yield from (Chosen(flag, why + gain) for flag, why in said)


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
    how = {0: "stays level", 1: "keeps its overall slope"}.get(onward.window, how)  # type: ignore[call-overload]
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
