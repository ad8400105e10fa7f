"""The bare call on generated curves of one feature: its error, its coverage and its time.

Run as `python benchmarks/curves.py [DRAWS] [FIRST_SEED] [FAMILY ...]`. Each draw has its own
shape, size, spacing and noise. The error is against the truth between the rows, in units of the
noise there, for the bare call and for a plain polynomial.
"""

import sys
import time
import warnings

import numpy as np

import polyridge

NEW_ROWS = 200


def spread(rng, low, high, n):
    return np.linspace(low, high, n) if rng.random() < 0.5 else np.sort(rng.uniform(low, high, n))


def size(rng, least, most):
    return round(np.exp(rng.uniform(np.log(least), np.log(most))))


def even(sigma):
    return lambda y: np.full(len(y), sigma)


def relative(share, floor=0.0):
    return lambda y: np.hypot(share * y, floor)


def polynomial(rng):
    low = rng.choice([-1, 0, 0.1, 1, 10])
    coef = np.append(rng.normal(size=rng.integers(1, 4)), rng.choice([-1, 1]) * rng.uniform(0.4, 1))
    coef[0] += rng.choice([0, 3, 10])
    curve = np.polynomial.Polynomial(coef, domain=[low, low + 2])
    return spread(rng, low, low + 2, size(rng, 6, 200)), curve, even(10 ** rng.uniform(-2, -0.5))


def assay(rng):
    mid, rate, base = 10 ** rng.uniform(-0.5, 0.8), rng.uniform(0.7, 1.8), rng.uniform(0.03, 0.2)
    x = np.repeat(np.append([0] * rng.integers(2), np.geomspace(0.02, 100, 8)), rng.integers(2, 4))
    sign = rng.integers(2)
    return x, lambda x: base + 2 * abs(sign - 1 / (1 + (x / mid) ** rate)), relative(0.03, 0.003)


def decades(rng):
    x = np.repeat(np.geomspace(1, 10 ** rng.uniform(2, 4), size(rng, 6, 12)), rng.integers(1, 4))
    blank = rng.uniform(0, 10)
    return x, lambda x: blank + 20 * x, relative(rng.uniform(0.01, 0.06), rng.choice([0, 2]))


def power_law(rng):
    power, x = rng.uniform(-1.5, 2.5), np.geomspace(1, 10 ** rng.uniform(1.5, 4), size(rng, 8, 60))
    return x, lambda x: 3 * x**power, relative(10 ** rng.uniform(-3, -1))


def decay(rng):
    rate, x = rng.uniform(2, 8), spread(rng, 0, 1, size(rng, 12, 150))
    return x, lambda x: 1 + 5 * np.exp(-rate * x), even(10 ** rng.uniform(-2.5, -1))


def sigmoid(rng):
    mid, rate, x = rng.uniform(3, 7), rng.uniform(1, 4), spread(rng, 0, 10, size(rng, 15, 150))
    return x, lambda x: np.tanh(rate * (x - mid) / 2), even(10 ** rng.uniform(-2.5, -1))


def knee(rng):
    at, width, x = (
        rng.uniform(3, 7),
        10 ** rng.uniform(-2, -0.5),
        spread(rng, 0, 10, size(rng, 25, 200)),
    )
    return (
        x,
        lambda x: x / 5 + width * np.logaddexp(0, (x - at) / width),
        even(10 ** rng.uniform(-2.5, -1)),
    )


def peak(rng):
    at, width, x = rng.uniform(3, 7), rng.uniform(0.25, 0.8), spread(rng, 0, 10, size(rng, 60, 300))
    return x, lambda x: np.exp(-(((x - at) / width) ** 2) / 2), even(10 ** rng.uniform(-2.3, -1.3))


def cycles(rng):
    period, x = rng.uniform(0.7, 4), spread(rng, 0, 10, size(rng, 80, 400))
    sizes, phases = rng.uniform(0, 1, 3) ** 2 + [0.3, 0, 0], rng.uniform(0, 6, (3, 1))
    rates = 2 * np.pi / period * np.array([[1], [2], [3]])
    return (
        x,
        lambda x: x / 10 + sizes @ np.sin(rates * x + phases),
        even(10 ** rng.uniform(-2, -0.7)),
    )


