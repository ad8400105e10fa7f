"""Where rows stand in their table. Nearly always they follow one another, which needs no array."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..support.arrays import Flags, Ints

Positions = Ints | range


def listed(positions: Positions) -> Ints:
    if isinstance(positions, range):
        return np.arange(positions.start, positions.stop, positions.step)
    return positions


def picked(positions: Positions, rows: Flags | Ints | slice) -> Positions:
    """`positions[rows]`, as for an array."""
    if isinstance(rows, slice):
        return positions[rows]
    if isinstance(positions, range) and rows.dtype != bool:
        return positions.start + positions.step * (rows.astype(np.int64) % len(positions))
    return listed(positions)[rows]


def chained(parts: Sequence[Positions]) -> Positions:
    runs = [part for part in parts if isinstance(part, range) and part.step == 1]
    if len(runs) == len(parts) and all(a.stop == b.start for a, b in pairwise(runs)):
        return range(runs[0].start, runs[-1].stop)
    return np.concatenate([listed(part) for part in parts])
