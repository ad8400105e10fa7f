"""Choose a shaped curve, and solve for it."""

from dataclasses import replace

import numpy as np

from ...model.scores import DegreeScore, finite, score_of
from ...sums.training_data import TrainingData
from ...validation.scores import HeldOut, held_out_score, score_on_sample
from ..choice import Choice, polynomial_fit
from ..heavy_rows import with_capped_weights
from ..task import Task
from .candidate import Candidate
from .demands import Demands
from .least_squares import fit_least_squares
from .remarks import direction_remarks, tolerance_remarks
from .solution import Refit
from .tolerance import fit_to_tolerance


def choose_shape(task: Task) -> Choice:
    """Inside an outer fold, demands that its rows cannot meet are met as nearly as they can be."""
    data, settings = task.polynomial, task.settings
    demands = Demands.under(task.encoder, settings, data.shape)
    if not settings.inner:
        demands = Demands.of(data, settings, task.encoder)
    if settings.tolerance is not None:
        return _to_tolerance(task, demands)
    return _by_least_squares(task, demands)


def _to_tolerance(task: Task, demands: Demands) -> Choice:
    data = task.polynomial
    found = fit_to_tolerance(data, demands)
    if not task.settings.inner:
        found.check()
    solution = Refit(found.best.curves, data, demands).within_tolerance(found)
    degree = max(found.best.curves.degrees)
    train = score_on_sample(data, solution.curve(data.sample.x))
    largest = finite(np.abs(solution.power_coef).max())
    return Choice(
        *(task, polynomial_fit(task, solution), degree, 0.0, "smooth", 1, None),
        solution=solution,
        by_degree=(DegreeScore(degree, 0.0, train, None, None, largest),),
        notes=tuple(tolerance_remarks(found, data, None)),
    )


def _by_least_squares(task: Task, demands: Demands) -> Choice:
    final = task.polynomial
    data = with_capped_weights(final) or final
    # η is relative to the total weight, and it is the ridge that must stay the same.
    settings, heavier = demands.settings, final.total_weight / data.total_weight
    if settings.etas is not None:
        settings = replace(settings, etas=tuple(eta * heavier for eta in settings.etas))
    demands = replace(demands, settings=settings)
    found = fit_least_squares(data, demands)
    winner, eta = found.winner, found.winner.eta / heavier
    solution = Refit(winner.curves, final, demands).least_squares(eta, winner.vector)
    cv = None if settings.forward else _held_out(winner, data, found.n_folds)
    by_degree = (_scores(own, data, found.n_folds, heavier) for own in found.by_degree)
    return Choice(
        *(task, polynomial_fit(task, solution), winner.degree, eta, "smooth", found.n_folds, cv),
        solution=solution,
        heavier=heavier,
        by_degree=tuple(by_degree),
        notes=tuple(direction_remarks(winner, data, demands)),
    )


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
