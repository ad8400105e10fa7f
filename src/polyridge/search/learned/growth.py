"""Propose new terms, score them against the residual, and choose the next set."""

from dataclasses import dataclass

import numpy as np

from ...support.arrays import Floats, Ints, Numbers
from ...terms.design import products
from . import term_sets
from .evidence import Rejected
from .posterior import Posterior
from .prior import Prior, expected_freedom
from .training import Training

# For each term that is kept, this many of the likeliest are scored, and as many neighbours.
_CANDIDATES_PER_TERM = 2.5
# This share of a set is the prior's likeliest terms, whatever the residual says.
_LIKELY_SHARE = 0.25
# A term's merit is divided by its number of divisors to this power. From 0.5 to 1 does as well.
_DIVISOR_COST = 0.75
# Twenty-four probes give a precision to within 30%, and twelve did nearly as well.
_PROBES = 24
# Strong terms are joined with each of this many of the most relevant inputs.
_RELEVANT_INPUTS = 12
# This many strong terms are screened against every input, up to the second power.
_SCREENED_TERMS = 40
# Pairs are screened among at most this many factors, up to the third power, or all first powers.
_SCREENED_FACTORS, _MOST_SCREENED = 300, 1000
# A rejected candidate that would take less freedom than this says nothing about the prior.
_NEGLIGIBLE_FREEDOM = 1e-3
_BLOCK_TERMS = 256


@dataclass(frozen=True, eq=False)
class Scored:
    """Terms, with the precision and squared z-score of each, given the current model's others."""

    terms: Ints
    precisions: Floats
    z2: Floats

    def best(self, prior: Prior, count: int) -> Ints:
        """At most `count` terms: those that move the fit most."""
        freedom = expected_freedom(prior.log_variances(self.terms), self.precisions, self.z2)[0]
        # There are more rough terms among which luck could pick, so a simple one goes first.
        n_divisors = (prior.dictionary.degrees[self.terms] + 1).prod(axis=1)
        merit = freedom**2 * self.z2 / n_divisors**_DIVISOR_COST
        ranked = self.terms[np.argsort(-merit, kind="stable")[:count]]
        return term_sets.distinct(prior.likeliest(int(count * _LIKELY_SHARE)), ranked)[:count]

    def excess(self, prior: Prior, terms: Ints) -> Floats:
        """How far above the prior's log variance the rows put each of these terms."""
        at, expected = term_sets.places(terms, self.terms), prior.log_variances(terms)
        own = expected_freedom(expected, self.precisions[at], self.z2[at])[1]
        return np.where(at < 0, 0, own - expected)

    def without(self, prior: Prior, terms: Ints) -> Rejected:
        odds = prior.log_variances(self.terms) + np.log(self.precisions)
        left = (term_sets.places(self.terms, terms) < 0) & (odds > np.log(_NEGLIGIBLE_FREEDOM))
        return Rejected(self.terms[left], self.precisions[left], self.z2[left])


def score(
    training: Training,
    prior: Prior,
    posterior: Posterior,
    count: int,
    with_pairs: bool,
    random: np.random.Generator,
) -> Scored:
    """The current terms, and a few times `count` candidates to join them."""
    terms = posterior.design.terms
    new = term_sets.distinct(terms, _candidates(training, prior, posterior, count, with_pairs))
    new = new[len(terms) :]
    new = term_sets.allowed(prior.dictionary, new)
    new = new[np.argsort(np.count_nonzero(new, axis=1), kind="stable")]
    probes = np.vstack(
        [posterior.residual / posterior.noise**0.5, posterior.probes(_PROBES, random)]
    )
    probes *= training.roots
    if training.intercept:
        probes -= probes.mean(axis=1, keepdims=True) * training.roots**2
    rough, sums = probes.astype(np.float32).T, np.empty((len(new), len(probes)))
    for start in range(0, len(new), _BLOCK_TERMS):
        block = slice(start, start + _BLOCK_TERMS)
        sums[block] = products(training.rough_values, new[block]) @ rough
    if not training.intercept:
        sums -= products(training.origin, new) * probes.sum(axis=1)
    precisions = np.square(sums[:, 1:]).mean(axis=1) + 1e-30
    own_precisions, own_z2 = posterior.estimates()
    return Scored(
        np.vstack([terms, new]),
        np.append(own_precisions, precisions),
        np.append(own_z2, sums[:, 0] ** 2 / precisions).clip(max=len(training.y)),
    )


def _candidates(
    training: Training, prior: Prior, posterior: Posterior, count: int, with_pairs: bool
) -> Ints:
    dictionary, freedom = prior.dictionary, posterior.freedom
    # Near |coefficient|·z, but without the terms that the prior has all but switched off.
    strength = posterior.sizes * np.sqrt(freedom) / (freedom + 0.05)
    strong = posterior.design.terms[np.argsort(-strength, kind="stable")]
    degrees = dictionary.degrees
    low = [prior.readiest(np.flatnonzero((degrees > 0) & (degrees <= top))) for top in (1, 2, 3)]
    # One code stands for each aspect at first, so that one category's levels leave room for others.
    firsts = np.sort(np.unique(dictionary.aspects[low[0]], return_index=True)[1])
    relevant = low[0][
        np.union1d(firsts[:_RELEVANT_INPUTS], np.arange(min(len(low[0]), _RELEVANT_INPUTS // 2)))
    ]
    share = int(_CANDIDATES_PER_TERM * count)
    # Each has about four neighbours in its own inputs, and one and a half for each other input.
    parents = strong[: max(8, int(share / (1.5 * len(relevant) + 4)))]
    found = [
        term_sets.singles(low[2]),
        prior.likeliest(share),
        *(term_sets.moved(dictionary, parents, by) for by in (1, 2, -1)),
    ]
    squares = term_sets.moved(dictionary, term_sets.singles(relevant), 1)[:, 0]
    for some, codes in (parents, relevant), (parents[: len(parents) // 2], squares):
        own, added = np.nonzero(term_sets.may_join(dictionary, some, codes))
        found.append(term_sets.joined(some[own], codes[added]))
    # An input may matter only together with others, and so never look relevant.
    residual = (posterior.residual * training.roots / posterior.noise**0.5).astype(np.float32)
    found.append(_screened(training, residual, strong[:_SCREENED_TERMS], low[1], count // 4))
    if with_pairs:
        codes = next(
            (codes for codes in low[::-1] if len(codes) <= _SCREENED_FACTORS),
            low[0][:_MOST_SCREENED],
        )
        found.append(_screened(training, residual, term_sets.singles(codes), codes, count // 2))
        # So are the products of a relevant input and any two others.
        some = term_sets.singles(relevant[: _SCREENED_FACTORS // len(low[0])])
        own, added = np.nonzero(term_sets.may_join(dictionary, some, low[0]))
        pairs = term_sets.distinct(term_sets.joined(some[own], low[0][added]))
        found.append(_screened(training, residual, pairs, low[0], count // 4))
    return np.vstack(found)


def _screened(training: Training, residual: Numbers, terms: Ints, codes: Ints, count: int) -> Ints:
    """Of all products of a term and a factor, those that correlate most with the residual."""
    weighted, values = (
        products(training.rough_values, terms) * residual,
        training.rough_values[codes],
    )
    z2 = np.square(weighted @ values.T) / (np.square(weighted) @ np.square(values).T + 1e-30)
    z2 *= term_sets.may_join(training.dictionary, terms, codes)
    cut = np.partition(z2, -count, axis=None)[-count] if z2.size > count else 0
    own, added = np.nonzero(z2 > cut)
    return term_sets.joined(terms[own], codes[added])
