"""Sets of terms, held as arrays of their functions' codes.

A set is (n_terms, WIDTH). Each row lists a term's codes from the highest down, filled out with the
constant's 0. So its size does not depend on the number of variables.
"""

import numpy as np

from ...sums.rows import scramble
from ...support.arrays import Flags, Ints, Numbers
from .dictionary import Dictionary

# The most functions in one term. Wider terms were never of use on the tuning tables.
WIDTH = 6
_MULTIPLIERS = scramble(np.arange(1, WIDTH + 1, dtype=np.uint64)).astype(np.int64) | 1


def singles(codes: Ints) -> Ints:
    """The terms that are just these factors."""
    terms = np.zeros((len(codes), WIDTH), dtype=np.int64)
    terms[:, 0] = codes
    return terms


def in_order(terms: Ints) -> Ints:
    return -np.sort(-terms, axis=1)


def keys(terms: Ints) -> Ints:
    """A hash of each term."""
    return np.asarray(terms @ _MULTIPLIERS)


def summed(of_codes: Numbers, terms: Ints) -> Numbers:
    """For each term, the sum of its codes' values. NumPy's own sums are slow along so few."""
    return np.asarray(of_codes.take(terms) @ np.ones(WIDTH, of_codes.dtype))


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


def may_join(dictionary: Dictionary, terms: Ints, codes: Ints) -> Flags:
    """Entry (i, j) says whether term i has room for function j, and lacks its aspect."""
    aspects = dictionary.aspects
    lacks = (aspects[terms.T][:, :, None] != aspects[codes]).all(axis=0)
    return np.asarray(lacks & (terms[:, -1:] == 0))


def joined(terms: Ints, codes: Ints) -> Ints:
    """Each term times its own new function."""
    return in_order(np.column_stack([terms[:, :-1], codes]))


def moved(dictionary: Dictionary, terms: Ints, by: int) -> Ints:
    """The terms with each of their functions in turn made rougher by so many steps.

    A function that cannot be made that much smoother is dropped.
    """
    parents, slots = np.nonzero(terms)
    found, codes = terms[parents], terms[parents, slots]
    new = (codes + by * dictionary.steps[codes]).clip(0, len(dictionary.owners))
    exists = (new != codes) & (np.append(dictionary.owners, -1)[new] == dictionary.owners[codes])
    found[np.arange(len(found)), slots] = new * exists
    return in_order(found[exists | (by < 0)])


def allowed(dictionary: Dictionary, terms: Ints) -> Ints:
    """Those that are not the constant, and whose degree is not too high."""
    degrees = summed(dictionary.degrees, terms)
    return np.asarray(terms[(degrees > 0) & (degrees <= dictionary.top_degree)])
