"""What a short equation multiplies: powers, levels, hinges, steps and cycles."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import Any

import numpy as np

from ...features.transforms import restored, transformed
from ...settings import MAX_DEGREE
from ...sums.rows import Rows
from ...support.arrays import Floats
from ...terms.chebyshev import Chebyshev
from ...terms.factor import Factor
from ...terms.harmonics import Harmonics
from ...terms.hinges import Hinges
from ...terms.levels import Levels
from ...terms.polynomial.bases import powers_in_chebyshev
from ...terms.weekdays import Weekdays
from ..task import Task

# A number is centred if its range lies this many widths from 0, as years do and kelvins do not.
_FAR = 4
# Days run to thousands, so a higher power of a date has a coefficient that nobody can read.
_DATE_POWER = 3
# Knots and levels offered, each in all: with a sample of 5,000 rows, the inputs stay within 60 MB.
_KNOTS, _LEVELS = 400, 500
# The multiples of a period that are offered. More would not fit in a short equation.
_MULTIPLES = range(1, 5)
_CALENDAR, _WEEK = {365.25: "a yearly cycle", 1.0: "a daily cycle"}, 7


@dataclass(frozen=True, eq=False)
class Input:
    """One function of a factor. A term holds at most one input of a `family` and variable.

    cost: twice the logarithm of the number of such inputs among which luck could pick.
    cap: its highest power, which is above 1 only for x − `centre`.
    described: in words, if it is the search's own idea.
    """

    family: str
    factor: Factor
    function: int = 0
    cost: float = 0.0
    cap: int = 1
    centre: float = 0.0
    described: str = ""

    def at(self, rows: Rows) -> Floats:
        return np.asarray(self.factor.values(rows.x[self.factor.variable])[self.function])

    def raised(self, degree: int) -> Factor:
        """The factor whose functions are this input's powers, from 1 to the degree."""
        return self.factor if degree == 1 else _powers(self.factor, self.centre, degree)


def inputs_of(task: Task, rows: Rows) -> list[Input]:
    """Those that the settings allow, variable by variable."""
    found: list[Input] = []
    for at, place in enumerate(task.encoder.owners.tolist()):
        if task.encoder.coded[at]:
            found += _levels(task, rows, at, task.encoder.features[place].shares)
        elif (number := number_of(task, rows, at)).cap:
            found += [number, *_hinges(task, rows, number.factor)]
            found += _cycles(task, rows, number.factor)
    if task.settings.intercept:
        return found
    origin = Rows(np.zeros((len(rows.x), 1)), np.zeros(1))
    return [own for own in found if own.family == "power" or not own.at(origin).any()]


def number_of(task: Task, rows: Rows, at: int) -> Input:
    """The variable itself, less a round centre if it lies far from 0."""
    settings, x = task.settings, rows.x[at]
    lower, upper = float(task.domain.lower[at]), float(task.domain.upper[at])
    is_date = task.encoder.features[task.encoder.owners[at]].kind == "date"
    far = settings.automatic and max(lower, -upper) > _FAR * (upper - lower) > 0
    centre = _roundest(lower, upper)[0] if (is_date or far) and settings.intercept else 0.0
    cap = len(np.unique(x)) - 1 + (not settings.intercept and bool(x.all()))
    cap = min(cap, _DATE_POWER if is_date and settings.top_degree is None else MAX_DEGREE)
    line = Chebyshev(variable=at, lower=lower, upper=upper, degree=1)
    factor = _powers(line.extrapolating(settings.extrapolation), centre, 1)
    return Input("power", factor, cap=cap, centre=centre)


def _powers(like: Factor, centre: float, degree: int) -> Chebyshev:
    plain = Chebyshev(degree=degree, tangent=like.tangent, **_range_of(like))
    table = powers_in_chebyshev(plain.domain.half, plain.domain.centre - centre, degree)
    return replace(plain, table=table[0, 1:])


def _range_of(factor: Factor) -> dict[str, Any]:
    return {"variable": factor.variable, "lower": factor.lower, "upper": factor.upper}


