"""A shaped curve's coefficients on all rows, raw and centred, and their covariance."""

from dataclasses import replace

import numpy as np

from ...solvers.constrained import CurvePath
from ...solvers.curves import Curves
from ...solvers.penalty import grading_bits
from ...solvers.ridge import Solution
from ...sums.training_data import TrainingData
from ...support.arrays import Floats
from ...terms.polynomial.digits import narrow, precision, product, widen
from ...terms.polynomial.series import Basis
from ..by_degree.defaults import SMOOTH_ETAS
from .candidate import compressed
from .demands import Demands
from .tolerance import Toleranced

# Raw coefficients are worked out with this many bits beyond those that the change of basis loses.
_SPARE_BITS = 128


class Refit:
    """A family of curves on all the rows."""

    def __init__(self, curves: Curves, data: TrainingData, demands: Demands) -> None:
        (table,) = compressed(curves, data)
        self.data, self.demands = data, demands
        self.design, self.target = table[:, :-1], table[:, -1]
        self.path = CurvePath.of(curves, self.design, self.target)
        ones = self.design[:, 0]
        self.deviation = _norm(self.target - ones * (ones @ self.target) / (ones @ ones))

    def least_squares(self, eta: float) -> Solution:
        # Where rounding hides every curve that keeps the direction, a penalty brings one back.
        for tried in (eta, *SMOOTH_ETAS[eta < SMOOTH_ETAS].tolist()):
            if solved := self.path.solve(tried, self.deviation):
                break
        else:
            raise self.demands.impossible()
        freedom = float((1 - self.path.shrinkage(np.array([eta]))).sum())
        # A break that the rows chose is one more parameter.
        freedom += (len(self.path.curves.bases) - 1) * (self.demands.breaks == "auto")
        undetermined = not eta and len(self.path.singular) < self._n_free
        found = self._solution(solved[0], self.path.factor(eta), freedom)
        return replace(found, undetermined=undetermined)

    def within_tolerance(self, found: Toleranced) -> Solution:
        """The minimax curve or, given weights, the weighted fit within half of its room."""
        vector, (centre,), factor = (
            found.best.vector,
            self.path.vectors(np.zeros(1)),
            self.path.factor(0),
        )
        if self.data.sample.weights is not None and found.met:
            vector = found.weighted(self.data, centre, factor)
        freedom = float(len(self.path.singular))
        # The curve's error is that of least squares, and its own distance from that fit.
        residuals = _norm(self.design @ vector - self.target)
        if residuals > 0 and self.data.n_rows > freedom:
            distance = (vector - centre) / residuals * np.sqrt(self.data.n_rows - freedom)
            factor = np.column_stack([factor, distance])
        return self._solution(vector, factor, freedom)

    @property
    def _n_free(self) -> int:
        assert self.path.curves.through is not None
        return int(self.path.curves.through[1].shape[1])

    def _solution(self, vector: Floats, factor: Floats, freedom: float) -> Solution:
        curves, points = self.path.curves, self.demands.points
        # A last column of zeros keeps the factor from being empty where the points decide all.
        columns = np.column_stack([vector, factor, np.zeros((len(vector), int(not factor.size)))])
        pieces = curves.in_pieces(columns)
        raw = [_in_powers(basis, own) for basis, own in zip(curves.bases, pieces, strict=True)]
        # The raw constant is the value at 0, so a point there gives it exactly.
        for y in points.y[~points.x.any(axis=0)]:
            for basis, own in zip(curves.bases, raw, strict=True):
                if not basis.domain.outside(np.zeros((len(points.x), 1)))[0]:
                    own[0], own[0, 0] = 0, y
        rmse = _norm(self.design @ vector - self.target)
        return Solution(
            curves.curve(vector).extrapolating(self.demands.settings.extrapolation),
            np.vstack(raw)[:, 0],
            np.vstack(pieces)[:, 1:],
            np.hypot.reduce(np.abs(np.vstack(raw)[:, 1:]), axis=1),
            rmse,
            1 - (rmse / self.deviation) ** 2 if np.ptp(self.data.edges.y) else None,
            doubt=0.0,
            raw_doubt=0.0,
            freedom=freedom,
        )


def _in_powers(basis: Basis, cheb_coef: Floats) -> Floats:
    """The raw coefficients for each column of Chebyshev ones, rounded once."""
    with precision(
        _SPARE_BITS + grading_bits(basis.domain, int(basis.terms.degrees[-1]), "smooth")
    ):
        exact = widen(cheb_coef)
        return narrow(product(basis.in_powers(exact).T, exact))


def _norm(values: Floats) -> float:
    """The Euclidean norm, without a square that could overflow."""
    return float(np.hypot.reduce(np.abs(values), initial=0))
