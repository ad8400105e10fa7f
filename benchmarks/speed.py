"""The speed of default calls, as ratios to peers in the same run. Use an idle machine.

    python benchmarks/speed.py [--only WORD]

Every fit is `polyridge.fit(X, y)` or `polyridge fit FILE` with no settings, nested score included.
"One Ridge fit" is StandardScaler → PolynomialFeatures → Ridge at one degree and one alpha. The run
fails if polyridge predicts worse than such a peer.
"""

import argparse
import json
import os
import platform
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from time import perf_counter
from types import ModuleType

import numpy as np
import peak
import pyarrow.csv
import raw_tables
import tables
from datasets import DATA, load
from growth import table_of
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from timing import race, run, show, surface

import polyridge

FIT = [sys.executable, "-m", "polyridge", "fit"]


def one_fit(X: np.ndarray, y: np.ndarray, degree: int) -> Pipeline:
    return make_pipeline(StandardScaler(), PolynomialFeatures(degree), Ridge()).fit(X, y)


def ridge_cv(X: np.ndarray, y: np.ndarray, degree: int) -> Pipeline:
    fits = [
        make_pipeline(StandardScaler(), PolynomialFeatures(d), RidgeCV(np.logspace(-8, 4, 50)))
        for d in range(1, degree + 1)
    ]
    return max((fit.fit(X, y) for fit in fits), key=lambda fit: fit[-1].best_score_)


