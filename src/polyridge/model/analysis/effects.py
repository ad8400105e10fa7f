"""A model as one curve or table for each feature, and its strongest pairs of features."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ...features.columns import BLANK
from ...features.transforms import transformed
from ...support.arrays import Floats, Numbers
from ..predictor import Predictor
from ..scores import Keyed, finite
from .anova import Parts
from .parts import Split, scattered
from .shapley import Explainer

# Sizes are measured on at most this many rows. As many stand in for rows that were not saved.
_MOST_ROWS = 5000
# This many pairs are named, if they are above this share of the largest effect, as rounding is not.
_MOST_PAIRS, _NEGLIGIBLE = 10, 1e-9
# A number's effect is given at this many even steps and as many quantiles, and a date's at these.
_STEPS, _DATE_STEPS = 20, 80
_CALENDAR = [name.lower() for name in (*calendar.day_name, *calendar.month_name[1:])]


@dataclass(frozen=True)
class Effect(Keyed):
    """In the target's own units.

    size: the root mean square of the feature's Shapley values over the training rows.
    at: numbers, dates in ISO form, or levels, of which "" is the blank.
    values: the main effect at each.
    """

    feature: str
    size: float
    at: list[float] | list[str]
    values: list[float | None]


@dataclass(frozen=True)
class Interaction(Keyed):
    """size: the root mean square over the training rows of what the two features do together."""

    features: list[str]
    size: float


@dataclass(frozen=True, eq=False)
class Explanation:
    """What a model keeps of its training rows to explain itself. See `Explainer` for `means`."""

    means: Numbers
    effects: tuple[Effect, ...]
    interactions: tuple[Interaction, ...]


def explanation_of(predictor: Predictor, x: Floats) -> Explanation:
    """For training rows with the variables x."""
    names, n_rows = [feature.name for feature in predictor.features], x.shape[1]
    means = Parts.of(predictor).means([(x, np.full(n_rows, 1 / n_rows))] * len(names))
    explainer, x = Explainer(predictor, means), x[:, scattered(n_rows, min(n_rows, _MOST_ROWS))]
    pairs = sorted({pair for own in explainer.decomposition.sets for pair in combinations(own, 2)})
    shares = np.nan_to_num(explainer.with_pairs(x, pairs))
    # Scaled, so that the squares neither overflow nor underflow.
    scale = np.abs(shares).max() or 1.0
    sizes = (scale * np.sqrt(np.square(shares / scale).mean(axis=1))).tolist()
    effects = [_effect(explainer, place, sizes[place], x) for place in range(len(names))]
    interactions = [
        Interaction([names[place] for place in pair], size)
        for pair, size in zip(pairs, sizes[len(names) :], strict=True)
        if size > _NEGLIGIBLE * max(sizes)
    ]
    return Explanation(
        means,
        tuple(sorted(effects, key=lambda own: -own.size)),
        tuple(sorted(interactions, key=lambda own: -own.size)[:_MOST_PAIRS]),
    )


def supposed_rows(predictor: Predictor, typical: Floats | None) -> Floats:
    """Variables that stand in for the training rows of a file that kept no means.

    Levels have their shares, no number is blank, and each is uniform between the ends of its range
    and the quantiles in `typical`.
    """
    domain, random = predictor.domain, np.random.default_rng(0)
    x = np.zeros((len(domain.lower), _MOST_ROWS))
    for feature, at in zip(predictor.features, predictor.encoder.firsts, strict=True):
        chances = (random.permutation(_MOST_ROWS) + 0.5) / _MOST_ROWS
        if feature.kind == "text":
            x[at] = np.cumsum(feature.shares).searchsorted(chances)
        elif typical is None:
            x[at] = np.interp(chances, [0, 1], [domain.lower[at], domain.upper[at]])
        else:
            quantiles = [domain.lower[at], *typical[:, at], domain.upper[at]]
            x[at] = np.interp(chances, [0, 0.01, 0.5, 0.99, 1], quantiles)
    return x


def natural_order(levels: Sequence[str]) -> list[int]:
    """The levels' codes: numbers by size, days and months by the calendar, and a blank last."""
    named = [level.lower() for level in levels if level != BLANK]
    dates = {own: at for own in named for at, n in enumerate(_CALENDAR) if own in (n, n[:3])}

    def key(code: int) -> tuple[bool, int, list[str | float]]:
        level = levels[code].lower()
        words = re.split(r"((?:^-)?\d+(?:\.\d+)?)", level)
        in_year = dates.get(level, 0) if len(dates) == len(named) else 0
        return level == BLANK, in_year, [float(w) if at % 2 else w for at, w in enumerate(words)]

    return sorted(range(len(levels)), key=key)


