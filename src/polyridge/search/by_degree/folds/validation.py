"""What every plan of folds is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ....support.arrays import Floats, Ints
from ....validation.scores import HeldOut
from ..grid import Grid


@dataclass(frozen=True, eq=False)
class Validation:
    """A grid's held-out errors, (n_degrees, n_etas): mean squares of the mapped target, or NaN.

    n_effective: how many independent rows the errors are worth.
    predictions: given the place of a degree and of some η, those candidates' held-out predictions.
    nested: the whole search's, from a plan that finds them on its way.
    """

    n_folds: int
    errors: Floats
    n_effective: float
    predictions: Callable[[int, Ints], Floats]
    nested: HeldOut | None = None


class FoldPlan(Protocol):
    @property
    def n_subsets(self) -> int:
        """How many subsets the grid must have sums for."""
        ...

    def validate(self, grid: Grid, n_outer: int) -> Validation:
        """Score every candidate. `n_outer` is the number of outer folds wanted, or 0."""
        ...
