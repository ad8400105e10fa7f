"""Set aside a table's gross errors, such as −9999. A heavy tail is noise, and stays."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...model.fit_result import Chosen
from ...model.predictor import Predictor
from ...sums.rows import Rows, join
from ...support.arrays import Flags, Floats, Ints
from ...support.text import counted
from ..choice import Choice, Procedure
from ..task import Task

# Gross errors are at most this share of the rows, or one row of at least so many.
_MOST_SHARE, _FEWEST_ROWS = 0.05, 12
# A value is gross if a gap parts it from the others that is this many times their whole range. A
# tail as heavy as that of incomes leaves such a gap about once in a hundred tables.
_GAP_IN_RANGES = 20
# The others must have this many distinct values, or a rare event among zeros would be gross.
_FEWEST_VALUES = 8
# A residual is gross if it is this many times the largest of the others, and so many medians.
_GAP_IN_RESIDUALS, _MEDIANS = 4, 15


def without_gross_rows(procedure: Procedure, task: Task) -> Choice:
    """Values far from all others go first, and then rows far from a fit to the rest."""
    data = task.data
    rows = data.sample if data.held is not None else join([data.sample, data.edges])
    if len(rows) < _FEWEST_ROWS:
        return procedure(task)
    numbers = np.flatnonzero(~task.encoder.coded)
    values = _values(numbers, rows)
    limits = np.array(list(map(_limits, values, values[:, :0])))
    aside = np.empty(0, dtype=np.int64)
    if np.isfinite(limits).any():
        # The other rows of a long table may fill a gap that its sample leaves.
        found = data.scan(partial(_beyond, numbers, limits), _side_by_side)
        limits = np.array(list(map(_limits, values, found[1:])))
        aside = found[0, _is_beyond(found[1:], limits)].astype(np.int64)
    choice = procedure(task.on(data.without(aside)) if len(aside) else task)
    if len(misfits := _misfits(choice)):
        aside = np.union1d(aside, misfits)
        choice = procedure(task.on(data.without(aside)))
    if not len(aside):
        return choice
    if task.settings.chooses("extrapolation"):
        choice = _level_beyond(choice, numbers[np.isfinite(limits[:-1]).any(axis=1)])
    why = f"Set aside {counted(len(aside), 'row')} far beyond what all the others allow."
    chosen = (*choice.chosen, Chosen("--robust", why))
    return replace(choice.setting_aside(task, aside), chosen=chosen)


def _level_beyond(choice: Choice, variables: Ints) -> Choice:
    """New rows may hold such values too, and no slope should be followed out to them."""
    expansion = choice.fit.expansion
    factors = tuple(
        own.extrapolating("constant") if own.variable in variables and own.tangent else own
        for own in expansion.design.factors
    )
    expansion = replace(expansion, design=replace(expansion.design, factors=factors))
    return replace(choice, fit=replace(choice.fit, expansion=expansion))


def _values(variables: Ints, rows: Rows) -> Floats:
    return np.vstack([rows.x[variables], rows.y])


def _is_beyond(values: Floats, limits: Floats) -> Flags:
    return np.asarray(((values < limits[:, :1]) | (values > limits[:, 1:])).any(axis=0))


def _beyond(variables: Ints, limits: Floats, rows: Rows) -> Floats:
    """The positions, and under them the `_values`, of the rows that have one outside its limits."""
    values = _values(variables, rows)
    return np.vstack([rows.positions_or_places(), values])[:, _is_beyond(values, limits)]


def _side_by_side(first: Floats, second: Floats) -> Floats:
    return np.hstack([first, second])


@np.errstate(over="ignore", invalid="ignore")
def _limits(column: Floats, further: Floats) -> tuple[float, float]:
    """The last values before the gaps that part gross ones from the rest, below them and above."""
    ordered, most = np.sort(column), max(1, int(_MOST_SHARE * len(column)))
    if len(np.unique(ordered[most:-most])) < _FEWEST_VALUES:
        return -np.inf, np.inf
    found = []
    for values, others in (-ordered[::-1], -further), (ordered, further):
        tail = np.append(values[-most - 1 :], others[others > values[-most - 1]])
        found.append(_before_gap(tail, values[most], 1 + _GAP_IN_RANGES))
    return -found[0], found[1]


def _before_gap(tail: Floats, base: float, ratio: float, least: float = -np.inf) -> float:
    """The lowest value whose successor is `ratio` times as far above `base`, and above `least`."""
    tail = np.sort(tail)
    parted = (tail[1:] - base > ratio * (tail[:-1] - base)) & (tail[1:] > least)
    return float(tail[:-1][parted].min(initial=np.inf))


def _misfits(choice: Choice) -> Ints:
    """The positions of the rows whose held-out residuals are gross."""
    data, none = choice.task.data, np.empty(0, dtype=np.int64)
    rows = data.sample if data.held is not None else join([data.sample, data.edges])
    if choice.cv is None or choice.task.settings.forward or rows.groups is not None:
        return none
    positions, sizes = _missed(choice.predictor, -1, rows)
    if data.held is not None:
        # A row at a lone corner is missed when held out, but fitted closely. A gross one is not.
        held_out = np.abs(rows.y - choice.cv.predictions) * np.sqrt(rows.weights_or_ones())
        sizes = np.fmin(held_out, 2 * sizes)
    if not (median := float(np.median(sizes))) > 1e-6 * np.std(rows.y):
        return none
    gap = partial(_before_gap, base=0, ratio=_GAP_IN_RESIDUALS, least=_MEDIANS * median)
    worst = np.sort(sizes)[-max(1, int(_MOST_SHARE * len(rows))) - 1 :]
    most = gap(worst)
    if data.held is None and np.isfinite(most):
        positions, sizes = data.scan(partial(_missed, choice.predictor, most), _side_by_side)
        most = gap(np.append(sizes, most))
    return np.asarray(positions[sizes > most], dtype=np.int64)


def _missed(predictor: Predictor, most: float, rows: Rows) -> Floats:
    """The positions, and under them the weighted misses, of the rows that are missed by more."""
    sizes = np.abs(rows.y - predictor.fitted(rows.x)) * np.sqrt(rows.weights_or_ones())
    return np.vstack([rows.positions_or_places(), sizes])[:, ~(sizes <= most)]
