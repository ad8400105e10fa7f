"""Keep a few far rows from making the stated error absurd.

The final fit has seen such rows, and a new one like them would lie within its range. A fold that
has seen none would extrapolate to them, and its error would say nothing of that fit.
"""

import numpy as np

from ..support.arrays import Floats
from ..terms.polynomial.domain import Domain
from .splits import Split

# How far a value may lie beyond a fold's range, in widths of that range, and still be held out:
# if it is the farthest, which leave-one-out would extrapolate to as well, and if it is the second.
_FARTHEST, _SECOND = 10.0, 1.0


@np.errstate(over="ignore", invalid="ignore")
def sharing_far_rows(x: Floats, split: Split) -> Split:
    """The fold, training on the far rows that it would have held out. x has numbers alone."""
    train, test = split
    if len(test) < 2:
        return split
    domain = Domain(x[:, train].min(axis=1), x[:, train].max(axis=1))
    u = domain.mapped(x[:, test])[domain.upper > domain.lower]
    beyond = (np.vstack([u, -u]) - 1) / 2
    if not beyond.max(initial=0) > _SECOND:
        return split
    last_two = np.argsort(beyond, axis=1, kind="stable")[:, -2:]
    far = np.take_along_axis(beyond, last_two, axis=1) > [_SECOND, _FARTHEST]
    # Where the second trains, the farthest is measured from it, so one of the two is enough.
    far[:, 1] &= ~far[:, 0]
    moved = np.unique(last_two[far])
    if not 0 < 2 * len(moved) <= len(test):
        return split
    return sharing_far_rows(x, (np.union1d(train, test[moved]), np.delete(test, moved)))
