"""A curve as a C table that is interpolated, in floating point or in integers alone.

From each entry, the next is the farthest that a straight line can reach without leaving the band of
allowed errors. Entries need not lie on the curve, which saves about three in ten of them.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from ..features.transforms import restored
from ..support.arrays import Floats
from .c import check_name
from .header import block_comment, fit_errors, opening, paragraphs
from .inverse import one_feature
from .printing import BREAK, wrapped
from .quoting import quoted
from .subject import Subject

# Integers are all tried up to the first number. Otherwise the second many points stand for all.
_MOST_CODES, _N_POINTS = 2**21, 2**17
# A longer table than this is larger and slower than the model itself.
_MOST_ENTRIES = 20_000
# The shares of the error that a table is given in turn, where some points go untried.
_SHARES = 0.995, 0.9, 0.7
# With sizes below this, no difference overflows int32_t, and no product of two overflows int64_t.
_LARGEST = 2**30
_CODE = """\
{type} {name}({type} x)
{{
{tables}
    unsigned low = 0, high = {last};
    if (x <= X[low]) return Y[low];
    if (x >= X[high]) return Y[high];
    while (high - low > 1) {{
        const unsigned middle = (low + high) / 2;
        if (x < X[middle]) high = middle;
        else low = middle;
    }}
{result}
}}
"""
_IN_FLOATS = "    return Y[low] + (Y[high] - Y[low]) * ((x - X[low]) / (X[high] - X[low]));"
_IN_INTEGERS = """\
    const {wide} width = ({wide})X[high] - X[low];
    const {wide} rise = (({wide})Y[high] - Y[low]) * (x - X[low]);
    return {narrowed}(Y[low] + (rise < 0 ? rise - width / 2 : rise + width / 2) / width);"""


@dataclass(frozen=True)
class _Table:
    """Entries in the type that C will hold, and their worst error at so many points."""

    x: NDArray[Any]
    y: NDArray[Any]
    worst: float
    tried: str


def write(
    subject: Subject,
    error: float,
    scale: float | None,
    name: str = "predict",
    float32: bool = False,
) -> str:
    check_name(name)
    feature, target = one_feature(subject.predictor, "--lookup"), subject.predictor.encoder.target
    if scale is None:
        table, real = _in_floats(subject, error, float32), "float" if float32 else "double"
        kinds, result, usage = [real, real], _IN_FLOATS, []
    else:
        table, real = _in_integers(subject, error, scale), "int32_t"
        kinds = [f"int{16 if np.abs(own).max() < 2**15 else 32}_t" for own in (table.x, table.y)]
        narrow = ((np.abs(np.diff(table.y)) + 1.0) * np.diff(table.x)).max() < 2**31
        wide = real if narrow else "int64_t"
        result = _IN_INTEGERS.format(wide=wide, narrowed="" if narrow else f"({real})")
        usage = [f"The result is {scale:.12g} times {quoted(target)}, as an integer."]
    lines = []
    for letter, kind, own in zip("XY", kinds, (table.x, table.y), strict=True):
        listed = f",{BREAK}".join(str(value) + "f" * float32 for value in own)
        declared = f"static const {kind} {letter}[{len(own)}] = {{{listed}}};"
        lines += wrapped(declared, " " * 8, first=" " * 4)
    size = len(table.x) * sum({"double": 8, "int16_t": 2}.get(kind, 4) for kind in kinds)
    unit = ", in days since 1970-01-01" * (feature.kind == "date")
    truth = "exact inverse" if subject.inverse else "model"
    comment = [
        *opening(subject),
        f"  x (column {quoted(feature.name)}{unit}), in the range {table.x[0]} to {table.x[-1]}",
        *paragraphs(
            [*usage, "Out of range, the result is that of the nearest end."],
            fit_errors(subject),
            [
                f"The table has {len(table.x)} entries and takes {size} bytes.",
                f"Worst error: {_rounded_up(table.worst, error):.6g} in {quoted(target)}, "
                f"against the {truth}, measured at {table.tried}.",
            ],
        ),
    ]
    code = _CODE.format(
        type=real, name=name, tables="\n".join(lines), last=len(table.x) - 1, result=result
    )
    return "\n".join([*block_comment(comment), *["#include <stdint.h>"] * bool(scale), "", code])


def _in_integers(subject: Subject, error: float, scale: float) -> _Table:
    lower, upper = subject.predictor.range_of(0)
    # The integers just outside the range count too, if the model has a value there.
    ends = np.array([math.floor(round(lower, 6)), math.ceil(round(upper, 6))], dtype=float)
    ends += np.isnan(_exact(subject, ends)) * np.array([1, -1])
    if not -_LARGEST < ends[0] < ends[1] < _LARGEST:
        raise DataError(
            f"With --scale, x is an integer within ±{_LARGEST:,}, and this model's runs from "
            f"{lower:.6g} to {upper:.6g}. Fit again in other units, such as a converter's counts."
        )
    every = ends[1] - ends[0] < _MOST_CODES
    x = np.arange(ends[0], ends[1] + 1) if every else np.unique(_grid(subject).round())
    y, allowed = scale * _exact(subject, x), scale * error
    if allowed < (least := 0.5 if every else 1 / _SHARES[0]) or np.abs(y).max() >= _LARGEST / 2:
        most = 10 ** math.floor(math.log10(_LARGEST / 2 * scale / np.abs(y).max(initial=1)))
        raise DataError(
            f"Integers at --scale {scale:g} cannot hold these values to within {error:g}. That "
            f"takes a scale of at least {least / error:.6g}, and they overflow beyond {most:g}."
        )
    # A line may stray from the allowed integers as far as still rounds to one of them.
    allowed, spare = min(allowed, _LARGEST / 4), 0.5 - 1e-7
    band = np.ceil(y - allowed) - spare, np.floor(y + allowed) + spare
    if not every:
        band = y - (allowed * _SHARES[0] - 0.5), y + (allowed * _SHARES[0] - 0.5)
    knots, values = (own.astype(np.int64) for own in _fewest(x, *band, whole=True))
    low = (knots.searchsorted(x, "right") - 1).clip(0, len(knots) - 2)
    width, rise = np.diff(knots)[low], np.diff(values)[low] * (x.astype(np.int64) - knots[low])
    found = values[low] + np.sign(rise) * ((np.abs(rise) + width // 2) // width)
    tried = f"all {len(x):,} inputs in range" if every else f"{len(x):,} points"
    return _Table(knots, values, float(np.abs(found - y).max() / scale), tried)


def _in_floats(subject: Subject, error: float, float32: bool) -> _Table:
    real = np.float32 if float32 else np.float64
    x = np.unique(_grid(subject).astype(real)).astype(np.float64)
    tried = np.union1d(x, x[1:] / 2 + x[:-1] / 2)
    y, expected, given = _exact(subject, x), _exact(subject, tried), tried.astype(real)
    for share in _SHARES if len(x) > 1 else ():
        knots, values = _fewest(x, y - share * error, y + share * error, whole=False)
        values = values.round(3 - math.floor(math.log10(error))).astype(real)
        knots = knots.astype(real)
        low = (knots.searchsorted(given, "right") - 1).clip(0, len(knots) - 2)
        found = values[low] + np.diff(values)[low] * ((given - knots[low]) / np.diff(knots)[low])
        if (worst := float(np.abs(found - expected).max())) <= error:
            return _Table(knots, values, worst, f"{len(tried):,} points")
    advice = "Export without --float32, or allow" if float32 else "Allow"
    raise DataError(f"No table keeps within {error:g} of this model. {advice} a larger error.")


def _exact(subject: Subject, x: Floats) -> Floats:
    variables = subject.predictor.encoder.encode([x]).x
    (lower, upper), (least, most) = subject.defined[:, 0], subject.predictor.range_of(0)
    has_value = ((lower <= variables[0]) & (variables[0] <= upper)) | (x == x.clip(least, most))
    return np.where(has_value, subject.predictor.evaluate(variables), np.nan)


def _grid(subject: Subject) -> Floats:
    """Short numbers, evenly spread on x's own scale and on the model's, and either side of cuts."""
    predictor = subject.predictor
    (lower, upper), transform = predictor.range_of(0), predictor.features[0].transform
    ends = predictor.domain.lower[0], predictor.domain.upper[0]
    x = restored(transform, np.linspace(*ends, _N_POINTS))
    x = np.union1d(x, np.linspace(lower, upper, _N_POINTS)) if transform else x
    if len(x) > 1:
        unit = 10 ** np.ceil(-np.log10(np.gradient(x)))
        x = np.round(x * unit) / unit
    cuts = [own.cuts(*ends) for own in predictor.expansion.design.factors if not own.variable]
    edges = restored(transform, np.concatenate([np.empty(0), *cuts]))
    near = [edges + steps * np.spacing(edges) for steps in (-1, 0, 1)]
    return np.unique(np.concatenate([x, *near, [lower, upper]]).clip(lower, upper))


def _fewest(x: Floats, lower: Floats, upper: Floats, whole: bool) -> tuple[Floats, Floats]:
    """The shortest of the tables that start at the band's middle and at its edges."""
    first = np.array([np.ceil(lower[0]), np.floor(upper[0])] if whole else [lower[0], upper[0]])
    middle = first.mean().round() if whole else first.mean()
    tables = [_greedy(x, lower, upper, start, whole) for start in (middle, *first)]
    places, values = zip(*min(tables, key=len), strict=True)
    return x[list(places)], np.array(values)


