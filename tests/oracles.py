"""Right answers that share no code with polyridge: exact fractions, and plain refits by NumPy."""

from fractions import Fraction
from math import prod

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.polynomial.chebyshev import chebvander


def as_matrix(X):
    return np.asarray(X, dtype=float).reshape(len(X), -1)


def exact_ridge(X, y, powers, eta=0.0, weights=None):
    """The raw coefficients that minimise J under the raw penalty, in exact arithmetic."""

    def exact(value):
        return fmpq(*float(value).as_integer_ratio())

    powers = np.asarray(powers).tolist()
    weights = [exact(w) for w in (np.ones(len(y)) if weights is None else weights)]
    rows = [
        [
            prod((exact(v) ** k for v, k in zip(row, term, strict=True)), start=fmpq(1))
            for term in powers
        ]
        for row in as_matrix(X)
    ]
    weighted = fmpq_mat([[w * v for v in row] for w, row in zip(weights, rows, strict=True)])
    system = weighted.transpose() * fmpq_mat(rows)
    for j, term in enumerate(powers):
        system[j, j] += 2 * sum(weights) * exact(eta) * int(any(term))
    solution = system.solve(weighted.transpose() * fmpq_mat([[exact(v)] for v in y]))
    return np.array([float(Fraction(int(v.p), int(v.q))) for v in solution.entries()])


def design(X, powers, penalty, intercept=True, weights=None):
    """The penalty's own terms, without the constant, with the ranges and scales of all rows."""
    X, powers = as_matrix(X), np.array([term for term in powers if any(term)], dtype=int)
    if not len(powers):
        return np.empty((len(X), 0))
    if penalty != "smooth":
        terms = np.prod(X[:, None, :] ** powers, axis=2)
        if penalty == "raw":
            return terms
        mean = np.average(terms, axis=0, weights=weights)
        return terms / np.sqrt(np.average((terms - mean) ** 2, axis=0, weights=weights))
    X = X if intercept else np.vstack([X, 0 * X[0]])
    u = (2 * X - X.min(axis=0) - X.max(axis=0)) / np.ptp(X, axis=0)
    table = chebvander(u, powers.max())
    terms = np.prod([table[:, f, powers[:, f]] for f in range(X.shape[1])], axis=0)
    terms = terms / 2.0 ** powers.sum(axis=1)
    return terms if intercept else terms[:-1] - terms[-1]


def refit(terms, y, weights, train, eta, intercept=True, total_weight=None):
    """Predictions at all rows from the fit that minimises J on the rows `train`."""
    w = weights[train]
    offset = np.average(terms[train], axis=0, weights=w) * intercept if terms.size else 0
    mean = np.average(y[train], weights=w) * intercept
    ridge = np.sqrt(2 * eta * (total_weight or w.sum())) * np.eye(terms.shape[1])
    system = np.vstack([np.sqrt(w)[:, None] * (terms[train] - offset), ridge])
    right = np.append(np.sqrt(w) * (y[train] - mean), np.zeros(len(ridge)))
    return mean + (terms - offset) @ np.linalg.lstsq(system, right, rcond=1e-13)[0]


def held_out_rmse(terms, y, weights, folds, eta, intercept=True, total_weight=None):
    predictions = np.empty(len(y))
    for fold in np.unique(folds):
        held = folds == fold
        predictions[held] = refit(terms, y, weights, ~held, eta, intercept, total_weight)[held]
    return np.sqrt(np.average((predictions - y) ** 2, weights=weights))


def wavy(n_rows, n_features=1, noise=0.1, seed=0):
    """A smooth surface over the unit cube, and noise."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n_rows, n_features))
    return X, np.sin(5 * X[:, 0]) + X[:, -1] * X.sum(axis=1) + noise * rng.normal(size=n_rows)


def ishigami(n_rows, seed=0):
    X = np.random.default_rng(seed).uniform(-np.pi, np.pi, (n_rows, 3))
    return X, np.sin(X[:, 0]) * (1 + 0.1 * X[:, 2] ** 4) + 7 * np.sin(X[:, 1]) ** 2


def coverage_by_fifth(model, X, y):
    """The share of rows within their 95% interval, in each fifth of the predictions."""
    lower, upper = model.interval(X)
    fifths = np.argsort(np.argsort(model.predict(X))) * 5 // len(y)
    return np.bincount(fifths, (lower <= y) & (y <= upper)) / np.bincount(fifths)
