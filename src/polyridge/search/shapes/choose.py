"""Choose a shaped curve, solve for it, and score the whole procedure on outer folds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...features.encoder import Encoder
from ...model.scores import DegreeScore, finite, held_out_score, score_of, score_on_sample
from ...settings import Settings
from ...sums.training_data import TrainingData
from ...terms.polynomial.curve import Curve
from ...validation.nested import OuterFold, inner_settings
from ..by_degree.degree_search import too_few_to_validate
from ..by_degree.folds.validation import HeldOut
from ..choice import Advance, Choice
from .candidate import Candidate
from .demands import Demands
from .least_squares import fit_least_squares
from .remarks import direction_remarks, tolerance_remarks
from .solution import Refit
from .tolerance import fit_to_tolerance

# A whole way of fitting, and what gives its predictions for the outer folds.
Procedure = Callable[[TrainingData, Demands], Curve]
Nester = Callable[[Procedure, Demands], HeldOut | None]


def choose_shape(
    data: TrainingData,
    folds: Sequence[OuterFold],
    settings: Settings,
    encoder: Encoder,
    uncapped: TrainingData | None = None,
    advance: Advance = lambda _: None,
) -> Choice:
    """The nested score is taken on `folds`, if there are any.

    `uncapped` holds the rows with their true weights, if those in `data` were capped.
    """
    demands = Demands.of(data, settings, encoder)
    wanted = (settings.nested or settings.forward) and not too_few_to_validate(data, settings)
    folds = folds if wanted else []
    nest = partial(_nested, folds, advance)
    if settings.tolerance is not None:
        return _to_tolerance(uncapped or data, demands, nest, len(folds))
    return _by_least_squares(data, demands, nest, len(folds), uncapped or data)


def _to_tolerance(data: TrainingData, demands: Demands, nest: Nester, n_outer: int) -> Choice:
    found = fit_to_tolerance(data, demands)
    found.check()
    solution = Refit(found.best.curves, data, demands).within_tolerance(found)

    # No held-out error takes part in the choice, so the nested score is the only one.
    nested = nest(_tolerance_curve, demands)
    degree = max(found.best.curves.degrees)
    train = score_on_sample(data, solution.curve(data.sample.x))
    largest = finite(np.abs(solution.power_coef).max())
    return Choice(
        *(solution, degree, 0.0, "smooth", max(n_outer, 1), nested, nested),
        by_degree=(DegreeScore(degree, 0.0, train, held_out_score(data, nested), None, largest),),
        notes=tuple(tolerance_remarks(found, data, nested)),
    )


def _by_least_squares(
    data: TrainingData, demands: Demands, nest: Nester, n_outer: int, final: TrainingData
) -> Choice:
    # η is relative to the total weight, and it is the ridge that must stay the same.
    settings, heavier = demands.settings, final.total_weight / data.total_weight
    if settings.etas is not None:
        settings = replace(settings, etas=tuple(eta * heavier for eta in settings.etas))
    demands = replace(demands, settings=settings)
    found = fit_least_squares(data, demands)
    winner, eta = found.winner, found.winner.eta / heavier
    solution = Refit(winner.curves, final, demands).least_squares(eta, winner.vector)

    nested = nest(lambda train, own: fit_least_squares(train, own).winner.curve, demands)
    cv = nested if settings.forward else _held_out(winner, data, found.n_folds)
    by_degree = (_scores(own, data, found.n_folds, heavier) for own in found.by_degree)
    return Choice(
        *(solution, winner.degree, eta, "smooth"),
        *(max(n_outer, 1) if settings.forward else found.n_folds, cv, nested),
        heavier=heavier,
        by_degree=tuple(by_degree),
        notes=tuple(direction_remarks(winner, data, demands)),
    )


def _tolerance_curve(data: TrainingData, demands: Demands) -> Curve:
    """A fold that cannot meet the tolerance predicts with the best curve that it found."""
    found = fit_to_tolerance(data, demands)
    if data.sample.weights is not None and found.met:
        return Refit(found.best.curves, data, demands).within_tolerance(found).curve
    return found.best.curves.curve(found.best.vector)


def _nested(
    folds: Sequence[OuterFold], advance: Advance, procedure: Procedure, demands: Demands
) -> HeldOut | None:
    """Each fold may have chosen transforms of its own, which the demands must then go through."""
    advance(1 / (len(folds) + 1))
    if not folds:
        return None
    predictions, settings = np.full(len(folds[0].whole.sample), np.nan), demands.settings
    beyond = np.zeros(len(predictions), dtype=bool)
    for fold in folds:
        own = Demands.under(fold.encoder or demands.encoder, settings, demands.shape)
        curve = procedure(fold.train, own).extrapolating(inner_settings(settings).extrapolation)
        predictions[fold.places] = fold.on_common_scale(curve(fold.test.x))
        beyond[fold.places] = curve.domain.outside(fold.test.x)
        advance(1 / (len(folds) + 1))
    # A tolerance is about the range. On precise rows, the tangent's miss at a held-out end would
    # be most of the score.
    in_range = settings.tolerance is not None and demands.one_input and not settings.forward
    if in_range and 2 * beyond.sum() <= len(beyond):
        predictions[beyond] = np.nan
    return HeldOut(predictions)


def _held_out(candidate: Candidate, data: TrainingData, n_folds: int) -> HeldOut | None:
    if not np.isfinite(candidate.cv):
        return None
    # A long table's error is that of all its rows, and not only of its sample.
    error = None if data.held is not None else float(candidate.cv / data.domain.half[-1]) ** 2
    return HeldOut(candidate.held_out(data, n_folds), error)


def _scores(candidate: Candidate, data: TrainingData, n_folds: int, heavier: float) -> DegreeScore:
    train = score_on_sample(data, candidate.curve(data.sample.x))
    if data.held is None and data.target_transform is None and (spread := data.target_spread[1]):
        train = score_of(candidate.train, 1 - (candidate.train / spread) ** 2)
    cv = held_out_score(data, _held_out(candidate, data, n_folds))
    with np.errstate(all="ignore"):
        raw = [p.cheb_coef @ p.basis.in_powers(p.cheb_coef) for p in candidate.curve.pieces]
    largest = finite(np.abs(np.concatenate(raw)).max())
    return DegreeScore(candidate.degree, candidate.eta / heavier, train, cv, None, largest)
