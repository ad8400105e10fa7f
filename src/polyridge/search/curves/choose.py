"""The procedure for one feature: search on the sample, and then solve on all the rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...errors import DataError
from ...features.weighting import FORMULAS
from ...settings import Settings
from ...sums.row_sample import SAMPLE_ROWS
from ...sums.rows import Rows, join
from ...sums.training_data import TrainingData
from ..choice import Choice, Procedure
from ..task import Task
from . import reasons
from .bad_rows import without_bad_rows
from .ends import best_onward, going_on
from .fitting import fit_curve, is_never_negative, with_held_out, with_the_mean
from .gaps import bridged, wide_gaps, wild_gaps
from .points import Points
from .polynomials import TOP_DEGREE, powers
from .preparing import bad_positions, prepared
from .scales import scales_of_x, scales_of_y
from .score import Curve, ridge
from .search import Found, Options, search

# With fewer points than this, only a polynomial can be told from the noise.
_FEWEST_POINTS = 4
# A polynomial of up to this many effective terms has a tangent that can be trusted.
_STEADY_TERMS = 6


def has_choices(task: Task) -> bool:
    """Whether the settings leave anything but a polynomial's degree and η to be found."""
    settings = task.settings
    named = (settings.periods and not settings.short) or _is_logistic(task)
    return bool(settings.automatic or settings.chooses("transform") or named)


def choose_curve(task: Task, inner: Procedure) -> Choice:
    """`inner` fits a polynomial, a shaped curve or a short equation, on scales that are settled."""
    settings, rows = task.settings, _rows_of(task.data)
    with np.errstate(all="ignore"):
        points = Points.of(rows, settings.chooses("groups"))
        options = _options(task, points)
        if not _can_search(points, options):
            return inner(task)
        if settings.robust or settings.chooses("robust"):
            found = without_bad_rows(partial(search, options), points, settings.robust)
        else:
            found = search(options, points)
        if options.periods and settings.degree is not None:
            frame = found.curve.frame
            found = replace(
                found, curve=ridge(frame, powers(frame, settings.degree), found.curve.cycles)
            )
        curve = found.curve
        aside = bad_positions(task, curve, rows, points)
        own = prepared(task, curve, aside)
        chosen = [*reasons.about_curve(found, options, own.encoder)]
        chosen += [reasons.about_bad_rows(len(aside))] if len(aside) else []
        together = None
        if _holds_replicates(task, curve):
            chosen.append(reasons.about_replicates(found, own.encoder))
            together = points.owners[np.argsort(points.places)][: len(task.data.sample)]
        choice = _solved(own, found, together is not None, inner)
        if curve.frame.scales.y:
            choice = with_the_mean(choice)
        bounded = (
            settings.automatic and not own.encoder.target_transform and is_never_negative(curve)
        )
    if bounded:
        choice = replace(choice, fit=replace(choice.fit, bounds=(0.0, np.inf)))
    if chosen or bounded:
        choice = replace(choice, nested=None, twin=None)
    return replace(choice, chosen=(*chosen, *choice.chosen), set_aside=aside, together=together)


def _solved(task: Task, found: Found, replicated: bool, inner: Procedure) -> Choice:
    settings, curve = task.settings, found.curve
    if settings.shaped or settings.short or not (curve.cycles or _is_free(settings)):
        return inner(
            replace(task, settings=replace(settings, left_open=settings.left_open - {"transform"}))
        )
    in_time = task.encoder.features[0].kind == "date" or settings.forward
    onward = None
    if settings.chooses("extrapolation") and ((len(curve.coef) > 1 and in_time) or _wanders(curve)):
        onward = best_onward(curve)
    polynomial = not (curve.learned or curve.cycles or replicated or onward or wide_gaps(curve))
    if polynomial and (curve is found.plain or task.data.held is None):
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


def _is_free(settings: Settings) -> bool:
    """Whether the terms may be any."""
    return settings.automatic and settings.intercept


def _is_logistic(task: Task) -> bool:
    return (task.encoder.features[0].name, "logistic") in task.settings.transforms


def _options(task: Task, points: Points) -> Options:
    settings, encoder, feature = task.settings, task.encoder, task.encoder.features[0]
    periods = () if settings.short else tuple(task.periods_of(0))
    if periods and (settings.shaped or feature.transform or _is_logistic(task)):
        raise DataError(
            f"--period makes the curve repeat in {feature.name!r} as it is given, so it cannot "
            "also have a transform, a tolerance, breaks, fixed points or a direction. "
            "Leave out --period, or those."
        )
    scaled, number = (
        settings.chooses("transform"),
        feature.kind == "number" and not feature.transform,
    )
    of_x = of_y = ()
    if scaled and number and not (periods or settings.short):
        breaks = settings.pieces if isinstance(settings.pieces, tuple) else ()
        x = np.sort([*points.x, *breaks, *(x for x, _ in settings.through)])
        # Without an intercept, the curve is 0 where the scaled x is.
        of_x = tuple(
            own
            for own in scales_of_x(x)
            if settings.intercept or own.kind in ("sqrt", "loglogistic")
        )
    # Fixed points, a tolerance and weights that follow from y are all about y as it is given.
    literal = settings.through or settings.tolerance or settings.short or not settings.intercept
    literal = literal or (task.weighting and task.weighting.kind != "column")
    if scaled and not (encoder.target_transform or literal):
        of_y = tuple(scales_of_y(points.y))
    formulas = [name for name, (of, _) in FORMULAS.items() if number or of == "y"]
    lawful = settings.chooses("noise") and not (task.data.weighted or encoder.target_transform)
    return Options(
        *(feature, of_x, of_y, tuple(formulas) if lawful else ()),
        hinges=_is_free(settings) and (settings.chooses("pieces") or bool(settings.pieces)),
        cycles=settings.chooses("period")
        and _is_free(settings)
        and not (settings.shaped or feature.transform),
        periods=periods,
        logistic=_is_logistic(task),
        top=TOP_DEGREE if settings.top_degree is None else settings.top_degree,
    )


def _can_search(points: Points, options: Options) -> bool:
    """What the user named must be fitted, or refused."""
    enough = len(np.unique(points.x)) >= _FEWEST_POINTS and len(points) >= _FEWEST_POINTS
    if not enough and (options.periods or options.logistic):
        raise DataError(
            f"{'A period' if options.periods else 'A logistic scale'} needs rows at "
            f"{_FEWEST_POINTS} or more values of {options.feature.name!r}. Add rows, or leave it out."
        )
    return enough and bool(np.ptp(points.y))


def _holds_replicates(task: Task, curve: Curve) -> bool:
    """In a long table, replicates matter only if they share an error."""
    if not (task.settings.chooses("groups") and curve.frame.points.replicated):
        return False
    whole = len(task.data.sample) <= SAMPLE_ROWS
    return whole and (task.data.held is not None or curve.shared)
