"""Which sums a kernel takes, and how they give the Gram matrix.

A kernel fills a table with a `left` and a `right` set of Chebyshev products for a block of rows,
the right ones weighted, and sums left·right over rectangles of pairs.

Plainly, both sets are the terms and the sums are the Gram matrix. But that matrix repeats itself,
since T_a·T_b = (T_{a+b} + T_{|a−b|}) / 2. When the terms are all monomials up to a degree d, it
follows from the sums of the monomials up to 2d, which are far fewer: 13,366 against 123,256 for
eight inputs at degree 4. Each of those is a monomial of the first half of the inputs times one of
the second half, so they too are sums of left·right.

The target counts as one more variable, of degree d.
"""

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from ...support.arrays import Ints
from ...terms.polynomial.terms import Shape, Terms

# Plain sums are taken in stripes of this many terms, to skip most of the symmetric half.
_STRIPE = 96


@dataclass(frozen=True, eq=False)
class Products:
    """For one half of the variables: each product of two terms, as a mean of table columns.

    Terms i and j give pair = kinds[i]·n_kinds + kinds[j], whose product is the mean of
    columns[starts[pair]:starts[pair + 1]].
    """

    kinds: Ints
    starts: Ints
    columns: Ints


@dataclass(frozen=True, eq=False)
class KernelLayout:
    """A kernel's instructions.

    steps: as `Terms.steps`, for the left columns and then the right ones, which start at `n_left`.
    rectangles: rows of (first left, end left, end right, place of the first sum).
    places: the sum of left column a and right column b is at places[a] + b.
    halves: None where the sums are the Gram matrix's lower half.
    unfolding: rows of (i, j). In turn, sum i becomes twice itself less sum j.
    """

    steps: Ints
    n_left: int
    rectangles: Ints
    places: Ints
    n_sums: int
    halves: tuple[Products, Products] | None
    unfolding: Ints = field(default_factory=lambda: np.empty((0, 2), dtype=np.int64))


@lru_cache(maxsize=4)
def with_target(terms: Terms) -> Terms:
    """The terms over the inputs and the target, and then the target itself."""
    powers = np.pad(terms.powers, ((0, 1), (0, 1)))
    powers[-1, -1] = 1
    return Terms(powers)


