"""What --transform auto and --missing fill gain on real tables.

    python benchmarks/features.py

The transforms are tried on the twelve tables and folds of `tables.py`. For the blanks, a fifth of
concrete's feature cells are blanked at random, and 700 random rows train a model for the others.
"""

import json
import warnings

import numpy as np
import pandas as pd
import tables
from datasets import load
from sklearn.impute import SimpleImputer

import polyridge

N_TRAINING, BLANK_SHARE, N_DRAWS = 700, 0.2, 10


def rmse(errors: list[np.ndarray]) -> float:
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))


def transformed(name: str, stored: dict[str, float]) -> dict[str, float]:
    plain, auto, boosted = [], [], []
    for X, y, X_new, y_new in tables.splits(name, int(stored["folds"])):
        plain.append(polyridge.fit(X, y).predict(X_new) - y_new)
        auto.append(polyridge.fit(X, y, transform="auto").predict(X_new) - y_new)
        boosted.append(tables.boost(X, y).predict(X_new) - y_new)
    ours = rmse(auto)
    return {
        "RMSE": ours,
        "/ default": ours / rmse(plain),
        "/ LightGBM": ours / rmse(boosted),
        "/ stored LightGBM": ours / stored["lightgbm"],
    }


def filled() -> str:
    X, y = (part.to_numpy(float) for part in load("concrete"))
    ours, theirs, covered = [], [], []
    for seed in range(N_DRAWS):
        rng = np.random.default_rng(seed)
        holed = np.where(rng.uniform(size=X.shape) < BLANK_SHARE, np.nan, X)
        train, test = np.split(rng.permutation(len(y)), [N_TRAINING])
        model = polyridge.fit(holed[train], y[train], missing="fill")
        ours.append(model.predict(holed[test]) - y[test])
        lower, upper = model.interval(holed[test])
        covered.append((lower < y[test]) & (y[test] < upper))
        imputed = SimpleImputer().fit(holed[train]).transform(holed)
        theirs.append(polyridge.fit(imputed[train], y[train]).predict(imputed[test]) - y[test])
    return (
        f"With blanks, the RMSE is {rmse(ours):.2f} filled and {rmse(theirs):.2f} after "
        f"SimpleImputer. The 95% intervals cover {np.mean(covered):.1%}."
    )


def main() -> None:
    warnings.simplefilter("ignore")
    peers = json.loads((tables.FOLDER / "peers.json").read_text())
    table = pd.DataFrame({name: transformed(name, stored) for name, stored in peers.items()}).T
    table.loc["geometric mean"] = np.exp(np.log(table.drop(columns="RMSE")).mean())
    print(table.to_string(float_format="{:.3f}".format, na_rep=""))
    print(f"\n{filled()}")


if __name__ == "__main__":
    main()
