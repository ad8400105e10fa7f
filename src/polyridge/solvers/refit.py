"""Solve for the winner, summing the rows again in more digits where that buys any."""

from dataclasses import replace

import numpy as np

from ..settings import Penalty
from ..sums.grams import EXACT_TERMS
from ..sums.row_sample import SAMPLE_ROWS
from ..sums.rows import Rows
from ..sums.training_data import TrainingData
from ..terms.polynomial.digits import like, precision
from ..terms.polynomial.series import Basis
from .problem import Problem, bits_needed, problem_of
from .ridge import Solution, solution_of, solve
from .ridge_path import RidgePath

# Raw coefficients with less doubt than this are right to float64's last digit.
_NO_DOUBT = 1e-16
# Bits that a degree may cost: usually, where x is skewed, and at worst, where it is clustered.
_BITS_PER_DEGREE = 4, 24, 128
# A product of w-word numbers takes w to this power steps, and a fit gets a few seconds of them.
_KARATSUBA, _MOST_WORK = 1.6, 1e9
# A solve costs about as much as summing this many rows for each term.
_SOLVE_IN_ROWS = 3
# Many-digit sums take about a microsecond for each row and term, and are given a second or so.
_MOST_VALUES = SAMPLE_ROWS * EXACT_TERMS // 2
# Coefficients that sum to this many times y's range leave a prediction four digits in float64.
_UNWIELDY = 1e12
# A covariance factor this large leaves the width of a band no digit.
_UNWIELDY_FACTOR = 1e15


def refit(
    data: TrainingData, path: RidgePath, degree: int, eta: float, heavier: float = 1.0
) -> tuple[Problem, Solution]:
    """The solution on `data`, and the problem that it came from.

    `path` is the search's, whose total weight may have been `heavier` times smaller.
    """
    problem, solution = _most_exact(data, path.problem, degree, eta, heavier)
    return problem, _usable(solution, path, data.sample, eta * heavier)


def _most_exact(
    data: TrainingData, problem: Problem, degree: int, eta: float, heavier: float
) -> tuple[Problem, Solution]:
    terms, settings = problem.basis.terms.up_to(degree), problem.settings
    resummable = data.held is not None and len(terms) <= EXACT_TERMS
    if heavier > 1 or (resummable and not problem.grams.exact):
        problem = problem_of(data.grams(terms), settings)
    solution = solve(problem, degree, eta)
    if resummable and data.n_rows * len(terms) <= _MOST_VALUES:
        ladder = _more_bits(replace(problem.basis, terms=terms), settings.penalty, data, heavier)
        for step, bits in enumerate(ladder):
            doubtful = solution.undetermined or solution.raw_doubt > _NO_DOUBT
            if not (doubtful or (heavier > 1 and not step)):
                break
            problem = problem_of(data.grams(terms, bits=bits), settings)
            solution = solve(problem, degree, eta)
    # Float64 sums leave a small error few digits, and one that a long table's cannot tell from 0
    # may yet be large beside y.
    blurred = not problem.grams.exact if data.held is not None else not solution.rmse
    return problem, _scored_on(data.sample, problem, solution) if blurred else solution


def _more_bits(basis: Basis, penalty: Penalty, data: TrainingData, heavier: float) -> list[int]:
    """Ever more bits, up to what the worst design could need or to what can be afforded."""
    size, extra = len(basis.terms), 2 * int(np.log2(heavier))
    products = (data.n_rows + _SOLVE_IN_ROWS * size) * size**2
    affordable = int(64 * (_MOST_WORK / products) ** (1 / _KARATSUBA))
    # With fewer rows than terms, the doubt would outlast every step but the last.
    steps = _BITS_PER_DEGREE[-1:] if data.n_distinct < size else _BITS_PER_DEGREE
    ladder = (bits_needed(basis, penalty, per_degree) + extra for per_degree in steps)
    return sorted({min(bits, affordable) for bits in ladder})


def _usable(exact: Solution, path: RidgePath, sample: Rows, eta: float) -> Solution:
    """Where rounding spoils the exact curve or its bands, take those of the search instead.

    Raw powers of a time and of a 0/1 column may reach 1e20 between 0 and 1, and rounding then
    swamps the values at 0 and 1. The search leaves out what the rows hardly see, and so is spared.
    """
    problem, found = path.problem, exact
    wild_curve = np.abs(exact.series.cheb_coef[1:]).sum() > _UNWIELDY * problem.y_half
    band_size = np.abs(exact.factor).max()
    if not (wild_curve or band_size > _UNWIELDY_FACTOR):
        return exact
    slopes = path.cheb_coef(np.array([eta]))[0, 1:] / problem.y_half
    factor, freedom = path.covariance(eta)
    with precision(problem.bits), np.errstate(over="ignore", invalid="ignore"):
        given = like(problem.gram, slopes), like(problem.gram, factor)
        tame = solution_of(problem, exact.series.basis, *given, freedom)
    if band_size > _UNWIELDY_FACTOR > np.abs(tame.factor).max():
        found = replace(found, factor=tame.factor, stand_in=True)
    measured = _scored_on(sample, problem, tame)
    if wild_curve and measured.rmse < _scored_on(sample, problem, exact).rmse:
        tame = tame if tame.rmse else measured
        found = replace(found, curve=tame.curve, rmse=tame.rmse, r2=tame.r2, stand_in=True)
    return found


def _scored_on(rows: Rows, problem: Problem, solution: Solution) -> Solution:
    """The solution with its error measured on rows, where the sums leave it no digits."""
    misses = (solution.series(rows.x) - rows.y) / problem.y_half
    error, variance = float(np.average(misses**2, weights=rows.weights)), float(problem.y_variance)
    r2 = 1 - error / variance if variance > 0 else None
    return replace(solution, rmse=error**0.5 * problem.y_half, r2=r2)