@lru_cache(maxsize=4)
def layout_of(terms: Terms) -> KernelLayout:
    n_inputs, degree = terms.powers.shape[1], int(terms.degrees[-1])
    columns = with_target(terms)
    complete = len(terms) == math.comb(n_inputs + degree, degree)
    if complete and n_inputs == 1 and degree > 3:
        return _in_strides(columns, degree)
    # With many inputs at a low degree, building the halves costs more than they save.
    if complete and (degree > 2 or (degree == 2 and n_inputs <= 6)):
        return _shared(columns, n_inputs, degree)
    stripe = min(_STRIPE, max(1, len(columns) // 16))
    ends = [min(first + stripe, len(columns)) for first in range(0, len(columns), stripe)]
    return _assemble(columns, columns, [(end, end) for end in ends], None)


def _shared(columns: Terms, n_inputs: int, degree: int) -> KernelLayout:
    cut = (n_inputs + 1) // 2
    left = Shape((2 * degree,) * cut).terms(2 * degree).powers
    rest = Shape((2 * degree,) * (n_inputs - cut)).terms(2 * degree)
    right = np.concatenate(
        [
            np.pad(rest.up_to((2 - power) * degree).powers, ((0, 0), (0, 1)), constant_values=power)
            for power in range(3)
        ]
    )
    right_degrees = right[:, :-1].sum(axis=1) + degree * right[:, -1]
    right = right[np.argsort(right_degrees, kind="stable")]
    corners = [
        (int((left.sum(axis=1) <= k).sum()), int((right_degrees <= 2 * degree - k).sum()))
        for k in range(2 * degree + 1)
    ]
    halves = _products(columns.powers[:, :cut], left), _products(columns.powers[:, cut:], right)
    return _assemble(
        Terms(np.pad(left, ((0, 0), (0, n_inputs + 1 - cut)))),
        Terms(np.pad(right, ((0, 0), (cut, 0)))),
        corners,
        halves,
    )


def _in_strides(columns: Terms, degree: int) -> KernelLayout:
    """For one input, building a column costs more than a sum, so build about √d of them.

    The left columns are T_0 … T_m. The right ones are T_b(T_m) = T_mb, times 1, y or y². The sum
    for T_{mb+a} follows from 2·T_a·T_mb = T_{mb+a} + T_{mb−a}. One input always sums in pairs.
    """
    m = math.isqrt(3 * degree - 2)
    counts = [2 * degree // m + 1, degree // m + 1, 1]
    width, firsts = sum(counts), [0, counts[0], counts[0] + counts[1]]
    # The variables are u, y, and then the table's own columns.
    steps = [(-1, -1, -1), *((0, k - 1, k - 2) for k in range(1, m + 1))]
    for power, count in enumerate(counts):
        base = len(steps)
        steps.append(
            (1, m + 1 + firsts[power - 1], m + 1 if power == 2 else -1) if power else steps[0]
        )
        steps += [(2 + m, base + b - 1, base + b - 2 if b > 1 else -1) for b in range(1, count)]
    places = [k % m * width + k // m for k in range(2 * degree + 1)]
    unfolding = [
        (first + places[k], first + places[k - 2 * (k % m)])
        for first, top in zip(firsts, (2 * degree, degree), strict=False)
        for k in range(m, top + 1)
        if k % m
    ]
    left = _products(columns.powers[:, :1], np.arange(2 * degree + 1)[:, None])
    right = _products(columns.powers[:, 1:], np.arange(3)[:, None])
    right = replace(right, columns=np.array(firsts)[right.columns])
    rectangles, halves = np.array([[0, m, width, 0]]), (left, right)
    return KernelLayout(
        np.array(steps), m + 1, rectangles, np.array(places), m * width, halves, np.array(unfolding)
    )


def _assemble(
    left: Terms,
    right: Terms,
    corners: list[tuple[int, int]],
    halves: tuple[Products, Products] | None,
) -> KernelLayout:
    rectangles: list[tuple[int, int, int, int]] = []
    places: list[int] = []
    n_sums = 0
    for end_left, end_right in corners:
        first = len(places)
        rectangles.append((first, end_left, end_right, n_sums))
        places += range(n_sums, n_sums + (end_left - first) * end_right, end_right)
        n_sums += (end_left - first) * end_right
    right_steps = right.steps.copy()
    right_steps[:, 1:] += np.where(right_steps[:, 1:] < 0, 0, len(left))
    steps = np.concatenate([left.steps, right_steps])
    return KernelLayout(steps, len(left), np.array(rectangles), np.array(places), n_sums, halves)


def _products(exponents_of_terms: Ints, table: Ints) -> Products:
    distinct, kinds = np.unique(exponents_of_terms, axis=0, return_inverse=True)
    pairs, codes = np.arange(len(distinct) ** 2), np.zeros(len(distinct) ** 2, dtype=np.int64)
    # A row of exponents is coded as the digits of one number. Each input splits a product in two,
    # by 2·T_a·T_b = T_|a−b| + T_a+b, unless a or b is 0.
    sizes = table.max(axis=0) + 1
    for exponents, size in zip(distinct.T, sizes, strict=True):
        a, b = exponents[pairs // len(distinct)], exponents[pairs % len(distinct)]
        kept = np.column_stack([a * b > 0, np.ones(len(pairs), dtype=bool)])
        codes = (size * codes[:, None] + np.column_stack([abs(a - b), a + b]))[kept]
        pairs = pairs.repeat(kept.sum(axis=1))
    known = np.ravel_multi_index(tuple(table.T), sizes)
    order = np.argsort(known)
    starts = pairs.searchsorted(np.arange(len(distinct) ** 2 + 1))
    return Products(kinds.ravel(), starts, order[known.searchsorted(codes, sorter=order)])
