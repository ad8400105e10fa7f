"""What any way of choosing a model hands back to the pipeline."""

from collections.abc import Callable
from dataclasses import dataclass

from ..model.scores import DegreeScore, SizeScore
from ..settings import Penalty
from ..solvers.descent import Trace
from ..solvers.problem import Problem
from ..solvers.ridge import Solution
from ..support.arrays import Floats
from .by_degree.degree_search import DegreeSearch
from .by_degree.folds.validation import HeldOut

# Called as each outer fold, or the final fit, is done: with the share of the work that it was.
Advance = Callable[[float], None]


@dataclass(frozen=True, eq=False)
class Choice:
    """The winner, solved on all rows, and the evidence for it.

    cv: the winner's own held-out predictions. nested: those of the whole procedure.
    search: the grid of degrees and η, which gives `by_degree` where that is empty.
    problem: the sums that a winner from that grid was solved on. None for any other winner.
    heavier: how many times the rows' total weight exceeds that which the search gave them.
    etas: the grid's values of η as the user gave them, before that was allowed for.
    prior: for another winner, the size that its penalty expects of each Chebyshev coefficient
    after the constant: J holds η·Σ(coefficient / prior)². 0 keeps a term out.
    notes: what a user should know about the choice.
    """

    solution: Solution
    degree: int
    eta: float
    penalty: Penalty
    n_folds: int
    cv: HeldOut | None
    nested: HeldOut | None
    search: DegreeSearch | None = None
    problem: Problem | None = None
    heavier: float = 1.0
    etas: tuple[float, ...] | None = None
    prior: Floats | None = None
    by_degree: tuple[DegreeScore, ...] = ()
    by_terms: tuple[SizeScore, ...] | None = None
    trace: Trace | None = None
    notes: tuple[str, ...] = ()
