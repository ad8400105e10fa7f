"""The default top degree and η grid, and the rule that picks the winner.

docs/method.md gives the reasons, and benchmarks/quality.py measures them.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...errors import DataError
from ...settings import Settings
from ...solvers.ridge_path import RidgePath
from ...support.arrays import Floats
from ...terms.polynomial.domain import Domain
from ...terms.polynomial.terms import Shape

_N_ETAS = 50
# The smooth penalty knows no units, so one grid serves all tables: three values a decade.
SMOOTH_ETAS = np.array([0.0] + [float(f"{eta:.2g}") for eta in np.logspace(-15, 1, _N_ETAS - 1)])
# The evidence counts this many times as much as the held-out error. From 1 to 4 does as well.
_EVIDENCE_WEIGHT = 2
# Past this many rows the held-out error is steady by itself, and the evidence gains no more say.
_EVIDENCE_ROWS = 2000
# The default search has up to this many terms, and no more than the second for each distinct row.
TERM_BUDGET, _TERMS_PER_ROW = 1500, 10
# The penalties on raw powers tame high ones poorly, and an automatic call learns its further terms.
_SMALL_BUDGET = 500
# Merits are on the scale of a log-likelihood, where a gap this small is no evidence at all.
TIE = 0.5
# Raw powers must stay below this, so that their squares are finite.
_LARGEST_POWER = 1e140


def term_budget(n_rows: float, settings: Settings) -> float:
    """The most terms that the default search tries. It never falls as the rows grow."""
    most = TERM_BUDGET if settings.penalty == "smooth" and not settings.automatic else _SMALL_BUDGET
    return min(most, _TERMS_PER_ROW * n_rows)


def default_top_degree(shape: Shape, n_rows: float, settings: Settings) -> int:
    """The highest degree whose terms are new and within the budget for this many distinct rows."""
    n_numeric = sum(
        cap > 1 and place not in shape.indicators for place, cap in enumerate(shape.caps)
    )
    highest = 10 if settings.penalty != "smooth" else 20 if n_numeric <= 1 else 12
    return _highest_within(shape, highest, term_budget(n_rows, settings))


@lru_cache(maxsize=64)
def _highest_within(shape: Shape, highest: int, budget: float) -> int:
    degree = 1
    while degree < highest and shape.count(degree) < shape.count(degree + 1) <= budget:
        degree += 1
    return degree


def degree_in_range(degree: int, domain: Domain, settings: Settings) -> int:
    """`degree`, or the highest at which the penalty's own terms are finite in float64."""
    largest = float(np.maximum(-domain.lower, domain.upper).max(initial=0))
    if settings.penalty == "smooth" or largest <= 1:
        return degree
    highest = int(np.log(_LARGEST_POWER) / np.log(largest))
    if highest < degree and settings.top_degree is not None:
        raise DataError(
            f"A feature reaches {largest:.3g}, and its power {degree} is too large for the "
            f"{settings.penalty} penalty. Use the smooth penalty, or degree {highest} at most."
        )
    return min(degree, highest)


def eta_grid(paths: Sequence[RidgePath], settings: Settings) -> Floats:
    if settings.etas is not None:
        return np.array(settings.etas)
    eigenvalues = paths[-1].eigenvalues
    if settings.penalty == "smooth" or not len(eigenvalues):
        return SMOOTH_ETAS
    # These penalties depend on the units. Run from where η changes nothing to where it is all.
    grid = np.geomspace(eigenvalues.min() / 1e4, eigenvalues.max() * 100, _N_ETAS - 1)
    return np.unique([0.0] + [float(f"{eta:.2g}") for eta in grid])


def merits(
    errors: Floats, freedom: Floats, neg_log_evidence: Floats | float, n_rows: float
) -> Floats:
    """What the search minimises, given held-out errors and effective degrees of freedom.

    The least of hundreds of noisy errors is partly luck, and flexible fits have the most of it.
    So each degree of freedom must cut the error by one part in `n_rows` to earn its place.
    """
    evidence_weight = _EVIDENCE_WEIGHT * min(1, _EVIDENCE_ROWS / n_rows)
    merit = n_rows * np.log(errors) + freedom + evidence_weight * neg_log_evidence
    return np.where(np.isfinite(merit), merit, np.inf)


def best_etas(merit: Floats) -> list[int]:
    """The place of each degree's best η. Ties go to the larger."""
    return list((merit.shape[1] - 1 - merit[:, ::-1].argmin(axis=1)).tolist())


def winner(merit: Floats) -> tuple[int, int]:
    """The places of the best degree and η. Ties go to the lower degree."""
    best = merit.min(axis=1)
    degree = int(np.argmax(best <= best.min() + TIE))
    return degree, best_etas(merit)[degree]
