"""Models of every kind of factor, whose terms are given and not searched for."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd

import polyridge
from polyridge.search.choice import Choice
from polyridge.solvers.linear import fit_design
from polyridge.terms.chebyshev import Chebyshev
from polyridge.terms.design import Design
from polyridge.terms.harmonics import Harmonics
from polyridge.terms.hinges import Hinges
from polyridge.terms.levels import Levels
from polyridge.terms.spline import Spline
from polyridge.terms.weekdays import Weekdays


def fitted_with(design_for, table, bounds=None, **settings):
    """The automatic call, but with `design_for(task)` in place of its search."""

    def choose(task):
        design = design_for(task)
        fit = fit_design(task.data, task.domain, design, np.full(len(design) - 1, 1e3))
        return Choice(task, replace(fit, bounds=bounds or fit.bounds), 1, 1e-6, "adaptive", 1, None)

    with mock.patch("polyridge.workflows.fit.fit_data.choose", choose):
        return polyridge.fit(table, **settings)


def _over(task, at):
    lower, upper = float(task.domain.lower[at]), float(task.domain.upper[at])
    return {"variable": at, "lower": lower, "upper": upper}


def curve_table():
    x = np.linspace(0.5, 9.5, 90)
    y = 5 + x + 2 * np.maximum(x - 4, 0) + 0.2 * np.sin(2 * np.pi * x / 3)
    return pd.DataFrame({"x": x, "y": y + np.random.default_rng(0).normal(0, 0.02, 90)})


def rising_curve(**settings):
    """A quadratic, two hinges and two harmonics."""

    def design_for(task):
        over = _over(task, 0)
        knots = over["lower"] + (over["upper"] - over["lower"]) * np.array([0.39, 0.7])
        return Design.additive(
            [
                Chebyshev(**over, tangent=1.0, degree=2),
                Hinges(**over, tangent=1.0, knots=knots, powers=np.array([1, 3])),
                Harmonics(**over, period=3.0, multiples=np.array([1, 2])),
            ]
        )

    return fitted_with(design_for, curve_table(), **settings)


def mixed_table(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    a, b, days = rng.uniform(0, 2, n_rows), rng.lognormal(size=n_rows), rng.uniform(0, 700, n_rows)
    shop = rng.integers(12, size=n_rows)
    y = (
        20
        + a**2
        + np.log(b) * a
        + shop / 4
        + np.sin(2 * np.pi * days) * (days % 7 > 2)
        + 2 * (a > 1)
    )
    return pd.DataFrame(
        {
            "a": a,
            "b": np.where(rng.random(n_rows) < 0.1, np.nan, b),
            "shop": [f"s{code}" for code in shop],
            "when": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.rint(days * 1440), "min"),
            "y": y + rng.normal(0, 0.1, n_rows),
        }
    )


def every_factor(**settings):
    """Products of every kind of factor, two of them in one date, with blanks and a damped slope."""

    def design_for(task):
        rng = np.random.default_rng(1)
        knots = np.quantile(task.data.sample.x[1], np.linspace(0, 1, 9))
        factors = [
            Chebyshev(**_over(task, 0), tangent=0.5, degree=3, table=rng.normal(size=(3, 4))),
            Hinges(**_over(task, 0), knots=np.array([1.0]), powers=np.array([0])),
            Spline(**_over(task, 1), tangent=0.0, knots=knots, table=rng.normal(size=(4, 9))),
            Levels.of(2, np.array([[-0.1, 0.9]])),
            Levels.of(3, np.eye(task.encoder.n_codes[3])[:5] - 1 / 12),
            Harmonics(**_over(task, 4), period=1.0, multiples=np.array([1])),
            Weekdays(**_over(task, 4), table=np.eye(7)[4:] - 1 / 7),
        ]
        alone = Design.additive(factors)
        first = alone.firsts
        products = [
            (first[2], first[0], 0),
            (first[2] + 1, first[0] + 1, 0),
            (first[4] + 1, first[0], 0),
            (first[3], first[1], 0),
            (first[6], first[5], 0),
            (first[6] + 1, first[5], first[0]),
        ]
        return replace(alone, terms=np.vstack([np.pad(alone.terms, ((0, 0), (0, 2))), products]))

    return fitted_with(design_for, mixed_table(), **settings)
