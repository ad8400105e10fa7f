"""`--max-terms`: choose the size of a short equation, and fit its raw coefficients to all rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from scipy.linalg import solve_triangular

from ...errors import DataError
from ...model.scores import SizeScore, score_on_sample
from ...settings import Settings
from ...solvers.ridge import Solution
from ...sums.limits import MAX_TERMS
from ...sums.rows import Rows
from ...sums.training_data import TrainingData
from ...support.arrays import Floats, Ints
from ...terms.polynomial import bases
from ...terms.polynomial.series import Basis, Series
from ...terms.polynomial.sparse import change_of_basis, in_order_of_degree
from ...terms.polynomial.terms import Terms
from ...validation.nested import OuterFold, inner_settings
from ..choice import Advance, Choice
from ..solutions import solution_for
from ..trials import HeldOutRows, enough_folds, mixed
from .monomials import Monomials
from .subsets import Subset, best_subsets

# The search's time grows as the fourth power of the size, and nobody reads a longer equation.
_LONGEST = 150
# Folds are run until they hold out this many rows.
_HELD_OUT_ROWS = 2000
# A longer equation must lower the squared error by this share, and by a standard error.
_LEAST_GAIN = 0.005
# Misses below this share of the target's range are rounding.
_ROUNDING = 1e-11
_BLOCK_ROWS = 2**13
_CAPPED = (
    f"The search for a short equation stops at {_LONGEST} terms. "
    "For a longer one, leave out --max-terms."
)


def choose_few_terms(
    data: TrainingData,
    folds: Sequence[OuterFold],
    smooth: Choice,
    settings: Settings,
    advance: Advance,
) -> Choice:
    """Least squares on at most `settings.max_terms` raw terms. `smooth` lends its `by_degree`."""
    assert settings.max_terms is not None
    largest, folds = min(settings.max_terms, _LONGEST), enough_folds(folds, _HELD_OUT_ROWS)
    monomials, path = _search(data, settings, largest)
    if not path:
        raise DataError(
            "With no intercept, no term is left for --max-terms to choose: every feature is 0, "
            "or the degree is. Allow an intercept, or a higher degree."
        )
    advance(1 / (1 + len(folds)))
    path = [subset for subset in path if len(_divisors(subset.powers)) <= MAX_TERMS]
    cv = nested = None
    if folds:
        rows, by_fold = HeldOutRows.of(folds), []
        for fold in folds:
            by_fold.append(_held_out(fold, settings, [len(subset.powers) for subset in path]))
            advance(1 / (1 + len(folds)))
        predictions = np.hstack(by_fold)
        best = int(_shortest_of_the_best(rows.misses(predictions)).argmax())
        cv = rows.held_out(predictions[best])
        nested = rows.held_out(
            mixed(rows.cross_fitted(predictions, _shortest_of_the_best), predictions)
        )
        scores = [score_on_sample(data, rows.held_out(own).predictions) for own in predictions]
    else:
        costs = [each.cost + len(each.powers) * math.log(data.n_rows) for each in path]
        best, scores = int(np.argmin(costs)), [None] * len(path)
    solution = _solved(data, settings, monomials, path[best].powers)
    terms = solution.series.basis.terms
    capped = settings.max_terms > _LONGEST == len(path[-1].powers)
    return replace(
        smooth,
        solution=solution,
        degree=int(terms.degrees[-1]),
        eta=0.0,
        penalty=settings.penalty,
        n_folds=max(1, len(folds)),
        cv=cv,
        nested=nested,
        problem=None,
        prior=0.5 ** terms.degrees[1:].astype(float),
        by_terms=tuple(
            SizeScore(len(each.powers), score) for each, score in zip(path, scores, strict=True)
        ),
        notes=(_CAPPED,) if capped else (),
    )


def _search(data: TrainingData, settings: Settings, largest: int) -> tuple[Monomials, list[Subset]]:
    rows = data.thinned_sample()
    rows = rows[np.argsort(rows.keys(0), kind="stable")]
    monomials = Monomials.of(rows, data.shape, data.domain[:-1], settings)
    return monomials, best_subsets(monomials, rows, largest)


def _held_out(fold: OuterFold, settings: Settings, sizes: Sequence[int]) -> Floats:
    """A fold's predictions for each size, (n_sizes, n_rows), from a search of its own."""
    monomials, path = _search(fold.train, settings, sizes[-1])
    predictions = np.zeros((len(sizes), len(fold.test)))
    for at, size in enumerate(sizes if path else ()):
        subset = path[min(size, len(path)) - 1]
        values = monomials.extrapolated(
            subset.powers, fold.test.x, inner_settings(settings).extrapolation
        )
        predictions[at] = fold.on_common_scale(subset.coef @ values)
    return predictions


