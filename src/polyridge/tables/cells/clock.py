"""Tell a log whose clock starts over, as at midnight, from times of day in no order."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...support.arrays import Floats


class Turns(NamedTuple):
    """How often a clock started over, and its first and last times."""

    n_turns: int
    first: float
    last: float


def count_turns(batches: Iterable[Floats], dial: float) -> Turns | None:
    """The turns of times that otherwise only advance, or None if they are not such times.

    A step back by over half the dial is a step forward past its end.
    """
    n_turns, ends = 0, np.empty(0)
    for batch in batches:
        times = np.append(ends[-1:], batch[~np.isnan(batch)])
        steps = np.diff(times)
        turned = steps < -dial / 2
        if (steps[~turned] < 0).any() or (times >= dial).any():
            return None
        n_turns += int(turned.sum())
        ends = np.append(ends[:1] if len(ends) else times[:1], times[-1:])
    return Turns(n_turns, float(ends[0]), float(ends[1])) if len(ends) else None
