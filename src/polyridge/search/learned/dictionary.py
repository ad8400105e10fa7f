"""All the functions that learned terms may be products of, numbered by the codes of a design."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...sums.rows import Rows
from ...support.arrays import Floats, Ints
from ...support.cached import cached_property
from ...terms.design import Design
from ..task import Task
from . import families
from .families import Column, Family

# Of a wide table, only this many numbers may pass the low degree, so that memory stays in bounds.
_ROUGH_VARIABLES, _LOW_DEGREE = 64, 3


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Code 0 is the constant, and each family's codes are consecutive, the smoothest first.

    top_degree: the most that the degrees of a term's functions may add up to.
    """

    families: tuple[Family, ...]
    top_degree: float

    @classmethod
    def of(cls, task: Task, rows: Rows) -> "Dictionary":
        """For some of the task's rows. The order of the table's columns has no say in it."""
        shares = rows.weights_or_ones() / rows.weights_or_ones().sum()
        lower, upper = task.domain.lower.tolist(), task.domain.upper.tolist()
        order = np.argsort(-_explained(rows, shares).round(9), kind="stable").tolist()
        rough = [at for at in order if not task.encoder.coded[at]][:_ROUGH_VARIABLES]
        found = [
            family
            for at in order
            for family in _offered(
                task, Column(at, rows.x[at], shares, lower[at], upper[at]), at in rough
            )
        ]
        top = task.settings.top_degree
        return cls(tuple(found), np.inf if top is None else top)

    @cached_property
    def design(self) -> Design:
        return Design.additive(
            [own.factor_of(np.arange(len(own.degrees))) for own in self.families]
        )

    @property
    def owners(self) -> Ints:
        """The family of each code, and −1 for the constant."""
        return self.design.owners

    @cached_property
    def degrees(self) -> Ints:
        return np.concatenate([[0], *(own.degrees for own in self.families)])

    @cached_property
    def aspects(self) -> Ints:
        """For each code, a number that no other code of the same term may have."""
        pairs = zip(self.design.factors, self.families, strict=True)
        keys = [(factor.variable, family.aspect) for factor, family in pairs]
        return np.array([*map(keys.index, keys), -1])[self.owners]

    @cached_property
    def steps(self) -> Ints:
        """For each code, how far on the next rougher one lies, or 0 if its family has no order."""
        runs = [own.run * (own.degrees[-1] > 1) for own in self.families]
        return np.array([*runs, 0])[self.owners]

    def narrowed(self, terms: Ints) -> Design:
        """The constant and these terms, over just the functions that they use."""
        used, codes, factors = np.unique(terms), np.zeros(len(self.owners), np.int64), []
        for at in np.unique(self.owners[used[used > 0]]).tolist():
            family, first = self.families[at], self.design.firsts[at]
            runs = np.unique((used[self.owners[used] == at] - first) // family.run)
            own = (runs[:, None] * family.run + np.arange(family.run)).ravel()
            codes[first + own] = codes.max() + 1 + np.arange(len(own))
            factors.append(family.factor_of(own))
        width = np.count_nonzero(terms, axis=1).max(initial=1)
        return Design(tuple(factors), np.pad(codes[terms[:, :width]], ((1, 0), (0, 0))))


def _offered(task: Task, column: Column, rough: bool) -> Iterator[Family]:
    settings, place = task.settings, int(task.encoder.owners[column.variable])
    if task.encoder.coded[column.variable]:
        yield from families.levels(column)
        return
    top, is_date = (
        families.TOP_DEGREE if rough else _LOW_DEGREE,
        task.encoder.features[place].kind == "date",
    )
    bends = settings.chooses("pieces") and rough
    yield from families.polynomials(column, top, stable=bends)
    if bends:
        yield from families.splines(column, top)
    for period in task.periods_of(place):
        yield from families.cycle(column, period)
    if is_date and settings.chooses("period"):
        yield from (
            own for own in families.calendar(column) if own.aspect not in task.periods_of(place)
        )


def _explained(rows: Rows, shares: Floats) -> Floats:
    """A rough measure of how much of y each variable's low powers explain."""
    y = rows.y - shares @ rows.y
    weighted, explained = shares * y / (np.abs(y).max() or 1), np.zeros(len(rows.x))
    centred = rows.x - (rows.x @ shares)[:, None]
    centred /= np.abs(centred).max(axis=1, keepdims=True) + np.finfo(float).tiny
    power = np.ones_like(centred)
    for _ in range(_LOW_DEGREE):
        power *= centred
        variance = power**2 @ shares - (power @ shares) ** 2
        explained += (power @ weighted) ** 2 / np.where(variance > 1e-12, variance, np.inf)
    return explained
