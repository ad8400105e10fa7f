"""The default fit against LightGBM on twelve UCI tables: test error, stated error and time.

    python benchmarks/tables.py [--tables airfoil,pol] [--cpu-time]

The tables and their folds are those of Trefor Evans's `uci_datasets`. For each of a table's first
few folds, both methods train on the other rows, and the errors are pooled. The ratios to the
stored LightGBM and to a Gaussian process use the errors that are stored with the tables.
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from datasets import DATA

import polyridge

FOLDER = DATA / "uci"


def boost(X: np.ndarray, y: np.ndarray) -> lightgbm.Booster:
    """LightGBM, with the size of its trees and their number chosen on a held-out fifth."""
    held = np.random.default_rng(0).permutation(len(y)) < len(y) // 5
    shared = {"learning_rate": 0.05, "bagging_fraction": 0.8, "bagging_freq": 1}
    shared |= {"feature_fraction": 0.8, "verbose": -1, "seed": 0}
    trials = []
    for leaves, least in (7, 5), (31, 20 if len(y) >= 2000 else 5):
        settings = shared | {"num_leaves": leaves, "min_data_in_leaf": least}
        trial = lightgbm.train(
            settings,
            lightgbm.Dataset(X[~held], y[~held]),
            2000,
            valid_sets=[lightgbm.Dataset(X[held], y[held])],
            callbacks=[lightgbm.early_stopping(50, verbose=False)],
        )
        trials.append((trial.best_score["valid_0"]["l2"], trial.best_iteration, settings))
    _, rounds, settings = min(trials, key=lambda trial: trial[0])
    return lightgbm.train(settings, lightgbm.Dataset(X, y), round(1.15 * rounds))


def splits(name: str, n_folds: int) -> Iterator[tuple[np.ndarray, ...]]:
    """X and y to train on, then X and y to test on, for each of a table's first folds."""
    table = np.loadtxt(FOLDER / f"{name}.csv.gz", delimiter=",", skiprows=1)
    folds, X, y = table[:, 0], table[:, 1:-1], table[:, -1]
    for fold in range(n_folds):
        test = folds == fold
        yield X[~test], y[~test], X[test], y[test]


def compare(name: str, stored: dict[str, float], clock: Callable[[], float]) -> dict[str, float]:
    errors: dict[str, list[float]] = {"ours": [], "theirs": []}
    seconds, stated = dict.fromkeys(errors, 0.0), []
    for X, y, X_new, y_new in splits(name, int(stored["folds"])):
        for side, fit in ("theirs", boost), ("ours", polyridge.fit):
            start = clock()
            model = fit(X, y)
            seconds[side] += clock() - start
            errors[side] += (model.predict(X_new) - y_new).tolist()
        stated.append(model.nested.rmse)
    ours, theirs, said = (np.sqrt(np.mean(np.square(e))) for e in (*errors.values(), stated))
    return {
        "RMSE": ours,
        "/ LightGBM": ours / theirs,
        "/ stored LightGBM": ours / stored["lightgbm"],
        "/ GP": ours / stored["gaussian_process"],
        "stated / test": said / ours,
        "seconds": seconds["ours"],
        "LightGBM's": seconds["theirs"],
    }


def main(folder: Path, compare: Callable[..., dict[str, float]], quickest: str, about: str) -> None:
    peers = json.loads((folder / "peers.json").read_text())
    parser = argparse.ArgumentParser(description=about.splitlines()[0])
    parser.add_argument("--tables", default=",".join(peers))
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    call = parser.parse_args()
    names, clock = call.tables.split(","), time.process_time if call.cpu_time else time.perf_counter
    warnings.simplefilter("ignore")
    compare(quickest, peers[quickest] | {"folds": 1}, clock)  # Loads the libraries and kernels.
    table = pd.DataFrame({name: compare(name, peers[name], clock) for name in names}).T
    ratios, times = table.columns[1:-2], table.columns[-2:]
    ours, theirs = totals = table[times].sum()
    table.loc["geometric mean, or total"] = pd.concat(
        [np.exp(np.log(table[ratios]).mean()), totals]
    )
    print(table.to_string(float_format="{:.3f}".format, na_rep=""))
    print(f"\npolyridge took {ours / theirs:.2f} times as long as LightGBM.")


if __name__ == "__main__":
    main(FOLDER, compare, "servo", __doc__)
