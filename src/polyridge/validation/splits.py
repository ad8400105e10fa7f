"""The one splitter: which rows each fold holds out, whether shuffled, by group or in time."""

from itertools import pairwise

import numpy as np

from ..settings import Settings
from ..sums.rows import Rows
from ..sums.training_data import TrainingData
from ..support.arrays import Floats, Ints

# The places of a fold's training rows, and of its test rows.
Split = tuple[Ints, Ints]

# A procedure with a quick twin is repeated on ten folds, and any other on five.
QUICK_FOLDS, FEWER_FOLDS = 10, 5
_FORWARD_FOLDS = 4
# The first forecast is fitted to this share of the rows. With less, it says little of the fit.
_FIRST_SHARE = 0.4
# Fewer rows than this cannot even choose between a line and the mean.
_LEAST_ROWS = 3
# A group that lasts longer than this share of the time cannot lie within one forward fold.
_BRIEF = 0.25


def splits_of(data: TrainingData, settings: Settings, n_folds: int) -> list[Split]:
    """Folds of the sample that keep groups whole. Empty if nothing can be held out."""
    if settings.forward:
        return forward_splits(data.sample, settings)
    folds = data.units % n_folds
    splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(n_folds)]
    if settings.tolerance is not None and len(x := data.sample.x) == 1:
        # A tolerance is about the range. On precise rows, the tangent's miss at a held-out end
        # would be most of the score.
        ends = (
            (a, b, x[0, a].min(initial=np.inf), x[0, a].max(initial=-np.inf)) for a, b in splits
        )
        splits = [(a, b[(low <= x[0, b]) & (x[0, b] <= high)]) for a, b, low, high in ends]
    return [(train, test) for train, test in splits if len(train) and len(test)]


def forward_splits(rows: Rows, settings: Settings) -> list[Split]:
    """Folds that forecast, earliest first. Rows of one time, or of one group, stay together."""
    times = _times_of(rows)
    order = np.argsort(times, kind="stable")
    if settings.windows:
        places = [times[order].searchsorted(window) for window in settings.windows]
        return [(order[a:b], order[c:d]) for a, b, c, d in places if a < b and c < d]
    n_folds = settings.cv if isinstance(settings.cv, int) else _FORWARD_FOLDS
    first = max(_FIRST_SHARE * len(rows), _LEAST_ROWS)
    cuts = np.linspace(first, len(rows), min(n_folds, len(rows)) + 1)[:-1].astype(np.int64)
    cuts = np.unique(times[order].searchsorted(times[order[cuts[cuts < len(rows)]]]))
    cuts = np.append(cuts[cuts >= _LEAST_ROWS], len(rows))
    return [(order[:start], order[start:end]) for start, end in pairwise(cuts.tolist())]


def _times_of(rows: Rows) -> Floats:
    """A group has the time of its last row, since only then is all of it known."""
    times = np.asarray(rows.positions_or_places() if rows.times is None else rows.times, float)
    if rows.groups is None:
        return times
    groups = np.unique(rows.groups, return_inverse=True)[1]
    firsts, lasts = np.full(groups.max() + 1, np.inf), np.full(groups.max() + 1, -np.inf)
    np.minimum.at(firsts, groups, times)
    np.maximum.at(lasts, groups, times)
    return np.asarray(lasts[groups]) if brief(firsts, lasts) else times


def brief(firsts: Floats, lasts: Floats) -> bool:
    """Whether groups of these first and last times follow each other, as batches do.

    Others run side by side, as sensors do. A forecast is then of the same groups, later on.
    """
    return not len(lasts) or bool(np.mean(lasts - firsts) <= _BRIEF * (lasts.max() - firsts.min()))
