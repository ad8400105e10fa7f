"""Searches in float64 from the rows, against the same searches on many-digit sums."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from polyridge.search.by_degree import grid
from polyridge.search.by_degree.degree_search import search_degrees
from polyridge.search.by_degree.small_searches import small_winners
from polyridge.settings import Settings
from polyridge.sums.rows import Rows
from polyridge.sums.summary import SumPlan
from polyridge.sums.training_data import TrainingData
from polyridge.terms.polynomial.terms import Shape

DESIGNS = {
    "uniform": lambda rng, n: rng.uniform(size=n),
    "even": lambda rng, n: np.linspace(0, 1, n),
    "skewed": lambda rng, n: np.exp(2 * rng.normal(size=n)),
    "repeated": lambda rng, n: np.append(np.arange(n - 1) % 5, 7.0),
    "clustered": lambda rng, n: np.arange(n) % 3 + 1e-4 * rng.normal(size=n),
    "timestamps": lambda rng, n: 1.7e9 + 300 * rng.uniform(size=n),
    "one far row": lambda rng, n: np.append(rng.uniform(size=n - 1), 50),
}
SETTINGS = [{}, {"intercept": False}, {"eta": 0, "max_degree": 10}, {"degree": 4}]


def table(design, n_rows, noise, settings, seed=0):
    rng = np.random.default_rng(seed)
    x = DESIGNS[design](rng, n_rows)
    y = np.sin(5 * (x - x.min()) / np.ptp(x)) + noise * rng.normal(size=n_rows)
    weights = np.exp(rng.normal(size=n_rows)) if seed % 2 else None
    return TrainingData(Rows(x[None], y, weights), SumPlan(Shape.numeric(1), 20, settings))


def in_many_digits(data, settings, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(grid, "suits_rows", lambda *_: False)
        return search_degrees(data, settings)


@pytest.mark.parametrize("given", SETTINGS, ids=str)
@pytest.mark.parametrize("design", DESIGNS)
def test_the_winners_are_those_of_many_digits(design, given, monkeypatch):
    settings = Settings.checked(**given)
    cases = [(n_rows, noise) for n_rows in (6, 12, 60) for noise in (0, 1e-6, 0.1)]
    tables = [table(design, *case, settings, seed) for seed, case in enumerate(cases)]
    found = small_winners(tables, settings)
    assert len(found) >= (3 if design in ("uniform", "even") or not given else 0)
    for data, series in found.items():
        right = in_many_digits(data, settings, monkeypatch).series
        x = np.sort(data.sample.x)
        between = np.hstack([x, x[:, 1:] / 2 + x[:, :-1] / 2])
        # A quick path keeps six digits, and another winner would differ by about the noise.
        error = np.abs(right(data.sample.x) - data.sample.y).max()
        assert_allclose(series(between), right(between), rtol=1e-9, atol=1e-4 * error + 1e-11)


@pytest.mark.parametrize("given", SETTINGS[:3], ids=str)
@pytest.mark.parametrize(("design", "n_rows"), [("even", 24), ("uniform", 100), ("repeated", 30)])
def test_every_candidate_has_the_scores_of_many_digits(design, n_rows, given, monkeypatch):
    settings = Settings.checked(**given)
    data = table(design, n_rows, 1e-3, settings, seed=1)
    found, right = search_degrees(data, settings), in_many_digits(data, settings, monkeypatch)
    assert isinstance(found.grid, grid.RowGrid) and found.winner == right.winner
    assert_allclose(found.validation.errors, right.validation.errors, rtol=1e-8)
    assert_allclose(found.grid.train, right.grid.train, rtol=1e-9)
    assert_allclose(found.held_out_predictions(), right.held_out_predictions(), atol=1e-9)
    for ours, theirs in zip(found.grid.fits, right.grid.fits, strict=True):
        size = max(1, np.abs(theirs.cheb_coef).max())
        assert_allclose(ours.cheb_coef, theirs.cheb_coef, atol=1e-8 * size)


@pytest.mark.parametrize(("design", "noise"), [("uniform", 0), ("one far row", 0.1)])
def test_precise_or_ill_conditioned_rows_are_searched_in_many_digits(design, noise):
    settings = Settings.checked()
    assert search_degrees(table(design, 100, noise, settings), settings).grid.problem.grams.exact
