"""From a reading of the target back to the feature that gave it, in the user's own units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ...errors import DataError
from ...features.columns import Values
from ...features.transforms import restored, transformed
from ...support.arrays import Flags, Floats, Ints
from ..predictor import Predictor
from ..scores import Keyed, finite
from .inverse_limits import ReadingBand
from .parts import Split, terms_in
from .roots import Path
from .sections import EPSILON

if TYPE_CHECKING:
    from ..fit_result import FitResult

# Readings are solved this many at a time, so that the working arrays stay in the cache.
# They are fewer where the curve has so many stretches that those would hold more values than this.
_BLOCK_ROWS, _BLOCK_VALUES = 2**15, 2**22
# A curve of more stretches than this is cycles, whose first turns are enough for a remark.
_FIRST_STRETCHES = 300


@dataclass(frozen=True)
class Root(Keyed):
    """An x that gives y, and the stretch around it where y lies within the prediction band.

    A limit is None if it is unbounded or was not asked for.
    """

    x: float
    lower: float | None = None
    upper: float | None = None
    extrapolated: bool = False


@dataclass(frozen=True)
class Measurement:
    """What the limits need to know: a reading is the mean of `replicates`, each of this weight."""

    level: float | None = None
    weight: float | None = None
    replicates: int = 1


@dataclass(frozen=True, eq=False)
class Solved:
    """For each reading: how many solutions it has, and its only one or NaN.

    extrapolated: no solution lies in range, or another feature is out of range or unseen.
    The limits are infinite where they are unbounded, and empty without a level.
    """

    solution: Floats
    solutions: Ints
    extrapolated: Flags
    lower: Floats
    upper: Floats


def invert(
    predictor: Predictor, y: float, measurement: Measurement, beyond: bool = False
) -> list[Root]:
    """Every solution of f(x) = y in the training range, and the nearest `beyond` it, ascending."""
    features = predictor.features
    if len(features) != 1 or features[0].kind == "text":
        names = ", ".join(repr(feature.name) for feature in features)
        raise DataError(
            f"Finding x from y alone takes a model of one feature, a number or a date, and this "
            f"one has {names}. To solve for one feature given the others, put the readings in a "
            "table, for `polyridge invert MODEL --readings FILE` or the model's invert_rows."
        )
    if beyond and predictor.extrapolation in ("error", "constant"):
        raise DataError(
            f"--beyond needs a curve outside the training range, and this model's extrapolation is "
            f"{predictor.extrapolation!r}. Fit again with --extrapolation linear."
        )
    path, z = own_path(predictor), _readings(predictor, np.array([y]))
    inputs = path.within(z[0])
    if len(inputs) and path.level.all() and np.ptp(path.heights) <= path.rounding[0]:
        raise DataError(
            f"The model is the constant {y:g}, so every x gives it. "
            "Fit again with a degree of 1 or more."
        )
    outer = [_beyond(predictor, 0, path, z, side) for side in (-1, 1) if beyond]
    inputs = np.concatenate([inputs, *(found[~np.isnan(found)] for found in outer)])
    lower = upper = np.full(len(inputs), np.nan)
    if measurement.level is not None and predictor.uncertainty is not None:
        band = _band(predictor, path, z, measurement, None, np.zeros(1))
        lower, upper = _limits(0, band, inputs, np.zeros(len(inputs), dtype=np.int64))
    outside = (inputs < path.ends[0]) | (inputs > path.ends[1])
    values = restored(features[0].transform, inputs)
    return [
        Root(float(values[at]), finite(lower[at]), finite(upper[at]), bool(outside[at]))
        for at in values.argsort()
    ]


def invert_rows(
    predictor: Predictor,
    place: int,
    others: Sequence[Values],
    y: Floats,
    measurement: Measurement,
    weights: Floats | None = None,
) -> Solved:
    """Solve each row for the feature at `place`, given a column of each of the others.

    A row is left unsolved if it has a blank that would be filled from the unknown.
    """
    encoder, n_rows = predictor.encoder, len(y)
    z, flagged, further = _readings(predictor, y), np.zeros(n_rows, dtype=bool), np.zeros(n_rows)
    if others:
        at = int(encoder.firsts[place])
        # Any value in range can stand in for the unknown.
        unknown = np.full(n_rows, predictor.range_of(place)[0])
        encoded = encoder.encode([*others[:place], unknown, *others[place:]])
        marks = encoder.firsts[encoder.filled_from(place)] + 1
        x, tied = encoded.x, encoded.x[marks].any(axis=0)
        unusable = encoded.blank | encoded.undefined | tied
        x[at], x[:, unusable] = predictor.domain.centre[at], predictor.domain.lower[:, None]
        outside = predictor.domain.outside(x)
        if predictor.extrapolation == "error" and outside.any():
            raise predictor.out_of_range(x[:, outside.argmax()])
        flagged = np.logical_or.reduce([outside, encoded.undefined, *encoded.unseen.values()])
        flagged &= ~tied
        z, whole = np.where(unusable, np.nan, z), path_of(predictor, at, x)
        further = further if measurement.level is None else predictor.unseen_spread(encoded)
    else:
        whole = own_path(predictor)

    inputs, counts = np.full(n_rows, np.nan), np.zeros(n_rows, dtype=np.int64)
    lower, upper = np.full((2, n_rows * (measurement.level is not None)), np.nan)
    n_values = len(whole.stretches.lower) * (whole.split.order + 1)
    size = min(_BLOCK_ROWS, 1 + _BLOCK_VALUES // n_values)
    for start in range(0, n_rows, size):
        block = slice(start, start + size)
        path, found, count = whole[block], inputs[block], counts[block]
        found[:], count[:] = path.single(z[block])
        if len(none := np.flatnonzero((count == 0) & ~np.isnan(y[block]))):
            below, above = (
                _beyond(predictor, place, path[none], z[block][none], s) for s in (-1, 1)
            )
            found[none] = _nearer(predictor, place, below, above)
            count[none] = ~np.isnan(found[none])
            flagged[start + none] |= ~unusable[start + none] if others else True
        if measurement.level is not None and predictor.uncertainty is not None:
            own = None if weights is None else weights[block]
            band = _band(predictor, path, z[block], measurement, own, further[block])
            rows = np.flatnonzero(count == 1)
            lower[start + rows], upper[start + rows] = _limits(place, band, found[rows], rows)
    solution = restored(predictor.features[place].transform, inputs)
    return Solved(solution, counts, flagged, lower, upper)


def check_solvable(predictor: Predictor, place: int) -> None:
    """Refuse a feature that no reading can tell."""
    feature, at = predictor.features[place], predictor.encoder.firsts[place]
    if feature.kind == "text":
        raise DataError(f"{feature.name!r} is text. Solve for a number or a date, with --for.")
    if not len(terms_in(predictor.expansion, at).coef):
        raise DataError(
            f"The model does not depend on {feature.name!r}, so no reading can tell its value. "
            "Fit again with --degree 1 or more."
        )


def own_path(predictor: Predictor) -> Path:
    """The curve of a model of one feature, which is not blank."""
    return path_of(predictor, 0, np.zeros((len(predictor.encoder.owners), 1)))


def path_of(predictor: Predictor, at: int, x: Floats) -> Path:
    """The curve along the variable `at`, over its training range."""
    ends = float(predictor.domain.lower[at]), float(predictor.domain.upper[at])
    return Path(Split.of(predictor.expansion, at), ends, x, _slack(predictor))


def _readings(predictor: Predictor, y: Floats) -> Floats:
    """The transformed readings, or NaN for one that no prediction reaches for its bounds."""
    z, (least, most), slack = (
        predictor.encoder.encode_target(y),
        predictor.bounds,
        _slack(predictor),
    )
    return np.where((z < least - slack) | (z > most + slack), np.nan, z)


def _slack(predictor: Predictor) -> float:
    """The rounding of a typical reading, on the scale of the transformed target."""
    if (transform := predictor.encoder.target_transform) is None:
        return 0.0
    y = predictor.evaluate(predictor.domain.centre[:, None])
    with np.errstate(all="ignore"):
        allowance = 4 * EPSILON * (np.abs(y) + abs(transform.shift)) * np.abs(transform.slope(y))
    return finite(allowance[0]) or 0.0


def _beyond(predictor: Predictor, place: int, path: Path, z: Floats, side: int) -> Floats:
    if predictor.extrapolation == "error":
        return np.full(len(z), np.nan)
    inputs = path.beyond(z, side)
    return np.where(_reachable(predictor, place, inputs), inputs, np.nan)


def _reachable(predictor: Predictor, place: int, inputs: Floats) -> Flags:
    """Which inputs some value of the feature gives, without passing a pole from its range."""
    transform, at = predictor.features[place].transform, predictor.encoder.firsts[place]
    lower, upper = predictor.domain.lower[at], predictor.domain.upper[at]
    values = restored(transform, inputs)
    reached = np.isfinite(values) & np.isclose(transformed(transform, values), inputs, atol=0)
    if transform is None or transform.increasing:
        return np.asarray(reached)
    return np.asarray(reached & ((inputs * lower > 0) | (inputs * upper > 0)))


def _nearer(predictor: Predictor, place: int, below: Floats, above: Floats) -> Floats:
    """Of the solutions on the two sides, the one that is nearer the range."""
    at, domain = predictor.encoder.firsts[place], predictor.domain
    return np.where(
        np.isnan(above) | (domain.lower[at] - below < above - domain.upper[at]), below, above
    )


def _band(
    predictor: Predictor,
    path: Path,
    z: Floats,
    measurement: Measurement,
    weights: Floats | None,
    further: Floats,
) -> ReadingBand:
    assert measurement.level is not None
    if measurement.weight is not None:
        weights = np.full(len(z), measurement.weight)
    return ReadingBand(
        predictor, path, z, measurement.level, weights, measurement.replicates, further
    )


def _limits(place: int, band: ReadingBand, inputs: Floats, rows: Ints) -> tuple[Floats, Floats]:
    """The limits of these solutions, in the feature's own units."""
    ends, transform = band.limits(inputs, rows), band.predictor.features[place].transform
    if transform is None:
        return ends
    lower, upper = map(transform.inverse, ends)
    if transform.increasing:
        return lower, upper
    # A reciprocal turns the order round, and a stretch that holds 0 reaches its pole.
    pole = (ends[0] <= 0) & (ends[1] >= 0)
    return np.where(pole & (inputs < 0), -np.inf, upper), np.where(
        pole & (inputs > 0), np.inf, lower
    )


