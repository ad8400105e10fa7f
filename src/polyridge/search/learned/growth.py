"""Propose new terms, score them against the residual, and choose the next set."""

from dataclasses import dataclass

import numpy as np

from ...support.arrays import Floats, Ints, Numbers, least
from ...support.threads import in_blocks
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


@dataclass(frozen=True, eq=False)
class Selection:
    """The next set of terms.

    excess: how far above the prior's log variance the rows put each of them.
    """

    terms: Ints
    excess: Floats
    rejected: Rejected


def selected(
    training: Training,
    prior: Prior,
    posterior: Posterior,
    count: int,
    with_pairs: bool,
    random: np.random.Generator,
) -> Selection:
    """Of the current terms and a few times `count` candidates, those that move the fit most."""
    likely, old = prior.likeliest(int(_CANDIDATES_PER_TERM * count)), posterior.design.terms
    new = term_sets.distinct(
        old, likely, _candidates(training, prior, posterior, count, with_pairs)
    )
    new = term_sets.allowed(prior.dictionary, new[len(old) :])
    new = new[np.argsort(np.count_nonzero(new, axis=1), kind="stable")]
    terms = np.vstack([old, new])
    precisions, z2 = np.hstack(
        [posterior.estimates(), _estimates(training, posterior, new, random)]
    )
    expected, z2 = prior.log_variances(terms), z2.clip(max=len(training.y))
    freedom, own = expected_freedom(expected, precisions, z2)
    # There are more rough terms among which luck could pick, so a simple one goes first.
    merit = freedom**2 * z2 / (prior.dictionary.degrees[terms.T] + 1).prod(axis=0) ** _DIVISOR_COST
    merit[term_sets.places(likely[: int(count * _LIKELY_SHARE)], terms)] = np.finfo(float).max
    best = least(-merit, count)
    left = expected + np.log(precisions) > np.log(_NEGLIGIBLE_FREEDOM)
    left[best] = False
    rejected = Rejected(terms[left], precisions[left], z2[left])
    return Selection(terms[best], (own - expected)[best], rejected)


def _estimates(
    training: Training, posterior: Posterior, new: Ints, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """The precision and squared z-score that each term would have beside the current ones."""
    probes = np.vstack(
        [posterior.residual / posterior.noise**0.5, posterior.probes(_PROBES, random)]
    )
    probes *= training.roots
    if training.intercept:
        probes -= probes.mean(axis=1, keepdims=True) * training.roots**2
    rough, values = probes.astype(np.float32).T, training.rough_values
    blocks = in_blocks(lambda own: products(values, new[own]) @ rough, len(new), len(rough))
    sums = np.vstack(blocks, dtype=np.float64)
    if not training.intercept:
        sums -= products(training.origin, new) * probes.sum(axis=1)
    precisions = np.square(sums[:, 1:]).mean(axis=1) + 1e-30
    return precisions, sums[:, 0] ** 2 / precisions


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
