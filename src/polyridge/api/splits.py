"""Read the splits of a scikit-learn splitter as one of our plans of folds."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..errors import DataError
from ..settings import Window
from ..support.arrays import Ints


def read_splits(
    splits: Iterable[tuple[Any, Any]], n_rows: int
) -> tuple[int | str, Ints | None, tuple[Window, ...]]:
    """The setting `cv`, with each row's fold as its group or else with the forward windows."""
    places = np.arange(n_rows)
    pairs = [(np.sort(places[train]), np.sort(places[test])) for train, test in splits]
    folds, times_held = np.zeros((2, n_rows), dtype=np.int64)
    for fold, (_, test) in enumerate(pairs):
        folds[test] = fold
        times_held[test] += 1
    complementary = all(np.array_equal(np.sort(np.append(*pair)), places) for pair in pairs)
    if complementary and (times_held == 1).all():
        return len(pairs), folds, ()
    if pairs and times_held.max() == 1 and all(_forecasts(*pair) for pair in pairs):
        ends = [(train[0], train[-1] + 1, test[0], test[-1] + 1) for train, test in pairs]
        return "forward", None, tuple((int(a), int(b), int(c), int(d)) for a, b, c, d in ends)
    raise DataError(
        "cv must hold each row out exactly once and train on all the others, as KFold and "
        "GroupKFold do, or forecast as TimeSeriesSplit does. For other splits, wrap this estimator "
        "in GridSearchCV."
    )


def _forecasts(train: Ints, test: Ints) -> bool:
    unbroken = all(len(rows) and (np.diff(rows) == 1).all() for rows in (train, test))
    return bool(unbroken and train[-1] < test[0])
