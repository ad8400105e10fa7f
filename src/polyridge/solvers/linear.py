"""Ridge regression on any design, with a prior variance for each term, in one pass."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..sums.rows import Rows
from ..sums.training_data import TrainingData
from ..support.arrays import Floats
from ..terms.design import Design
from ..terms.expansion import Expansion
from ..terms.factor import ROUNDING
from ..terms.polynomial.domain import Domain


@dataclass(frozen=True, eq=False)
class LinearFit:
    """An expansion that was fitted to a task's rows, on the scale of their transformed target.

    domain: the variables' ranges.
    factor: F, (n_terms, k). The coefficients have covariance F·F'·σ² / n_rows, where σ is the noise
    of a row of average weight.
    freedom: the effective degrees of freedom. rmse: on the training rows, weighted.
    noise: σ and its degrees of freedom, where the residuals are not the best guide to them.
    bounds: see `Predictor`. bias: see `Uncertainty`.
    """

    expansion: Expansion
    domain: Domain
    factor: Floats
    freedom: float
    rmse: float
    noise: tuple[float, float] | None = None
    bounds: tuple[float, float] = (-np.inf, np.inf)
    bias: float = 0.0


def fit_design(
    data: TrainingData, domain: Domain, design: Design, variances: Floats, intercept: bool = True
) -> LinearFit:
    """The fit to all rows. The design's first term is the constant, which is never penalized.

    `variances` are the other terms' prior variances, over that of the noise of a row of average
    weight. An infinite one leaves its term free. Without an intercept, f is 0 where every x is.
    """
    offset, unit = float(data.domain.centre[-1]) * intercept, float(data.domain.half[-1])
    mean_weight, size = data.total_weight / data.n_rows, len(design)
    triangle = data.scan(partial(_triangle, design, offset, unit, mean_weight), _stacked)
    # The coefficients are `basis` times the free ones: all, or all but the constant.
    basis = np.eye(size)
    if not intercept:
        # A power of x is 0 at the origin, though its Chebyshev series may leave a rounding there.
        origin = design.at(np.zeros((len(domain.lower), 1)))[:, 0]
        sizes = np.hypot.reduce(triangle[:, :-1], axis=0, initial=0) / data.n_rows**0.5
        basis[0] = np.where(np.abs(origin) < ROUNDING * sizes, 0, -origin)
        basis = basis[:, 1:]
    columns, ridge = triangle[:, :-1] @ basis, np.diag(np.append(0, variances**-0.5)) @ basis
    system = np.vstack([columns, ridge])
    lengths = np.hypot.reduce(np.abs(system), axis=0) + np.finfo(float).tiny
    left, singular, right = np.linalg.svd(system / lengths, full_matrices=False)
    kept = singular > size * np.finfo(float).eps * singular.max(initial=0)
    seen, factor = left[: len(columns), kept], right[kept].T / singular[kept] / lengths[:, None]
    free = factor @ (triangle[:, -1] @ seen)
    rmse = unit * float(np.linalg.norm(columns @ free - triangle[:, -1])) / data.n_rows**0.5
    coef = unit * basis @ free + offset * np.eye(1, size)[0]
    freedom = float(np.square(seen).sum())
    return LinearFit(
        Expansion(design, coef), domain, basis @ factor * data.n_rows**0.5, freedom, rmse
    )


def _triangle(design: Design, offset: float, unit: float, mean_weight: float, rows: Rows) -> Floats:
    """R of the QR factorization of the weighted terms and target. Such factors merge."""
    triangle, roots = np.zeros((0, len(design) + 1)), np.sqrt(rows.weights_or_ones() / mean_weight)
    for block, values in design.blocks(rows.x):
        columns = np.vstack([values, (rows.y[block] - offset) / unit]) * roots[block]
        triangle = _stacked(triangle, columns.T)
    return triangle


def _stacked(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.linalg.qr(np.vstack([first, second]), mode="r"))
