"""The bare call against LightGBM on ten tables as people have them: text, dates and blanks.

    python benchmarks/raw_tables.py [--tables ames,loans] [--cpu-time]

polyridge reads each file as it is. LightGBM follows the recipe of `tables.py`, with blanks and
categories handled by itself. Text that differs in over half the rows is dropped, levels of one row
are joined, and an ISO date gives its days, hour, weekday and day of the year. The stored errors of
that recipe and of CatBoost come with the tables.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from datasets import DATA
from tables import boost, main

import polyridge

FOLDER = DATA / "raw"


def for_boosting(train: pd.DataFrame, test: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    both, columns = pd.concat([train, test], ignore_index=True), []
    for name, column in both.items():
        if column.dtype.kind in "ifb":
            columns.append(column)
        elif column.str.match(r"\d{4}-\d\d-\d\d").all():
            when = pd.to_datetime(column).dt
            columns += [when.floor("s").astype("int64"), when.hour, when.weekday, when.dayofyear]
        elif 2 * len(counts := train[name].value_counts()) <= len(train):
            common = column.isin(counts.index[counts > 1]) | column.isna()
            columns.append(column.where(common, "other").astype("category"))
    table = pd.concat(columns, axis=1, keys=[f"c{at}" for at in range(len(columns))])
    return table[: len(train)], table[len(train) :]


def compare(name: str, stored: dict, clock: Callable[[], float]) -> dict[str, float]:
    paths, target = (
        [FOLDER / f"{name}_{side}.csv.gz" for side in ("train", "test")],
        stored["target"],
    )
    train, test = map(pd.read_csv, paths)
    X, X_new = for_boosting(train.drop(columns=target), test.drop(columns=target))
    y, start = test[target].to_numpy(), clock()
    booster = boost(X, train[target].to_numpy())
    middle, model, end = clock(), polyridge.fit(paths[0], target), clock()
    ours, theirs = (
        np.sqrt(np.mean((p - y) ** 2)) for p in (model.predict(paths[1]), booster.predict(X_new))
    )
    lower, upper = model.interval(paths[1])
    return {
        "RMSE": ours,
        "/ LightGBM": ours / theirs,
        "/ stored LightGBM": ours / stored["lightgbm"],
        "/ CatBoost": ours / stored["catboost"],
        "stated / test": model.nested.rmse / ours,
        "95% covers": np.mean((lower <= y) & (y <= upper)),
        "seconds": end - middle,
        "LightGBM's": middle - start,
    }


if __name__ == "__main__":
    main(FOLDER, compare, "insurance", __doc__)