def _levels(task: Task, rows: Rows, at: int, shares: tuple[float, ...]) -> Iterator[Input]:
    """Of very many levels, those that stand out most. One never seen takes each one's mean."""
    n_codes, codes = task.encoder.n_codes[at], rows.x[at].astype(np.int64)
    counts = np.bincount(codes, minlength=n_codes)[: len(shares) or None]
    sums = np.bincount(codes, rows.y - rows.y.mean(), minlength=n_codes)[: len(counts)]
    order = np.argsort(-np.abs(sums) / np.sqrt(counts + 1), kind="stable")
    first = 0 if task.settings.automatic and len(shares) > 2 else 1
    order = order[(order >= first) & (counts[order] > 0)]
    for code in np.sort(order[: max(2, _LEVELS // task.encoder.coded.sum())]).tolist():
        table = np.eye(1, n_codes, code)
        if shares:
            table[0, -1] = shares[code]
        yield Input("level", Levels.of(at, table), cost=2 * math.log(len(order)))


def _hinges(task: Task, rows: Rows, number: Factor) -> Iterator[Input]:
    """Steps and hinges at the breaks named, or else at round numbers between quantiles."""
    settings, knots = task.settings, []
    feature = task.encoder.features[task.encoder.owners[number.variable]]
    if isinstance(settings.pieces, tuple):
        breaks = transformed(feature.transform, np.array(settings.pieces))
        knots = [(knot, 1.0) for knot in breaks.tolist()]
    elif settings.pieces or settings.chooses("pieces"):
        x = np.sort(rows.x[number.variable])
        places = np.linspace(0, len(x) - 1, 2 + _KNOTS // np.count_nonzero(~task.encoder.coded))
        edges = np.unique(x[places.astype(np.int64)]).tolist()
        rounded = [_roundest(*ends) for ends in pairwise(edges)] if len(edges) > 2 else []
        knots = [
            (knot, 2 + min((edges[-1] - edges[0]) / unit, len(edges))) for knot, unit in rounded
        ]
    for power in (0, 1):
        for knot, n_rivals in knots:
            factor = Hinges(knots=np.array([knot]), powers=np.array([power]), **_range_of(number))
            factor = replace(factor, tangent=number.tangent)
            where = feature.written(restored(feature.transform, np.array([knot]))[0])
            said = f"a {('step', 'bend')[power]} at {where}" * (n_rivals > 1)
            yield Input("hinge", factor, cost=2 * math.log(2 * n_rivals), described=said)


def _cycles(task: Task, rows: Rows, number: Factor) -> Iterator[Input]:
    """Those of the periods named, or else a date's year, week and day, if it spans two of them."""
    place, span = int(task.encoder.owners[number.variable]), number.upper - number.lower
    feature, periods = task.encoder.features[place], task.periods_of(place)
    if not periods and feature.kind == "date" and task.settings.chooses("period"):
        timed = bool((rows.x[number.variable] % 1).any())
        periods = [own for own in list(_CALENDAR)[: 1 + timed] if span >= 2 * own]
        for days in (np.arange(_WEEK) >= 5, *np.eye(_WEEK)) if span >= 2 * _WEEK else ():
            factor = Weekdays(table=np.array([days], dtype=float), **_range_of(number))
            yield Input("weekday", factor, cost=2 * math.log(_WEEK), described="a weekly cycle")
    for period in periods:
        for multiple in _MULTIPLES:
            wave = Harmonics(period=period, multiples=np.array([multiple]), **_range_of(number))
            cost = 2 * math.log(2 * multiple)
            said = "" if task.periods_of(place) else _CALENDAR[period]
            yield from (Input(f"cycle {period}", wave, at, cost, described=said) for at in (0, 1))


def _roundest(lower: float, upper: float) -> tuple[float, float]:
    """The roundest number above `lower` and up to `upper`, and the unit that it is rounded to."""
    for digits in count(-math.ceil(math.log10(max(abs(lower), abs(upper)) or 1))):
        for unit in (10.0**-digits, 10.0**-digits / 2):
            found = round(math.floor(upper / unit + 1e-9) * unit, digits + 1)
            if lower < found <= upper:
                return found, unit
            if unit <= math.ulp(upper):
                return upper, unit
    raise AssertionError
