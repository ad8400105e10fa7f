"""Fit the harmonics of a period, or the days of the week, and keep those that earn a place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...support.arrays import Floats
from ...terms.harmonics import Harmonics
from ...terms.weekdays import Weekdays
from .frame import Frame
from .periods import (
    LEAST_TURNS,
    peak_periods,
    spacing,
)
from .polynomials import powers
from .rounding import roundest, roundings
from .score import Part, centred, columns_of

# A harmonic is kept if it gains this much of −2·log likelihood. Noise does so once in 150 times.
_LEAST_GAIN, _MOST_MULTIPLES = 10.0, 12
# A natural period is taken unless the rows are three standard errors against it; a round one, two.
_NATURAL_COST, _ROUND_COST = 9.0, 4.0
# Residuals wander if neighbours correlate by this much, and they are this share of y's half range.
_WANDERING, _VISIBLE = 0.4, 1e-3
_WEEKEND = np.array([[0, 0, 0, 0, 0, 1.0, 1.0]])


def periods_of(parts: Sequence[Part]) -> list[float]:
    factors = (factor for part in parts for factor in part)
    return list(dict.fromkeys(own.period for own in factors if isinstance(own, Harmonics)))


def _persistence(residuals: Floats) -> float:
    """The correlation of each residual with the next, if it is positive."""
    return max(float(residuals[1:] @ residuals[:-1] / (residuals @ residuals + 1e-300)), 0.0)


@dataclass(frozen=True, eq=False)
class Waves:
    """Least squares for cycles beside the columns of a `trend`."""

    frame: Frame
    trend: Floats

    @classmethod
    def of(cls, frame: Frame, degree: int) -> "Waves":
        return cls(frame, columns_of(powers(frame, degree), frame.u))

    def wanders(self, parts: Sequence[Part]) -> bool:
        """Whether what the parts leave follows itself, and is large enough to see."""
        rest = self.solved(parts)[2]
        return bool(_persistence(rest) > _WANDERING and rest.std() > _VISIBLE)

    def of_period(self, period: float, multiples: Sequence[int]) -> Harmonics:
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
            part = (self.of_period(period, multiples), *times)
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
        peak = min(peaks, key=lambda own: self.cost([*known, (self.of_period(own, [1]),)]))
        peak, options = self._refined(known, self.of_period(peak, [1])), list[Part]()
        if self.gains(known, (self.of_period(peak, [1]),))[0] < _LEAST_GAIN:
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
        waves = self.of_period(waves.period / common, (waves.multiples // common).tolist())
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
