"""Rewrite a Chebyshev series in the basis that nests.

With knots z_0, z_1, …, Newton's basis is N_j(u) = (u − z_0)⋯(u − z_{j−1}), and

    Σ a_j·N_j(u) = ((a_3·(u − z_2) + a_2)·(u − z_1) + a_1)·(u − z_0) + a_0.

Knots that are all 0 give Horner's rule for plain powers, whose rounding error can grow as
2.4^degree. Knots in Leja's order keep it small at any degree. Either takes one factor for each term
and stores nothing, which suits a spreadsheet or a query. Chebyshev's own recurrence would not: it
uses each value twice.

A text feature's basis is 1 and a 0-or-1 mark for each of its levels, the baseline included. The
part without a mark is the average level, so a level never seen needs no case of its own.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from math import prod

import numpy as np

from ..polynomial.series import Series
from ..support.arrays import Floats

# (place, j): N_j of a numeric feature, or the mark of a text feature's level j − 1.
Factor = tuple[int, int]
Polynomial = dict[tuple[Factor, ...], float]


def leja_knots(count: int) -> Floats:
    """0, then each time the point of [−1, 1] with the largest product of distances to the rest."""
    grid = np.arange(1000, -1001, -1) / 1000
    knots, distances = np.zeros(count), np.ones(len(grid))
    for at in range(1, count):
        distances *= np.abs(grid - knots[at - 1])
        knots[at] = grid[distances.argmax()]
    return knots


def chebyshev_in_newton(scale: float, shift: float, knots: Floats) -> tuple[Floats, Floats]:
    """Entry (k, j) is the share of N_j(u) in T_k(t), and in dT_k/dt, for t = scale·u + shift."""
    size = len(knots) + 1

    def times_t(row: Floats) -> Floats:
        # u·N_j = N_{j+1} + z_j·N_j
        times_u = np.append(0, row[:-1]) + np.append(knots, 0) * row
        return np.asarray(scale * times_u + shift * row)

    values, slopes = np.zeros((size, size)), np.zeros((size, size))
    values[0, 0] = 1
    for k in range(1, size):
        values[k], slopes[k] = times_t(values[k - 1]), times_t(slopes[k - 1]) + values[k - 1]
        if k > 1:
            values[k], slopes[k] = 2 * values[k] - values[k - 2], 2 * slopes[k] - slopes[k - 2]
    return values, slopes


def indicator_in_marks(level: int, shares: Sequence[float], centre: float, half: float) -> Floats:
    """The same table for a level's indicator, which is its share plus marks that correct that."""
    table = np.zeros((2, len(shares) + 1))
    table[0, 0] = 1
    table[1] = -shares[level]
    table[1, 0] = shares[level] - centre
    table[1, 1 + level] += 1
    table[1] /= half
    return table


def rebased(
    series: Series, tables: Sequence[Floats], places: Sequence[int], holding: int | None = None
) -> Polynomial:
    """The series with each input's T_k replaced by row k of its table.

    `places` gives each input's feature. With `holding`, only the terms that hold that input count.
    """
    powers, coef = series.basis.terms.powers, series.cheb_coef
    keep = slice(None) if holding is None else powers[:, holding] > 0
    total: Polynomial = defaultdict(float)
    # The constant may be huge, so it comes last.
    for row, coefficient in zip(powers[keep][::-1], coef[keep][::-1].tolist(), strict=True):
        choices = [
            [
                ((places[at], j), share)
                for j, share in enumerate(tables[at][row[at]].tolist())
                if share
            ]
            for at in np.flatnonzero(row).tolist()
        ]
        for choice in product(*choices):
            term = tuple(factor for factor, _ in choice if factor[1])
            total[term] += coefficient * prod(share for _, share in choice)
    return {term: coefficient for term, coefficient in total.items() if coefficient}
