"""What any procedure hands back: the winner, solved on all its rows, and the evidence for it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ..features.indicators import Indicators
from ..model.fit_result import Chosen
from ..model.predictor import Predictor
from ..model.scores import DegreeScore, Score, SizeScore
from ..settings import Penalty
from ..solvers.descent import Trace
from ..solvers.linear import LinearFit
from ..solvers.problem import Problem
from ..solvers.ridge import Solution
from ..sums.rows import Rows
from ..support.arrays import Floats, Ints
from ..support.note import Note
from ..validation.nested import Refit
from ..validation.scores import HeldOut
from .by_degree.degree_search import DegreeSearch
from .task import Recoding, Task


@dataclass(frozen=True, eq=False)
class Choice:
    """`task` is the one that was solved in the end, with any scales, weights and rows chosen.

    cv: the winner's own held-out predictions, on `n_folds` folds.
    nested: those of the whole procedure, if it found them on its way.
    twin: a quick way to repeat the whole procedure, which a test holds equal to the general one.
    A wrapper that chooses anything must drop both of these.
    train: the score on all of a long table's rows, if the sums do not give it.
    set_aside: the positions of the rows that were left out as bad.
    together: a number for each row of the given sample. Outer folds keep equal ones together.
    chosen, notes: what was chosen, and what else a user should know.

    prior: the size that the penalty expects of each coefficient after the constant, unless it
    is that of `problem`: J holds η·Σ(coefficient / prior)².

    The rest is a plain polynomial's alone.
    solution: the fit in the polynomial's own inputs, with its raw coefficients.
    search: the grid of degrees and η. problem: the sums that its winner was solved on.
    heavier: how many times the rows' total weight exceeds that which the search gave them.
    etas: the grid's values of η as the user gave them, before that was allowed for.
    """

    task: Task
    fit: LinearFit
    degree: int
    eta: float
    penalty: Penalty
    n_folds: int
    cv: HeldOut | None
    nested: HeldOut | None = None
    twin: Refit | None = None
    train: Score | None = None
    set_aside: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    together: Ints | None = None
    chosen: tuple[Chosen, ...] = ()
    notes: tuple[Note, ...] = ()
    by_degree: tuple[DegreeScore, ...] = ()
    by_terms: tuple[SizeScore, ...] | None = None
    prior: Floats | None = None
    solution: Solution | None = None
    search: DegreeSearch | None = None
    problem: Problem | None = None
    heavier: float = 1.0
    etas: tuple[float, ...] | None = None
    trace: Trace | None = None

    @property
    def predictor(self) -> Predictor:
        """Without its uncertainty, which takes the nested score to estimate."""
        task, fit = self.task, self.fit
        named = None if task.settings.chooses("extrapolation") else task.settings.extrapolation
        return Predictor(task.encoder, fit.expansion, fit.domain, named, bounds=fit.bounds)

    def predict(self, given: Task, rows: Rows) -> Floats:
        """In the target's own units, for rows as the procedure was `given` them."""
        return self.predictor.evaluate(self.recoded(given, rows).x)

    def setting_aside(self, given: Task, positions: Ints) -> "Choice":
        """This choice, which was made without the rows at these positions of the `given` task."""
        together, rows = self.together, given.data.sample
        if self.together is not None:
            together = len(rows) + np.arange(len(rows))
            together[~np.isin(rows.positions_or_places(), positions)] = self.together
        aside = np.union1d(self.set_aside, positions)
        return replace(self, set_aside=aside, together=together, nested=None, twin=None)

    def recoded(self, given: Task, rows: Rows) -> Rows:
        """Such rows under the transforms that were chosen."""
        return Recoding(given.encoder, self.task.encoder)(rows)


# Rows to a predictor. Choosing scales, or setting rows aside, wraps another procedure.
Procedure = Callable[[Task], Choice]


def polynomial_fit(task: Task, solution: Solution) -> LinearFit:
    """A plain polynomial, or its pieces, as an expansion in the task's variables."""
    inputs = Indicators(task.encoder, typical=task.settings.automatic)
    return LinearFit(
        inputs.expansion(solution.curve),
        inputs.ranges(solution.curve.domain),
        solution.factor,
        solution.freedom,
        solution.rmse,
        solution.noise,
    )
