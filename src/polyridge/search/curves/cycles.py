"""Propose sets of cycles: of periods that are named, suggested by the feature, or found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...features.columns import Feature
from ...terms.harmonics import Harmonics
from .frame import Frame
from .periods import (
    LEAST_TURNS,
    hinted_periods,
    natural_periods,
    single_turns,
)
from .score import Part
from .waves import Waves, periods_of

# The charges for a period that the name suggests, for a date's own, for one that was found, and
# for each harmonic. The third is about 2·log of the number of periods that the rows tell apart.
_HINTED_CHARGE, _CALENDAR_CHARGE, _FOUND_CHARGE, _HARMONIC_CHARGE = -3.0, 4.0, 10.0, 2.0
_MOST_PERIODS = 3
# Where the residuals wander, a cycle must make this many turns; a date's, half as many in any case.
_STEADY_TURNS = 6
# Cycles are sought about a polynomial of this degree, unless a higher one is needed to see any.
_STIFF_DEGREE = 3


@dataclass(frozen=True)
class Cycles:
    """repeats: whether the rows hold more than one turn, so that a trend can be told from it."""

    parts: tuple[Part, ...]
    charge: float
    repeats: bool = True


def find_cycles(
    frame: Frame, feature: Feature, named: Sequence[float], degree: int, search: bool
) -> Iterator[Cycles]:
    """Rival sets of cycles. Without `search`, only the periods named. `degree` is the trend's."""
    dated, span = feature.kind == "date", np.ptp(frame.u)
    hinted = [own for own in hinted_periods(feature, frame.u) if search and own not in named]
    single = any(LEAST_TURNS * own > span for own in (*named, *hinted))
    fitter, charge = Waves.of(frame, 0 if single else min(degree, _STIFF_DEGREE)), 0.0
    parts: tuple[Part, ...] = ()
    for period in [*named, *hinted]:
        if dated and period == 7 and period in hinted:
            more = fitter.week(parts)
        else:
            more = fitter.harmonics(parts, period, keep_first=period in named or single)
        parts, charge = (
            parts + more,
            charge + bool(more) * (_CALENDAR_CHARGE if dated else _HINTED_CHARGE),
        )
    further = _further(fitter, parts, feature) if search else ()
    if search and not (parts or further) and degree > _STIFF_DEGREE:
        further = _further(Waves.of(frame, degree), parts, feature)
    if parts or further:
        charge += _FOUND_CHARGE * len(further) + _charge(parts + further)
        yield Cycles(parts + further, charge, not single)
    if search and not (parts or dated):
        level = Waves.of(frame, 1)
        for period in single_turns(frame.u):
            parts = level.harmonics((), period)
            # One that repeats within the turn is for the periodogram to find.
            whole = any(
                isinstance(own, Harmonics) and np.gcd.reduce(own.multiples) == 1 for (own,) in parts
            )
            if whole and not level.wanders(parts):
                yield Cycles(parts, _FOUND_CHARGE + _charge(parts), repeats=False)


def _further(fitter: Waves, known: tuple[Part, ...], feature: Feature) -> tuple[Part, ...]:
    found: tuple[Part, ...] = ()
    for _ in range(_MOST_PERIODS):
        if not (parts := fitter.strongest(known + found, natural_periods(feature))):
            break
        found += parts
    # Where the residuals still wander, a wave that repeats only a few times is part of that.
    turns = _STEADY_TURNS / 2 * (feature.kind == "date")
    turns = _STEADY_TURNS if found and fitter.wanders(known + found) else turns
    return tuple(own for own in found if turns * periods_of([own])[0] < np.ptp(fitter.frame.u))


def _charge(parts: Sequence[Part]) -> float:
    return _HARMONIC_CHARGE * sum(part[0].size for part in parts) / 2
