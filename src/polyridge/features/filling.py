"""Learn how a blank follows the other numbers in its row, from sums over pairs of columns."""

from dataclasses import dataclass, replace

import numpy as np

from ..support.arrays import Flags, Floats

# A fill reads at most this many other columns, since every export writes it out.
_MOST_SLOPES = 8
# The ridge penalty on standardised columns, in rows. It matters only where rows are few.
_RIDGE_ROWS = 2.0
# A column joins if it explains this share of the variance, and if its likelihood ratio statistic
# passes 2·log(candidates), which the best of so many unrelated columns reaches, by Akaike's 2.
_LEAST_GAIN, _STEP_EVIDENCE = 0.002, 2.0
# Together they must explain this share, and pass those bars by what chance does once in 2,000.
_LEAST_EXPLAINED, _CLEAR_EVIDENCE = 0.1, 10.0
# A variance below this share of the squared half-range may be the rounding of the sums.
_ROUNDING = 1e-11
# Slopes are short to write, and gains are compared so that the order of the sums breaks no tie.
_SLOPE_DIGITS, _GAIN_DECIMALS = 4, 9


@dataclass(frozen=True, eq=False)
class PairSums:
    """Sums of z = (value − centre) / half-range, which no offset or scale can spoil.

    At [k, j], over the rows that hold both columns: their number, Σ z_k, Σ z_k² and Σ z_k·z_j.
    The range of a column without values is NaN.
    """

    n_rows: int
    lower: Floats
    upper: Floats
    counts: Floats
    sums: Floats
    squares: Floats
    products: Floats

    @classmethod
    def of(cls, x: Floats) -> "PairSums":
        """From (n_columns, n_rows) values, with NaN for a blank."""
        lower, upper, gaps = np.fmin.reduce(x, axis=1), np.fmax.reduce(x, axis=1), np.isnan(x)
        centre, half = _centre_and_half(lower, upper)
        z = np.where(gaps, 0, (x - centre[:, None]) / np.where(half > 0, half, 1)[:, None])
        holed = gaps.any(axis=1)
        present = (~gaps[holed]).T.astype(np.float64)

        def paired(values: Floats) -> Floats:
            found = np.repeat(values.sum(axis=1)[:, None], len(x), axis=1)
            found[:, holed] = values @ present
            return found

        return cls(x.shape[1], lower, upper, paired(1.0 - gaps), paired(z), paired(z * z), z @ z.T)

    def merge(self, other: "PairSums") -> "PairSums":
        lower, upper = np.fmin(self.lower, other.lower), np.fmax(self.upper, other.upper)
        first, second = (own._about(*_centre_and_half(lower, upper)) for own in (self, other))
        return PairSums(
            self.n_rows + other.n_rows,
            lower,
            upper,
            first.counts + second.counts,
            first.sums + second.sums,
            first.squares + second.squares,
            first.products + second.products,
        )

    def slopes(self, fills: Floats, wanted: Flags) -> dict[int, dict[int, float]]:
        """For each wanted column, its slopes on those that clearly explain it, if any do.

        The others' blanks count as their `fills`. Their spreads, and their correlations with the
        column, are those in the rows that hold it. Those among themselves are of all the rows.
        """
        half = _centre_and_half(self.lower, self.upper)[1]
        # About its fill a blank is 0, so a sum over the rows that hold a column includes it.
        own = self._about(fills, half)
        means = own.sums.diagonal() / self.n_rows
        covariances = own.products / self.n_rows - np.outer(means, means)
        overall = _spreads(covariances.diagonal())
        among = covariances / np.outer(overall, overall)
        found = {}
        for j in np.flatnonzero(wanted).tolist():
            n_rows = float(own.counts[j, j])
            means = own.sums[:, j] / n_rows
            spreads = _spreads(own.squares[:, j] / n_rows - means**2)
            with_it = (own.products[:, j] / n_rows - means * means[j]) / (spreads * spreads[j])
            usable = np.isfinite(spreads) & (np.arange(len(half)) != j)
            chosen, standard = _stepwise(among, with_it, usable, n_rows)
            with np.errstate(all="ignore"):
                raw = standard * (spreads[j] / spreads[chosen]) * (half[j] / half[chosen])
            if chosen and np.isfinite(raw).all() and raw.all():
                short = (float(f"{slope:.{_SLOPE_DIGITS}g}") for slope in raw)
                found[j] = dict(sorted(zip(chosen, short, strict=True)))
        return found

    def _about(self, centre: Floats, half: Floats) -> "PairSums":
        """The sums of a·z + b, which is z for another centre and half-range."""
        old_centre, old_half = _centre_and_half(self.lower, self.upper)
        unit = np.where(half > 0, half, 1)
        a, b = np.nan_to_num([old_half / unit, (old_centre - centre) / unit])[:, :, None]
        sums = a * self.sums + b * self.counts
        return replace(
            self,
            sums=sums,
            squares=a * (a * self.squares + b * self.sums) + b * sums,
            products=a.T * (a * self.products + b * self.sums.T) + b.T * sums,
        )


def _centre_and_half(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    return lower / 2 + upper / 2, upper / 2 - lower / 2


def _spreads(variances: Floats) -> Floats:
    """Standard deviations. A constant's is infinite, so that it correlates with nothing."""
    return np.sqrt(np.where(variances > _ROUNDING, variances, np.inf))


def _stepwise(
    among: Floats, with_it: Floats, usable: Flags, n_rows: float
) -> tuple[list[int], Floats]:
    """The columns that forward selection takes, and their ridge slopes, from correlations."""
    ridge, free = _RIDGE_ROWS / n_rows, usable.copy()
    bar = 2 * np.log(max(usable.sum(), 1)) + _STEP_EVIDENCE
    chosen: list[int] = []
    slopes: Floats = np.empty(0)
    unexplained, evidence = 1.0, 0.0
    while len(chosen) < _MOST_SLOPES and unexplained > _LEAST_GAIN:
        system = among[np.ix_(chosen, chosen)] + ridge * np.eye(len(chosen))
        novel = 1 + ridge - (among[chosen] * np.linalg.solve(system, among[chosen])).sum(axis=0)
        gains = np.where(free, (with_it - slopes @ among[chosen]) ** 2 / novel, 0)
        best = int(gains.round(_GAIN_DECIMALS).argmax())
        # The correlations come from different rows, so they may claim more than there is.
        left = max(unexplained - gains[best], _LEAST_GAIN / 2)
        statistic = (n_rows - len(chosen) - 2) * np.log(unexplained / left)
        if gains[best] < _LEAST_GAIN or statistic < bar:
            break
        chosen.append(best)
        free[best], unexplained, evidence = False, left, evidence + statistic - bar
        system = among[np.ix_(chosen, chosen)] + ridge * np.eye(len(chosen))
        slopes = np.asarray(np.linalg.solve(system, with_it[chosen]), dtype=np.float64)
    clear = 1 - unexplained >= _LEAST_EXPLAINED and evidence >= _CLEAR_EVIDENCE
    return (chosen, slopes) if clear else ([], np.empty(0))
