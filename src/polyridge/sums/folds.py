"""Which rows are held out together.

Sums are kept for subsets of the rows. A fold is one subset, or several.
"""

import numpy as np

from ..settings import Settings
from ..support.arrays import Ints, Keys
from .rows import Rows, scramble

DEFAULT_FOLDS = 10


def subset_count(settings: Settings) -> int:
    """How many subsets to keep sums for.

    The nested score needs folds within folds. With five or more, the other folds serve. With
    fewer they would mimic the search poorly, or not at all, so each fold is cut in three.
    """
    n_folds = settings.cv if isinstance(settings.cv, int) else DEFAULT_FOLDS
    return n_folds if n_folds >= 5 else 3 * n_folds


def group_keys(groups: Keys, seed: int) -> Keys:
    return np.asarray(scramble(groups ^ np.uint64(seed)))


def hashed(keys: Keys, n_subsets: int) -> Keys:
    """The subset of each key, as `kernels.sort_into_subsets` finds it."""
    return keys % np.uint64(2**32) * np.uint64(n_subsets) // np.uint64(2**32)


def shuffled_units(rows: Rows, settings: Settings) -> Ints:
    """Number the rows, or their groups, from 0 in a seeded order that ignores the rows' own.

    These numbers modulo K are K balanced, shuffled folds.
    """
    if rows.groups is not None:
        return np.unique(group_keys(rows.groups, settings.seed), return_inverse=True)[1]
    # A fixed fit chooses nothing, and its intervals are promised never to change.
    keys = rows.keys(settings.seed) if settings.fixed else rank_keys(rows, settings.seed)
    return np.argsort(np.argsort(keys, kind="stable"))


def rank_keys(rows: Rows, seed: int) -> Keys:
    """A hash of each row that no change of units, or of the order of the columns, alters."""
    ranks = np.array([np.sort(column).searchsorted(column) for column in (*rows.x, rows.y)])
    hashes = scramble(ranks.astype(np.uint64) ^ scramble(np.array([seed], dtype=np.uint64)))
    return np.asarray(scramble(scramble(hashes[:-1].sum(axis=0)) ^ hashes[-1]))
