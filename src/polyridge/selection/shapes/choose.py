"""Choose a shaped curve, solve for it, and score the whole procedure on outer folds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...features.encoder import Encoder
from ...moments.training_data import TrainingData
from ...polynomial.curve import Curve
from ...settings import Settings
from ..choice import Choice
from ..degree_search import too_few_to_validate
from ..folds.validation import HeldOut
from ..nested import OuterFold, inner_settings, nested_predictions
from ..scores import DegreeScore, finite, held_out_score, score_of, score_on_sample
from .candidate import Candidate
from .demands import Demands
from .least_squares import fit_least_squares
from .remarks import direction_remarks, tolerance_remarks
from .solution import Refit
from .tolerance import fit_to_tolerance


def choose_shape(
    data: TrainingData,
    folds: Sequence[OuterFold],
    settings: Settings,
    encoder: Encoder,
    uncapped: TrainingData | None = None,
) -> Choice:
    """The nested score is taken on `folds`, if there are any.

    `uncapped` holds the rows with their true weights, if those in `data` were capped.
    """
    demands = Demands.of(data, settings, encoder)
    wanted = (settings.nested or settings.forward) and not too_few_to_validate(data, settings)
    folds = list(map(_as_encoded, folds)) if wanted else []
    if settings.tolerance is not None:
        return _to_tolerance(uncapped or data, folds, demands)
    return _by_least_squares(data, folds, demands, uncapped or data)


def _to_tolerance(data: TrainingData, folds: Sequence[OuterFold], demands: Demands) -> Choice:
    found = fit_to_tolerance(data, demands)
    found.check()
    solution = Refit(found.best.curves, data, demands).within_tolerance(found)

    def procedure(train: TrainingData) -> Curve:
        own = fit_to_tolerance(train, demands)
        curve = own.best.curves.curve(own.best.vector)
        if train.sample.weights is not None and own.met:
            curve = Refit(own.best.curves, train, demands).within_tolerance(own).curve
        return curve.extrapolating(inner_settings(demands.settings).extrapolation)

    # No held-out error takes part in the choice, so the nested score is the only one.
    nested = nested_predictions(folds, procedure)
    degree = max(found.best.curves.degrees)
    train = score_on_sample(data, solution.curve(data.sample.x))
    largest = finite(np.abs(solution.power_coef).max())
    return Choice(
        *(solution, degree, 0.0, "smooth", max(len(folds), 1), nested, nested),
        by_degree=(DegreeScore(degree, 0.0, train, held_out_score(data, nested), None, largest),),
        notes=tuple(tolerance_remarks(found, data, nested)),
    )


def _by_least_squares(
    data: TrainingData, folds: Sequence[OuterFold], demands: Demands, final: TrainingData
) -> Choice:
    # η is relative to the total weight, and it is the ridge that must stay the same.
    settings, heavier = demands.settings, final.total_weight / data.total_weight
    if settings.etas is not None:
        settings = replace(settings, etas=tuple(eta * heavier for eta in settings.etas))
    demands = replace(demands, settings=settings)
    found = fit_least_squares(data, demands)
    winner, eta = found.winner, found.winner.eta / heavier
    solution = Refit(winner.curves, final, demands).least_squares(eta, winner.vector)

    def procedure(train: TrainingData) -> Curve:
        curve = fit_least_squares(train, demands).winner.curve
        return curve.extrapolating(inner_settings(settings).extrapolation)

    nested = nested_predictions(folds, procedure)
    cv = nested if settings.forward else _held_out(winner, data, found.n_folds)
    by_degree = (_scores(own, data, found.n_folds, heavier) for own in found.by_degree)
    return Choice(
        *(solution, winner.degree, eta, "smooth"),
        *(max(len(folds), 1) if settings.forward else found.n_folds, cv, nested),
        heavier=heavier,
        by_degree=tuple(by_degree),
        notes=tuple(direction_remarks(winner, data, demands)),
    )


def _as_encoded(fold: OuterFold) -> OuterFold:
    """The fold under the whole fit's transforms, which the points and breaks went through."""
    if fold.as_encoded:
        return fold
    rows = fold.whole.sample
    train = np.isin(rows.positions_or_places(), fold.train.sample.positions_or_places())
    return OuterFold(fold.whole.of_rows(rows[train]), rows[fold.places], fold.places, fold.whole)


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
