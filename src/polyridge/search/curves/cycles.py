"""Find cycles: the harmonics of a period that is named, natural or found, and days of the week."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...features.columns import Feature
from ...support.arrays import Floats
from ...terms.harmonics import Harmonics
from ...terms.weekdays import Weekdays
from .frame import Frame
from .polynomials import powers
from .rounding import roundest, roundings
from .score import Part, centred, columns_of

_YEAR = 365.25
# Periods in days, and those of angles and of a calendar's counts, with the words that hint at each.
_OF_DATES = (1.0, 7.0, _YEAR)
_OF_NUMBERS = {
    360.0: ("angle", "deg", "azimuth", "bearing", "heading", "direction"),
    2 * np.pi: ("rad",),
    _YEAR: ("day_of_year", "dayofyear", "day of year", "doy", "yday"),
    24.0: ("hour",),
    12.0: ("month",),
    7.0: ("weekday", "day_of_week"),
}
# The charges for a period that the name suggests, for a date's own, for one that was found, and for
# each harmonic. The third is about 2·log of the number of periods that the rows tell apart.
_HINTED_CHARGE, _CALENDAR_CHARGE, _FOUND_CHARGE, _HARMONIC_CHARGE = -3.0, 4.0, 10.0, 2.0
# A harmonic is kept if it gains this much of −2·log likelihood. Noise does so once in 150 times.
_LEAST_GAIN = 10.0
# A natural period is taken unless the rows are against it by three standard errors; a round one, two.
_NATURAL_COST, _ROUND_COST = 9.0, 4.0
_MOST_MULTIPLES, _MOST_PERIODS = 12, 3
# Less than this share of a turn is no cycle.
_LEAST_TURN = 0.7
# Residuals wander if neighbours correlate by this much. A cycle must then make this many turns.
_WANDERING, _STEADY_TURNS = 0.4, 6
# The periodogram's grid has this many cells for each point, and at least so many.
_CELLS_PER_POINT, _LEAST_CELLS = 16, 2**11
_WEEKEND = np.array([[0, 0, 0, 0, 0, 1.0, 1.0]])


@dataclass(frozen=True)
class Cycles:
    parts: tuple[Part, ...] = ()
    charge: float = 0.0

    @property
    def periods(self) -> list[float]:
        return periods_of(self.parts)


def periods_of(parts: Sequence[Part]) -> list[float]:
    factors = (factor for part in parts for factor in part)
    return list(dict.fromkeys(own.period for own in factors if isinstance(own, Harmonics)))


def hinted_periods(feature: Feature, u: Floats) -> list[float]:
    """Those that the feature's kind or name suggests, and of which the rows hold enough."""
    periods: Sequence[float] = _OF_DATES
    if feature.kind != "date":
        name = feature.name.lower()
        periods = [own for own, words in _OF_NUMBERS.items() if any(w in name for w in words)]
    # One year of dates cannot tell a season from a trend, but a year's days do close on themselves.
    turns = 1.5 if feature.kind == "date" else _LEAST_TURN
    return [own for own in periods if turns * own <= np.ptp(u) and own > 2 * _spacing(u)]


def find_cycles(
    frame: Frame, feature: Feature, named: Sequence[float], degree: int, search: bool
) -> Cycles:
    """The cycles about a polynomial of this degree. Without `search`, only those named."""
    fitter, found = _Fitter(frame, columns_of(powers(frame, degree), frame.u)), Cycles()
    hinted = hinted_periods(feature, frame.u) if search else []
    for period in dict.fromkeys([*named, *hinted]):
        parts = fitter.harmonics(found.parts, period, keep_first=period in named or degree == 0)
        if feature.kind == "date" and period == 7 and period not in named:
            parts = fitter.week(found.parts)
        if parts:
            hint = _CALENDAR_CHARGE if feature.kind == "date" else _HINTED_CHARGE
            found = Cycles(found.parts + parts, found.charge + hint + _charge(parts))
    natural = (*_OF_DATES, _YEAR / 12) if feature.kind == "date" else tuple(_OF_NUMBERS)
    further: tuple[Part, ...] = ()
    for _ in range(_MOST_PERIODS * search):
        if not (parts := fitter.strongest(found.parts + further, natural)):
            break
        further += parts
    # Where the residuals still wander, a wave that repeats only a few times is part of that.
    wanders = further and _persistence(fitter.solved(found.parts + further)[2]) > _WANDERING
    if wanders or feature.kind == "date":
        span = np.ptp(frame.u) / (_STEADY_TURNS if wanders else _STEADY_TURNS / 2)
        further = tuple(part for part in further if periods_of([part])[0] < span)
    charge = _FOUND_CHARGE * len(further) + _charge(further)
    return Cycles(found.parts + further, found.charge + charge)


