"""Find cycles: the harmonics of a period that is named, natural or found, and days of the week."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...features.columns import Feature
from ...support.arrays import Floats
from ...terms.harmonics import Harmonics
from ...terms.weekdays import Weekdays
from .frame import Frame
from .periods import (
    LEAST_TURNS,
    hinted_periods,
    natural_periods,
    peak_periods,
    single_turns,
    spacing,
)
from .polynomials import powers
from .rounding import roundest, roundings
from .score import Part, centred, columns_of

# The charges for a period that the name suggests, for a date's own, for one that was found, and
# for each harmonic. The third is about 2·log of the number of periods that the rows tell apart.
_HINTED_CHARGE, _CALENDAR_CHARGE, _FOUND_CHARGE, _HARMONIC_CHARGE = -3.0, 4.0, 10.0, 2.0
# A harmonic is kept if it gains this much of −2·log likelihood. Noise does so once in 150 times.
_LEAST_GAIN = 10.0
# A natural period is taken unless the rows are three standard errors against it; a round one, two.
_NATURAL_COST, _ROUND_COST = 9.0, 4.0
_MOST_MULTIPLES, _MOST_PERIODS = 12, 3
# Residuals wander if neighbours correlate by this much. A cycle must then make this many turns.
_WANDERING, _STEADY_TURNS = 0.4, 6
# Cycles are sought about a polynomial of this degree, unless a higher one is needed to see any.
_STIFF_DEGREE = 3
_WEEKEND = np.array([[0, 0, 0, 0, 0, 1.0, 1.0]])


@dataclass(frozen=True)
class Cycles:
    """repeats: whether the rows hold more than one turn, so that a trend can be told from it."""

    parts: tuple[Part, ...]
    charge: float
    repeats: bool = True


def periods_of(parts: Sequence[Part]) -> list[float]:
    factors = (factor for part in parts for factor in part)
    return list(dict.fromkeys(own.period for own in factors if isinstance(own, Harmonics)))


def find_cycles(
    frame: Frame, feature: Feature, named: Sequence[float], degree: int, search: bool
) -> Iterator[Cycles]:
    """Rival sets of cycles. Without `search`, only the periods named. `degree` is the trend's."""
    dated, span = feature.kind == "date", np.ptp(frame.u)
    hinted = [own for own in hinted_periods(feature, frame.u) if search and own not in named]
    single = any(LEAST_TURNS * own > span for own in (*named, *hinted))
    fitter, parts, charge = _Fitter.of(frame, 0 if single else min(degree, _STIFF_DEGREE)), (), 0.0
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
        further = _further(_Fitter.of(frame, degree), parts, feature)
    if parts or further:
        charge += _FOUND_CHARGE * len(further) + _charge(parts + further)
        yield Cycles(parts + further, charge, not single)
    if search and not (parts or dated):
        level = _Fitter.of(frame, 1)
        for period in single_turns(frame.u):
            parts = level.harmonics((), period)
            if parts and _persistence(level.solved(parts)[2]) < _WANDERING or level.is_exact(parts):
                yield Cycles(parts, _FOUND_CHARGE + _charge(parts), repeats=False)


def _further(fitter: "_Fitter", known: tuple[Part, ...], feature: Feature) -> tuple[Part, ...]:
    found: tuple[Part, ...] = ()
    for _ in range(_MOST_PERIODS):
        if not (parts := fitter.strongest(known + found, natural_periods(feature))):
            break
        found += parts
    # Where the residuals still wander, a wave that repeats only a few times is part of that.
    wanders = found and _persistence(fitter.solved(known + found)[2]) > _WANDERING
    turns = _STEADY_TURNS / 2 * (feature.kind == "date")
    turns = _STEADY_TURNS if wanders and not fitter.is_exact(known + found) else turns
    return tuple(own for own in found if turns * periods_of([own])[0] < np.ptp(fitter.frame.u))


def _persistence(residuals: Floats) -> float:
    """The correlation of each residual with the next, if it is positive."""
    return float(np.clip(residuals[1:] @ residuals[:-1] / (residuals @ residuals + 1e-300), 0, 1))


def _charge(parts: Sequence[Part]) -> float:
    return _HARMONIC_CHARGE * sum(part[0].size for part in parts) / 2


@dataclass(frozen=True, eq=False)
class _Fitter:
    """Least squares for cycles beside the columns of a `trend`."""

    frame: Frame
    trend: Floats

    @classmethod
    def of(cls, frame: Frame, degree: int) -> "_Fitter":
        return cls(frame, columns_of(powers(frame, degree), frame.u))

    def is_exact(self, parts: Sequence[Part]) -> bool:
        """Whether what the parts leave is too small to be any wander."""
        return bool(np.square(self.solved(parts)[2]).mean() < 1e-6)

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
        top = min(_MOST_MULTIPLES, room, int(period / spacing(u) / 2 + 0.1))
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
        if spacing(self.frame.u) < 0.5:
            daily = self.harmonics([*known, (weekend,)], 1.0, times=(weekend,))
            options = [own + daily for own in options] + [self.harmonics(known, 7.0) + daily]

        def criterion(parts: tuple[Part, ...]) -> float:
            return self.cost([*known, *parts]) + _LEAST_GAIN / 2 * sum(p[0].size + 1 for p in parts)

        return min(options, key=criterion)

    def strongest(self, known: Sequence[Part], natural: Sequence[float]) -> tuple[Part, ...]:
        """The cycle at the periodogram's peak, which may be a harmonic of a longer one."""
        u = self.frame.u
        peaks = peak_periods(u, self.solved(known)[2] * self.frame.roots, periods_of(known))
        if not len(peaks):
            return ()
        peak = min(peaks, key=lambda own: self.cost([*known, (self.waves(own, [1]),)]))
        peak, options = self._refined(known, self.waves(peak, [1])), list[Part]()
        if self.gains(known, (self.waves(peak, [1]),))[0] < _LEAST_GAIN:
            return ()
        for period in (k * peak for k in (1, 2, 3) if k == 1 or LEAST_TURNS * k * peak < np.ptp(u)):
            options += self.harmonics(known, period)
            if options and _persistence(self.solved([*known, options[-1]])[2]) < len(u) ** -0.5:
                break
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

    def _refined(self, known: Sequence[Part], waves: Harmonics) -> float:
        """The period of least squares, by a few steps of Gauss and Newton's method."""
        u, span = self.frame.u, np.ptp(self.frame.u)
        for _ in range(6):
            design, coef, rest = self.solved([*known, (waves,)])
            change = centred(self.frame, coef[-waves.size :] @ waves.slopes(u) * (u - u.mean()))
            columns = np.vstack([design, change])
            step = np.linalg.lstsq(columns @ columns.T, columns @ rest)[0][-1]
            # A quarter of a turn over the range, at most.
            most = min(waves.period / span / 4, 0.2)
            period = min(waves.period / (1 + np.clip(step, -most, most)), span)
            waves, moved = replace(waves, period=float(period)), abs(period / waves.period - 1)
            if moved**2 * (change @ change) < 0.01 * (rest @ rest) / len(u):
                break
        return waves.period
