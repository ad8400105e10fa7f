"""Stated against true error, and the coverage of 95% intervals, on seeded simulations.

    python benchmarks/honesty.py [--repeats N] [--only WORD]

Each case draws a training table and new rows from one process, and fits the table as a user would.
`stated` is the root mean square of the stated errors over that of the true ones. For dates, that is
the error of a forecast. Coverage is given for all new rows, and for the worst of five strata: the
fifths of the true mean, the standards, or the fifths of the distance from the training rows.
`width` is how many times wider the intervals are than they need be to cover 95%.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

import polyridge

N_NEW = 1000


@dataclass
class Draw:
    """A table with its settings, and new rows with a stratum for each."""

    X: Any
    y: np.ndarray
    X_new: Any
    y_new: np.ndarray
    strata: np.ndarray
    settings: dict[str, Any] = field(default_factory=dict)
    weights_new: np.ndarray | None = None
    states_error: bool = True


def fifths(values: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(values)) * 5 // len(values)


def split(X: np.ndarray, mean: np.ndarray, y: np.ndarray, **settings: Any) -> Draw:
    return Draw(X[N_NEW:], y[N_NEW:], X[:N_NEW], y[:N_NEW], fifths(mean[:N_NEW]), settings)


def even(rng: np.random.Generator, n_rows: int = 60) -> Draw:
    x = rng.uniform(0, 1, N_NEW + n_rows)
    mean = np.sin(4 * x) + x
    return split(x, mean, mean + rng.normal(0, 0.1, len(x)))


def tiny(rng: np.random.Generator) -> Draw:
    x = np.append(rng.uniform(0, 5, N_NEW), np.arange(6.0))
    return split(x, x, 1 + 2 * x + rng.normal(0, 0.1, len(x)))


def standards(rng: np.random.Generator, known: bool = False) -> Draw:
    levels = np.array([5.0, 25, 125, 625, 3125])
    x, new = np.repeat(levels, 5), np.repeat(levels, N_NEW // 5)
    y, y_new = (10 + 1.5 * v + rng.normal(0, 0.1 * v) for v in (x, new))
    if known:
        tables = {"x": x, "u": 0.1 * x}, {"x": new, "u": 0.1 * new}
        return Draw(tables[0], y, tables[1], y_new, fifths(new), {"uncertainty": "u"}, new**-2.0)
    return Draw(x, y, new, y_new, fifths(new), {"weights": "1/x^2"}, new**-2.0)


def uneven(rng: np.random.Generator, n_features: int = 1) -> Draw:
    X = rng.uniform(0, 1, (N_NEW + 600, n_features))
    mean = 1 + 9 * X.mean(axis=1) ** 2
    return split(X, mean, mean + 0.1 * mean * rng.normal(size=len(mean)))


def power_law(rng: np.random.Generator) -> Draw:
    x = np.exp(rng.uniform(0, 4, N_NEW + 80))
    return split(x, x, 2 * x**1.5 * rng.lognormal(0, 0.1, len(x)), transform="auto")


def bad_rows(rng: np.random.Generator, n_rows: int = 30) -> Draw:
    draw = even(rng, n_rows)
    bad = rng.choice(n_rows, n_rows // 10, replace=False)
    draw.y[bad] += rng.choice([-1, 1], len(bad)) * rng.uniform(1, 3, len(bad))
    draw.settings["robust"] = True
    return draw


def batches(rng: np.random.Generator, n_features: int = 1, jitter: float = 0.0) -> Draw:
    X = rng.uniform(0, 1, (N_NEW + 40, n_features))
    mean = np.sin(4 * X[:, 0]) + X.sum(axis=1)
    y = mean + rng.normal(0, 0.2, len(X))
    draw = split(X, mean, y + rng.normal(0, 0.03, len(X)))
    draw.X = X[N_NEW:].repeat(4, axis=0) + rng.normal(0, jitter, (160, n_features))
    draw.y = y[N_NEW:].repeat(4) + rng.normal(0, 0.03, 160)
    return draw


def grouped(rng: np.random.Generator) -> Draw:
    return replace(batches(rng), settings={"groups": np.repeat(np.arange(40), 4)})


def series(rng: np.random.Generator, kind: str, dates: bool = True, **settings: Any) -> Draw:
    t = np.arange(460.0)
    y = {
        "trend": 1e-4 * t**2 + np.sin(t / 4) + rng.normal(0, 0.3, len(t)),
        "walk": np.cumsum(rng.normal(0, 0.3, len(t))),
        "saturating": 20 / (1 + np.exp((200 - t) / 90)) + rng.normal(0, 0.3, len(t)),
    }[kind]
    table = pd.DataFrame({"t": pd.date_range("2020-01-01", periods=len(t)) if dates else t})
    # The new rows reach as far ahead as one forward fold does.
    parts = table[:400], y[:400], table[400:], y[400:], fifths(t[400:])
    return Draw(*parts, settings, states_error=dates or bool(settings))


def sales(rng: np.random.Generator) -> Draw:
    draw, price = series(rng, "walk"), rng.uniform(0, 1, 460)
    draw.X, draw.X_new = draw.X.assign(price=price[:400]), draw.X_new.assign(price=price[400:])
    draw.y, draw.y_new = draw.y - 9 * price[:400], draw.y_new - 9 * price[400:]
    return draw


def away(rng: np.random.Generator, X: np.ndarray, X_new: np.ndarray, mean: Any) -> Draw:
    """New rows that are unlike the training rows, and for which no error is stated."""
    y, y_new = (mean(own.T) + rng.normal(0, 0.1, len(own)) for own in (X, X_new))
    distances = np.linalg.norm(X_new[:, None] - X, axis=2).min(axis=1)
    return Draw(X, y, X_new, y_new, fifths(distances), states_error=False)


def beyond(rng: np.random.Generator, n_features: int = 1) -> Draw:
    X, X_new = rng.uniform(0, 1, (2, 60 * n_features, n_features))
    X_new[:, 0] = 1 + 0.4 * X_new[:, 0]
    rate = rng.uniform(1, 4)
    return away(rng, X, X_new, lambda x: 5 * np.tanh(rate * x[0]) + x[1:].sum(axis=0))


def gap(rng: np.random.Generator, n_features: int = 1) -> Draw:
    X, X_new = rng.uniform(0, 1, (2, 60 * n_features, n_features))
    width, rate, phase = rng.uniform([0.3, 2, 0], [0.7, 9, 2 * np.pi])
    X[:, 0] = X[:, 0] * (1 - width) + width * (X[:, 0] > 0.5)
    X_new[:, 0] = 0.5 + width * (X_new[:, 0] - 0.5)
    return away(rng, X, X_new, lambda x: 2 * np.sin(rate * x[0] + phase) + x[1:].sum(axis=0))


def correlated(rng: np.random.Generator) -> Draw:
    X, X_new = rng.uniform(0, 1, (2, 150, 3))
    X[:, 1] = X[:, 0] + rng.normal(0, rng.uniform(0.01, 0.08), len(X))
    a, b, c = rng.normal(0, 3, 3)
    return away(rng, X, X_new, lambda x: a * x[0] * x[1] + b * x[1] + np.sin(c * x[0]) + x[2])


def wide(rng: np.random.Generator) -> Draw:
    X = rng.uniform(0, 1, (N_NEW + 200, 19))
    mean = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + X[:, 3:9].sum(1)
    return split(X, mean, mean + rng.normal(size=len(X)))


def ishigami(rng: np.random.Generator, **settings: Any) -> Draw:
    X = rng.uniform(-np.pi, np.pi, (N_NEW + rng.integers(70, 151), 3))
    y = np.sin(X[:, 0]) * (1 + 0.1 * X[:, 2] ** 4) + 7 * np.sin(X[:, 1]) ** 2
    return split(X, y, y, **settings)


def blanks(rng: np.random.Generator) -> Draw:
    X = rng.uniform(0, 1, (N_NEW + 400, 3))
    y = 3 * X[:, 0] + np.sin(3 * X[:, 1]) + X[:, 0] * X[:, 2] + rng.normal(0, 0.1, len(X))
    X[rng.uniform(size=X.shape) < 0.2] = np.nan
    draw = split(X, y, y, missing="fill")
    draw.strata = np.isnan(draw.X_new[:, :2]) @ np.array([1, 2])
    return draw


CASES: dict[str, Callable[[np.random.Generator], Draw]] = {
    "even noise, 60 rows": even,
    "even noise, 6 standards": tiny,
    "noise ∝ x, weights 1/x^2": standards,
    "known uncertainties": lambda rng: standards(rng, known=True),
    "uneven noise, 1 feature": uneven,
    "uneven noise, 3 features": lambda rng: uneven(rng, 3),
    "power law, transform auto": power_law,
    "a tenth bad, robust, 30 rows": bad_rows,
    "a tenth bad, robust, 400 rows": lambda rng: bad_rows(rng, 400),
    "200 rows of 19 features": wide,
    "batches, with groups": grouped,
    "batches of a curve": batches,
    "batches of a table": lambda rng: batches(rng, 3),
    "batches of a table, with jitter": lambda rng: batches(rng, 3, 0.003),
    "later: a trend with seasons": lambda rng: series(rng, "trend"),
    "later: a random walk": lambda rng: series(rng, "walk"),
    "later: a saturating curve": lambda rng: series(rng, "saturating"),
    "later: a walk along a number": lambda rng: series(rng, "walk", dates=False),
    "later: a walk, with time": lambda rng: series(rng, "walk", dates=False, time="t"),
    "later: a table that drifts": sales,
    "beyond a saturating curve": beyond,
    "beyond a table's range": lambda rng: beyond(rng, 3),
    "in a curve's gap": gap,
    "in a table's gap": lambda rng: gap(rng, 3),
    "off correlated features": correlated,
    "Ishigami, no noise, smooth": lambda rng: ishigami(rng, penalty="smooth"),
    "Ishigami, no noise": ishigami,
    "a fifth of the cells blank, filled": blanks,
}


def measure(name: str, repeats: int) -> None:
    stated, true, naive, covered, flagged, needed = [], [], [], [], [], []
    for seed in range(repeats):
        draw = CASES[name](np.random.default_rng(seed))
        model = polyridge.fit(draw.X, draw.y, **draw.settings)
        misses = model.predict(draw.X_new) - draw.y_new
        lower, upper = model.interval(draw.X_new)
        inside = (lower <= draw.y_new) & (draw.y_new <= upper)
        stated.append((model.forecast or model.nested).rmse ** 2)
        true.append(np.average(misses**2, weights=draw.weights_new))
        naive.append(np.mean((draw.y_new - draw.y[-1]) ** 2))
        by_stratum = np.bincount(draw.strata, inside) / np.bincount(draw.strata)
        covered.append([inside.mean(), *by_stratum])
        flagged.append(model.extrapolated(draw.X_new).mean())
        needed.append(np.abs(2 * draw.y_new - lower - upper) / (upper - lower))
    overall, *strata = np.mean(covered, axis=0)
    ratio = f"{np.sqrt(np.mean(stated) / np.mean(true)):.2f}" if draw.states_error else "-"
    width = 1 / np.quantile(np.concatenate(needed), 0.95)
    walk = f"   {np.sqrt(np.mean(true) / np.mean(naive)):.2f} times the last value's error"
    print(
        f"{name:<36}{ratio:>7}{overall:10.1%}{min(strata):8.1%}{width:7.2f}"
        f"{np.mean(flagged):9.0%}{walk * ('walk' in name)}",
        flush=True,
    )


def false_alarms(repeats: int) -> None:
    shapes = {
        "line": lambda x: 2 * x,
        "wave": lambda x: np.sin(5 * x),
        "exp": lambda x: np.exp(3 * x),
    }
    print("\nClean tables with an outlier named, over a line, a wave and an exponential:")
    for n_rows in 6, 8, 11, 20, 50, 200, 1000:
        named = []
        for seed in range(3 * repeats):
            rng = np.random.default_rng(seed)
            x = np.linspace(0, 1, n_rows) if seed % 2 else rng.uniform(0, 1, n_rows)
            noise = rng.normal(0, 10 ** rng.uniform(-3, -0.5), n_rows)
            y = [*shapes.values()][seed % 3](x) + noise
            named.append(bool(polyridge.fit(x, y, nested=False).outliers))
        print(f"  {n_rows:>5} rows{np.mean(named):8.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--only", default="")
    call = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"{'':<36}{'stated':>7}{'covered':>10}{'worst':>8}{'width':>7}{'flagged':>9}")
    for name in CASES:
        if call.only in name:
            measure(name, call.repeats)
    if call.only in "outliers":
        false_alarms(call.repeats)


if __name__ == "__main__":
    main()
