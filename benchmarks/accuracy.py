"""Correct digits of the worst coefficient on NIST's linear regression sets.

python benchmarks/accuracy.py
"""

import json
import warnings

import numpy as np
import pandas as pd
from datasets import DATA

import polyridge


def digits(found: np.ndarray, certified: list[str]) -> float:
    right = np.array(certified, dtype=float)
    return float(-np.log10(max(np.abs(found / right - 1).max(), 1e-15)))


def main() -> None:
    warnings.simplefilter("ignore")
    limits = json.loads((DATA / "nist/limits.json").read_text())
    print(f"{'':10}{'polyridge':>10}{'limit':>7}{'Polynomial.fit':>16}")
    for name, case in json.loads((DATA / "nist/certified.json").read_text()).items():
        path, right = DATA / "nist" / case["file"], case["coefficients"]
        options = {key: case[key] for key in ("degree", "intercept")}
        ours = digits(polyridge.fit(path, "y", eta=0, **options).coefficients, right)
        table, theirs = pd.read_csv(path), "-"
        if case["intercept"] and table.shape[1] == 2:
            fit = np.polynomial.Polynomial.fit(table["x"], table["y"], case["degree"])
            theirs = f"{digits(fit.convert().coef, right):.1f}"
        limit = limits[name]["lre_exact_from_float64"]["coefficients"]
        print(f"{name:10}{ours:10.1f}{limit:7.1f}{theirs:>16}")


if __name__ == "__main__":
    main()
