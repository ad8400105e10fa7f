"""Keep a few far rows from making the stated error absurd.

The final fit has seen such rows, and a new one like them would lie within its range. A fold that
has seen none would extrapolate to them, and its error would say nothing of that fit.
"""

from dataclasses import replace

import numpy as np

from ..search.choice import Choice
from ..sums.rows import join
from .nested import OuterFold

# How far a value may lie beyond a fold's range, in widths of that range, and still be held out:
# if it is the farthest, which leave-one-out would extrapolate to as well, and if it is the second.
_FARTHEST, _SECOND = 10.0, 1.0


def sharing_far_rows(fold: OuterFold) -> OuterFold:
    """The fold, training on the far rows that it would have held out.

    Groups and forecasts are meant to differ from the training rows, and a long table's folds are
    fixed by its sums, so these stay as they are.
    """
    test, whole = fold.test, fold.whole
    if len(test) < 2 or test.groups is not None or whole.held is None:
        return fold
    if whole.plan.settings.forward:
        return fold
    domain = fold.train.domain[:-1]
    with np.errstate(over="ignore", invalid="ignore"):
        u = domain.mapped(test.x)[domain.upper > domain.lower]
    beyond = (np.vstack([u, -u]) - 1) / 2
    if not beyond.max(initial=0) > _SECOND:
        return fold
    last_two = np.lexsort((np.broadcast_to(test.keys(0), beyond.shape), beyond))[:, -2:]
    far = np.take_along_axis(beyond, last_two, axis=1) > [_SECOND, _FARTHEST]
    # Where the second trains, the farthest is measured from it, so one of the two is enough.
    far[:, 1] &= ~far[:, 0]
    moved = np.unique(last_two[far])
    kept = np.setdiff1d(np.arange(len(test)), moved)
    if not 0 < len(moved) <= len(kept):
        return fold
    train = fold.train.of_rows(join([fold.train.sample, test[moved]]))
    return sharing_far_rows(replace(fold, train=train, test=test[kept], places=fold.places[kept]))


def noting_far_rows(choice: Choice, before: list[OuterFold], after: list[OuterFold]) -> Choice:
    """The choice, with a note if its nested score lacks rows that `sharing_far_rows` took."""
    if choice.nested is None:
        return choice
    unscored, n_rows = np.isnan(choice.nested.predictions), 0
    for old, new in zip(before, after, strict=True):
        if new is not old and not unscored[new.places].all():
            n_rows += int(unscored[np.setdiff1d(old.places, new.places)].sum())
    if not n_rows:
        return choice
    rows = "1 row that lies" if n_rows == 1 else f"{n_rows} rows that lie"
    note = (
        f"The stated error leaves out {rows} far beyond the others. It does not hold for new rows "
        "that are far outside the training range."
    )
    return replace(choice, notes=(*choice.notes, note))
