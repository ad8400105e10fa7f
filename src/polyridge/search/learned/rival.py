"""The plain polynomial as the learner's rival, which wins unless it is clearly beaten."""

from dataclasses import dataclass

import numpy as np

from ...features.indicators import Indicators
from ...sums.grams import EXACT_TERMS
from ...sums.rows import Rows
from ...support.lapack import cholesky, lower_inverse, lower_times
from ...terms.polynomial.series import Basis
from ..task import Task
from .member import Member

# A polynomial of a higher degree rings, and no one would read it. It has two rows for each term.
_TOP_DEGREE, _ROWS_PER_TERM = 5, 2
# Where every feature interacts with every other, no few terms will do. So many rows allow more.
_ROWS_PER_FURTHER_TERM = 10
# This share of the constant's square keeps the sums of dependent terms regular.
_RIDGE = 1e-13
# A held-out error below this share of the target's variance is under the learner's noise floor.
_EXACT = 1e-12
# Learned terms must lower the logarithm of the error by the first number, and by the second over
# the number of rows, with half their own freedom added to that.
_LEAST_GAIN, _CHARGE = 0.01, 10.0


@dataclass(frozen=True)
class Rival:
    """The best degree without a penalty, and its merit as `Member` has one."""

    degree: int
    merit: float
    n_rows: int

    @classmethod
    @np.errstate(divide="ignore", invalid="ignore")
    def of(cls, task: Task, rows: Rows) -> "Rival":
        most = max(min(EXACT_TERMS, len(rows) / _ROWS_PER_TERM), len(rows) / _ROWS_PER_FURTHER_TERM)
        degrees = [d for d in range(1, _TOP_DEGREE + 1) if task.shape.count(d) <= most]
        if not degrees or rows.groups is not None:
            return cls(0, np.inf, len(rows))
        terms, intercept = task.shape.terms(degrees[-1]), task.settings.intercept
        inputs = Rows(Indicators(task.encoder).spread(rows.x), rows.y)
        basis = Basis(terms, inputs.domain(not intercept)[:-1])
        columns, roots = basis.at(inputs.x), np.sqrt(rows.weights_or_ones())
        columns -= (not intercept) * basis.at(np.zeros((len(inputs.x), 1)))
        y = (rows.y - intercept * np.average(rows.y, weights=rows.weights)) * roots
        y /= np.abs(y).max() or 1
        columns *= roots
        lower = cholesky(columns @ columns.T + _RIDGE * (roots @ roots) * np.eye(len(columns)))
        if lower is None:
            return cls(0, np.inf, len(rows))
        # Orthonormal axes, of which each degree has the first ones.
        axes, merits = lower_times(lower_inverse(lower), columns), []
        for degree in degrees:
            own = axes[: terms.count(degree)]
            residuals, leverages = y - (own @ y) @ own, np.einsum("ij,ij->j", own, own)
            misses = (residuals - (own @ residuals) @ own) / np.maximum(1 - leverages, 1e-9)
            error = max(misses @ misses / (y @ y), _EXACT / 4)
            merits.append(np.log(error) + leverages.sum() / len(rows))
        return cls(degrees[int(np.argmin(merits))], float(min(merits)), len(rows))

    @property
    def is_exact(self) -> bool:
        return bool(self.merit < np.log(_EXACT))

    def withstands(self, member: Member) -> bool:
        charge = _LEAST_GAIN + (_CHARGE + member.freedom / 2) / self.n_rows
        return bool(self.merit < member.merit + charge)
