"""Set aside a table's gross errors, such as −9999. A heavy tail is noise, and stays."""

from dataclasses import dataclass, replace

import numpy as np

from ...model.fit_result import Chosen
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
# `--robust` sets aside any residual of more than this many medians, which is about 5σ.
_ROBUST_MEDIANS = 7.5


def without_gross_rows(procedure: Procedure, task: Task) -> Choice:
    """Values far from all others go first, and then rows far from a fit to the rest."""
    data = task.data
    rows = data.sample if data.held is not None else join([data.sample, data.edges])
    if len(rows) < _FEWEST_ROWS:
        return procedure(task)
    numbers = np.flatnonzero(~task.encoder.coded)
    limits = np.array([_limits(column) for column in (*rows.x[numbers], rows.y)])
    aside = np.empty(0, dtype=np.int64)
    if np.isfinite(limits).any():
        aside = data.scan(_Beyond(numbers, limits).positions, np.append)
    choice = procedure(_without(task, aside))
    if len(misfits := _misfits(choice, bool(task.settings.robust))):
        aside = np.union1d(aside, misfits)
        choice = procedure(_without(task, aside))
    if not len(aside):
        return choice
    why = f"Set aside {counted(len(aside), 'row')} far beyond what all the others allow."
    chosen = (*choice.chosen, Chosen("--robust", why))
    return replace(choice, set_aside=aside, nested=None, twin=None, chosen=chosen)


@dataclass(frozen=True, eq=False)
class _Beyond:
    """Finds rows with one of these variables, or last the target, outside its two limits."""

    variables: Ints
    limits: Floats

    def positions(self, rows: Rows) -> Ints:
        values = np.vstack([rows.x[self.variables], rows.y])
        beyond = (values < self.limits[:, :1]) | (values > self.limits[:, 1:])
        return rows.positions_or_places()[beyond.any(axis=0)]


@dataclass(frozen=True, eq=False)
class _Unlisted:
    positions: Ints

    def __call__(self, rows: Rows) -> Rows:
        return rows[~np.isin(rows.positions_or_places(), self.positions)]


def _without(task: Task, positions: Ints) -> Task:
    return task.on(task.data.adjusted(_Unlisted(positions))) if len(positions) else task


@np.errstate(over="ignore", invalid="ignore")
def _limits(column: Floats) -> tuple[float, float]:
    """Where the gaps begin that part gross values from the rest, below them and above."""
    ordered, most = np.sort(column), max(1, int(_MOST_SHARE * len(column)))
    if len(np.unique(ordered[most:-most])) < _FEWEST_VALUES:
        return -np.inf, np.inf
    found = []
    for values in -ordered[::-1], ordered:
        tail = values[-most - 1 :]
        parted = np.flatnonzero(np.diff(tail) > _GAP_IN_RANGES * (tail[:-1] - values[most]))
        found.append(tail[parted[0] : parted[0] + 2].mean() if len(parted) else np.inf)
    return -found[0], found[1]


def _misfits(choice: Choice, robust: bool) -> Ints:
    """The positions of the rows whose held-out residuals are gross."""
    rows, none = choice.task.data.sample, np.empty(0, dtype=np.int64)
    if choice.cv is None or choice.task.settings.forward or rows.groups is not None:
        return none
    fitted = choice.predictor.fitted(rows.x)
    # A row at a lone corner is missed when held out, but it is fitted closely. A gross one is not.
    misses = np.fmin(np.abs(rows.y - choice.cv.predictions), 2 * np.abs(rows.y - fitted))
    sizes = misses * np.sqrt(rows.weights_or_ones())
    order, median = np.argsort(-sizes), float(np.median(sizes))
    if not median > 1e-6 * np.std(rows.y):
        return none
    gross: Flags = sizes > (_ROBUST_MEDIANS if robust else _MEDIANS) * median
    if not robust:
        worst = sizes[order[: max(1, int(_MOST_SHARE * len(rows))) + 1]]
        parted = np.flatnonzero(
            (worst[:-1] > _GAP_IN_RESIDUALS * worst[1:]) & gross[order[: len(worst) - 1]]
        )
        gross &= sizes >= (worst[parted[-1]] if len(parted) else np.inf)
    return rows.positions_or_places()[gross]
