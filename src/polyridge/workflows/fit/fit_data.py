"""From training data to a result: choose, build the predictor, and diagnose."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...features.encoder import Encoder
from ...features.weighting import Weighting
from ...model.fit_result import FitResult
from ...model.predictor import Predictor
from ...model.scores import held_out_score
from ...search.by_degree.second_pass import with_needed_degrees
from ...search.choice import Choice
from ...search.procedure import FoldMaker, choose
from ...settings import Settings
from ...sums.rows import Rows
from ...sums.training_data import TrainingData
from ...support.threads import single_blas
from ...validation.intervals import (
    even_uncertainty,
    refined,
    standard_errors,
    undetermined_directions,
)
from ...validation.nested import outer_folds
from ...validation.residuals import Residuals
from ..attempt import Attempt
from ..reading.passes import Progress, silent
from ..transform_advice import transform_advice
from .advice import about_search
from .dependence import about_dependence
from .diagnosing import diagnose
from .exploring import by_degree, explore, target_spread, training_score
from .ranking import deferred_ranking
from .row_advice import about_rows

# A search of fewer terms starts no BLAS threads to speak of, and is spared loading SciPy.
_THREADLESS_TERMS = 32
# The steps of the search's progress bar.
_STEPS = 100
# The settings that a result records as they were given.
_RECORDED = (
    *("intercept", "solver", "forward", "robust"),
    *("max_terms", "tolerance", "through", "monotone"),
)


@dataclass(frozen=True)
class Origin:
    """Where the rows came from. See `FitResult` for the names.

    row_number: gives a row's number in its table, from its position.
    """

    named: bool
    weighting: Weighting | None
    groups: str | None
    time: str | None
    row_number: Callable[[int], int]


def fit_data(
    data: TrainingData,
    encoder: Encoder,
    origin: Origin,
    settings: Settings,
    progress: Progress = silent,
) -> FitResult:
    with single_blas(data.shape.count(data.plan.degree) > _THREADLESS_TERMS):
        with progress("Searching", _STEPS) as bar:
            attempt = partial(_attempt, settings, bar)
            if settings.auto_transform:
                from ..transforming import with_chosen_transforms

                found = with_chosen_transforms(attempt, data, encoder, settings)
            else:
                found = attempt(data, encoder, outer_folds, 1)
        encoder, every_row, data, choice = found.encoder, found.every_row, found.data, found.choice
        predictor, residuals = _predictor(choice, data, encoder, origin, settings)
        result = _result(choice, predictor, residuals, data, every_row, origin, settings)
        said = (
            *about_rows(result, data, residuals),
            *about_dependence(result, residuals),
            *transform_advice(result, data, settings),
            *choice.notes,
            *about_search(result, choice, data, settings),
        )
    return replace(result, warnings=said)


def _attempt(
    settings: Settings,
    bar: Callable[[int], None],
    every_row: TrainingData,
    encoder: Encoder,
    make_folds: FoldMaker,
    share: float,
) -> Attempt:
    data = every_row
    if settings.robust:
        from ...search.robust import without_outliers

        data = without_outliers(every_row, settings)
    data = with_needed_degrees(data, settings)
    choice = choose(data, settings, encoder, make_folds, lambda s: bar(round(s * share * _STEPS)))
    return Attempt(encoder, every_row, data, choice)


def _predictor(
    choice: Choice, data: TrainingData, encoder: Encoder, origin: Origin, settings: Settings
) -> tuple[Predictor, Residuals]:
    weighting = origin.weighting and replace(origin.weighting, mean=data.total_weight / data.n_rows)
    noise = even_uncertainty(choice, data.n_rows, weighting, settings)
    residuals = Residuals.of(choice.solution, data, noise)
    noise = noise and refined(noise, residuals, choice, encoder, origin.time, settings)
    undetermined = undetermined_directions(choice, data)
    return Predictor(encoder, choice.solution.curve, noise, weighting, undetermined), residuals


def _result(
    choice: Choice,
    predictor: Predictor,
    residuals: Residuals,
    data: TrainingData,
    every_row: TrainingData,
    origin: Origin,
    settings: Settings,
) -> FitResult:
    explored, train = explore(choice, data), training_score(choice, data)
    sample, (y_mean, y_deviation) = every_row.thinned_sample(), target_spread(choice, data)
    ranks = np.rint(np.array([0.01, 0.5, 0.99]) * (len(sample) - 1)).astype(np.int64)
    return FitResult(
        predictor,
        groups=origin.groups,
        time=origin.time,
        named=origin.named,
        rows=every_row.n_rows,
        folds=choice.n_folds,
        degree=choice.degree,
        eta=choice.eta,
        penalty=choice.penalty,
        power_coef=choice.solution.power_coef,
        power_errors=standard_errors(choice.solution, predictor.uncertainty, data.n_rows),
        freedom=choice.solution.freedom,
        y_mean=y_mean,
        y_deviation=y_deviation,
        train=train,
        cv=held_out_score(data, choice.cv),
        nested=held_out_score(data, choice.nested) if settings.nested else None,
        by_degree=choice.by_degree or by_degree(explored),
        by_terms=choice.by_terms,
        ranking=deferred_ranking(choice, data, predictor.encoder, settings),
        diagnostics=diagnose(
            choice, predictor, residuals, train, data, every_row, origin.row_number, settings
        ),
        in_pieces=settings.pieces is not None,
        typical=np.partition(sample.x, ranks, axis=1)[:, ranks].T,
        exploration=explored,
        train_sample=_renumbered(sample, origin),
        **{name: getattr(settings, name) for name in _RECORDED},
    )


def _renumbered(rows: Rows, origin: Origin) -> Rows:
    """The rows with their numbers, less 1, for positions. In a table's first piece they are so."""
    positions = rows.positions_or_places()
    if origin.row_number(int(positions.max())) != positions.max() + 1:
        positions = np.array([origin.row_number(position) - 1 for position in positions.tolist()])
    return replace(rows, positions=positions)
