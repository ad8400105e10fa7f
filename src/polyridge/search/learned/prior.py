"""The prior: how large each term's coefficient is expected to be, next to the noise.

A coefficient is normal about 0. The logarithm of its variance, over the noise's, is

    level + interaction·[the term is a product] + Σ over its functions, of family j and degree k, of
        order + geometric·(k − 1) + algebraic·log k
        + a parameter for each kind of family but polynomials + spline_roughness·[j is one]·r(k)
        + relevance_j + roughness_j·r(k) + evenness_j·(−1)^k/2 + interaction_j·[it is a product]

where r(k) = log(k)/2 + (k − 1)/4.
These are its parameters, in this order. They have a Student's t prior of their own, which holds a
family's four near 0 unless the rows say otherwise. A heavy tail lets single terms stand out.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...support.arrays import Floats, Ints, least
from ...support.cached import cached_property
from . import term_sets
from .dictionary import Dictionary

_N_SHARED, _N_OWN = 9, 4
_KINDS = "levels", "spline", "cycle"
# The scales of the shared parameters and of each family's, and their degrees of freedom. Noisy
# tables did best with narrow scales and exact functions with broad ones; heavy tails serve both.
_SHARED_SCALES, _OWN_SCALES = (10.0, 1.5, 3.0, 1.0, 2.0, 1.5, 2.0, 1.5, 1.0), (0.9, 0.55, 0.4, 0.8)
_STUDENT = 2
_GEOMETRIC_IN_WAVES, _ALGEBRAIC_IN_WAVES = 0.2, 2
# With this chance, a term's log variance is higher by an exponential amount of this mean. A share
# of 0.1 to 0.5 does as well; a mean of 3 follows the noise of small tables.
_TAIL_SHARE, _TAIL_MEAN = 0.3, 1.5
# Log variances are held within ± this, so that they can be raised and multiplied safely.
LOG_LIMIT = 60.0
# In ranking terms, a further input or power always costs at least this much log variance.
_LEAST_INPUT_COST, _LEAST_POWER_COST = 0.1, 0.02
# The i-th likeliest term is tried with the best (this × count / i) factors, and no more.
_BREADTH = 8


@dataclass(frozen=True, eq=False)
class Prior:
    """traits: what each code multiplies the parameters by. log_sizes: see `Training`.

    centre, scales: those of the parameters' own prior.
    """

    dictionary: Dictionary
    parameters: Floats
    traits: Floats
    log_sizes: Floats
    centre: Floats
    scales: Floats

    @classmethod
    def initial(cls, dictionary: Dictionary, log_sizes: Floats, splines: bool) -> "Prior":
        parameters = (centre := _centre(dictionary)).copy()
        parameters[_N_SHARED - 3] -= LOG_LIMIT / 2 * (not splines)
        scales = np.append(_SHARED_SCALES, np.tile(_OWN_SCALES, len(dictionary.families)))
        return cls(dictionary, parameters, _traits(dictionary), log_sizes, centre, scales)

    def cost(self) -> tuple[float, Floats, Floats]:
        """−log of the parameters' own prior, with its slope and a curvature in each of them."""
        distances = self.parameters - self.centre
        squares = _STUDENT * self.scales**2 + distances**2
        curvatures = (_STUDENT + 1) / squares
        return (_STUDENT + 1) / 2 * float(np.log(squares).sum()), curvatures * distances, curvatures

    @property
    def relevance(self) -> Floats:
        """How readily each family enters a product."""
        own = self.parameters[_N_SHARED:].reshape(-1, _N_OWN)
        return np.asarray(own[:, 0] + own[:, -1])

    def likeliest_alone(self) -> Ints:
        """Every code, the smoothest first."""
        return 1 + np.lexsort((-self.log_sizes[1:], self.dictionary.degrees[1:]))

    def readiest(self, codes: Ints) -> Ints:
        """These codes, those first that would add most to a product."""
        return codes[np.argsort(-(self._by_factor[1] + self.log_sizes)[codes], kind="stable")]

    def moved(self, places: Ints | int, step: Floats | float) -> "Prior":
        parameters = self.parameters.copy()
        parameters[places] += step
        return replace(self, parameters=parameters)

    @cached_property
    def _by_factor(self) -> Floats:
        """What each factor adds to the log variance, (2, n_codes): alone, and in a product."""
        own = (
            self.traits[:, -_N_OWN:]
            * self.parameters[_N_SHARED:].reshape(-1, _N_OWN)[self.dictionary.owners]
        )
        joint = self.traits[:, :-_N_OWN] @ self.parameters[2:_N_SHARED] + own.sum(axis=1)
        return np.array([joint - own[:, -1], joint])

    def log_variances(self, terms: Ints) -> Floats:
        (level, interaction), (alone, joint) = self.parameters[:2], self._by_factor
        in_product = interaction + term_sets.summed(joint, terms)
        own = np.where(terms[:, 1], in_product, alone[terms[:, 0]])
        return np.asarray((level + own).clip(-LOG_LIMIT, LOG_LIMIT))

    def jacobian(self, terms: Ints, inputs: Ints) -> tuple[Floats, Ints]:
        """The slopes of the log variances in the shared parameters and those of `inputs`.

        They come as (n_terms, n_free), with the places of those parameters.
        """
        own = np.arange(_N_OWN)
        free = np.append(np.arange(_N_SHARED), _N_SHARED + _N_OWN * inputs[:, None] + own)
        table = np.zeros((len(self.traits), len(free)))
        table[:, 2:_N_SHARED] = self.traits[:, :-_N_OWN]
        codes, places = np.nonzero(self.dictionary.owners[:, None] == inputs)
        table[codes[:, None], _N_SHARED + _N_OWN * places[:, None] + own] = self.traits[
            codes, -_N_OWN:
        ]
        slopes = table[terms[:, 0]]
        for column in terms.T[1 : np.count_nonzero(terms.any(axis=0))]:
            slopes += table[column]
        slopes[:, 0], slopes[:, 1] = 1, terms[:, 1] > 0
        slopes[:, _N_SHARED + _N_OWN - 1 :: _N_OWN] *= slopes[:, 1:2]
        return slopes, free

    def likeliest(self, count: int) -> Ints:
        """The terms of greatest variance, in that order, so that a term follows its divisors."""
        codes, costs = self._cheapest(self._by_factor[0], count)
        found, found_costs = [term_sets.singles(codes)], [costs]
        codes, costs = self._cheapest(self._by_factor[1], count)
        layer, last = term_sets.singles(codes), np.arange(len(codes))
        totals, inputs = costs + max(0, -self.parameters[1]), self.dictionary.aspects
        # Each layer joins one more factor to the last one's terms, a later one than they hold.
        for width in range(1, term_sets.WIDTH):
            so_far = np.concatenate(found_costs)
            bound = np.partition(so_far, count)[count] if len(so_far) > count else np.inf
            reach = np.searchsorted(costs, bound - totals) - last - 1
            reach = reach.clip(0, _BREADTH * count // np.arange(1, len(layer) + 1))
            parents = np.repeat(np.arange(len(layer)), reach)
            added = np.arange(len(parents)) + (last + 1 - reach.cumsum() + reach)[parents]
            held = inputs[layer.T[:width]].take(parents, axis=1)
            totals = totals[parents] + costs[added]
            totals[(held == inputs[codes][added]).any(axis=0)] = np.inf
            best = least(totals, count)
            if not len(best):
                break
            layer, last, totals = layer[parents[best]], added[best], totals[best]
            layer[:, width] = codes[last]
            found.append(layer)
            found_costs.append(totals)
        best = least(np.concatenate(found_costs), count)
        return term_sets.allowed(self.dictionary, term_sets.in_order(np.vstack(found)[best]))

    def _cheapest(self, by_factor: Floats, count: int) -> tuple[Ints, Floats]:
        """Codes by how much they shrink a term, which is made to rise with their degree."""
        owners, degrees = self.dictionary.owners[1:], self.dictionary.degrees[1:] - 1
        table = np.zeros((len(self.dictionary.families), degrees.max() + 1))
        table[owners, degrees] = -by_factor[1:] - _LEAST_POWER_COST * degrees
        table = np.maximum.accumulate(table.clip(_LEAST_INPUT_COST), axis=1)
        costs = table[owners, degrees] + _LEAST_POWER_COST * degrees - self.log_sizes[1:]
        order = np.argsort(costs, kind="stable")[:count]
        return order + 1, costs[order]


def _centre(dictionary: Dictionary) -> Floats:
    """The parameters' own prior mean: the more variables there are, the less each one matters."""
    order = -np.log(len(np.unique(dictionary.aspects)) - 1 or 1) - 0.5
    shared = [2, 0, order, -0.7, -1, 0, -1, 0, 0.5]
    return np.append(shared, np.zeros(_N_OWN * len(dictionary.families)))


def _traits(dictionary: Dictionary) -> Floats:
    """What each code multiplies by the shared parameters, and by its family's own."""
    k = dictionary.degrees.clip(1)
    ones, logs = np.ones(len(k)), np.log(k)
    traits = np.array([*(own.trait for own in dictionary.families), ""])[dictionary.owners]
    # A smooth function's polynomial terms fall off geometrically, and a kink's waves as a power.
    geometric = np.where(traits == "polynomial", 1, _GEOMETRIC_IN_WAVES) * (k - 1)
    algebraic = np.where(traits == "polynomial", 1, _ALGEBRAIC_IN_WAVES) * logs
    roughness = logs / 2 + geometric / 4
    shared = [
        ones,
        geometric,
        algebraic,
        *(traits == kind for kind in _KINDS),
        (traits == "spline") * roughness,
    ]
    own = [ones, roughness, (-1.0) ** k / 2 * (dictionary.steps > 0), ones]
    return np.asarray(np.column_stack([*shared, *own]) * (dictionary.degrees > 0)[:, None])


def expected_freedom(
    log_variances: Floats, precisions: Floats, z2: Floats
) -> tuple[Floats, Floats]:
    """The freedom that each term takes under the heavy tail, and the log variance that gives it.

    With the other terms as they are, the rows estimate a coefficient with the precision s and the
    squared z-score z². A variance v then takes the freedom γ = v·s/(1 + v·s), and raises the log
    evidence by (γ·z² + log(1 − γ))/2. γ is averaged over the tail, weighted by that evidence.
    """
    excess = np.linspace(0, 4 * _TAIL_MEAN, 13)
    chances = np.exp(-excess[1:] / _TAIL_MEAN)
    chances = np.append(1 - _TAIL_SHARE, _TAIL_SHARE * chances / chances.sum())
    odds = np.exp(log_variances) * precisions * np.exp(excess)[:, None]
    rest = 1 / (1 + odds)
    weights = chances[:, None] * np.sqrt(rest) * np.exp(z2 * (rest[-1] - rest) / 2)
    taken, left = (weights * odds * rest).sum(axis=0), (weights * rest).sum(axis=0)
    return taken / (taken + left), np.log(taken / left / precisions)