def _effect(explainer: Explainer, place: int, size: float, x: Floats) -> Effect:
    predictor, at = explainer.predictor, int(explainer.predictor.encoder.firsts[place])
    feature = predictor.features[place]
    shown: list[float] | list[str]
    if feature.kind == "text":
        codes = natural_order(feature.levels)
        points, shown = np.array(codes, dtype=float), [feature.levels[code] for code in codes]
    else:
        values = predictor.encoder.decode(place, x)
        given = values[x[at + 1] == 0] if feature.marks_blanks else values
        given = np.append(given, predictor.range_of(place))
        given = given[np.isfinite(given)]
        if feature.kind == "date":
            points = _dates(Split.of(predictor.expansion, at), given)
            shown = [feature.written(point) for point in points]
        else:
            points = _numbers(given)
            shown = points.tolist()
    variables = np.zeros((len(x), len(points)))
    variables[at] = transformed(feature.transform, points)
    heights = explainer.main_effect(place, variables)
    return Effect(feature.name, size, shown, [finite(height) for height in heights])


def _numbers(values: Floats) -> Floats:
    """Round numbers at even steps over the range, and more of them where the values crowd."""
    ordered = np.sort(values)
    lower, upper, steps = ordered[0], ordered[-1], np.linspace(0, 1, _STEPS + 1)
    # A transform's way there and back leaves whole numbers a little off.
    least = float(np.abs(ordered - ordered.round()).max() < min(1e-9 * (upper - lower), 1e-3))
    quantiles = np.interp(steps, np.linspace(0, 1, len(ordered)), ordered)
    found = set()
    for point in np.append(quantiles, (1 - steps) * lower + steps * upper).tolist():
        unit = max(min((upper / 2 - lower / 2) / _STEPS, abs(point) / 10 or np.inf), least)
        digits = -int(np.floor(np.log10(unit))) if unit else 300
        # An end is rounded inwards.
        near = (round(point + side * 10.0**-digits, digits) + 0.0 for side in (0, 1, -1))
        slack = 1e-12 * abs(point)
        found.add(next((own for own in near if lower - slack <= own <= upper + slack), point))
    return np.array(sorted(found))


def _dates(split: Split, days: Floats) -> Floats:
    """Even steps over the range, in whole days if the dates are.

    They would only blur a cycle within the week. So with one, they keep to one day and hour of the
    week, which shows the trend and the seasons, and the middle week is given in full.
    """
    lower, upper, per_day = days.min(), days.max(), 24 if (days % 1).any() else 1
    # Day 4 was a Monday.
    monday = max((lower / 2 + upper / 2 - 4) // 7 * 7 + 4, lower // 1)
    cycles = [
        own for own in split.parts.factors if len(own.cuts(upper, upper + 7)) and upper - lower > 7
    ]
    if not cycles:
        per_day = 86400 if per_day > 1 else 1
        return np.unique(np.rint(np.linspace(lower, upper, _DATE_STEPS + 1) * per_day) / per_day)
    weeks = np.ceil((upper - lower) / 7 / _DATE_STEPS) * np.arange(-_DATE_STEPS, _DATE_STEPS)
    midweek = monday + 2 + 0.5 * (per_day > 1)
    points = np.union1d(midweek + 7 * weeks, monday + np.arange(7 * per_day) / per_day)
    return np.asarray(points[(lower <= points) & (points <= upper)])
