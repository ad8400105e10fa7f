"""The best few terms for each size, by adding, exchanging and dropping terms.

A set is judged by n·log(residual sum of squares) plus each term's cost, which is twice the
logarithm of the number of monomials that are no more complex. So a high power must explain more
than a low one, as there are more of them among which luck could pick.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, solve_triangular

from ...sums.rows import Rows
from ...support.arrays import Floats
from .monomials import Monomials, Term

# A term must have this share of its length outside the others' span. Below that, the raw
# coefficients would cancel to fewer than eight digits.
_INDEPENDENT = 1e-8
# A residual below this share of the target's length is rounding.
_ROUNDING = 1e-14
# The search goes this far past the largest size and comes back, which undoes early mistakes.
_OVERSHOOT = 5
# It ends once this many further terms, and as many again as it has, have not paid their way.
_PATIENCE = 12
# Each exchange widens the pool, so a size gets a few, for gains that count as any evidence.
_EXCHANGES, _LEAST_GAIN = 6, 1.0
# Where no one term pays, pairs are tried among this many of the simplest.
_PAIRED_TERMS = 200
# The candidates hold at most this many values, 100 MB.
_POOL_VALUES = 12_000_000


@dataclass(frozen=True, eq=False)
class Subset:
    """Terms in order of degree, their least-squares error, and their extended BIC."""

    terms: list[Term]
    rmse: float
    cost: float


class _Pool:
    """Candidates, split into coordinates along the directions met so far and what lies outside.

    Row 0 is the target. Working on the columns, not their Gram matrix, keeps the digits that raw
    powers far from 0 would lose.
    """

    def __init__(self, monomials: Monomials, rows: Rows) -> None:
        self.monomials = monomials
        self.roots = np.sqrt(rows.weights_or_ones() / rows.weights_or_ones().max())
        self.y_scale = float(np.abs(rows.y).max()) or 1.0
        self.terms: list[Term] = [()]
        self.outside = self._store = (rows.y / self.y_scale * self.roots)[None]
        self.lengths = np.linalg.norm(self.outside, axis=1)
        self.directions, self.coordinates = np.zeros((0, len(rows))), np.zeros((1, 0))
        self.costs, self._known, self._spanned = np.array([np.inf]), set[Term](), set[int]()
        self.add(monomials.first(rows.y))

    def add(self, terms: list[Term]) -> None:
        terms = [term for term in dict.fromkeys(terms) if term not in self._known]
        self._known.update(terms)
        columns = self.monomials.at(terms)
        self.costs = np.append(self.costs, list(map(self.monomials.cost, terms, columns)))
        columns *= self.roots
        self.lengths = np.append(self.lengths, np.linalg.norm(columns, axis=1))
        coordinates = columns @ self.directions.T
        start, end = len(self.outside), len(self.outside) + len(columns)
        if end > len(self._store):
            self._store = np.empty((2 * end, len(self.roots)))
            self._store[:start] = self.outside
        self.outside = self._store[:end]
        self.outside[start:] = columns - coordinates @ self.directions
        self.coordinates = np.vstack([self.coordinates, coordinates])
        self.terms += terms
        self.squares = np.vecdot(self.outside, self.outside)
        self.crosses = self.outside @ self.outside[0]

    def span(self, term: int) -> None:
        """Bring a term within the directions, and its neighbours among the candidates."""
        if term in self._spanned:
            return
        self._spanned.add(term)
        direction = self.outside[term] - (self.directions @ self.outside[term]) @ self.directions
        if (length := np.linalg.norm(direction)) > _ROUNDING * self.lengths[term]:
            direction /= length
            along = self.outside @ direction
            blas.dger(-1.0, direction, along, a=self.outside.T, overwrite_a=True)
            self.directions = np.vstack([self.directions, direction])
            self.coordinates = np.column_stack([self.coordinates, along])
        near = self.monomials.neighbours(self.terms[term], self.outside[0] * self.roots)
        self.add(near[: len(near) * (self.outside.size < _POOL_VALUES)])


class _Fit:
    """Least squares on some of a pool's terms, and what each change to them would bring."""

    def __init__(self, pool: _Pool, terms: list[int]) -> None:
        for term in terms:
            pool.span(term)
        self.pool, self.terms, size = pool, terms, len(terms)
        self._within, triangle = np.linalg.qr(pool.coordinates[terms].T)
        self._inverse = solve_triangular(triangle, np.eye(size), check_finite=False)
        self._floor = max((_ROUNDING * pool.lengths[0]) ** 2, np.finfo(float).tiny)
        self.misfit = float(pool.squares[0] + np.square(self._rest(pool.coordinates[0])).sum())
        self.coef = self._inverse @ (pool.coordinates[0] @ self._within)
        self.cost = float(self._scaled(np.array(self.misfit)) + pool.costs[terms].sum())
        self.exact = self.misfit <= self._floor

    def subset(self) -> Subset:
        pool = self.pool
        terms = sorted((pool.terms[at] for at in self.terms), key=lambda term: (len(term), term))
        rmse = pool.y_scale * (self.misfit / (pool.roots @ pool.roots)) ** 0.5
        return Subset(terms, rmse, self.cost + len(terms) * math.log(len(pool.roots)))

    def renewed(self) -> "_Fit":
        """The same fit in the pool's coordinates, which other fits may have added to since."""
        current = len(self._within) == len(self.pool.directions)
        return self if current else _Fit(self.pool, self.terms)

    def grown(self) -> "_Fit | None":
        costs = self._after(np.zeros((len(self.pool.terms), 1)))[:, 0]
        return _Fit(self.pool, [*self.terms, int(costs.argmin())]) if costs.min() < np.inf else None

    @np.errstate(divide="ignore", invalid="ignore")
    def grown_by_two(self) -> "_Fit | None":
        """With the best pair of simple terms in the inputs in use, which may help only together."""
        pool = self.pool
        used = {at for term in self.terms for at in pool.terms[term]}
        near = np.setdiff1d(
            np.flatnonzero(list(map(used.issuperset, pool.terms))), [0, *self.terms]
        )
        near = np.append(0, near[np.argsort(pool.costs[near], kind="stable")[:_PAIRED_TERMS]])
        columns = np.hstack([pool.outside[near], self._rest(pool.coordinates[near])])
        gram = columns @ columns.T
        lengths = np.sqrt(gram.diagonal()[1:])
        along, alike = gram[0, 1:] / lengths, gram[1:, 1:] / np.outer(lengths, lengths)
        gains = along[:, None] ** 2 + (along - alike * along[:, None]) ** 2 / (1 - alike**2)
        costs = (
            self._scaled(self.misfit - gains) + pool.costs[near[1:], None] + pool.costs[near[1:]]
        )
        # What is new in the second term must be sound in the Gram matrix, and in the raw powers.
        new = np.sqrt(1 - alike**2)
        sound = (new > _INDEPENDENT**0.5) & (new * lengths > _INDEPENDENT * pool.lengths[near[1:]])
        costs[~(sound & sound.T)] = np.inf
        if not costs.min(initial=np.inf) < self.cost:
            return None
        pair = near[1:][list(np.unravel_index(costs.argmin(), costs.shape))]
        return _Fit(pool, [*self.terms, *pair.tolist()])

    def shrunk(self) -> "_Fit":
        rises = self.coef**2 / np.square(self._inverse).sum(axis=1)
        worst = (self._scaled(self.misfit + rises) - self.pool.costs[self.terms]).argmin()
        return _Fit(self.pool, np.delete(self.terms, worst).tolist())

    def exchanged(self) -> "_Fit":
        """The fit after a few exchanges of one term, each of which lowers the cost."""
        fit = self.renewed()
        for _ in range(_EXCHANGES):
            # Column i is the direction that only term i spans.
            own = fit._within @ (fit._inverse / np.linalg.norm(fit._inverse, axis=1)[:, None]).T
            kept = fit.pool.costs[fit.terms].sum() - fit.pool.costs[fit.terms]
            costs = fit._after(fit.pool.coordinates @ own) + kept
            new, old = np.unravel_index(costs.argmin(), costs.shape)
            if not costs[new, old] < fit.cost - _LEAST_GAIN:
                return fit
            trial = _Fit(fit.pool, [*np.delete(fit.terms, old).tolist(), int(new)])
            if not trial.cost < fit.cost - 1e-6:
                return fit.renewed()
            fit = trial
        return fit

    @np.errstate(divide="ignore", invalid="ignore")
    def _after(self, freed: Floats) -> Floats:
        """The misfit's and the new term's cost, for each candidate and each freed direction."""
        pool, rest = self.pool, self._rest(self.pool.coordinates)
        squares = (pool.squares + np.vecdot(rest, rest))[:, None]
        crosses = (pool.crosses + rest @ rest[0])[:, None]
        # Arranged so that a large freed part of the target does not cancel against itself.
        lost = freed[0] ** 2 * squares - crosses * (crosses + 2 * freed * freed[0])
        squares = squares + freed**2
        costs = self._scaled(self.misfit + lost / squares) + pool.costs[:, None]
        costs[~(squares > (_INDEPENDENT * pool.lengths[:, None]) ** 2)] = np.inf
        costs[self.terms] = np.inf
        return np.asarray(costs)

    def _rest(self, coordinates: Floats) -> Floats:
        """What lies outside the span of the terms."""
        return np.asarray(coordinates - coordinates @ self._within @ self._within.T)

    def _scaled(self, misfit: Floats) -> Floats:
        return np.asarray(len(self.pool.roots) * np.log(np.maximum(misfit, self._floor)))


