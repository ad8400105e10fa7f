"""Compiled steps that both summing kernels share: hash, sort and gather rows, and expand sums."""

from typing import Any

import numpy as np

from ...support.arrays import Floats, Ints, Keys
from ...support.compiling import helper, kernel
from .. import rows as chunk
from .lanes import WIDTH

# Rows sorted into subsets at a time: they stay in cache while each subset gathers its own.
SLICE = 2**15

_scramble = helper(chunk.scramble)


@helper
def add_exactly(a: Any, b: Any) -> tuple[Any, Any]:
    """(total, lost), whose exact sum is a + b (Knuth's two-sum), for floats or lanes."""
    total = a + b
    b_kept = total - a
    return total, (a - (total - b_kept)) + (b - b_kept)


@kernel
def hash_column(keys: Keys, column: Floats) -> None:
    """One step of `Rows.keys`, in place."""
    for row in range(len(keys)):
        keys[row] = _scramble(keys[row] ^ np.float64(column[row] + 0.0).view(np.uint64))


def sort_into_subsets(keys: Keys, first: int, end: int, order: Any, starts: Ints) -> None:
    """Counting sort of these slices by subset, which is (key mod 2³²)·n_subsets // 2³².

    The rows of slice s in subset c become s·SLICE + order[starts[s, c]:starts[s, c + 1]].
    """
    subsets = np.empty(SLICE, np.uint32)
    free = np.zeros(starts.shape[1] - 1, np.int64)
    for slab in range(first, end):
        free[:] = 0
        own = keys[slab * SLICE : (slab + 1) * SLICE]
        _sort_slice(own, slab * SLICE, order, starts[slab], subsets, free)


@kernel
def _sort_slice(keys: Keys, base: int, order: Any, starts: Ints, subsets: Any, free: Ints) -> None:
    for row in range(len(keys)):
        subsets[row] = (keys[row] & np.uint64(2**32 - 1)) * np.uint64(len(free)) >> np.uint64(32)
    for row in range(len(keys)):
        free[subsets[row]] += 1
    starts[0] = base
    for subset in range(len(free)):
        starts[subset + 1] = starts[subset] + free[subset]
        free[subset] = starts[subset]
    for row in range(len(keys)):
        # Read once, since a store to `order` might, for all the compiler knows, change either.
        own = subsets[row]
        place = free[own]
        order[np.uint64(place)], free[own] = row, place + 1


@helper
def gather(rows: Any, order: Any, slab: int, first: int, end: int, block: Floats) -> None:
    """Copy a slice's rows order[first:end] to `block`: the inputs, y, then the weights.

    Spare places repeat a row and weigh nothing. Indices are unsigned and no view is taken, which
    spares a test for negative indices on each value and a reference count on each block.
    """
    x, y, weights = rows
    n_inputs, size, base = len(x), block.shape[1], np.uint64(slab * SLICE)
    count = end - first if end - first < size else size
    for variable in range(n_inputs):
        for place in range(count):
            block[variable, place] = x[variable, base + order[np.uint64(first + place)]]
    for place in range(count):
        row = base + order[np.uint64(first + place)]
        block[n_inputs, place] = y[row]
        block[n_inputs + 1, place] = weights[row] if len(weights) else 1.0
    for spare in range(count * (n_inputs + 2), size * (n_inputs + 2)):
        variable, place = spare % (n_inputs + 2), spare // (n_inputs + 2)
        block[variable, place] = block[variable, 0] * (variable <= n_inputs)


def aligned(size: int) -> Floats:
    """Zeros that start on a cache line: a vector that straddles two costs two loads.

    Kernels are handed their working room, as code that allocates is slow to compile.
    """
    room = np.zeros(size + WIDTH)
    return room[-room.ctypes.data % 64 // 8 :][:size]


@kernel
def expand_shared(
    sums: Floats,
    unfolding: Ints,
    places: Ints,
    left: tuple[Ints, Ints, Ints],
    right: tuple[Ints, Ints, Ints],
    gram: Floats,
) -> None:
    """One subset's Gram matrix from its shared sums. The others are fields of a `KernelLayout`.

    `sums` and `gram` have a first axis of 2 for double-doubles, and of 1 for floats.
    """
    (left_kinds, left_starts, left_columns), (right_kinds, right_starts, right_columns) = (
        left,
        right,
    )
    n_left, n_right = int(np.sqrt(len(left_starts))), int(np.sqrt(len(right_starts) - 1))
    paired = len(sums) == 2
    for step in range(len(unfolding)):
        own, other = unfolding[step, 0], unfolding[step, 1]
        high, lost = add_exactly(2 * sums[0, own], -sums[0, other])
        sums[0, own], sums[1, own] = add_exactly(high, lost + (2 * sums[1, own] - sums[1, other]))
    for i in range(len(left_kinds)):
        for j in range(i + 1):
            a = left_kinds[i] * n_left + left_kinds[j]
            b = right_kinds[i] * n_right + right_kinds[j]
            high = low = 0.0
            for first in range(left_starts[a], left_starts[a + 1]):
                for second in range(right_starts[b], right_starts[b + 1]):
                    place = places[left_columns[first]] + right_columns[second]
                    high, lost = add_exactly(high, sums[0, place])
                    if paired:
                        low += lost + sums[1, place]
            # The count is a power of two, so the mean is exact.
            count = (left_starts[a + 1] - left_starts[a]) * (right_starts[b + 1] - right_starts[b])
            gram[0, i, j] = gram[0, j, i] = high / count
            if paired:
                gram[1, i, j] = gram[1, j, i] = low / count
