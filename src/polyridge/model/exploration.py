"""Every candidate of a search, and some of its rows: what the report draws from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..moments.rows import Rows
from ..polynomial.series import Basis, Series
from ..solvers.descent import Trace
from ..support.arrays import Floats
from .scores import Score, score_of


@dataclass(frozen=True, eq=False)
class Scores:
    """RMSE and R² of each candidate, (n_degrees, n_etas). NaN where undefined."""

    rmse: Floats
    r2: Floats

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, errors: Floats, baseline: float, unit: float) -> "Scores":
        """From mean squared errors and that of the training mean, both of y / unit."""
        return cls(np.sqrt(errors) * unit, 1 - errors / (baseline or np.nan))

    def at(self, degree: int, eta: int) -> Score | None:
        """The score at these places in the grid."""
        return score_of(self.rmse[degree, eta], self.r2[degree, eta])


@dataclass(frozen=True, eq=False)
class Exploration:
    """The grid of `degrees` × `etas` that was tried. It is not saved with the model.

    basis: the terms of the top degree. Those of a lower degree are its first ones.
    cheb_coef, power_coef: for each degree, (n_etas, n_terms), the constant included even if zero.
    unpenalized: for each degree, the Chebyshev coefficients at η = 0, whether or not it was tried.
    freedom: each candidate's effective number of coefficients.
    best_etas: the place of each degree's best η. winner: the places of the degree and η chosen.
    train_sample, test_sample: all the rows, or up to SAMPLE_ROWS of them drawn at random.
    """

    degrees: Sequence[int]
    etas: Floats
    basis: Basis
    cheb_coef: Sequence[Floats]
    power_coef: Sequence[Floats]
    unpenalized: Sequence[Floats]
    freedom: Floats
    train: Scores
    cv: Scores
    best_etas: Sequence[int]
    winner: tuple[int, int]
    train_sample: Rows
    trace: Trace | None
    test: Scores | None = None
    test_sample: Rows | None = None

    def series(self, degree: int, eta: int) -> Series:
        """The candidate at these places in the grid."""
        terms = self.basis.terms.up_to(self.degrees[degree])
        return Series(replace(self.basis, terms=terms), self.cheb_coef[degree][eta])
