"""Change the basis of a large set of terms, where a dense matrix would be nearly all zeros."""

from typing import Any

import numpy as np
from scipy import sparse

from ...support.arrays import Floats, Ints


def in_order_of_degree(*sets: Ints) -> tuple[Ints, list[Ints]]:
    """The union of some sets of exponents, in scikit-learn's order, and each set's places in it."""
    powers = np.vstack(sets)
    order_keys = np.column_stack([powers.sum(axis=1), powers.max(initial=0) - powers])
    _, firsts, places = np.unique(_as_bytes(order_keys), return_index=True, return_inverse=True)
    return powers[firsts], np.split(places, np.cumsum([len(each) for each in sets])[:-1])


def change_of_basis(old: Ints, new: Ints, tables: Floats) -> Any:
    """A sparse matrix, whose entry (i, j) is the share of new term i in old term j.

    tables[f, a, b] is the share of input f's new function b in its old function a, for b ≤ a.
    Function 0 is the constant in both. `new` must hold every divisor of the terms in `old`.
    """
    # A term's key is linear in its exponents, modulo 2^64, with random multipliers.
    multipliers = np.asarray(np.random.PCG64(0).random_raw(old.shape[1]))
    owners, keys, shares = np.arange(len(old)), np.zeros(len(old), np.uint64), np.ones(len(old))
    width = np.count_nonzero(old, axis=1).max(initial=0)
    for held in np.argsort(old == 0, axis=1, kind="stable").T[:width]:
        inputs = held[owners]
        counts = old[owners, inputs] + 1
        parents = np.repeat(np.arange(len(owners)), counts)
        lower = np.arange(len(parents)) - (counts.cumsum() - counts)[parents]
        owners, inputs = owners[parents], inputs[parents]
        keys = keys[parents] + multipliers[inputs] * lower.astype(np.uint64)
        shares = shares[parents] * tables[inputs, counts[parents] - 1, lower]
    new_keys = new.astype(np.uint64) @ multipliers
    order = np.argsort(new_keys)
    places = order[np.searchsorted(new_keys[order], keys)]
    return sparse.csr_array((shares, (places, owners)), shape=(len(new), len(old)))


def _as_bytes(rows: Ints) -> Any:
    """Each row of small whole numbers as one value, which sorts as the rows would."""
    return np.ascontiguousarray(rows, dtype=">u2").view(f"V{2 * rows.shape[1]}")[:, 0]