def hard_surface(n_rows: int, n_features: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Every feature interacts with every other, so no few terms will do."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n_rows, n_features))
    return X, np.sin(4 * X.mean(axis=1)) + rng.normal(0, 0.1, n_rows)


def check_fits_as_well(
    ours: polyridge.Model, theirs: Pipeline, X: np.ndarray, y: np.ndarray
) -> None:
    errors = [np.sqrt(np.mean((model.predict(X) - y) ** 2)) for model in (ours, theirs)]
    print(f"    Its error on new rows is {errors[0] / errors[1]:.3f} of the peer's.")
    if errors[0] > 1.02 * errors[1]:
        raise SystemExit(f"polyridge predicts worse than its peer: {errors}.")


def long_tables(folder: Path) -> None:
    cases = (surface, 1, 12, 5), (surface, 8, 4, 1), (hard_surface, 8, 4, 1)
    for make, n_features, degree, goal in cases:
        X, y = make(n_rows := 1_000_000 if n_features == 1 else 200_000, n_features)
        rivals = [partial(polyridge.fit, X, y), partial(one_fit, X, y, degree)]
        label = f"{n_rows:,} × {n_features}, {make.__name__}; one Ridge fit at degree {degree}"
        show(label, *race(rivals, rounds=11 if n_features == 1 else 3), f"reach {goal}×")
        check_fits_as_well(*(rival() for rival in rivals), *make(20_000, n_features, seed=1))


def short_table(folder: Path) -> None:
    X, y = surface(100, 1)
    rivals = [partial(polyridge.fit, X, y), partial(ridge_cv, X, y, 20)]
    show("100 × 1; RidgeCV for each degree to 20", *race(rivals, 51, rest=0), "reach 4×")
    check_fits_as_well(*(rival() for rival in rivals), *surface(20_000, 1, seed=1))


def curve_jobs(folder: Path) -> None:
    plain = partial(polyridge.fit, *surface(100, 1))
    for name in json.loads((DATA / "curves" / "expected.json").read_text()):
        x, y = np.loadtxt(DATA / "curves" / f"{name}.csv", delimiter=",", skiprows=1).T
        times = race([partial(polyridge.fit, x, y), plain], rounds=7, rest=0)
        show(f"The curve {name}; the plain 100 × 1", *times, "reach 20× its time")


def slow_corners(folder: Path) -> None:
    step, x = DATA / "faults" / "step.csv", np.geomspace(1, 100, 300)
    rivals = [partial(polyridge.fit, step, monotone="increasing"), partial(polyridge.fit, step)]
    show("A step with --monotone; without", *race(rivals, rounds=3), "reach 20× its time")
    high = {"degree": 60, "eta": 1e-9, "transform": {"x": "log"}}
    for label, work in [
        ("extremes on two features", polyridge.fit(DATA / "faults" / "slow_extremes.csv").extremes),
        ("Degree 60 in log x", partial(polyridge.fit, {"x": x, "y": np.sin(np.log(x))}, **high)),
    ]:
        print(f"  {label}: {race([work], rounds=3)[0]:.2f} s")


def against_boosting(label: str, module: ModuleType, goal: str) -> None:
    peers = json.loads((module.FOLDER / "peers.json").read_text())
    found = [module.compare(name, stored, perf_counter) for name, stored in peers.items()]
    times = (sum(row[column] for row in found) for column in ("seconds", "LightGBM's"))
    show(f"{label}; the LightGBM recipe", *times, goal)


def uci_tables(folder: Path) -> None:
    against_boosting("Twelve UCI tables", tables, "reach its time")


def ten_raw_tables(folder: Path) -> None:
    against_boosting("Ten raw tables", raw_tables, "reach 3× its time")


def predicting(folder: Path) -> None:
    X, y = (part.to_numpy(float) for part in load("concrete"))
    new = X[np.random.default_rng(0).integers(len(X), size=100_000)]
    model, booster = polyridge.fit(X, y), tables.boost(X, y)
    rivals = [partial(model.predict, new), partial(booster.predict, new)]
    show("Predicting 100,000 rows of concrete; LightGBM", *race(rivals, rounds=5), "reach 20×")
    new = new[:5000]
    rivals = [partial(model.explain, new), partial(booster.predict, new, pred_contrib=True)]
    show("Explaining 5,000 of them; its pred_contrib", *race(rivals, rounds=5), "reach 20×")


def inverting(folder: Path) -> None:
    rng = np.random.default_rng(0)
    x, new = rng.uniform(0, 2, 200), rng.uniform(0.05, 1.95, 100_000)
    model = polyridge.fit(x, np.exp(x) + rng.normal(0, 0.01, 200))
    readings = {"y": model.predict(new)}
    times = race([partial(model.invert_rows, readings), partial(model.predict, new)], rounds=11)
    show("Inverting 100,000 readings; predicting them", *times, "reach 30× its time")
    if np.abs(model.invert_rows(readings)["solution"] - new).max() > 1e-9:
        raise SystemExit("The readings do not invert to where they came from.")


def whole_processes(folder: Path) -> None:
    small, large = folder / "small.csv", folder / "large.csv"
    pyarrow.csv.write_csv(table_of(100), small)
    imports = [sys.executable, "-c", "import pandas, sklearn.linear_model"]
    times = race([partial(run, [*FIT, small]), partial(run, imports)], rounds=5)
    show("The command, 100 rows; importing pandas and sklearn", *times)

    pyarrow.csv.write_csv(table_of(10_000_000), large)
    reading = [sys.executable, "-c", "import sys, pyarrow.csv as c; c.read_csv(sys.argv[1])", large]
    times = race([partial(run, [*FIT, large]), partial(run, reading)], rounds=5)
    show("The command, 10,000,000-row CSV; PyArrow reading it", *times)
    found = json.loads(run([*FIT, large, "--json"])[0])
    if found["rows"] != 10_000_000 or abs(found["nested"]["rmse"] - 0.2) > 0.001:
        raise SystemExit("The fit of the long CSV does not reach the noise.")


def first_runs(folder: Path) -> None:
    for n_features in 1, 8:
        pyarrow.csv.write_csv(table_of(20_000, n_features), path := folder / "first.csv")
        times = []
        for _ in range(2):
            start = perf_counter()
            run([*FIT, path], {"NUMBA_CACHE_DIR": str(folder / f"cache{n_features}")})
            times.append(perf_counter() - start)
        print(f"  The first run ever of 20,000 × {n_features} compiles for {np.ptp(times):.1f} s.")


def kernels(folder: Path) -> None:
    for n_rows, n_features, degree in (1_000_000, 1, 12), (200_000, 8, 4):
        share = peak.kernel_rate(n_rows, n_features, degree) / peak.peak()
        print(f"  The kernel for {n_rows:,} × {n_features} runs at {share:.0%} of one core's peak.")


MEASURES = long_tables, short_table, curve_jobs, uci_tables, ten_raw_tables, predicting, inverting
MEASURES += slow_corners, whole_processes, first_runs, kernels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", help=", ".join(each.__name__ for each in MEASURES))
    only = parser.parse_args().only
    warnings.simplefilter("ignore")
    print(f"{platform.machine()}, {os.cpu_count()} cores. Medians: polyridge, then the peer.")
    with tempfile.TemporaryDirectory() as folder:
        for measure in MEASURES:
            if only in measure.__name__:
                measure(Path(folder))


if __name__ == "__main__":
    main()
