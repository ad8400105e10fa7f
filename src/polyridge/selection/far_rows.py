"""Keep a fold from holding out all of a few far rows at once.

The final fit has seen those rows, and a new one like them would lie within its range. A fold that
has seen none would extrapolate to them, and its error would say nothing of that fit.
"""

from dataclasses import replace

import numpy as np

from ..moments.rows import join
from .nested import OuterFold

# A value is far if it lies this many times the training rows' range beyond it.
_FAR = 1.0


def sharing_far_rows(fold: OuterFold) -> OuterFold:
    """The fold, training on the second farthest row of any input that has two far to one side.

    The farthest stays held out, as it would under leave-one-out. Groups and forecasts are meant to
    differ from the training rows, and a long table's folds are fixed by its sums.
    """
    test, whole = fold.test, fold.whole
    if (
        len(test) < 2
        or test.groups is not None
        or whole.plan.settings.forward
        or whole.held is None
    ):
        return fold
    domain = fold.train.domain[:-1]
    with np.errstate(over="ignore", invalid="ignore"):
        u = domain.mapped(test.x)[domain.upper > domain.lower]
    beyond = (np.vstack([u, -u]) - 1) / 2
    ties = np.broadcast_to(test.keys(0), beyond.shape)
    seconds = np.lexsort((ties, beyond))[:, -2]
    moved = np.unique(seconds[beyond[np.arange(len(beyond)), seconds] > _FAR])
    kept = np.setdiff1d(np.arange(len(test)), moved)
    if not len(moved) or len(moved) > len(kept):
        return fold
    train = fold.train.of_rows(join([fold.train.sample, test[moved]]))
    return replace(fold, train=train, test=test[kept], places=fold.places[kept])
