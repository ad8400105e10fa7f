"""Sums over rows in float64, for many terms.

The rectangles of a layout are too thin for BLAS, and are summed here in tiles of 4 × 4.
"""

from typing import Any

import numpy as np

from ...support.arrays import Floats, Ints
from ...support.compiling import helper, kernel
from .lanes import ONE_REGISTER, WIDTH, fma, halve, load, spread, store
from .sorting import aligned, gather

# Rows in the table at a time. Eight inputs at degree 4 then fit the second-level cache.
_BLOCK = 64


@helper
def _fill(block: Floats, maps: Floats, steps: Ints, table: Floats) -> None:
    """Fill the table, one column after another. The block's variables are mapped in place."""
    size = _BLOCK
    for variable in range(len(maps)):
        centre, inverse = spread(maps[variable, 0]), spread(maps[variable, 1])
        for at in range(variable * size, (variable + 1) * size, WIDTH):
            store(block, at, (load(block, at) - centre) * inverse)
    for column in range(len(steps)):
        to, of = size * column, size * steps[column, 0]
        once, twice = size * steps[column, 1], size * steps[column, 2]
        if once < 0:
            for at in range(0, size, WIDTH):
                store(table, to + at, load(block, len(maps) * size + at) if column else spread(1.0))
        elif twice < 0:
            for at in range(0, size, WIDTH):
                store(table, to + at, load(block, of + at) * load(table, once + at))
        else:
            for at in range(0, size, WIDTH):
                a, b = load(block, of + at), load(table, once + at)
                store(table, to + at, fma(a + a, b, -load(table, twice + at)))


@helper
def _four(table: Floats, at: int) -> Any:
    size = _BLOCK
    return (
        load(table, at),
        load(table, at + size),
        load(table, at + 2 * size),
        load(table, at + 3 * size),
    )


@helper
def _times(a: Any, b: Any, c: Any) -> Any:
    return fma(a, b[0], c[0]), fma(a, b[1], c[1]), fma(a, b[2], c[2]), fma(a, b[3], c[3])


@helper
def _totals(a: Any) -> Any:
    return halve(halve(a[0], a[1]), halve(a[2], a[3]))


@helper
def _strip(table: Floats, left: int, right: int) -> Any:
    zero = spread(0.0)
    sums = (zero, zero, zero, zero)
    for at in range(0, _BLOCK, WIDTH):
        sums = _times(load(table, left + at), _four(table, right + at), sums)
    return sums


@helper
def _add_tile(table: Floats, left: int, right: int, tiles: Floats, to: int) -> None:
    """Add Σ left·right over the block for 4 × 4 columns. Their 16 sums stay in registers."""
    zero = spread(0.0)
    first = second = third = fourth = (zero, zero, zero, zero)
    if ONE_REGISTER:
        for at in range(0, _BLOCK, WIDTH):
            a, b = _four(table, left + at), _four(table, right + at)
            first, second = _times(a[0], b, first), _times(a[1], b, second)
            third, fourth = _times(a[2], b, third), _times(a[3], b, fourth)
    else:
        # With narrower registers, 16 sums would spill to memory.
        first, second = _strip(table, left, right), _strip(table, left + _BLOCK, right)
        third = _strip(table, left + 2 * _BLOCK, right)
        fourth = _strip(table, left + 3 * _BLOCK, right)
    store(tiles, to, load(tiles, to) + halve(_totals(first), _totals(second)))
    store(tiles, to + WIDTH, load(tiles, to + WIDTH) + halve(_totals(third), _totals(fourth)))


def sum_floats(
    rows: tuple[Floats, Floats, Floats],
    sorting: tuple[Any, Ints],
    subsets: Ints,
    maps: Floats,
    layout: tuple[Ints, int, Ints],
    sums: Floats,
) -> None:
    """As `paired.sum_paired`, in float64 and into sums[subset, 0]."""
    (order, starts), (steps, n_left, rectangles) = sorting, layout
    # For each left column, how many right ones it is summed with.
    widths = np.repeat(rectangles[:, 2], rectangles[:, 1] - rectangles[:, 0])
    # A band is four left columns. The tiles that cover its rectangles start at firsts[band].
    firsts = np.cumsum([0, *(np.maximum.reduceat(widths, range(0, len(widths), 4)) + 3) // 4])
    left = np.repeat(np.arange(len(widths)), widths)
    right = np.arange(len(left)) - np.repeat(widths.cumsum() - widths, widths)
    places = 16 * (firsts[left // 4] + right // 4) + 4 * (left % 4) + right % 4
    block = aligned((len(maps) + 1) * _BLOCK).reshape(-1, _BLOCK)
    table = aligned((len(steps) + 3) * _BLOCK)
    for subset in subsets.tolist():
        tiles = aligned(16 * firsts[-1])
        _sum_tiles(rows, order, starts, subset, maps, steps, n_left, firsts, (block, table, tiles))
        sums[subset, 0] = tiles[places]


@kernel
def _sum_tiles(
    rows: tuple[Floats, Floats, Floats],
    order: Any,
    starts: Ints,
    subset: int,
    maps: Floats,
    steps: Ints,
    n_left: int,
    firsts: Ints,
    room: tuple[Floats, Floats, Floats],
) -> None:
    block, table, tiles = room
    for slab in range(len(starts)):
        end = starts[slab, subset + 1]
        for first in range(starts[slab, subset], end, _BLOCK):
            gather(rows, order, slab, first, end, block)
            _fill(block, maps, steps, table)
            for band in range(len(firsts) - 1):
                for tile in range(firsts[band], firsts[band + 1]):
                    right = n_left + 4 * (tile - firsts[band])
                    _add_tile(table, 4 * band * _BLOCK, right * _BLOCK, tiles, 16 * tile)
