"""Choose transforms: none if that does as well, then one that a person would recognise.

With one input, every pair of a transform for it and one for the target is tried. With several,
each skewed input is offered the transforms that spread its values most evenly, and keeps the best
unless a quick fit clearly does better without. An input that is crowded about its middle can be
spread out too, which only high powers gain from, so a quick fit has no say in that.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from ..features.transforms import Transform, restored, transformed
from ..sums.rows import Rows
from ..support.arrays import Floats
from ..terms.polynomial.terms import Shape
from .quick_fit import QuickFit, quick_fit

# The trials use this many rows at most, and need this many.
_MOST_ROWS, _FEWEST_ROWS = 1500, 6
# What a transform must gain in merit, a log-likelihood that counts three times: if it is one that
# a person would recognise, and if it has a shift made to measure.
_PLAIN_COST, _SHIFTED_COST = 15, 40
# It is refused if its held-out errors are larger by this many standard errors.
_CRITICAL_Z = 2
# A transform is offered to an input if it cuts its unevenness to this share, from at least the
# second number. One with a shift made to measure must do better by the third.
_EVENER, _LEAST_UNEVENNESS, _SHIFTED_HANDICAP = 0.85, 0.01, 1.15
# An input is crowded about its middle if an asinh there cuts its unevenness to this share.
_CROWDED = 0.7
# An input of fewer distinct values can take any shape as it is.
_FEWEST_VALUES = 5
_MOST_SHORTLISTED = 3
# A tail is long if it reaches this many interquartile ranges past its quartile.
_LONG_TAIL = 2.5
# Only so many of the inputs' transforms are each tried without.
_MOST_CHECKED = 12
_QUANTILES = np.linspace(0.005, 0.995, 67)


@dataclass(frozen=True)
class Transforms:
    """For some inputs by their places, and for the target. It can be sent to a worker."""

    inputs: Mapping[int, Transform] = field(default_factory=dict)
    target: Transform | None = None

    def __bool__(self) -> bool:
        return bool(self.inputs or self.target)

    def __call__(self, rows: Rows) -> Rows:
        x = rows.x.copy()
        for at, transform in self.inputs.items():
            x[at] = transform.forward(x[at])
        return replace(rows, x=x, y=transformed(self.target, rows.y))

    def undone(self, rows: Rows, edges: Rows) -> Rows:
        """The reverse, with rounding kept from taking a value past those of `edges`."""
        x, y = rows.x.copy(), restored(self.target, rows.y).clip(edges.y.min(), edges.y.max())
        for at, transform in self.inputs.items():
            x[at] = transform.inverse(x[at]).clip(edges.x[at].min(), edges.x[at].max())
        return replace(rows, x=x, y=y)

    @property
    def cost(self) -> float:
        chosen = [*self.inputs.values(), *([self.target] if self.target else [])]
        return sum(_PLAIN_COST if own.shift in (0, 1) else _SHIFTED_COST for own in chosen)


@dataclass(frozen=True, eq=False)
class TransformSearch:
    """What may be transformed, and the rows at the ends of the ranges, which must stay defined.

    free_inputs: the places of the numbers that the user left as they are. free_target: likewise.
    given_target: the user's own transform, which the rows already hold.
    through_origin: whether 0 must stay 0. spreads_middles: whether to apply `with_spread_middles`.
    """

    shape: Shape
    edges: Rows
    free_inputs: tuple[int, ...]
    free_target: bool
    given_target: Transform | None = None
    through_origin: bool = False
    spreads_middles: bool = False

    def choose(self, rows: Rows) -> Transforms:
        chosen = self.trial(rows, thorough=True)[0]
        return self.with_spread_middles(chosen, rows) if self.spreads_middles else chosen

    def with_spread_middles(self, chosen: Transforms, rows: Rows) -> Transforms:
        """These transforms, and an asinh about the median of any other input crowded there."""
        inputs = dict(chosen.inputs)
        for at, before, ranked in self._evened(rows, self._about_middle):
            if ranked[0][0] < _CROWDED * before:
                inputs.setdefault(at, ranked[0][1])
        return replace(chosen, inputs=inputs)

    def trial(self, rows: Rows, thorough: bool) -> tuple[Transforms, float, float]:
        """The best transforms, and a quick fit's held-out RMSE without them and with them."""
        rows = rows[np.argsort(rows.keys(1))[:_MOST_ROWS]]
        unit = float(np.ptp(restored(self.given_target, rows.y)))
        if len(rows) < _FEWEST_ROWS or not 0 < unit < np.inf:
            return Transforms(), np.nan, np.nan

        def fitted(own: Transforms) -> QuickFit:
            return quick_fit(own(rows), self.shape, own.target or self.given_target, unit)

        plain = fitted(Transforms())
        targets = [None, *(self._plain_options(self.edges.y) if self.free_target else ())]
        shortlists = self._shortlists(rows) if len(rows.x) > 1 else {}
        offers = {at: shortlist[0] for at, shortlist in shortlists.items()}
        if len(rows.x) == 1:
            options = self._options(rows.x[0], self.edges.x[0]) if self.free_inputs else []
            choices: list[dict[int, Transform]] = [{}, *({0: option} for option in options)]
            tried = [Transforms(*pair) for pair in product(choices, targets)]
        else:
            tried = [Transforms(*pair) for pair in product([offers], targets)]
            tried.append(Transforms(self._logarithms(), targets[min(1, len(targets) - 1)]))
        fits = [(own, fitted(own)) for own in tried if own]
        if len(rows.x) == 1:
            fits = [(own, fit) for own, fit in fits if not _clearly_worse(fit, plain)]
            best, fit = min([(Transforms(), plain), *fits], key=lambda t: t[1].merit + t[0].cost)
            return best, plain.error * unit, fit.error * unit

        # A quick fit understates what an even spread gives to high powers, and the whole search has
        # the last word. So the offers stand unless they clearly do harm, but the target's transform
        # must cut the error: the evidence would take it for evening out the noise, at any cost.
        def charged(trial: tuple[Transforms, QuickFit]) -> float:
            own, fit = trial
            charge = _PLAIN_COST * (bool(own.target) + (own.inputs != offers))
            return float(2 * len(rows) * np.log(fit.error + 1e-12) + charge)

        best, fit = min([(Transforms(), plain), *fits], key=charged)
        for at in list(best.inputs)[: _MOST_CHECKED * thorough]:
            offered = best.inputs[at] == offers.get(at)
            for other in shortlists[at][1:] if offered else ():
                changed = replace(best, inputs={**best.inputs, at: other})
                if (tried_fit := fitted(changed)).error < fit.error:
                    best, fit = changed, tried_fit
            fewer = replace(best, inputs={k: v for k, v in best.inputs.items() if k != at})
            if _clearly_worse(fit, without := fitted(fewer)):
                best, fit = fewer, without
        return best, plain.error * unit, fit.error * unit

    def _shortlists(self, rows: Rows) -> dict[int, list[Transform]]:
        """The most uneven inputs first, each with the transforms that even it out, best first."""
        found = {
            at: [own for after, own in ranked if after < _EVENER * before][:_MOST_SHORTLISTED]
            for at, before, ranked in self._evened(rows, self._options)
        }
        return {at: shortlist for at, shortlist in found.items() if shortlist}

    def _evened(
        self, rows: Rows, options: Callable[[Floats, Floats], list[Transform]]
    ) -> list[tuple[int, float, list[tuple[float, Transform]]]]:
        """The uneven inputs, worst first: the place, the unevenness, and that after each option."""
        found = []
        for at in self.free_inputs:
            values, ends = np.quantile(rows.x[at], _QUANTILES), self.edges.x[at]
            before = _unevenness(values, ends)
            if before < _LEAST_UNEVENNESS or len(np.unique(rows.x[at])) < _FEWEST_VALUES:
                continue
            after = []
            for own in options(rows.x[at], ends):
                handicap = 1 if own.shift in (0, 1) else _SHIFTED_HANDICAP
                after.append((handicap * _unevenness(own.forward(values), own.forward(ends)), own))
            if after:
                found.append((at, before, sorted(after, key=lambda each: each[0])))
        return sorted(found, key=lambda each: -each[1])

    def _logarithms(self) -> dict[int, Transform]:
        """Of every positive input, which makes a product of powers a plane."""
        positive = [at for at in self.free_inputs if self.edges.x[at].min() > 0]
        return {} if self.through_origin else dict.fromkeys(positive, Transform("log"))

    def _plain_options(self, ends: Floats) -> list[Transform]:
        low, high = ends.min(), ends.max()
        if self.through_origin:
            return [Transform("sqrt")] * bool(low >= 0) + [Transform("asinh")]
        if low > 0:
            return [Transform("log"), Transform("sqrt"), Transform("reciprocal")]
        if low == 0:
            return [Transform("log", 1.0), Transform("sqrt")]
        return [Transform("asinh")] + [Transform("reciprocal")] * bool(high < 0)

    def _options(self, values: Floats, ends: Floats) -> list[Transform]:
        """Those with a shift use asinh where its fixed scale allows, as it takes any new row."""
        low, width = float(ends.min()), float(np.ptp(ends))
        if self.through_origin or not 0 < width < np.inf:
            return self._plain_options(ends) if width else []
        kind, margins = ("asinh", (0.0, 0.02, 0.1)) if width > 5 else ("log", (0.05,))
        shifted = [Transform(kind, _rounded(margin * width - low, width)) for margin in margins]
        # A logarithm about the middle suits long tails on both sides, and otherwise makes a step.
        first, last = np.quantile(values, [0.25, 0.75])
        plain = self._plain_options(ends)
        if min(first - low, low + width - last) > _LONG_TAIL * (last - first):
            shifted += self._about_middle(values, ends)
        elif len(self.edges.x) > 1 and low < 0:
            plain = []
        return list(dict.fromkeys([*plain, *shifted]))

    def _about_middle(self, values: Floats, ends: Floats) -> list[Transform]:
        width = float(np.ptp(ends))
        if self.through_origin or not 0 < width < np.inf:
            return []
        return [Transform("asinh", _rounded(-float(np.median(values)), width))]


def _rounded(shift: float, width: float) -> float:
    """To the third digit of the range's width."""
    return round(shift, 2 - int(np.floor(np.log10(width))))


@np.errstate(invalid="ignore", over="ignore")
def _clearly_worse(fit: QuickFit, other: QuickFit) -> bool:
    excess = fit.squares - other.squares
    return not excess.sum() <= _CRITICAL_Z * excess.std() * len(excess) ** 0.5 < np.inf


def _unevenness(quantiles: Floats, ends: Floats) -> float:
    """How far the quantiles lie from those of values spread evenly between the ends."""
    with np.errstate(all="ignore"):
        places = np.sort((quantiles - ends.min()) / np.ptp(ends))
    return float(np.nan_to_num(np.mean(np.square(places - _QUANTILES)), nan=np.inf))
