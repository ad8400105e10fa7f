"""Score a whole procedure on rows that it never saw."""

import operator
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import DataError
from ..model.predictor import Predictor
from ..model.scores import Score, score_of
from ..sums.rows import Rows, join
from ..sums.training_data import TrainingData
from ..support.arrays import Floats, Ints
from ..support.threads import each, thread_count, together
from ..validation.far_rows import sharing_far_rows
from ..validation.nested import Predict, Refit, nested_predictions, steadied
from ..validation.scores import HeldOut, held_out_score, on_scale_of, score_on_sample
from ..validation.splits import FEWER_FOLDS, QUICK_FOLDS, Split, splits_of
from .by_degree.degree_search import too_few_to_validate
from .choice import Choice, Procedure
from .task import Task

# Shuffled folds are run until they hold out this many rows, which give an RMSE to 3.5%.
_HELD_OUT_ROWS = 400
# A table of this many times its sample's rows has enough others to be scored on.
_SAMPLES_TO_SPARE = 1.4
# From this many rows × terms, a fit spends its time outside Python, and folds run on threads.
_THREADED_VALUES = 20_000
_ROWS_FOR_A_CORE = 1000


@dataclass(frozen=True, eq=False)
class Nested:
    """held_out: for the rows that the choice kept. score_of_all: with those set aside too.

    n_far: how many rows were too far from the others to be held out.
    """

    held_out: HeldOut | None = None
    score_of_all: Score | None = None
    n_folds: int = 0
    n_far: int = 0


def with_first_fold(procedure: Procedure, task: Task) -> tuple[Choice, Procedure]:
    """The choice, and the procedure for its folds, of which the likely first is done meanwhile.

    A table of some thousand rows has only one or two folds, which would leave a core idle.
    """
    settings, rows = task.settings, task.data.held
    usual = settings.automatic and settings.nested and not (settings.forward or task.is_curve)
    if not usual or rows is None or len(rows) < _ROWS_FOR_A_CORE or thread_count() == 1:
        return procedure(task), procedure
    if rows.groups is not None or not (splits := splits_of(task.data, settings, FEWER_FOLDS)):
        return procedure(task), procedure
    first = rows[sharing_far_rows(rows.x[~task.encoder.coded], splits[0])[0]]

    def attempt() -> Choice | None:
        with suppress(DataError):  # The choice may turn out to need other folds.
            return procedure(task.in_fold(task.data.of_rows(first)))
        return None

    def remembering(fold: Task) -> Choice:
        own = fold.data.sample
        known = np.array_equal(own.x, first.x) and np.array_equal(own.y, first.y)
        return early if known and early else procedure(fold)

    choice, early = together(partial(procedure, task), attempt)
    return choice, remembering


def nested_score(procedure: Procedure, task: Task, choice: Choice) -> Nested:
    """`choice` is what the procedure made of the whole task."""
    if choice.nested is not None:
        return Nested(choice.nested, held_out_score(choice.task.data, choice.nested))
    if _has_rows_to_spare(task, choice):
        return _on_unsampled_rows(task, choice)
    splits, n_far = _outer_splits(task, choice)
    if not splits:
        return Nested()
    refit = choice.twin or refits(procedure, task, choice)
    predictions = nested_predictions(task.data, splits, refit)
    kept = ~np.isin(task.data.sample.positions_or_places(), choice.set_aside)
    data = choice.task.data
    held_out = HeldOut(on_scale_of(data, predictions[kept]))
    if not task.settings.forward and np.isnan(predictions).sum() > n_far:
        held_out = replace(held_out, score=steadied(data, held_out.predictions, choice.cv))
    of_all = held_out_score(data, held_out)
    if not kept.all():
        of_all = _with_rows_set_aside(task, choice, predictions, of_all)
    return Nested(held_out, of_all, len(splits), n_far)


def refits(procedure: Procedure, task: Task, choice: Choice) -> Refit:
    def refit(folds: Sequence[TrainingData]) -> list[Predict]:
        tasks = [task.in_fold(fold) for fold in folds]
        threaded = len(task.data.sample) * len(choice.fit.expansion.coef) > _THREADED_VALUES
        found = zip(tasks, each(procedure, tasks, threaded), strict=True)
        return [partial(own.predict, given) for given, own in found]

    return refit


