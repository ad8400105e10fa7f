"""Sums over rows in double-double: pairs (high, low) whose exact sum carries about 32 digits."""

from typing import Any

import numpy as np

from ...support.arrays import Floats, Ints
from ...support.compiling import helper, kernel
from .lanes import WIDTH, fma, load, spread, store
from .sorting import add_exactly, aligned, gather

# Rows in the table at a time. One input's table then fits the first-level cache.
_BLOCK = 128
# Every product is at most 1 in size, so a sum that starts here keeps its exponent for a block.
_ANCHOR = 3.0 * _BLOCK / WIDTH


@helper
def _fill(block: Floats, maps: Floats, steps: Ints, u: Floats, table: Floats) -> None:
    """Fill the table in double-double. A column is _BLOCK highs, then as many lows."""
    size, zero = _BLOCK, spread(0.0)
    for variable in range(len(maps)):
        minus_centre = spread(-maps[variable, 0])
        inverse, inverse_low = spread(maps[variable, 1]), spread(maps[variable, 2])
        for at in range(0, size, WIDTH):
            offset, lost = add_exactly(load(block, variable * size + at), minus_centre)
            high = offset * inverse
            low = fma(offset, inverse_low, fma(lost, inverse, fma(offset, inverse, -high)))
            store(u, 2 * variable * size + at, high)
            store(u, (2 * variable + 1) * size + at, low)
    for column in range(len(steps)):
        to, of = 2 * size * column, 2 * size * steps[column, 0]
        once, twice = 2 * size * steps[column, 1], 2 * size * steps[column, 2]
        if once < 0:
            for at in range(0, size, WIDTH):
                weight = load(block, len(maps) * size + at)
                store(table, to + at, weight if column else spread(1.0))
                store(table, to + size + at, zero)
            continue
        for at in range(0, size, WIDTH):
            a, b = load(u, of + at), load(table, once + at)
            high = a * b
            low = fma(a, load(table, once + size + at), fma(a, b, -high))
            low = fma(load(u, of + size + at), b, low)
            if twice >= 0:
                high, lost = add_exactly(high + high, -load(table, twice + at))
                low = fma(spread(2.0), low, lost - load(table, twice + size + at))
            # Left alone, the low parts would grow along the recurrence, and their rounding too.
            total = high + low
            store(table, to + at, total)
            store(table, to + size + at, low - (total - high))


@helper
def _step(a: Any, a_low: Any, table: Floats, at: int, running: Any) -> Any:
    """Add a times the table's value to (total, lost).

    The total starts at the anchor, so the difference of two of its values is exact, and one more
    fused multiply-add recovers what the product and the addition lost together.
    """
    (total, lost), b = running, load(table, at)
    grown = fma(a, b, total)
    error = fma(a, load(table, at + _BLOCK), fma(a, b, total - grown))
    return grown, lost + fma(a_low, b, error)


@helper
def _bank(running: Any, lanes: Floats, to: int) -> None:
    high, error = add_exactly(load(lanes, to), running[0] - spread(_ANCHOR))
    store(lanes, to, high)
    store(lanes, to + WIDTH, load(lanes, to + WIDTH) + (running[1] + error))


@helper
def _add_products(table: Floats, left: int, right: int, count: int, lanes: Floats, to: int) -> None:
    """Add the block's Σ left·right, for `count` right columns, to the lanes from `to` on."""
    span, start = 2 * _BLOCK, (spread(_ANCHOR), spread(0.0))
    # Each step waits for the last, so three sums at a time keep the processor busy.
    for _ in range(count // 3):
        first = second = third = start
        for at in range(0, _BLOCK, WIDTH):
            a, a_low = load(table, left + at), load(table, left + _BLOCK + at)
            first = _step(a, a_low, table, right + at, first)
            second = _step(a, a_low, table, right + span + at, second)
            third = _step(a, a_low, table, right + 2 * span + at, third)
        _bank(first, lanes, to)
        _bank(second, lanes, to + 2 * WIDTH)
        _bank(third, lanes, to + 4 * WIDTH)
        right, to = right + 3 * span, to + 6 * WIDTH
    for _ in range(count % 3):
        first = start
        for at in range(0, _BLOCK, WIDTH):
            a, a_low = load(table, left + at), load(table, left + _BLOCK + at)
            first = _step(a, a_low, table, right + at, first)
        _bank(first, lanes, to)
        right, to = right + span, to + 2 * WIDTH


def sum_paired(
    rows: tuple[Floats, Floats, Floats],
    sorting: tuple[Any, Ints],
    subsets: Ints,
    maps: Floats,
    layout: tuple[Ints, int, Ints],
    sums: Floats,
) -> None:
    """Add the given subsets' rows to sums[subset, 0] + sums[subset, 1], in double-double.

    rows: x, y, and weights of at most 1 (or none). sorting: from `sort_into_subsets`.
    maps: for each variable, its centre and 1 / half as a double-double.
    """
    (order, starts), (steps, n_left, rectangles) = sorting, layout
    block, lanes = np.empty((len(maps) + 1, _BLOCK)), aligned(sums.shape[2] * 2 * WIDTH)
    # The table follows the variables, so that a step can take one of its columns for a variable.
    u = aligned((len(maps) + len(steps)) * 2 * _BLOCK)
    table = u[len(maps) * 2 * _BLOCK :]
    # For each left column, how many right ones it is summed with.
    widths = np.repeat(rectangles[:, 2], rectangles[:, 1] - rectangles[:, 0])
    room = block, u, table, lanes
    _sum_blocks(rows, order, starts, subsets, maps, steps, n_left, widths, room, sums)


@kernel
def _sum_blocks(
    rows: tuple[Floats, Floats, Floats],
    order: Any,
    starts: Ints,
    subsets: Ints,
    maps: Floats,
    steps: Ints,
    n_left: int,
    widths: Ints,
    room: tuple[Floats, Floats, Floats, Floats],
    sums: Floats,
) -> None:
    (block, u, table, lanes), span = room, 2 * _BLOCK
    for turn in range(len(starts) * len(subsets)):
        slab, subset = turn // len(subsets), subsets[turn % len(subsets)]
        first, end = starts[slab, subset], starts[slab, subset + 1]
        n_sums = sums.shape[2] * (first < end)
        while first < end:
            gather(rows, order, slab, first, end, block)
            _fill(block, maps, steps, u, table)
            # For a literal 0, numba would compile `_add_products` a second time.
            to = int(np.int64(0))
            for left in range(len(widths)):
                _add_products(table, left * span, n_left * span, widths[left], lanes, to)
                to += widths[left] * 2 * WIDTH
            first += _BLOCK
        for place in range(n_sums):
            high, low = sums[subset, 0, place], sums[subset, 1, place]
            for at in range(2 * WIDTH * place, 2 * WIDTH * place + WIDTH):
                high, lost = add_exactly(high, lanes[at])
                low += lost + lanes[at + WIDTH]
                lanes[at] = lanes[at + WIDTH] = 0.0
            sums[subset, 0, place], sums[subset, 1, place] = add_exactly(high, low)
