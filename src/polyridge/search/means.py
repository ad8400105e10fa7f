"""Raise a fit to a transformed target, so that undoing the transform gives the mean."""

from dataclasses import replace

import numpy as np

from ..features.transforms import Transform
from ..support.arrays import Floats
from .choice import Choice

# The mean is smooth in the bias, so Newton's method needs only a few steps.
_STEPS = 6


@np.errstate(all="ignore")
def bias_for(transform: Transform, fitted: Floats, y: Floats) -> float:
    """What to add to the fitted values, so that once restored they have the mean of y."""
    bias = 0.0
    for _ in range(_STEPS):
        values = transform.inverse(fitted + bias)
        bias += float((y.mean() - values.mean()) / np.mean(1 / transform.slope(values)))
    return bias if np.isfinite(bias) else 0.0


def predicting_the_mean(choice: Choice) -> Choice:
    """Held-out predictions set the bias where there are some, since new rows miss as they do."""
    fit, data, transform = choice.fit, choice.task.data, choice.task.encoder.target_transform
    assert transform is not None
    fitted = choice.predictor.fitted(data.sample.x)
    if choice.cv is not None:
        held_out = choice.cv.predictions.clip(data.domain.lower[-1], data.domain.upper[-1])
        fitted = np.where(np.isnan(held_out), fitted, held_out)
    bias = bias_for(transform, fitted, transform.inverse(data.sample.y))
    design = fit.expansion.design
    # The terms that are 1 wherever they are not 0: the constant, or that of each piece.
    ones = ~design.terms.any(axis=1)
    solution = choice.solution
    if solution is not None:
        ones = ~np.vstack([own.basis.terms.powers for own in solution.curve.pieces]).any(axis=1)
        solution = replace(solution, power_coef=solution.power_coef + bias * ones)
    raised = replace(fit.expansion, coef=fit.expansion.coef + bias * ones)
    cv = choice.cv and replace(choice.cv, predictions=choice.cv.predictions + bias)
    return replace(choice, fit=replace(fit, expansion=raised, bias=bias), solution=solution, cv=cv)
