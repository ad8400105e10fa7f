"""Choose how a learned model goes on beyond its rows: by predicting ends that are held out."""

from dataclasses import replace

import numpy as np

from ...solvers.linear import LinearFit
from ...sums.rows import Rows
from ...support.arrays import Floats
from ...terms.design import Design
from ...terms.expansion import Expansion
from ...validation.drift import carried
from ..task import Task
from .refit import refitted_coef

# The shares of the slope that are tried. The first stands unless another does better by the margin.
_SHARES, _MARGIN = (1.0, 0.5, 0.0), 0.98
# About this share of the rows is held out, of at most so many, and no fewer than the last number.
_HELD_OUT_SHARE, _MOST_ROWS, _FEWEST_HELD_OUT = 0.2, 2000, 10
# A prediction may pass the target's range by this share of it, over the fit's relative error. So a
# noisy fit stays near the range, though with the least margin, and a precise one is free.
_MARGIN_TIMES_ERROR, _LEAST_MARGIN, _FREE = 0.03, 0.1, 2.0


def with_chosen_ends(task: Task, rows: Rows, fit: LinearFit, variances: Floats) -> LinearFit:
    """Dates get the share of their slope that forecasts best. The other numbers share one."""
    encoder, design = task.encoder, fit.expansion.design
    sloped = sorted({own.variable for own in design.factors if own.tangent})
    dates = [at for at in sloped if encoder.features[encoder.owners[at]].kind == "date"]
    rows = rows[np.argsort(rows.y, kind="stable")[:: -(-len(rows) // _MOST_ROWS)]]
    for variables in filter(None, (dates, [at for at in sloped if at not in dates])):
        tail = _HELD_OUT_SHARE if variables is dates else _HELD_OUT_SHARE / 2 / len(variables)
        ends = np.quantile(rows.x[variables], [tail * (variables is not dates), 1 - tail], axis=1)
        x = rows.x[variables]
        beyond = ((x < ends[0][:, None]) | (x > ends[1][:, None])).any(axis=0)
        if _FEWEST_HELD_OUT <= beyond.sum() <= len(rows) / 2:
            coef = refitted_coef(rows[~beyond], design, variances, task.settings.intercept)
            errors = _errors(Expansion(design, coef), rows[beyond], variables, ends)
            errors[0] *= _MARGIN
            design = _damped(design, variables, _SHARES[int(errors.argmin())])
    return replace(fit, expansion=replace(fit.expansion, design=design))


def bounds_for(task: Task, relative_error: float) -> tuple[float, float]:
    """Products of factors can run wild at a corner that no row is near. These hold them in."""
    lower, upper = float(task.data.domain.lower[-1]), float(task.data.domain.upper[-1])
    margin = max(_MARGIN_TIMES_ERROR / max(relative_error, 1e-300), _LEAST_MARGIN)
    if margin > _FREE:
        return -np.inf, np.inf
    transform, bounds = task.encoder.target_transform, np.array([lower, upper])
    if transform is not None and not transform.increasing:
        return lower - _LEAST_MARGIN * abs(lower), upper + _LEAST_MARGIN * abs(upper)
    least, most = task.encoder.decode_target(bounds)
    room = margin * (most - least)
    # A count or a price gets no negative prediction.
    wider = task.encoder.encode_target(np.array([least - room, most + room]))
    if least >= 0 and not least > room:
        wider[0] = task.encoder.encode_target(np.zeros(1))[0]
    return float(np.fmax(wider[0], lower - margin * (upper - lower))), float(wider[1])


def _errors(expansion: Expansion, rows: Rows, variables: list[int], ends: Floats) -> Floats:
    """For each share, the squared error on these rows if the variables' ranges had such ends."""
    nearest = rows.x.copy()
    nearest[variables] = rows.x[variables].clip(ends[0][:, None], ends[1][:, None])
    level, rise = carried(expansion, nearest, rows.x)
    misses = (level - rows.y + np.array(_SHARES)[:, None] * rise) / (np.ptp(rows.y) or 1)
    return np.asarray(np.average(misses**2, axis=1, weights=rows.weights))


def _damped(design: Design, variables: list[int], share: float) -> Design:
    factors = [
        replace(own, tangent=share) if own.variable in variables and own.tangent else own
        for own in design.factors
    ]
    return replace(design, factors=tuple(factors))