def gapped(rng):
    rate, n = rng.uniform(1, 5), size(rng, 15, 60)
    x = np.append(spread(rng, 0, 2, n), spread(rng, 8, 10, n))
    return x, lambda x: np.sin(rate * x * (1 + x / 30)), even(10 ** rng.uniform(-2, -1))


def typed(rng):
    """A smooth curve, of which `draw` spoils a row or two."""
    rate, x = rng.uniform(0.1, 0.8), spread(rng, 1, 10, size(rng, 12, 100))
    return x, lambda x: 3 + np.sin(rate * x) + x / 5, even(10 ** rng.uniform(-2.3, -1.3))


def heavy_tails(rng):
    return typed(rng)


def shared_errors(rng):
    x = np.repeat(np.linspace(1, 10, rng.integers(5, 11)), rng.integers(2, 5))
    return x, lambda x: 2 + 3 * x, even(0.1)


FAMILIES = [polynomial, assay, decades, power_law, decay, sigmoid, knee, peak, cycles, gapped]
FAMILIES += [typed, heavy_tails, shared_errors]


def draw(family, rng):
    """The rows; new values of x between them; the truth there, its noise, and new readings."""
    x, curve, sigma = family(rng)
    levels, owners = np.unique(x, return_inverse=True)

    def noise(n):
        return rng.standard_t(3, n) / 3**0.5 if family is heavy_tails else rng.normal(size=n)

    errors = noise(len(x))
    if family is shared_errors:
        errors = 0.2 * errors + 0.98 * noise(len(levels))[owners]
    y = curve(x) + sigma(curve(x)) * errors
    places = np.sort(rng.uniform(0, len(levels) - 1, NEW_ROWS))
    new = np.interp(places, np.arange(len(levels)), levels)
    new = new[(new < 2) | (new > 8)] if family is gapped else new
    for row in rng.integers(1, len(x) - 1, rng.integers(1, 3) * (family is typed)):
        column, factor = [(y, 10), (y, 1.3), (y, -1), (x, 10)][rng.integers(4)]
        column[row] *= factor
    truth = curve(new)
    return x, y, new, truth, sigma(truth), truth + sigma(truth) * noise(len(new))


def measure(family, seed):
    x, y, new, truth, sigma, readings = draw(family, np.random.default_rng(seed))
    start = time.process_time()
    model = polyridge.fit(x, y)
    seconds, plain = (
        time.process_time() - start,
        polyridge.fit(x, y, penalty="smooth", nested=False),
    )
    errors = [np.sqrt(np.mean(((own.predict(new) - truth) / sigma) ** 2)) for own in (model, plain)]
    lower, upper = model.interval(new)
    inside = (lower <= readings) & (readings <= upper)
    departs = any(not (own.flag or "").startswith("--groups") for own in model.choices)
    low_end = inside[: len(new) // 5].mean()
    return *errors, inside.mean(), low_end, not departs, bool(model.set_aside), seconds


def main():
    warnings.simplefilter("ignore")
    draws, first = (int(own) for own in [*sys.argv[1:3], *("20", "0")[len(sys.argv) - 1 :]])
    print(
        "| Family | Error | Plain | Worst | Covered | Low end | Stays plain | Sets aside | Time |"
    )
    print("| --- " * 9 + "|")
    for family in (own for own in FAMILIES if own.__name__ in sys.argv[3:] or not sys.argv[3:]):
        found = np.array([measure(family, seed) for seed in range(first, first + draws)]).T
        errors = [*np.exp(np.log(found[:2]).mean(axis=1)), found[0].max()]
        cells = [f"{own:.3g}" for own in errors] + [f"{own:.1%}" for own in found[2:6].mean(axis=1)]
        print(f"| {family.__name__} | {' | '.join(cells)} | {np.median(found[6]):.2f} s |")


if __name__ == "__main__":
    main()
