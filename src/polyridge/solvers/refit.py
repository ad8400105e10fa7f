"""Solve for the winner, summing the rows again in more digits where that buys any."""

from dataclasses import replace

import numpy as np

from ..moments.rows import Rows
from ..moments.sample import SAMPLE_ROWS
from ..moments.sums import EXACT_TERMS, grams_of, many_digit_grams
from ..polynomial.digits import like, precision
from ..polynomial.series import Basis
from .problem import Problem, bits_needed, problem_of
from .ridge import Solution, solution_of, solve
from .ridge_path import RidgePath

# Raw coefficients with less doubt than this are right to float64's last digit.
_NO_DOUBT = 1e-16
# Bits that a degree may cost where x is clustered.
_MOST_BITS = 128
# Many-digit sums take about a microsecond for each row and term, and are given a second or so.
_MOST_VALUES = SAMPLE_ROWS * EXACT_TERMS // 2
# Coefficients that sum to this many times y's range leave a prediction four digits in float64.
_UNWIELDY = 1e12
# A covariance factor this large leaves the width of a band no digit.
_UNWIELDY_FACTOR = 1e15


def solve_winner(
    path: RidgePath, rows: Rows | None, sample: Rows, degree: int, eta: float
) -> tuple[Problem, Solution]:
    """The solution, and the problem that it came from. `rows` is None for a long table."""
    problem, solution = _most_exact(path.problem, rows, sample, degree, eta)
    return problem, _usable(solution, path, sample, eta)


def _most_exact(
    problem: Problem, rows: Rows | None, sample: Rows, degree: int, eta: float
) -> tuple[Problem, Solution]:
    terms, domain = problem.basis.terms.up_to(degree), problem.grams.domain
    if rows is None:
        solution = solve(problem, degree, eta)
        # An error that the sums cannot tell from 0 may yet be large beside y.
        return problem, solution if solution.rmse else _scored_on(sample, problem, solution)
    basis, subsets = Basis(terms, domain[:-1]), np.zeros(len(rows), dtype=np.int64)
    if len(terms) > EXACT_TERMS:
        return problem, _scored_on(rows, problem, solve(problem, degree, eta))
    if not problem.grams.exact:
        grams = grams_of(rows, subsets, terms, domain)
        problem = problem_of(grams, problem.settings)
    solution = solve(problem, degree, eta)
    doubtful = solution.undetermined or solution.raw_doubt > _NO_DOUBT
    if doubtful and len(rows) * len(terms) <= _MOST_VALUES:
        grams = many_digit_grams(rows, subsets, terms, domain, bits_needed(basis, _MOST_BITS))
        problem = problem_of(grams, problem.settings)
        solution = solve(problem, degree, eta)
    return problem, solution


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
        found = replace(found, series=tame.series, rmse=tame.rmse, r2=tame.r2, stand_in=True)
    return found


def _scored_on(rows: Rows, problem: Problem, solution: Solution) -> Solution:
    """The solution with its error measured on rows, where the sums leave it no digits."""
    misses = (solution.series(rows.x) - rows.y) / problem.y_half
    error, variance = float(np.average(misses**2, weights=rows.weights)), float(problem.y_variance)
    r2 = 1 - error / variance if variance > 0 else None
    return replace(solution, rmse=error**0.5 * problem.y_half, r2=r2)
