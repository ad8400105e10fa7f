"""What a call's settings leave to the search for a curve."""

import numpy as np

from ...errors import DataError
from ...features.transforms import Transform
from ...features.weighting import FORMULAS
from ...settings import Settings
from ..task import Task
from .points import Points
from .polynomials import TOP_DEGREE
from .scales import scales_of_x, scales_of_y
from .search import Options

# With fewer points than this, only a polynomial can be told from the noise.
_FEWEST_POINTS = 4
# Beyond this many decades from 1, the squares of a cubic hinge or of a weight leave float64.
_MOST_DECADES = 40


def has_choices(task: Task) -> bool:
    """Whether the settings leave anything but a polynomial's degree and η to be found."""
    settings = task.settings
    named = (settings.periods and not settings.short) or _is_logistic(task)
    return bool(settings.automatic or settings.chooses("transform") or named)


def has_free_terms(settings: Settings) -> bool:
    """Whether the terms may be any."""
    return settings.automatic and settings.intercept


def _is_logistic(task: Task) -> bool:
    return (task.encoder.features[0].name, "logistic") in task.settings.transforms


def options_for(task: Task, points: Points) -> Options:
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
    of_x: tuple[Transform, ...] = ()
    of_y: tuple[Transform, ...] = ()
    if scaled and number and not (periods or settings.short):
        breaks = settings.pieces if isinstance(settings.pieces, tuple) else ()
        x = np.sort(np.append(points.x, [*breaks, *(x for x, _ in settings.through)]))
        # Without an intercept, the curve is 0 where the scaled x is.
        of_x = tuple(
            own
            for own in scales_of_x(x)
            if settings.intercept or own.kind in ("sqrt", "loglogistic")
        )
    # Fixed points, a tolerance and weights that follow from y are all about y as it is given.
    literal = settings.through or settings.tolerance or settings.short or not settings.intercept
    weighted = task.weighting and task.weighting.kind != "column"
    if scaled and not (encoder.target_transform or literal or weighted):
        of_y = tuple(scales_of_y(points.y))
    formulas = [name for name, (of, _) in FORMULAS.items() if number or of == "y"]
    lawful = settings.chooses("noise") and not (task.data.weighted or encoder.target_transform)
    return Options(
        *(feature, of_x, of_y, tuple(formulas) if lawful else ()),
        hinges=has_free_terms(settings) and (settings.chooses("pieces") or bool(settings.pieces)),
        cycles=settings.chooses("period")
        and has_free_terms(settings)
        and not (settings.shaped or feature.transform),
        periods=periods,
        logistic=_is_logistic(task),
        top=TOP_DEGREE if settings.top_degree is None else settings.top_degree,
    )


def can_search(points: Points, options: Options) -> bool:
    """What the user named must be fitted, or refused."""
    enough = len(np.unique(points.x)) >= _FEWEST_POINTS and len(points) >= _FEWEST_POINTS
    if not enough and (options.periods or options.logistic):
        raise DataError(
            f"{'A period' if options.periods else 'A logistic scale'} needs rows at "
            f"{_FEWEST_POINTS} or more values of {options.feature.name!r}. "
            "Add rows, or leave it out."
        )
    spans = np.log10([np.ptp(points.x), np.ptp(points.y)])
    return enough and bool((np.abs(spans) < _MOST_DECADES).all())
