"""From a task to a result: choose, score the choice, add the uncertainty, and diagnose."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...model.analysis.detection import stated_noise
from ...model.analysis.effects import explanation_of
from ...model.analysis.recovery import worst_recovery
from ...model.fit_result import FitResult
from ...model.predictor import Predictor
from ...model.scores import OtherScore
from ...notes.remarks import with_notes
from ...search.choice import Choice, Procedure
from ...search.nesting import Nested, nested_score, with_first_fold
from ...search.other_rows import Forecasts, forecasts_of, on_new_families
from ...search.procedure import choose
from ...search.task import Task
from ...sums.rows import Rows
from ...support.arrays import blurred
from ...support.deferred import Deferred
from ...support.threads import each, single_blas
from ...validation.residuals import Residuals
from ...validation.scores import held_out_score
from ..reading.passes import Progress, silent
from .diagnosing import diagnose
from .exploring import (
    deferred_by_degree,
    explore,
    plain_coefficients,
    target_spread,
    training_score,
)
from .intervals import even_uncertainty, refined, support_of, undetermined_directions
from .plain_notes import about_plain_fit
from .ranking import deferred_ranking
from .row_notes import about_any_fit

# A search of fewer terms starts no BLAS threads to speak of, and is spared loading SciPy.
_THREADLESS_TERMS = 32
# The settings that a result records as they were given.
_RECORDED = (
    *("automatic", "intercept", "solver", "forward", "robust"),
    *("max_terms", "tolerance", "tolerance_in_percent", "through", "monotone"),
)


@dataclass(frozen=True)
class Origin:
    """Where the rows came from. See `FitResult` for the names.

    row_number: gives a row's number in its table, from its position.
    """

    named: bool
    groups: str | None
    time: str | None
    row_number: Callable[[int], int]


def fit_data(task: Task, origin: Origin, progress: Progress = silent) -> FitResult:
    settings, data = task.settings, task.data
    with single_blas(not task.is_curve or data.plan.degree > _THREADLESS_TERMS):
        with progress("Searching", 2) as advance:
            choice, for_folds = with_first_fold(choose, task)
            advance(1)
            wanted = settings.nested or (settings.forward and choice.cv is None)
            nested, forecasts, new_families = (
                _scores(for_folds, task, choice) if wanted else (Nested(), None, None)
            )
            advance(1)
        if choice.cv is None and nested.held_out is not None:
            # No held-out error took part in the choice, so the nested score is the only one.
            choice = replace(choice, cv=nested.held_out, n_folds=nested.n_folds)
        choice = replace(choice, nested=nested.held_out)
        if choice.together is not None:
            kept = ~np.isin(data.sample.positions_or_places(), choice.set_aside)
            choice = replace(choice, together=choice.together[kept])
        predictor, residuals = _predictor(choice, origin, forecasts)
        result = _result(task, choice, nested, predictor, residuals, origin)
        result = replace(
            result, forecast=forecasts.score if forecasts else None, new_families=new_families
        )
        notes = [*about_any_fit(result, choice, nested.n_far), *choice.notes]
        notes += () if settings.automatic else about_plain_fit(result, choice, residuals)
    return with_notes(result, notes)


def _scores(
    for_folds: Procedure, task: Task, choice: Choice
) -> tuple[Nested, Forecasts | None, OtherScore | None]:
    """Each may repeat the search only once, so they share the cores, where memory allows."""
    scoring = partial(nested_score, for_folds, task, choice)
    if not task.settings.automatic or task.settings.forward or task.data.n_units == 1:
        return scoring(), None, None
    others = partial(forecasts_of, choose, choice), partial(on_new_families, choose, choice)
    calls: list[Callable[[], Any]] = [scoring, *others]
    threaded = task.data.held is not None and not task.is_curve
    nested, forecasts, families = each(operator.call, calls, threaded)
    return (nested, None, None) if nested.held_out is None else (nested, forecasts, families)


def _predictor(
    choice: Choice, origin: Origin, forecasts: Forecasts | None
) -> tuple[Predictor, Residuals]:
    data, weighting = choice.task.data, choice.task.weighting
    weighting = weighting and replace(weighting, mean=data.total_weight / data.n_rows)
    noise = even_uncertainty(choice, weighting)
    residuals = Residuals.of(choice.fit, data, noise)
    noise = noise and refined(noise, residuals, choice, origin.time, forecasts)
    undetermined = undetermined_directions(choice)
    found = replace(
        choice.predictor, uncertainty=noise, weighting=weighting, undetermined=undetermined
    )
    return replace(found, support=support_of(choice, noise)), residuals


def _result(
    task: Task,
    choice: Choice,
    nested: Nested,
    predictor: Predictor,
    residuals: Residuals,
    origin: Origin,
) -> FitResult:
    settings, data = task.settings, choice.task.data
    explored, train = explore(choice), training_score(choice)
    sample = _renumbered(choice.recoded(task, task.data.thinned_sample()), origin)
    set_aside = tuple(sorted(map(origin.row_number, choice.set_aside.tolist())))
    y_mean, y_deviation = target_spread(choice)
    ranks = np.rint(np.array([0.01, 0.5, 0.99]) * (len(data.sample) - 1)).astype(np.int64)
    typical = [
        np.sort(x)[ranks] if coded else blurred(np.sort(x)[ranks], x)
        for x, coded in zip(data.sample.x, task.encoder.coded, strict=True)
    ]
    return FitResult(
        predictor,
        groups=origin.groups,
        time=origin.time,
        named=origin.named,
        rows=task.data.n_rows,
        folds=choice.n_folds,
        degree=choice.degree,
        eta=choice.eta,
        penalty=choice.penalty,
        plain=plain_coefficients(choice, predictor.uncertainty),
        freedom=choice.fit.freedom,
        y_mean=y_mean,
        y_deviation=y_deviation,
        train=train,
        cv=held_out_score(data, choice.cv),
        nested=held_out_score(data, choice.nested) if settings.nested else None,
        nested_all=nested.score_of_all if settings.nested else None,
        choices=choice.chosen,
        set_aside=set_aside,
        degree_table=deferred_by_degree(choice, explored),
        by_terms=choice.by_terms,
        ranking=deferred_ranking(choice),
        diagnostics=diagnose(task, choice, predictor, residuals, train, origin.row_number),
        in_pieces=choice.task.settings.pieces is not None,
        typical=np.transpose(typical),
        exploration=explored,
        explaining=Deferred(partial(explanation_of, predictor, data.sample.x)),
        recovering=Deferred(partial(worst_recovery, predictor, sample, set_aside)),
        stated_noise=stated_noise(predictor, data.sample),
        train_sample=sample,
        **{name: getattr(settings, name) for name in _RECORDED},
    )


def _renumbered(rows: Rows, origin: Origin) -> Rows:
    """The rows with their numbers, less 1, for positions. In a table's first piece they are so."""
    positions = rows.positions_or_places()
    if origin.row_number(int(positions.max())) != positions.max() + 1:
        positions = np.array([origin.row_number(position) - 1 for position in positions.tolist()])
    return replace(rows, positions=positions)
