"""The inverse, the calculus and the Sobol indices for every kind of factor, against `predict`."""

import built
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from polyridge import FitWarning
from polyridge.terms.chebyshev import Chebyshev
from polyridge.terms.design import Design
from polyridge.terms.hinges import Hinges

pytestmark = pytest.mark.filterwarnings("ignore::polyridge.FitWarning")
DAY = pd.Timedelta(days=1)


@pytest.fixture(scope="module")
def mixed():
    return built.every_factor()


@pytest.mark.parametrize(
    "settings",
    [{}, {"transform": {"x": "log10", "y": "log"}}, {"transform": {"x": "logistic(5,0.3)"}}],
    ids=str,
)
def test_a_curve_is_inverted_and_integrated(settings):
    model, x = built.rising_curve(**settings), np.linspace(0.5, 9.5, 2001)
    y = model.predict(x)
    found = model.invert_rows({"y": y[::50]}, level=0.9)
    assert_allclose(found["solution"], x[::50], atol=1e-11)
    assert not found["extrapolated"].any()
    # Past the last row the band may widen faster than the curve rises, which leaves no limit.
    assert_allclose(model.interval(found["upper"][:-1], 0.9).lower, y[:-1:50], rtol=1e-10)
    assert model.invert(model.predict([11.0])[0], beyond=True)[-1].x == pytest.approx(11, rel=1e-12)
    # The trapezoid rule errs by about the square of its step.
    assert model.integral(0.5, 9.5) == pytest.approx(np.trapezoid(y, x), rel=1e-6)


def test_bounds_hold_in_every_answer():
    model, x = built.rising_curve(bounds=(7.0, 20.0)), np.linspace(0.5, 9.5, 20001)
    assert model.invert(21, beyond=True) == []
    assert_array_equal(model.gradient([0.6, 5, 9.4])[:, 0] > 0, [False, True, False])
    assert [own["value"] for own in model.extremes().values()] == [7, 20]
    assert model.integral(0.5, 9.5) == pytest.approx(np.trapezoid(model.predict(x), x), rel=1e-8)


def test_a_jump_is_no_solution_and_its_foot_may_be_the_highest_point():
    def design_for(task):
        over = {"variable": 0, "lower": 0.0, "upper": 2.0}
        step = Hinges(**over, knots=np.array([1.5]), powers=np.array([0]))
        return Design.additive([Chebyshev(**over, degree=1), step])

    x = np.linspace(0, 2, 41)
    up, down = (built.fitted_with(design_for, {"x": x, "y": x + s * (x >= 1.5)}) for s in (1, -1))
    with pytest.warns(FitWarning, match="jumps past"):
        assert up.invert(2) == []
    assert [root.x for root in down.invert(0.75)] == pytest.approx([0.75, 1.75], abs=0.01)
    assert down.extremes()["maximum"]["value"] == pytest.approx(down.predict([1.5 - 1e-12])[0])


def test_the_gradient_is_the_slope_in_range_and_beyond(mixed):
    rows = built.mixed_table(40, seed=1).dropna()
    rows = rows.assign(a=rows.a * 2 - 1, b=rows.b**3, when=rows.when + 200.001 * DAY)
    steps = {"a": 1e-6, "b": 1e-6, "when": DAY / 86400}
    slopes = [
        mixed.predict(rows.assign(**{name: rows[name] + step}))
        - mixed.predict(rows.assign(**{name: rows[name] - step}))
        for name, step in steps.items()
    ]
    assert_allclose(mixed.gradient(rows), np.transpose(slopes) / [2e-6, 2e-6, 2 / 86400], atol=1e-6)


@pytest.mark.parametrize("name", ["a", "b"])
def test_rows_have_as_many_solutions_as_a_fine_grid_shows(mixed, name):
    table, rows = built.mixed_table(), built.mixed_table(30, seed=2).dropna()
    rows = rows.assign(a=rows.a * 1.2)
    grid = np.quantile(table[name].dropna(), np.linspace(0, 1, 801))
    many = rows.loc[rows.index.repeat(len(grid))].assign(**{name: np.tile(grid, len(rows))})
    above = mixed.predict(many).reshape(len(rows), -1) > rows.y.to_numpy()[:, None]
    jump = (grid[:-1] < 1) & (grid[1:] >= 1) & (name == "a")
    found = mixed.invert_rows(rows, name)
    counts = (np.diff(above) & ~jump).sum(axis=1)
    assert_array_equal(found["solutions"][counts > 0], counts[counts > 0])
    assert found["extrapolated"][counts == 0].all()
    one = found["solutions"] == 1
    assert one.sum() > 2
    assert_allclose(mixed.predict(rows.assign(**{name: found["solution"]}))[one], rows.y[one])


def test_no_random_row_beats_the_extremes(mixed):
    rows, found = built.mixed_table(50_000, seed=3).dropna(), mixed.extremes()
    values = mixed.predict(rows)[~mixed.extrapolated(rows)]
    assert found["minimum"]["value"] < values.min() and values.max() < found["maximum"]["value"]
    for extreme in found.values():
        assert mixed.predict([extreme["at"]])[0] == pytest.approx(extreme["value"], abs=1e-3)


def test_sobol_indices_are_those_of_sampling(mixed):
    table, random, count = built.mixed_table(), np.random.default_rng(0), 100_000

    def drawn():
        spread = {
            name: table[name].min() + random.random(count) * (table[name].max() - table[name].min())
            for name in ("a", "b", "when")
        }
        return pd.DataFrame(spread | {"shop": random.choice(table.shop, count)})

    one, other = drawn(), drawn()
    y, z = mixed.predict(one), mixed.predict(other)
    for own in mixed.sensitivity:
        swapped = mixed.predict(one.assign(**{own.feature: other[own.feature]}))
        # Saltelli's and Jansen's estimates, which err by about 0.004.
        sampled = np.mean((z - z.mean()) * (swapped - y)), np.mean((y - swapped) ** 2) / 2
        assert_allclose([own.first, own.total], sampled / y.var(), atol=0.012)
