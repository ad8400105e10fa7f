"""The default fit on standard test functions: RMSE over the target's standard deviation.

    python benchmarks/functions.py [--designs 3] [--peers]

The runs are Latin hypercubes with no noise, and a figure is the median over the designs. With
--peers, the smooth penalty and a Gaussian process with a length for each input are run too.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy.stats import qmc
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

import polyridge

N_TEST = 3000
ISHIGAMI_FIRST, ISHIGAMI_TOTAL = [0.3139, 0.4424, 0.0], [0.5576, 0.4424, 0.2437]


def ishigami(u: np.ndarray) -> np.ndarray:
    a, b, c = np.pi * (2 * u.T - 1)
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


def borehole(u: np.ndarray) -> np.ndarray:
    lower = [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855]
    upper = [0.15, 50000, 115600, 1110, 116, 820, 1680, 12045]
    rw, r, tu, hu, tl, hl, length, kw = qmc.scale(u, lower, upper).T
    log = np.log(r / rw)
    return 2 * np.pi * tu * (hu - hl) / log / (1 + 2 * length * tu / (log * rw**2 * kw) + tu / tl)


def wing_weight(u: np.ndarray) -> np.ndarray:
    lower = [150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025]
    upper = [200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08]
    area, fuel, aspect, sweep, q, taper, chord, load, gross, paint = qmc.scale(u, lower, upper).T
    cos = np.cos(np.radians(sweep))
    shape = (aspect / cos**2) ** 0.6 * taper**0.04 * (100 * chord / cos) ** -0.3
    loads = fuel**0.0035 * q**0.006 * (load * gross) ** 0.49
    return 0.036 * area**0.758 * shape * loads + area * paint


def friedman(u: np.ndarray) -> np.ndarray:
    a, b, c, d, e = u.T[:5]
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def piston(u: np.ndarray) -> np.ndarray:
    lower, upper = [30, 0.005, 0.002, 1e3, 9e4, 290, 340], [60, 0.02, 0.01, 5e3, 11e4, 296, 360]
    mass, area, start, spring, pressure, ambient, gas = qmc.scale(u, lower, upper).T
    force, work = pressure * area + 19.62 * mass - spring * start / area, pressure * start / gas
    volume = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * work * ambient) - force)
    return 2 * np.pi * np.sqrt(mass / (spring + area**2 * work * ambient / volume**2))


def circuit(u: np.ndarray) -> np.ndarray:
    lower, upper = [50, 25, 0.5, 1.2, 0.25, 50], [150, 70, 3, 2.5, 1.2, 300]
    b1, b2, f, c1, c2, beta = qmc.scale(u, lower, upper).T
    gain = beta * (c2 + 9)
    return ((12 * b2 / (b1 + b2) + 0.74) * gain + 11.35 * f + 0.74 * f * gain / c1) / (gain + f)


# The function, its inputs and its runs. The last two took no part in tuning.
CASES = [
    (ishigami, 3, 100),
    (borehole, 8, 50),
    (borehole, 8, 200),
    (wing_weight, 10, 100),
    (wing_weight, 10, 200),
    (friedman, 10, 100),
    (piston, 7, 100),
    (circuit, 6, 100),
]


def design(n_inputs: int, n_runs: int, seed: int) -> np.ndarray:
    return qmc.LatinHypercube(n_inputs, seed=seed).random(n_runs)


def gaussian_process(X: np.ndarray, y: np.ndarray) -> GaussianProcessRegressor:
    kernel = kernels.ConstantKernel() * kernels.Matern(np.ones(X.shape[1]), (1e-2, 1e4), nu=2.5)
    return GaussianProcessRegressor(kernel, alpha=1e-8, normalize_y=True).fit(X, y)


def trial(function, n_inputs: int, n_runs: int, seed: int, peers: bool) -> dict[str, float]:
    X, fresh = design(n_inputs, n_runs, seed), np.random.default_rng(0).random((N_TEST, n_inputs))
    y, truth = function(X), function(fresh)
    models = {"default": (ours := polyridge.fit(X, y))}
    if peers:
        models |= {"smooth": polyridge.fit(X, y, penalty="smooth"), "GP": gaussian_process(X, y)}
    errors = {name: np.sqrt(np.mean((m.predict(fresh) - truth) ** 2)) for name, m in models.items()}
    lower, upper = ours.interval(fresh, 0.95)
    return {name: error / truth.std() for name, error in errors.items()} | {
        "stated / test": ours.nested.rmse / errors["default"],
        "95% covers": np.mean((lower <= truth) & (truth <= upper)),
    }


def noisy_friedman(n_inputs: int, seed: int) -> float:
    rng = np.random.default_rng(seed)
    X = rng.random((500 + N_TEST, n_inputs))
    y = friedman(X) + rng.normal(size=len(X))
    return np.sqrt(np.mean((polyridge.fit(X[:500], y[:500]).predict(X[500:]) - y[500:]) ** 2))


def sobol_miss(seed: int) -> float:
    X = design(3, 150, seed)
    found = [(each.first, each.total) for each in polyridge.fit(X, ishigami(X)).sensitivity]
    return np.abs(np.transpose(found) - [ISHIGAMI_FIRST, ISHIGAMI_TOTAL]).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--designs", type=int, default=3)
    parser.add_argument("--peers", action="store_true")
    call = parser.parse_args()
    seeds = range(call.designs)
    warnings.simplefilter("ignore")
    medians = {
        f"{function.__name__}, {n_runs}": pd.DataFrame(
            trial(function, n_inputs, n_runs, seed, call.peers) for seed in seeds
        ).median()
        for function, n_inputs, n_runs in CASES
    }
    print(pd.DataFrame(medians).T.to_string(float_format="{:.3g}".format), end="\n\n")
    for n_inputs in 30, 100, 1000:
        rmse = np.median([noisy_friedman(n_inputs, seed) for seed in seeds])
        print(f"Friedman with noise 1, 500 rows and {n_inputs:,} inputs: RMSE {rmse:.3f}")
    miss = max(map(sobol_miss, seeds))
    print(f"Ishigami's Sobol indices from 150 runs miss the analytic ones by at most {miss:.4f}.")


if __name__ == "__main__":
    main()