def enough_of(splits: list[Split]) -> list[Split]:
    held_out = np.cumsum([len(test) for _, test in splits])
    return splits[: 1 + int(held_out.searchsorted(_HELD_OUT_ROWS))]


def _has_rows_to_spare(task: Task, choice: Choice) -> bool:
    data = task.data
    independent = data.sample.groups is None and choice.together is None
    long = data.scanner is not None and data.n_distinct >= _SAMPLES_TO_SPARE * len(data.sample)
    return long and independent and not task.settings.forward and choice.cv is not None


def _on_unsampled_rows(task: Task, choice: Choice) -> Nested:
    """A long table's choices were made on its sample, so its other rows can judge them.

    Those rows did help to set the coefficients, which generalized cross-validation allows for.
    """
    data, unit = choice.task.data, choice.task.data.target_spread[1] or 1.0
    squares = partial(_squares, choice.predictor, unit, data.chosen_weights)
    error, weight = data.scan(squares, operator.add) - squares(data.sample)
    rmse = unit * (error / weight) ** 0.5 / (1 - choice.fit.freedom / data.n_rows)
    assert choice.cv is not None
    score = score_of(rmse, 1 - (rmse / unit) ** 2)
    of_all = score
    if len(choice.set_aside):
        of_all = _with_rows_set_aside(task, choice, np.full(len(task.data.sample), np.nan), score)
    return Nested(HeldOut(choice.cv.predictions, score=score), of_all)


def _squares(predictor: Predictor, unit: float, unweighted: bool, rows: Rows) -> Floats:
    misses = (predictor.evaluate(rows.x) - predictor.encoder.decode_target(rows.y)) / unit
    weights = np.ones(len(rows)) if unweighted else rows.weights_or_ones()
    return np.array([weights @ misses**2, weights.sum()])


def _outer_splits(task: Task, choice: Choice) -> tuple[list[Split], int]:
    data, settings = task.summed or task.data, task.settings
    if choice.together is not None:
        data = data.of_rows(replace(data.sample, groups=choice.together.astype(np.uint64)))
    stalled = choice.trace is not None and choice.cv is None
    if too_few_to_validate(data, settings) or data.n_rows < 2 or stalled:
        return [], 0
    splits = splits_of(data, settings, QUICK_FOLDS if choice.twin else FEWER_FOLDS)
    # Groups and forecasts are meant to differ from the training rows, and from fold to fold.
    if settings.forward or data.sample.groups is not None:
        return splits, 0
    if choice.twin is None and choice.cv is not None:
        splits = enough_of(splits)
    x = task.data.sample.x[~task.encoder.coded]
    shared = [sharing_far_rows(x, split) for split in splits]
    return shared, sum(len(old[1]) - len(new[1]) for old, new in zip(splits, shared, strict=True))


def _with_rows_set_aside(
    task: Task, choice: Choice, predictions: Floats, of_kept: Score | None
) -> Score | None:
    """The winner never saw those rows, so where no fold held one out, its own prediction serves."""
    data = task.data
    rows = data.scan(partial(_listed, choice.set_aside), _joined)
    own = choice.predict(task, rows)
    if data.held is not None:
        held_out = predictions[np.isin(data.held.positions_or_places(), choice.set_aside)]
        own = np.where(np.isnan(held_out), own, held_out)
    of_aside = score_on_sample(data.of_rows(rows), on_scale_of(data, own))
    if of_kept is None or of_aside is None:
        return of_kept
    share = float(rows.weights_or_ones().sum() / data.total_weight)
    rmse = float(np.hypot(of_kept.rmse * (1 - share) ** 0.5, of_aside.rmse * share**0.5))
    deviation = data.target_spread[1]
    return Score(rmse, 1 - (rmse / deviation) ** 2 if deviation else None)


def _listed(positions: Ints, rows: Rows) -> Rows:
    return rows[np.isin(rows.positions_or_places(), positions)]


def _joined(first: Rows, second: Rows) -> Rows:
    return join([first, second])