def best_subsets(monomials: Monomials, rows: Rows, largest: int) -> list[Subset]:
    """The best set found of each size from 1, up to `largest` or to where more cannot help."""
    # A term pays its way if it lowers the cost by Schwarz's price.
    pool, price = _Pool(monomials, rows), math.log(len(rows))
    best: list[_Fit] = []
    fit: _Fit | None = _Fit(pool, [1] if monomials.intercept else [])
    if not monomials.intercept and fit is not None:
        fit = fit.grown()
    while fit is not None:
        best.append(fit := fit.exchanged())
        paid = min(range(len(best)), key=lambda at: best[at].cost + at * price)
        if fit.exact or len(best) >= min(largest + _OVERSHOOT, len(rows) - 1, 2 * paid + _PATIENCE):
            break
        last, fit = fit, fit.grown()
        if fit is not None and fit.cost > last.cost - price and len(best) + 2 < len(rows):
            pair = last.renewed().grown_by_two()
            if pair is not None and pair.cost < fit.cost - price:
                best.append(fit)
                fit = pair
    for size in range(len(best) - 1, 0, -1):
        if (smaller := best[size].shrunk()).cost < best[size - 1].cost - _LEAST_GAIN:
            best[size - 1] = smaller.exchanged()
    return [each.subset() for each in best[:largest]]