def _greedy(
    x: Floats, lower: Floats, upper: Floats, start: float, whole: bool
) -> list[tuple[int, float]]:
    """Each entry's place among x, and its value, which may have to be `whole`."""
    entries, reach = [(0, start)], 16
    while (at := entries[-1][0]) < len(x) - 1:
        ahead, value = slice(at + 1, at + 1 + reach), entries[-1][1]
        steps = x[ahead] - x[at]
        # The values at which a line can arrive, having kept within the band on its way.
        least = value + steps * np.maximum.accumulate((lower[ahead] - value) / steps)
        most = value + steps * np.minimum.accumulate((upper[ahead] - value) / steps)
        if least[-1] <= most[-1] and ahead.stop < len(x):
            reach *= 2
            continue
        least, most = (np.ceil(least), np.floor(most)) if whole else (least, most)
        last = int(np.flatnonzero(least <= most).max(initial=0))
        middle = (least[last] + most[last]) / 2
        entries.append((at + 1 + last, round(middle) if whole else middle))
        reach = 2 * last + 16
        if len(entries) > _MOST_ENTRIES:
            raise DataError(
                f"The table would have over {_MOST_ENTRIES:,} entries. Allow a larger error, or "
                "export without --lookup."
            )
    return entries


def _rounded_up(worst: float, error: float) -> float:
    """To three digits, so that the stated error holds."""
    unit = 10.0 ** (math.floor(math.log10(worst)) - 2) if worst else 1.0
    return min(math.ceil(worst / unit) * unit, max(error, worst))
