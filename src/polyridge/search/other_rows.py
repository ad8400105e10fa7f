"""Score an automatic fit on new rows of other kinds: later dates, and new families of rows."""

from dataclasses import dataclass, replace

import numpy as np

from ..model.scores import OtherScore
from ..support.arrays import Floats
from ..validation.nested import nested_predictions
from ..validation.scores import on_scale_of, score_on_sample
from ..validation.splits import FEWER_FOLDS, Split, forward_splits, splits_of
from .batches import families
from .choice import Choice, Procedure
from .nesting import enough_of, refits

# A table's search is slow, so it is repeated for at most this many forecasts.
_TABLE_FORECASTS = 2
# With fewer dates, the first forecast would rest on a handful of them.
_FEWEST_DATES = 10


@dataclass(frozen=True, eq=False)
class Forecasts:
    """predictions: on the fit's own scale, for the rows that `splits` hold out along a variable.

    score: None unless that is a date.
    """

    score: OtherScore | None
    predictions: Floats
    splits: list[Split]
    along: int


def forecasts_of(procedure: Procedure, choice: Choice) -> Forecasts | None:
    """Along the first date that has no blanks, or along a curve that is carried on like a series.

    Such a curve was found to have cycles or to wander, so some factor does not follow its tangent.
    """
    task, rows = choice.task, choice.task.data.sample
    series = task.is_curve and task.settings.chooses("extrapolation") and not task.settings.periods
    series = series and not all(own.tangent for own in choice.fit.expansion.design.factors)
    for feature, at in zip(task.encoder.features, task.encoder.firsts.tolist(), strict=True):
        dates, dated = rows.x[at], feature.kind == "date" and not feature.marks_blanks
        if not (dated or series) or len(np.unique(dates)) < _FEWEST_DATES:
            continue
        splits = forward_splits(replace(rows, times=dates), replace(task.settings, cv=None))[::-1]
        splits = splits if task.is_curve else enough_of(splits)[:_TABLE_FORECASTS]
        if not splits:
            continue
        predictions = _predictions(procedure, choice, splits)
        reach = np.mean([dates[test].max() - dates[train].max() for train, test in splits])
        if score := score_on_sample(task.data, predictions):
            found = OtherScore(score.rmse, score.r2, feature.name, float(reach))
            return Forecasts(found if dated else None, predictions, splits, at)
    return None


def on_new_families(procedure: Procedure, choice: Choice) -> OtherScore | None:
    task, data = choice.task, choice.task.data
    if not task.settings.chooses("groups") or (found := families(task)) is None:
        return None
    grouped = data.of_rows(replace(data.sample, groups=found[1].astype(np.uint64)))
    splits = enough_of(splits_of(grouped, task.settings, FEWER_FOLDS))
    score = score_on_sample(data, _predictions(procedure, choice, splits))
    name = task.encoder.features[found[0]].name
    return OtherScore(score.rmse, score.r2, name, None) if score else None


def _predictions(procedure: Procedure, choice: Choice, splits: list[Split]) -> Floats:
    """The scales and the bad rows stay as they were settled, which spares much of the search."""
    task, settings = choice.task, choice.task.settings
    settings = replace(
        settings, robust=False, left_open=settings.left_open - {"transform", "robust"}
    )
    refit = refits(procedure, replace(task, settings=settings), choice)
    return on_scale_of(task.data, nested_predictions(task.data, splits, refit)) + choice.fit.bias
