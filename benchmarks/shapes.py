"""Shaped fits on simulated rows: the stated error against the true one, and coverage.

Run as `python benchmarks/shapes.py [REPEATS]`. Every table is drawn from a seed.
"""

import sys
import warnings

import numpy as np

import polyridge

NOISE, ROWS, NEW_ROWS = 0.02, 40, 400


def saturating(x):
    return 1 - np.exp(-5 * x)


def kinked(x):
    return np.interp(x, [0, 0.4, 1], [0, 0.2, 1.4])


CASES = [
    ("`--monotone increasing`", saturating, {"monotone": "increasing"}),
    ("`--through 0=0`", saturating, {"through": [(0, 0)]}),
    ("`--pieces 0.4`", kinked, {"pieces": [0.4]}),
    ("`--pieces auto`", kinked, {"pieces": "auto"}),
    ("`--tolerance 0.07`", saturating, {"tolerance": 0.07}),
]


def trial(truth, settings, seed):
    """The stated and true mean squared errors, and the coverage of y and of x."""
    random = np.random.default_rng(seed)
    x = np.linspace(0, 1, ROWS)
    model = polyridge.fit(x, truth(x) + random.normal(0, NOISE, ROWS), **settings)
    x = random.uniform(0, 1, NEW_ROWS)
    y = truth(x) + random.normal(0, NOISE, NEW_ROWS)
    lower, upper = model.interval(x)
    # Only where the curve is steep does a reading tell its x.
    steep = x < 0.5
    found = model.invert_rows(y[steep], level=0.95)
    held = (found["lower"] <= x[steep]) & (x[steep] <= found["upper"])
    errors = model.nested.rmse**2, np.mean(np.square(model.predict(x) - y))
    return *errors, np.mean((lower <= y) & (y <= upper)), held[found["solutions"] == 1].mean()


def main(repeats):
    warnings.simplefilter("ignore", polyridge.FitWarning)
    print("| Fit | Stated RMSE | True RMSE | 95% intervals hold y | 95% limits hold x |")
    print("| --- | --- | --- | --- | --- |")
    for name, truth, settings in CASES:
        found = [trial(truth, settings, seed) for seed in range(repeats)]
        stated, true, of_y, of_x = np.mean(found, axis=0)
        print(f"| {name} | {stated**0.5:.4f} | {true**0.5:.4f} | {of_y:.1%} | {of_x:.1%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 60)
