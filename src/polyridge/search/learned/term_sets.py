"""Sets of terms, held as arrays of their factors' codes.

A set is (n_terms, WIDTH). Each row lists a term's codes from the highest down, filled out with the
constant's 0. So its size does not depend on the number of inputs.
"""

import numpy as np

from ...sums.rows import scramble
from ...support.arrays import Flags, Ints, Keys
from .factors import Factors

# The most inputs in one term. A term of six already brings 63 divisors into the model.
WIDTH = 6


def singles(codes: Ints) -> Ints:
    """The terms that are just these factors."""
    terms = np.zeros((len(codes), WIDTH), dtype=np.int64)
    terms[:, 0] = codes
    return terms


def in_order(terms: Ints) -> Ints:
    return -np.sort(-terms, axis=1)


def keys(terms: Ints) -> Keys:
    """A hash of each term, whatever the order of its codes."""
    table: Keys = scramble(np.arange(terms.max(initial=0) + 1, dtype=np.uint64))
    return np.asarray(table[terms].sum(axis=1))


def distinct(*sets: Ints) -> Ints:
    """The sets' terms in the order given, each where it first appears."""
    terms = np.vstack(sets)
    return np.asarray(terms[np.sort(np.unique(keys(terms), return_index=True)[1])])


def places(terms: Ints, among: Ints) -> Ints:
    """Where each term stands in another set, or −1."""
    if not len(among):
        return np.full(len(terms), -1)
    wanted, held = keys(terms), keys(among)
    order = np.argsort(held)
    found = order[np.searchsorted(held[order], wanted).clip(0, len(among) - 1)]
    return np.where(held[found] == wanted, found, -1)


def allowed(factors: Factors, terms: Ints) -> Flags:
    """Which terms hold at most one indicator, or two that the shape lists as a pair."""
    marked = factors.is_indicator[terms]
    n_marks = marked.sum(axis=1)
    fine, double = n_marks < 2, n_marks == 2
    if double.any():
        pairs = np.sort(factors.inputs[terms[double][marked[double]]].reshape(-1, 2), axis=1)
        listed = np.array(list(factors.shape.pairs), dtype=np.int64).reshape(-1, 2)
        digits = np.array([len(factors.tops), 1])
        fine[double] = np.isin(pairs @ digits, listed @ digits)
    return np.asarray(fine)


def may_join(factors: Factors, terms: Ints, codes: Ints) -> Flags:
    """Entry (i, j) says whether term i has room for factor j, and lacks its input."""
    lacks = (factors.inputs[terms][:, :, None] != factors.inputs[codes]).all(axis=1)
    return np.asarray(lacks & (terms[:, -1:] == 0))


def joined(terms: Ints, codes: Ints) -> Ints:
    """Each term times its own new factor."""
    return in_order(np.column_stack([terms[:, :-1], codes]))


def raised(factors: Factors, terms: Ints, by: int) -> Ints:
    """The terms with each of their powers in turn raised, where the input has such a power."""
    room = factors.tops[factors.inputs[terms]] - factors.powers[terms]
    parents, slots = np.nonzero((terms > 0) & (room >= by))
    found = terms[parents]
    found[np.arange(len(found)), slots] += by
    return found


def lowered(factors: Factors, terms: Ints) -> tuple[Ints, Ints]:
    """The terms with each of their powers in turn lowered by one, and whose each result is."""
    parents, slots = np.nonzero(terms)
    found, codes = terms[parents], terms[parents, slots]
    found[np.arange(len(found)), slots] = np.where(factors.powers[codes] > 1, codes - 1, 0)
    return in_order(found), parents


def closure(factors: Factors, terms: Ints) -> tuple[Ints, Ints]:
    """Every divisor of the terms, in order of degree, and the first term that each divides."""
    degrees = factors.powers[terms].sum(axis=1)
    layers = []
    below, ranks = terms[:0], np.arange(0)
    for degree in range(degrees.max(initial=0), 0, -1):
        own = np.flatnonzero(degrees == degree)
        layer, ranks = np.vstack([terms[own], below]), np.append(own, ranks)
        order = np.argsort(ranks, kind="stable")
        kept = order[np.unique(keys(layer)[order], return_index=True)[1]]
        layers.append((layer[kept], ranks[kept]))
        below, parents = lowered(factors, layer[kept])
        ranks = ranks[kept][parents]
    layers.append((singles(np.array([0])), np.array([0])))
    found, firsts = zip(*layers[::-1], strict=True)
    return np.vstack(found), np.concatenate(firsts)


def affordable(factors: Factors, terms: Ints, limit: int) -> int:
    """How many of the leading terms have at most `limit` divisors among them."""
    if (factors.powers[terms] + 1).prod(axis=1).sum() <= limit:
        return len(terms)
    firsts = np.sort(closure(factors, terms)[1])
    return len(terms) if len(firsts) <= limit else int(firsts[limit])


def exponents(factors: Factors, terms: Ints) -> Ints:
    """The terms as `Terms` holds them, (n_terms, n_inputs)."""
    powers = np.zeros((len(terms), len(factors.tops)), dtype=np.int64)
    rows, slots = np.nonzero(terms)
    codes = terms[rows, slots]
    powers[rows, factors.inputs[codes]] = factors.powers[codes]
    return powers