def _persistence(residuals: Floats) -> float:
    """The correlation of each residual with the next, if it is positive."""
    return float(np.clip(residuals[1:] @ residuals[:-1] / (residuals @ residuals + 1e-300), 0, 1))


def _charge(parts: Sequence[Part]) -> float:
    return _HARMONIC_CHARGE * sum(part[0].size for part in parts) / 2


def _spacing(u: Floats) -> float:
    """The usual step. Among random places it is short, as such places resolve short waves."""
    steps = np.diff(u)
    return float(np.quantile(steps[steps > 0], 0.3)) if steps.any() else np.inf


@dataclass(frozen=True, eq=False)
class _Fitter:
    """Least squares for cycles beside the columns of a `trend`."""

    frame: Frame
    trend: Floats

    def waves(self, period: float, multiples: Sequence[int]) -> Harmonics:
        return Harmonics(period=float(period), multiples=np.array(multiples), **self.frame.ends)

    def solved(self, parts: Sequence[Part]) -> tuple[Floats, Floats, Floats]:
        """The weighted columns, their coefficients and the residuals."""
        frame = self.frame
        design = centred(frame, np.vstack([self.trend, columns_of(parts, frame.u)]))
        gram, target = design @ design.T, centred(frame, frame.z)
        coef = np.linalg.solve(gram + 1e-12 * frame.w.sum() * np.eye(len(gram)), design @ target)
        return design, coef, target - coef @ design

    def cost(self, parts: Sequence[Part]) -> float:
        """−2·log likelihood, where the noise may follow itself as a walk does."""
        rest = self.solved(parts)[2]
        kept = _persistence(rest)
        misfit = np.square(rest[1:] - kept * rest[:-1]).sum() + (1 - kept**2) * rest[0] ** 2
        return len(rest) * float(np.log(misfit + self.frame.floor))

    def gains(self, known: Sequence[Part], part: Part) -> Floats:
        """Wald's statistic for each pair of the part's terms.

        The rows are first whitened, or else any slow wander would pass for a cycle.
        """
        design, coef, rest = self.solved([*known, part])
        kept = _persistence(rest)
        both = np.vstack([design, coef @ design + rest])
        both = both[:, 1:] - kept * both[:, :-1]
        gram = both[:-1] @ both[:-1].T
        inverse = np.linalg.inv(gram + 1e-10 * gram.trace() * np.eye(len(gram)) / len(gram))
        coef = inverse @ (both[:-1] @ both[-1])
        misfit = np.square(both[-1] - coef @ both[:-1]).sum() + self.frame.floor
        pairs = np.arange(len(coef) - part[0].size, len(coef)).reshape(-1, 2)
        solved = np.linalg.solve(inverse[pairs[:, :, None], pairs[:, None]], coef[pairs, None])
        spare = max(len(rest) - len(coef) - 2, 1)
        return np.asarray(spare * np.log1p((solved[..., 0] * coef[pairs]).sum(axis=1) / misfit))

    def harmonics(
        self, known: Sequence[Part], period: float, keep_first: bool = False, *, times: Part = ()
    ) -> tuple[Part, ...]:
        """The multiples that earn their place, by backward elimination. `times` multiplies them."""
        u = self.frame.u
        room = (len(u) - len(self.trend) - len(columns_of(known, u[:1]))) // 4
        # Months differ in length, so the wave of two months is a little short of two steps.
        top = min(_MOST_MULTIPLES, room, int(period / _spacing(u) / 2 + 0.1))
        multiples = list(range(1, max(top, keep_first) + 1))
        while multiples:
            part = (self.waves(period, multiples), *times)
            gains = self.gains(known, part)
            gains[0] = np.inf if keep_first else gains[0]
            if gains.min() >= _LEAST_GAIN:
                return (part,)
            # The weaker half of those that fail go, the highest multiples first.
            failed = np.flatnonzero(~(gains >= _LEAST_GAIN))
            failed = failed[np.argsort(gains[failed] - failed)][: (len(failed) + 1) // 2]
            multiples = np.delete(multiples, failed).tolist()
        return ()

    def week(self, known: Sequence[Part]) -> tuple[Part, ...]:
        """A level for the weekend or for each day, and the weekend's own daily cycle."""
        weekend = Weekdays(table=_WEEKEND, **self.frame.ends)
        options: list[tuple[Part, ...]] = [(), ((weekend,),)]
        options += [((replace(weekend, table=np.eye(7)[1:]),),)]
        if _spacing(self.frame.u) < 0.5:
            daily = self.harmonics([*known, (weekend,)], 1.0, times=(weekend,))
            options = [own + daily for own in options] + [self.harmonics(known, 7.0) + daily]

        def criterion(parts: tuple[Part, ...]) -> float:
            return self.cost([*known, *parts]) + _LEAST_GAIN / 2 * sum(p[0].size + 1 for p in parts)

        return min(options, key=criterion)

    def strongest(self, known: Sequence[Part], natural: Sequence[float]) -> tuple[Part, ...]:
        """The cycle at the periodogram's peak, which may be a harmonic of a longer one."""
        options = []
        for period in self._peak(known):
            if first := self.harmonics(known, period):
                period = self._refined(known, first[0][0])
                options += self.harmonics(known, period)
        if not options:
            return ()
        (waves,) = min(options, key=lambda p: self.cost([*known, p]) + _LEAST_GAIN * p[0].size / 2)
        assert isinstance(waves, Harmonics)
        common = int(np.gcd.reduce(waves.multiples))
        waves = self.waves(waves.period / common, (waves.multiples // common).tolist())
        waves = replace(waves, period=self._refined(known, waves))
        if self.gains(known, (waves,)).max() < _LEAST_GAIN + 2 * np.log(len(self.frame.u)):
            return ()

        def cost(period: float) -> float:
            return self.cost([*known, (replace(waves, period=period),)])

        least = cost(waves.period)
        near = [own for own in natural if abs(own / waves.period - 1) < 0.2]
        near = [own for own in near if cost(own) < least + _NATURAL_COST]
        period = min(near, key=cost, default=0) or roundest(
            roundings(waves.period, waves.period), cost, least + _ROUND_COST
        )
        return () if period in periods_of(known) else ((replace(waves, period=period),),)

    def _peak(self, known: Sequence[Part]) -> Iterator[float]:
        """The period at which the residuals, moved to a fine grid, have most power; and multiples."""
        u, rest = self.frame.u, self.solved(known)[2] * self.frame.roots
        span, cells = np.ptp(u), max(_CELLS_PER_POINT * len(u), _LEAST_CELLS)
        grid = np.bincount(np.rint((u - u.min()) / span * (cells - 1) / 2).astype(np.int64), rest)
        power = np.abs(np.fft.rfft(grid, 4 * cells))[1:]
        periods = 8 * span / np.arange(1, len(power) + 1)
        power[(_LEAST_TURN * periods > span) | (periods < 2.2 * _spacing(u))] = 0
        for own in periods_of(known):
            # What is left beside a known cycle is a change in its size, and no new period.
            turns = own / periods
            power[(np.abs(turns - turns.round()) * span < own) & (turns > 0.5)] = 0
        if not power.any():
            return
        first = self._refined(known, self.waves(periods[power.argmax()], [1]))
        if self.gains(known, (self.waves(first, [1]),))[0] >= _LEAST_GAIN:
            yield from (k * first for k in (1, 2, 3) if k == 1 or k * first < 0.6 * span)

    def _refined(self, known: Sequence[Part], waves: Harmonics) -> float:
        """The period of least squares, by a few steps of Gauss and Newton's method."""
        u, span = self.frame.u, np.ptp(self.frame.u)
        for _ in range(8):
            design, coef, rest = self.solved([*known, (waves,)])
            change = centred(self.frame, coef[-waves.size :] @ waves.slopes(u) * (u - u.mean()))
            columns = np.vstack([design, change])
            step = np.linalg.lstsq(columns @ columns.T, columns @ rest)[0][-1]
            # A quarter of a turn over the range, at most.
            most = min(waves.period / span / 4, 0.2)
            period = min(waves.period / (1 + np.clip(step, -most, most)), span / _LEAST_TURN)
            waves, moved = replace(waves, period=float(period)), abs(period / waves.period - 1)
            if moved**2 * (change @ change) < 0.01 * (rest @ rest) / len(u):
                break
        return waves.period
