"""Sums against plain ones, and merges against one pass."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.polynomial.chebyshev import chebvander
from numpy.testing import assert_allclose, assert_array_equal
from oracles import wavy

from polyridge.settings import Settings
from polyridge.sums.grams import many_digit_grams
from polyridge.sums.rows import Rows, join
from polyridge.sums.summary import SumPlan
from polyridge.terms.polynomial.digits import narrow, precision
from polyridge.terms.polynomial.terms import Shape


def rows_of(n_rows, n_features, n_groups=None):
    X, y = wavy(n_rows, n_features)
    X[:, 0] = 1e9 + 1e3 * np.sort(X[:, 0])
    rng = np.random.default_rng(1)
    groups = n_groups and np.sort(rng.integers(n_groups, size=n_rows)).astype(np.uint64)
    return Rows(X.T, y, rng.uniform(1, 50, n_rows), groups)


@pytest.mark.parametrize(
    ("shape", "degree"),
    [
        *((Shape.numeric(1), degree) for degree in (3, 4, 5, 12, 20, 100)),
        (Shape.numeric(3), 4),
        (Shape.numeric(9), 2),
        (Shape.numeric(5), 5),
        (Shape.numeric(20), 2),
        (Shape((9, 9, 1, 1), frozenset({2, 3})), 4),
        (Shape.numeric(2), 0),
    ],
)
def test_the_kernels_give_the_plain_gram_matrix(shape, degree):
    rows = rows_of(6001, len(shape.caps))
    moments = SumPlan(shape, degree, Settings()).gather([rows]).moments
    u = moments.domain.mapped(np.vstack([rows.x, rows.y]))
    table, powers = chebvander(u, degree), moments.terms.powers
    terms = np.prod([table[f][:, powers[:, f]] for f in range(len(rows.x))], axis=0)
    columns = np.column_stack([terms, u[-1]])
    plain = columns.T @ (columns * rows.weights[:, None])
    assert_allclose(moments.sums.sum(axis=(0, 1)), plain, rtol=0, atol=1e-13 * plain[0, 0])


@pytest.mark.parametrize("copies", [1000, 43_000])
@pytest.mark.parametrize(("n_features", "degree"), [(1, 12), (1, 40), (2, 6)])
def test_double_double_sums_keep_the_bits_that_the_search_trusts(n_features, degree, copies):
    # Few distinct rows, so that rounding errors cannot average out.
    few = rows_of(7, n_features)
    moments = (
        SumPlan(Shape.numeric(n_features), degree, Settings())
        .gather([few[np.arange(7 * copies) % 7]])
        .moments
    )
    grams = moments.grams()
    exact = many_digit_grams(few, np.zeros(7, int), grams.terms, grams.domain, 300).subsets[0]
    with precision(300):
        gap = narrow(grams.total() / copies - exact)
    assert np.abs(gap).max() <= 2.0**-grams.bits * few.weights.sum()


@pytest.mark.parametrize(
    ("n_features", "degree", "n_groups"), [(1, 8, None), (1, 4, 12), (1, 4, 50), (7, 4, None)]
)
@settings(max_examples=5)
@given(cuts=st.sets(st.integers(1, 24_999), min_size=1, max_size=5), random=st.randoms())
def test_merging_in_any_order_equals_one_pass(n_features, degree, n_groups, cuts, random):
    rows = rows_of(25_000, n_features, n_groups)
    plan = SumPlan(Shape.numeric(n_features), degree, Settings())
    whole = plan.gather([rows])
    edges = [0, *sorted(cuts), len(rows)]
    parts = [plan.gather([rows[a:b]]) for a, b in pairwise(edges)]
    while len(parts) > 1:
        random.shuffle(parts)
        parts.append(plan.merge(parts.pop(), parts.pop()))
    (merged,) = parts
    assert merged.n_rows == len(rows)
    assert_array_equal(merged.sample.keys, whole.sample.keys)
    gap = (merged.moments.sums - whole.moments.sums).sum(axis=1)
    # Double-doubles keep about 29 digits of the total weight, and floats about 14.
    share = 1e-27 if whole.moments.sums.shape[1] == 2 else 1e-13
    assert np.abs(gap).max() <= share * rows.weights.sum()


@pytest.mark.parametrize(
    ("n_rows", "n_features", "degree"), [(50_000, 1, 8), (300_000, 1, 8), (50_000, 7, 4)]
)
def test_the_number_of_threads_changes_no_bit(monkeypatch, n_rows, n_features, degree):
    rows, plan = rows_of(n_rows, n_features), SumPlan(Shape.numeric(n_features), degree, Settings())
    found = []
    for count in (1, 3, 20):
        monkeypatch.setattr(
            "polyridge.sums.kernels.summing.thread_count", lambda count=count: count
        )
        found.append(plan.gather([rows]).moments.sums)
    assert_array_equal(found[0], found[1])
    assert_array_equal(found[0], found[2])


@given(cuts=st.lists(st.slices(20), min_size=1, max_size=3), seed=st.integers(0, 99))
def test_consecutive_positions_behave_as_their_array_does(cuts, seed):
    y, rng = np.arange(2**36, 2**36 + 20.0), np.random.default_rng(seed)
    rows = Rows(y[None], y, positions=range(2**36, 2**36 + 20))
    parts = [rows[cut] for cut in cuts]
    parts += [rows[rng.integers(-20, 20, 5)], rows[rng.random(20) < 0.5], parts[0].copy()]
    halves = [rows[: seed % 20], rows[seed % 20 :]]
    for found in (*parts, *map(join, (parts, parts[: len(cuts)], halves, halves[::-1]))):
        assert_array_equal(found.positions_or_places(), found.y)
