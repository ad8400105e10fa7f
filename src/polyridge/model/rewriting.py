"""Rewrite a predictor's polynomial in another basis, as an equation or an export needs it.

With knots z_0, z_1, …, Newton's basis is N_j(u) = (u − z_0)⋯(u − z_{j−1}), and

    Σ a_j·N_j(u) = ((a_3·(u − z_2) + a_2)·(u − z_1) + a_1)·(u − z_0) + a_0.

Knots that are all 0 give Horner's rule for plain powers, whose rounding error can grow as
2.4^degree. Knots in Leja's order keep it small at any degree. Either takes one factor for each term
and stores nothing, which suits a spreadsheet or a query. Chebyshev's own recurrence would not: it
uses each value twice.

A change of basis is a table for each input, whose entry (k, j) is the share of the new function j
in the old function k. Function 0 is the constant 1 in every basis.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ..support.arrays import Floats, Ints
from ..terms.polynomial.series import Series
from .fit_result import FitResult
from .predictor import Predictor

# (at, j): function j ≥ 1 of the input at position `at`.
Factor = tuple[int, int]
# The coefficient of each term that is not 0. A term's factors are in the order of their inputs.
Polynomial = dict[tuple[Factor, ...], float]


def in_chebyshev(piece: Series) -> Polynomial:
    """The piece in the T_k of each input, mapped from its range to [−1, 1]."""
    return _sparse(piece.basis.terms.powers, piece.cheb_coef)


def in_raw_powers(result: FitResult) -> list[Polynomial]:
    """Each piece in powers of the inputs themselves."""
    pieces = result.predictor.pieces
    own = np.split(result.power_coef, np.cumsum([len(piece.cheb_coef) for piece in pieces])[:-1])
    return [
        _sparse(piece.basis.terms.powers, coef) for piece, coef in zip(pieces, own, strict=True)
    ]


def _sparse(powers: Ints, coef: Floats) -> Polynomial:
    return {
        tuple((at, int(row[at])) for at in np.flatnonzero(row).tolist()): coefficient
        for row, coefficient in zip(powers, coef.tolist(), strict=True)
        if coefficient
    }


def top_degrees(polynomial: Polynomial) -> dict[int, int]:
    """The highest function of each input that some term holds."""
    return dict(sorted({factor for term in polynomial for factor in term}))


def rebased(
    polynomial: Polynomial, tables: Mapping[int, Floats], renamed: Mapping[int, int] | None = None
) -> Polynomial:
    """The polynomial with each input's function k replaced by row k of its table.

    Inputs that `renamed` sends to one position share their new functions. No term may hold two.
    """
    by_first: dict[Factor, Polynomial] = defaultdict(dict)
    for term, coefficient in polynomial.items():
        if term:
            by_first[term[0]][term[1:]] = coefficient
    total: Polynomial = defaultdict(float)
    # Small terms come first, and the constant, which may be huge, last.
    for (at, k), cofactor in reversed(by_first.items()):
        rest, new = rebased(cofactor, tables, renamed), (renamed or {}).get(at, at)
        for j, share in enumerate(tables[at][k].tolist()):
            if share:
                for term, coefficient in rest.items():
                    total[((new, j), *term) if j else term] += share * coefficient
    total[()] += polynomial.get((), 0.0)
    return {term: coefficient for term, coefficient in total.items() if coefficient}


def by_input(polynomial: Polynomial) -> dict[int, Polynomial]:
    """For each input, the terms that hold it."""
    holders: dict[int, Polynomial] = defaultdict(dict)
    for term, coefficient in polynomial.items():
        for at, _ in term:
            holders[at][term] = coefficient
    return dict(sorted(holders.items()))


def substituted(holders: Polynomial, at: int, table: Floats) -> Polynomial:
    """Terms that all hold one input, with its function k replaced by row k of the table."""
    total: Polynomial = defaultdict(float)
    rows = [[(j, share) for j, share in enumerate(row) if share] for row in table.tolist()]
    for term, coefficient in holders.items():
        place = next(place for place, factor in enumerate(term) if factor[0] == at)
        before, after = term[:place], term[place + 1 :]
        for j, share in rows[term[place][1]]:
            total[(*before, (at, j), *after) if j else before + after] += share * coefficient
    return {term: coefficient for term, coefficient in total.items() if coefficient}


def leja_knots(count: int) -> Floats:
    """0, then each time the point of [−1, 1] with the largest product of distances to the rest."""
    grid = np.arange(1000, -1001, -1) / 1000
    knots, distances = np.zeros(count), np.ones(len(grid))
    for at in range(1, count):
        distances *= np.abs(grid - knots[at - 1])
        knots[at] = grid[distances.argmax()]
    return knots


def chebyshev_in_newton(
    piece: Series, at: int, centre: float, half: float, knots: Floats
) -> Floats:
    """The table from an input's T_k to the N_j of u = (x − centre) / half."""
    own = piece.basis.domain
    scale, shift = half / own.half[at], (centre - own.centre[at]) / own.half[at]
    table = np.eye(len(knots) + 1)
    for k in range(1, len(table)):
        table[k] = scale * _times_u(table[k - 1], knots) + shift * table[k - 1]
        if k > 1:
            table[k] = 2 * table[k] - table[k - 2]
    return table


def newton_slopes(knots: Floats) -> Floats:
    """Entry (k, j) is the share of N_j in dN_k/du."""
    table = np.zeros((len(knots) + 1,) * 2)
    for k, knot in enumerate(knots):
        # N_{k+1} = (u − z_k)·N_k
        table[k + 1] = _times_u(table[k], knots - knot)
        table[k + 1, k] += 1
    return table


def newton_values(knots: Floats, u: float) -> Floats:
    """Each N_j(u)."""
    return np.cumprod(np.append(1.0, u - knots))


def _times_u(row: Floats, knots: Floats) -> Floats:
    """u·N_j = N_{j+1} + z_j·N_j. The last entry of `row` is zero."""
    return np.asarray(np.append(0, row[:-1]) + np.append(knots, 0) * row)


def indicator_in_marks(level: int, shares: Sequence[float], every_level: bool) -> Floats:
    """The table from a level's indicator to marks, which are 0 or 1.

    Mark j is for level j − 1, and the last is for a level never seen, whose indicator is the
    level's share. With `every_level` that last mark is not used, but the others all are.
    """
    table = np.eye(2, len(shares) + 2)
    table[1] = 0
    if every_level:
        table[1, 0], table[1, 1:-1] = shares[level], -shares[level]
    else:
        table[1, -1] = shares[level]
    table[1, 1 + level] += 1
    return table


def size_of_terms(predictor: Predictor, x: Floats) -> Floats:
    """Σ|coefficient·term| at each row of inputs, on which the predictor's own rounding depends."""
    sizes, owners = np.zeros(x.shape[1]), predictor.curve.owners(x)
    for place, piece in enumerate(predictor.pieces):
        rows = np.flatnonzero(owners == place)
        for block, values in piece.basis.blocks(x[:, rows]):
            sizes[rows[block]] = np.abs(piece.cheb_coef) @ np.fmax(np.abs(values), 1)
    return sizes
