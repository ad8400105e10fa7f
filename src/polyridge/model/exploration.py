"""Every candidate of a search over degrees and η: what the report draws from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..features.encoder import Encoder
from ..features.indicators import Indicators
from ..solvers.descent import Trace
from ..support.arrays import Floats, Ints
from ..terms.polynomial.series import Basis, Series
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

    basis: the terms of the top degree. Those of a lower degree are its first ones. They are in a
    plain polynomial's inputs, and `terms_at` takes the variables of the predictor's encoder.
    cheb_coef, power_coef: for each degree, (n_etas, n_terms), the constant included even if zero.
    unpenalized: for each degree, the Chebyshev coefficients at η = 0, whether or not it was tried.
    freedom: each candidate's effective degrees of freedom.
    best_etas: the place of each degree's best η.
    winner: the places of the best candidate, which is the model unless learned terms did better.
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
    trace: Trace | None
    test: Scores | None = None

    def series(self, degree: int, eta: int) -> Series:
        """The candidate at these places in the grid."""
        terms = self.basis.terms.up_to(self.degrees[degree])
        return Series(replace(self.basis, terms=terms), self.cheb_coef[degree][eta])

    @property
    def powers(self) -> Ints:
        """The exponents of the top degree's terms, (n_terms, n_inputs)."""
        return self.basis.terms.powers

    def terms_at(self, encoder: Encoder, x: Floats) -> Floats:
        """Each term's value, (n_terms, n_rows). A refusal to extrapolate becomes the tangent."""
        refuses = self.basis.extrapolation == "error"
        basis = replace(self.basis, extrapolation="linear") if refuses else self.basis
        return basis.at(Indicators(encoder).spread(x))

    def curves(self, cheb_coef: Floats) -> Floats:
        """Candidates of one numeric feature as Chebyshev series in it, where it is not blank."""
        powers = self.powers[: cheb_coef.shape[1]]
        # A blank's mark is 0, which is u = −1.
        signs = (-1.0) ** powers[:, 1:].sum(axis=1, keepdims=True)
        return np.asarray(cheb_coef @ (signs * np.eye(powers.max() + 1)[powers[:, 0]]))

    @property
    def span(self) -> tuple[float, float]:
        """The values of the first variable at which u is −1 and 1."""
        return float(self.basis.domain.lower[0]), float(self.basis.domain.upper[0])

    def thetas(self, degree: int) -> Floats:
        """The coefficients that the smooth penalty squares, (n_etas, n_terms): of T_k / 2^k."""
        cheb_coef = self.cheb_coef[degree]
        return np.asarray(cheb_coef * 2.0 ** self.basis.terms.degrees[: cheb_coef.shape[1]])
