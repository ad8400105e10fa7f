"""The procedure for one feature: search on the sample, and then solve on all the rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...sums.row_sample import SAMPLE_ROWS
from ...sums.rows import Rows, join
from ...sums.training_data import TrainingData
from ..choice import Choice, Procedure
from ..task import Task
from . import reasons
from .bad_rows import without_bad_rows
from .ends import best_onward, going_on
from .fitting import fit_curve, is_never_negative, with_held_out, with_the_mean
from .form import Form, common_form
from .gaps import bridged, wide_gaps, wild_gaps
from .levels import are_few_steps, has_own_levels, joined
from .options import can_search, has_free_terms, options_for
from .points import Points
from .polynomials import powers
from .preparing import bad_positions, prepared
from .score import Curve, ridge
from .search import Found, search

# A curve of up to this many effective terms has a tangent that can be trusted.
_STEADY_TERMS = 6


def choose_curve(task: Task, inner: Procedure) -> Choice:
    """`inner` fits a polynomial, a shaped curve or a short equation, on scales that are settled."""
    settings, rows = task.settings, _rows_of(task.data)
    levelled = _is_levelled(task, rows)
    points = Points.of(rows, settings.chooses("groups") and not levelled)
    if (found := _searched(task, points, levelled)) is None:
        return inner(task)
    curve = found.curve
    with np.errstate(all="ignore"):
        aside = bad_positions(task, curve, rows, points)
        own = prepared(task, curve, aside)
        chosen = [*reasons.about_curve(found, own)]
        chosen += [reasons.about_bad_rows(len(aside))] if len(aside) else []
        together = None
        if _holds_replicates(task, curve):
            chosen.append(reasons.about_replicates(found, own.encoder))
            together = points.owners[np.argsort(points.places)][: len(task.data.sample)]
        choice = _solved(own, found, together is not None, inner)
        choice = with_the_mean(choice) if curve.frame.scales.y else choice
        untransformed = settings.automatic and not own.encoder.target_transform
        if bounded := untransformed and is_never_negative(curve):
            choice = replace(choice, fit=replace(choice.fit, bounds=(0.0, np.inf)))
    if chosen or bounded:
        choice = replace(choice, nested=None, twin=None)
    return replace(choice, chosen=(*chosen, *choice.chosen), set_aside=aside, together=together)


@np.errstate(all="ignore")
def form_for(tasks: Sequence[Task]) -> Form | None:
    """The one form that suits these curves best."""
    found = (
        _searched(own, Points.of(_rows_of(own.data), own.settings.chooses("groups")))
        for own in tasks
    )
    return common_form([own.curve for own in found if own])


@np.errstate(all="ignore")
def _is_levelled(task: Task, rows: Rows) -> bool:
    if not are_few_steps(rows.x[0]):
        return False
    settings, points = task.settings, Points.of(rows, find_replicates=True)
    options = options_for(task, points)
    named = task.form or settings.shaped or settings.short or settings.forward or options.periods
    free = options.hinges and not (named or options.logistic) and options.feature.kind == "number"
    free = free and rows.groups is None and can_search(points, options)
    return free and has_own_levels(options, points)


@np.errstate(all="ignore")
def _searched(task: Task, points: Points, levelled: bool = False) -> Found | None:
    """None if the rows are too few, or y is constant, or the values are extreme."""
    settings, options = task.settings, options_for(task, points)
    if not can_search(points, options):
        return None
    find = task.form.search if task.form and task.form.suits(points) else partial(search, options)
    find = joined if levelled else find
    if settings.robust or settings.chooses("robust"):
        found = without_bad_rows(find, points, settings.robust, task.data.n_rows)
    else:
        found = find(points)
    if options.periods and settings.degree is not None:
        frame, cycles = found.curve.frame, found.curve.cycles
        return replace(found, curve=ridge(frame, powers(frame, settings.degree), cycles))
    return found


def _solved(task: Task, found: Found, replicated: bool, inner: Procedure) -> Choice:
    settings, curve = task.settings, found.curve
    if (
        settings.shaped
        and settings.chooses("pieces")
        and (breaks := reasons.knots_of(curve, task.encoder))
    ):
        return inner(replace(task, settings=replace(settings, pieces=breaks)))
    if settings.shaped or settings.short or not (curve.cycles or has_free_terms(settings)):
        return inner(task)
    in_time = task.encoder.features[0].kind == "date" or settings.forward
    onward = None
    if settings.chooses("extrapolation") and ((len(curve.coef) > 1 and in_time) or _wanders(curve)):
        onward = best_onward(curve)
    only_powers = len(curve.trend) < 2 and not (curve.learned or curve.cycles)
    if only_powers and not (replicated or onward or wide_gaps(curve)):
        if curve is found.plain and task.form:
            return inner(replace(task, settings=replace(settings, degree=len(curve.coef))))
        # All the rows of a long table may bear a higher degree than its sample does.
        if curve is found.plain or task.data.held is None:
            return inner(task)
    choice, gaps = fit_curve(task, curve, level=onward is not None), wild_gaps(curve)
    if not settings.forward and len(task.data.sample) <= SAMPLE_ROWS:
        choice = with_held_out(choice, curve)
    fit, chosen = choice.fit, []
    if gaps:
        fit = bridged(fit, curve, gaps, task.data.n_rows)
        chosen.append(reasons.about_gaps(len(gaps)))
    if onward:
        fit = going_on(fit, onward.slope * curve.frame.standard[1]) if onward.slope else fit
        chosen.append(reasons.about_onward(onward, bool(curve.cycles)))
    return replace(choice, fit=fit, chosen=tuple(chosen), prior=None if chosen else choice.prior)


def _wanders(curve: Curve) -> bool:
    """A curve that only rises or only falls is a calibration, which goes on along its tangent."""
    steps = np.diff(curve.frame.z - curve.residuals)
    return curve.freedom > _STEADY_TERMS and steps.min() < 0 < steps.max()


def _rows_of(data: TrainingData) -> Rows:
    """The sample, and after it the rows of a long table that lie at the ends of its ranges."""
    rows = data.thinned_sample()
    if len(rows) >= data.n_rows:
        return rows
    edges = data.edges[~np.isin(data.edges.positions_or_places(), rows.positions_or_places())]
    return join([rows, edges])


def _holds_replicates(task: Task, curve: Curve) -> bool:
    """In a long table, replicates matter only if they share an error."""
    if not (task.settings.chooses("groups") and curve.frame.points.replicated):
        return False
    whole = len(task.data.sample) <= SAMPLE_ROWS
    return whole and (task.data.held is not None or curve.shared)
