"""The periods that are worth trying: those that a feature suggests, and a periodogram's peak."""

from collections.abc import Sequence

import numpy as np

from ...features.columns import Feature
from ...support.arrays import Floats

_YEAR = 365.25
# Periods in days. Then those of angles and of a calendar's counts, with words that hint at each.
_OF_DATES = (1.0, 7.0, _YEAR)
_OF_NUMBERS = {
    360.0: ("angle", "azimuth", "bearing", "heading", "direction"),
    2 * np.pi: ("radian",),
    _YEAR: ("day_of_year", "dayofyear", "day of year", "doy", "yday"),
    24.0: ("hour",),
    12.0: ("month",),
    7.0: ("weekday", "day_of_week"),
}
# The turns that the rows must hold: of a period that closes on itself, and of any other.
_CLOSED_TURNS, LEAST_TURNS = 0.7, 1.5
# The periodogram's grid has this many cells for each point, and at least so many.
_CELLS_PER_POINT, _LEAST_CELLS = 8, 2**9
_MOST_PEAKS = 10


def natural_periods(feature: Feature) -> Sequence[float]:
    return (*_OF_DATES, _YEAR / 12) if feature.kind == "date" else (*_OF_NUMBERS, 365.0)


def hinted_periods(feature: Feature, u: Floats) -> list[float]:
    """Those that the feature's kind or name suggests, and of which the rows hold enough."""
    periods, turns, name = list(_OF_DATES), LEAST_TURNS, feature.name.lower()
    if feature.kind != "date":
        periods = [own for own, words in _OF_NUMBERS.items() if any(w in name for w in words)]
        turns = _CLOSED_TURNS
    return [own for own in periods if turns * own <= np.ptp(u) and own > 2 * spacing(u)]


def single_turns(u: Floats) -> list[float]:
    """The periods of which the rows may be one turn: a natural one, or their own even steps."""
    steps, span = np.diff(u), np.ptp(u)
    found = [own for own in _OF_NUMBERS if _CLOSED_TURNS * own <= span <= own >= np.abs(u).max()]
    if steps.max() < 1.001 * steps.min():
        found.append(float(f"{span + steps.mean():.10g}"))
    return list(dict.fromkeys(found))


def spacing(u: Floats) -> float:
    """The usual step. Among random places it is short, as such places resolve short waves."""
    steps = np.sort(np.diff(u))
    steps = steps[steps > 0]
    return float(steps[int(0.3 * len(steps))]) if len(steps) else np.inf


def peak_periods(u: Floats, residuals: Floats, known: Sequence[float]) -> Floats:
    """Where the residuals, moved to a fine grid, have the most power, if that is a peak.

    Across a gap the number of turns is in doubt, so there may be several such peaks.
    """
    span, cells = np.ptp(u), 2 ** int(np.log2(max(_CELLS_PER_POINT * len(u), _LEAST_CELLS)) + 1)
    grid = np.bincount(np.rint((u - u.min()) / span * cells).astype(np.int64), residuals)
    power = np.square(np.abs(np.fft.rfft(grid, 8 * cells)[1 : cells * 2]))
    periods = 8 * span / np.arange(1, len(power) + 1)
    allowed = (LEAST_TURNS * periods <= span) & (periods > 2.2 * spacing(u))
    for own in known:
        # What is left beside a known cycle is a change in its size, and no new period.
        turns = own / periods
        allowed &= (np.abs(turns - turns.round()) * span > own) | (turns < 0.5)
    # A bend's power only rises towards the long periods, and so has no peak among those allowed.
    allowed[1:-1] &= (power[1:-1] >= power[:-2]) & (power[1:-1] > power[2:])
    power *= allowed
    # Noise reaches about log n times its mean power. One clean wave has n / 2 times that.
    least = min(np.log(len(u)) + 1, len(u) / 8) * (residuals @ residuals)
    peaks = np.flatnonzero((power > power.max() / 4) & (power.max() > least))
    return np.asarray(periods[peaks[np.argsort(-power[peaks])[:_MOST_PEAKS]]])
