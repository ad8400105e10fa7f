"""Minimise J by plain gradient descent on the penalty's own θ, from the sums."""

from dataclasses import dataclass, replace

import numpy as np

from ..support.arrays import Floats
from ..terms.polynomial.curve import Curve
from ..terms.polynomial.digits import like, narrow, precision
from .penalty import leading
from .problem import Problem
from .ridge import Solution, solution_of

# The cap on steps. With many terms it is lowered, to keep a run within seconds.
MAX_STEPS = 500_000
_MAX_MULTIPLICATIONS = 10**10
# θ has converged when it is this near the minimum, relative to its largest entry.
TOLERANCE = 1e-8
# A run goes on to here if it can, so that for θ up to 1,000 the tolerance is absolute too.
_GOAL = 1e-11


@dataclass(frozen=True, eq=False)
class Objective:
    """J(θ) = ½·θ'Hθ − θ'b + ½·mean(y²), where H holds the terms' mean products and the ridge."""

    hessian: Floats
    cross: Floats
    y_squared: float

    def __call__(self, theta: Floats) -> float:
        return float(theta @ (self.hessian @ theta / 2 - self.cross) + self.y_squared / 2)

    def gradient(self, theta: Floats) -> Floats:
        """(1/W)·Σ w_i·(f(x_i) − y_i)·x_ij + 2η·θ_j, with no last term for the intercept."""
        return self.hessian @ theta - self.cross


@dataclass(frozen=True, eq=False)
class Trace:
    """J after some of the steps, and how far from the minimum θ ended, relative to its size."""

    steps: list[int]
    costs: list[float]
    least_cost: float
    step_size: float
    distance: float

    @property
    def converged(self) -> bool:
        return self.distance <= TOLERANCE


def objective_of(problem: Problem, size: int, eta: float) -> Objective:
    """J for the intercept and the penalty's first `size` other terms, in the user's units."""
    prior, means = _prior(problem, size), _means(problem, size)
    gram, y_mean = narrow(problem.gram), float(problem.y_offset)
    hessian = np.outer(means, means)
    hessian[1:, 1:] += prior.T @ gram[:size, :size] @ prior + 2 * eta * np.eye(size)
    cross = means * y_mean
    cross[1:] += problem.y_half * (gram[:size, -1] @ prior)
    y_squared = gram[-1, -1] * problem.y_half**2 + problem.settings.intercept * y_mean**2
    return Objective(hessian, cross, float(y_squared))


@np.errstate(over="ignore", invalid="ignore")
def descend(problem: Problem, exact: Solution, eta: float) -> tuple[Solution, Trace]:
    """Descend from θ = 0. The exact solution serves only to tell how near the minimum θ is."""
    size = len(exact.power_coef) - 1
    cost, minimum = objective_of(problem, size, eta), _own_coefficients(problem, exact)
    scale = float(np.abs(minimum).max()) or 1.0
    # With a step of 1 / (J's greatest curvature), every step lowers J.
    step_size = 1 / (float(np.linalg.eigvalsh(cost.hessian)[-1]) or 1.0)
    most = min(MAX_STEPS, _MAX_MULTIPLICATIONS // cost.hessian.size)

    theta = np.zeros(size + 1)
    steps, costs = [0], [cost(theta)]
    while steps[-1] < most and np.abs(theta - minimum).max() > _GOAL * scale:
        # J is recorded at steps that are evenly spaced on a logarithmic axis.
        run = min(1 + steps[-1] // 20, most - steps[-1])
        for _ in range(run):
            theta -= step_size * cost.gradient(theta)
        steps.append(steps[-1] + run)
        costs.append(cost(theta))
    distance = float(np.abs(theta - minimum).max()) / scale
    return _as_solution(problem, exact, theta), Trace(
        steps, costs, cost(minimum), step_size, distance
    )


def _prior(problem: Problem, size: int) -> Floats:
    prior = leading(problem.float_prior, size)
    return np.diag(prior) if prior.ndim == 1 else prior


def _means(problem: Problem, size: int) -> Floats:
    """The means of the intercept's term and the others. Without an intercept, none takes part."""
    means = np.zeros(size + 1)
    if problem.settings.intercept:
        means[0] = 1
        # Standardized terms are centred, as StandardScaler leaves them.
        if problem.settings.penalty != "standardized":
            smooth = problem.settings.penalty == "smooth"
            offsets = problem.float_offsets if smooth else problem.raw_offsets
            means[1:] = offsets[:size] / narrow(problem.divisors[:size])
    return means


def _own_coefficients(problem: Problem, fit: Solution) -> Floats:
    given = fit.series.cheb_coef if problem.settings.penalty == "smooth" else fit.power_coef
    theta = np.append(given[0], given[1:] * narrow(problem.divisors[: len(given) - 1]))
    if problem.settings.penalty == "standardized":
        theta[0] = float(problem.y_offset)
    theta[0] *= problem.settings.intercept
    return theta


def _as_solution(problem: Problem, exact: Solution, theta: Floats) -> Solution:
    """The model that θ stands for, with the exact solution's covariance."""
    size, basis = len(theta) - 1, exact.series.basis
    # Until it converges, descent's fit misses the mean of y by this much.
    miss = problem.settings.intercept * (float(theta @ _means(problem, size)) - problem.y_mean)
    with precision(problem.bits):
        prior, own = leading(problem.prior, size), like(problem.gram, theta[1:]) / problem.y_half
        slopes = prior * own if prior.ndim == 1 else prior @ own
        found = solution_of(problem, basis, slopes, like(problem.gram, np.zeros((size, 1))), 0)
    shift = miss * np.eye(1, size + 1)[0]
    rmse, variance = float(np.hypot(found.rmse, miss)), float(problem.y_variance)
    return replace(
        exact,
        curve=Curve((replace(found.series, cheb_coef=found.series.cheb_coef + shift),)),
        power_coef=found.power_coef + shift,
        rmse=rmse,
        r2=1 - (rmse / problem.y_half) ** 2 / variance if variance > 0 else None,
    )