def remarks(result: "FitResult", y: float, roots: list[Root]) -> list[str]:
    """What a user must know beside the roots: that there are none or several, or that f turns."""
    predictor, feature = result.predictor, result.features[0]
    path, z = own_path(predictor), _readings(predictor, np.array([y]))
    span = " to ".join(written(predictor, 0, end) for end in predictor.range_of(0))
    n_inside = sum(not root.extrapolated for root in roots)
    said = []
    if not roots:
        values = predictor.encoder.decode_target(path.heights.clip(*predictor.bounds))
        outer = [_beyond(predictor, 0, path, z, side) for side in (-1, 1)]
        said.append(
            f"No {feature.name} from {span} gives {y:g}: over that range the curve runs from "
            f"{values.min():.6g} to {values.max():.6g}."
            + " It jumps past that value." * bool(values.min() < y < values.max())
            + " Add --beyond to look outside it." * bool(np.isfinite(outer).any())
        )
    if len(roots) > 1:
        count = "Two" if len(roots) == 2 else len(roots)
        said.append(f"{count} values of {feature.name} give {y:g}.")
    for ends in pairwise(roots):
        inside = transformed(feature.transform, np.linspace(ends[0].x, ends[1].x, 7))
        heights = predictor.fitted(path.inputs(inside, np.zeros(len(inside), dtype=np.int64)))
        if (np.abs(heights[1:-1] - z) <= path.rounding).all():
            first, last = (written(predictor, 0, end.x) for end in ends)
            said.append(f"So does every value from {first} to {last}.")
    if n_inside < len(roots):
        rules = {"linear": "the tangent", "continue": "the plain polynomial"}
        how = rules.get(predictor.extrapolation or "", "the curve's extrapolation")
        said.append(f"A solution outside the training range of {span} follows {how}.")
    if turn := turning_remark(result):
        said.append(turn)
    return said


def turning_remark(result: "FitResult") -> str | None:
    """For a model of one feature whose curve turns: where, and what that means for a reading."""
    predictor, feature = result.predictor, result.features[0]
    path = own_path(predictor)
    if (share := path.split.count_edges(*path.ends) / _FIRST_STRETCHES) > 1:
        path = replace(path, ends=(path.ends[0], path.ends[0] + 2 * path.half / share))
    turns = np.sort(restored(feature.transform, path.turns(predictor.bounds)))
    if not len(turns):
        return None
    places = ", ".join(written(predictor, 0, turn, digits=4) for turn in turns[:5])
    return (
        f"The curve turns inside its range, at {feature.name} = {places}{', …' * (len(turns) > 5)}"
        f", so one value of {result.target} can come from several of {feature.name}."
    )


def written(predictor: Predictor, place: int, value: float, digits: int = 6) -> str:
    """A feature's value to this many digits of its range, or under a transform of its own size."""
    feature, (lower, upper) = predictor.features[place], predictor.range_of(place)
    size = upper / 2 - lower / 2
    return feature.written(
        value, (min(size, abs(value)) if feature.transform else size) / 10**digits
    )