@np.errstate(over="ignore", invalid="ignore")
def _shortest_of_the_best(misses: Floats) -> Floats:
    """A weight of 1 for the first size that the best does not clearly beat, row for row."""
    squares = np.nan_to_num(np.square(misses), nan=np.inf, posinf=np.inf)
    errors = squares.mean(axis=1)
    best = errors.argmin()
    # One wild miss would make its own size's margin as large as its loss, and so excuse it.
    margins = (squares - squares[best]).std(axis=1).clip(max=squares[best].std()) / misses.shape[
        1
    ] ** 0.5
    close = errors <= errors[best] + np.fmax(margins, _LEAST_GAIN * errors[best]) + _ROUNDING**2
    return np.eye(1, len(misses), int(close.argmax())).ravel()


def _divisors(powers: Ints) -> Ints:
    found = [np.zeros((1, powers.shape[1]), dtype=np.int64)]
    for term in powers:
        held = np.flatnonzero(term)
        lower = list(product(*map(range, term[held] + 1)))
        found.append(np.zeros((len(lower), len(term)), dtype=np.int64))
        found[-1][:, held] = lower
    return in_order_of_degree(*found)[0]


@np.errstate(over="ignore", invalid="ignore")
def _solved(data: TrainingData, settings: Settings, monomials: Monomials, chosen: Ints) -> Solution:
    domain, size = data.domain[:-1], len(chosen)
    powers, (places, _) = in_order_of_degree(chosen, _divisors(chosen))
    # With a constant among the terms, the target is centred: a large offset then costs no digits.
    offset, unit = float(data.domain.centre[-1]) * (0 in places), float(data.domain.half[-1])
    mean_weight = data.total_weight / data.n_rows
    triangle = data.scan(partial(_triangle, monomials, chosen, offset, unit, mean_weight), _stacked)
    inverse = solve_triangular(triangle[:size, :size], np.eye(size))
    scaled = np.column_stack([inverse @ triangle[:size, -1] * unit, inverse * data.n_rows**0.5])

    scales = 2.0**-monomials.bits
    tables = bases.powers_in_chebyshev(
        domain.half * scales, domain.centre * scales, int(powers.max())
    )
    cheb, raw = change_of_basis(chosen, powers, tables) @ scaled, np.zeros((len(powers), size + 1))
    raw[places] = np.ldexp(scaled, -(chosen @ monomials.bits)[:, None])
    cheb[0, 0] += offset
    raw[0, 0] += offset
    series = Series(Basis(Terms(powers), domain, settings.extrapolation), cheb[:, 0].copy())
    condition = np.linalg.cond(
        triangle[:size, :size] / np.linalg.norm(triangle[:size, :size], axis=0)
    )
    return solution_for(
        data, series, cheb[:, 1:], raw, size, float(np.finfo(float).eps * condition)
    )


def _triangle(
    monomials: Monomials, powers: Ints, offset: float, unit: float, mean_weight: float, rows: Rows
) -> Floats:
    """R of the QR factorization of the weighted terms and target. Such factors merge."""
    triangle = np.zeros((len(powers) + 1,) * 2)
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = rows[start : start + _BLOCK_ROWS]
        columns = np.vstack([monomials.at(powers, block.x), (block.y - offset) / unit])
        triangle = _stacked(triangle, (columns * np.sqrt(block.weights_or_ones() / mean_weight)).T)
    return triangle


def _stacked(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.linalg.qr(np.vstack([first, second]), mode="r"))
