"""Find a table's replicates, exact or near, and fit each batch of them as one row."""

from dataclasses import replace

import numpy as np

from ..model.fit_result import Chosen
from ..sums.row_sample import SAMPLE_ROWS
from ..sums.rows import Rows
from ..support.arrays import Floats, Ints
from ..validation.scores import HeldOut
from .choice import Choice, Procedure
from .curves.points import ROWS_PER_POINT
from .task import Task

# With fewer batches, holding one out would extrapolate, as at the corner of a factorial design.
_FEWEST_BATCHES = 12
# Batches are made about equal in size. Ties by chance pile up unevenly, with a standard deviation
# above this share of their mean, and new rows will have the same ties.
_MOST_UNEVEN = 0.75
# A near replicate is this many times nearer than any row of another batch, for half of the rows.
_CLOSER = 3
# That is looked for among so many neighbours, of about so many rows.
_NEIGHBOURS, _PROBES = 64, 100
# Rows form families if leaving out one feature leaves at most this share of the distinct points.
# Fewer families than the last number are the levels of a design, which new rows will repeat.
_FAMILY_SHARE, _FEWEST_FAMILIES = 2 / 3, 20
# By chance alone, the other features may leave at most this many rows to a combination.
_CHANCE_TIES = 1.05


def in_batches(procedure: Procedure, task: Task) -> Choice:
    """Replicates may share an error, which a fit to all of them would take for the truth."""
    rows = task.data.held
    owners = None if rows is None or len(rows) > SAMPLE_ROWS else _batches(task, rows)
    if rows is None or owners is None:
        return procedure(task)
    weights, counts = rows.weights_or_ones(), np.bincount(owners)
    totals = np.bincount(owners, weights)
    # About each batch's first row, so that equal values keep every digit.
    means, values = rows[np.unique(owners, return_index=True)[1]], np.vstack([rows.x, rows.y])
    firsts = np.vstack([means.x, means.y])
    firsts += [np.bincount(owners, weights * own) / totals for own in values - firsts[:, owners]]
    means = replace(means, x=firsts[:-1], y=firsts[-1])
    means = means if rows.weights is None else replace(means, weights=totals / counts)
    choice = procedure(task.on(task.data.of_rows(means)))
    with np.errstate(all="ignore"):
        own = task.encoded(choice.task.encoder)
    if not (np.isfinite(own.data.sample.x).all() and np.isfinite(own.data.sample.y).all()):
        # The means allowed a scale that some of the rows do not.
        settings = replace(task.settings, left_open=task.settings.left_open - {"transform"})
        return in_batches(procedure, replace(task, settings=settings))
    why = (
        f"The rows are {len(counts):,} batches of replicates. Each was fitted by its mean and held "
        "out whole, so the errors are those of a new batch."
    )
    choice = _for_all_rows(choice, own, owners)
    return replace(choice, together=owners, chosen=(*choice.chosen, Chosen(None, why)))


def _for_all_rows(choice: Choice, task: Task, owners: Ints) -> Choice:
    """A new row has the error of a batch's mean, and its own about that mean."""
    fit, means, rows = choice.fit, choice.task.data.sample, task.data.sample
    fitted, at_means = fit.expansion(rows.x), fit.expansion(means.x)

    def size(values: Floats) -> float:
        return float(np.hypot.reduce(values * np.sqrt(shares)))

    shares = rows.weights_or_ones() / task.data.total_weight
    within = size(rows.y - fitted - (means.y - at_means)[owners])
    left = max(len(means) - fit.freedom, 1)
    between, freedom = fit.noise or (fit.rmse * (len(means) / left) ** 0.5, left)
    sigma = float(np.hypot(between, within))
    factor = fit.factor * (len(rows) / len(means)) ** 0.5 * (between / sigma if sigma else 1)
    rmse, noise = size(rows.y + fit.bias - fitted), (sigma, freedom)
    fit = replace(fit, domain=task.domain, factor=factor, rmse=rmse, noise=noise)
    cv = choice.cv and HeldOut(fitted + (choice.cv.predictions - at_means)[owners])
    about = choice.degree, choice.eta, choice.penalty, choice.n_folds
    return Choice(task, fit, *about, cv, chosen=choice.chosen, notes=choice.notes)


def _batches(task: Task, rows: Rows) -> Ints | None:
    """The number of each row's batch, if the rows come in batches."""
    coded, owners = task.encoder.coded, _points(rows.x)
    if coded.all() or owners.max() < _FEWEST_BATCHES:
        return None
    # In a full design, new rows fall in the same cells as the old.
    n_cells = np.prod([float(len(np.unique(column))) for column in rows.x[:8]])
    if not _are_batches(owners) or n_cells <= 2 * (owners.max() + 1):
        u = task.domain.mapped(rows.x)
        u = (u - u.mean(axis=1, keepdims=True)) / (u.std(axis=1, keepdims=True) + 1e-300)
        # Rows of different levels are as far apart as any.
        near = _near_replicates(np.where(coded[:, None], 10 * rows.x, u), owners)
        if near is None or not _are_batches(near):
            return None
        # With a single number that varies among settings of the others, these are no replicates.
        return near if not _spans_a_feature(u, near) else None
    return owners


def _points(x: Floats) -> Ints:
    """A number for each row. It is the same for equal rows, whatever their order."""
    return np.unique(Rows(x, np.zeros(x.shape[1])).keys(0), return_inverse=True)[1]


def _are_batches(owners: Ints) -> bool:
    counts = np.bincount(owners)
    even = counts.std() <= _MOST_UNEVEN * counts.mean()
    return bool(even and _FEWEST_BATCHES <= len(counts) <= len(owners) / ROWS_PER_POINT)


def _near_replicates(u: Floats, points: Ints) -> Ints | None:
    """Join the points within a radius at which the distances to most points' neighbours jump."""
    u = u[:, np.unique(points, return_index=True)[1]]
    squares = np.square(u).sum(axis=0)

    def distances(of: slice) -> Floats:
        return np.asarray((squares[of, None] + squares - 2 * u[:, of].T @ u).clip(0) ** 0.5)

    nearest = np.sort(distances(slice(None, None, len(squares) // _PROBES + 1)))
    nearest = nearest[:, 1 : 2 + min(_NEIGHBOURS, len(squares) // _FEWEST_BATCHES * 2)]
    radii = np.quantile(nearest[:, 0], 0.25).clip(1e-6) * 1.2 ** np.arange(40)
    n_inside, n_near = (
        (nearest <= own[:, None, None]).sum(axis=2) for own in (radii, _CLOSER * radii)
    )
    parted = ((n_inside > 0) & (n_inside == n_near) & (n_near < nearest.shape[1])).mean(axis=1)
    if parted.max() < 0.5:
        return None
    radius, owners = radii[parted.argmax()] * _CLOSER**0.5, np.full(len(squares), -1)
    for at in range(len(owners)):
        if owners[at] < 0:
            owners[(distances(slice(at, at + 1))[0] <= radius) & (owners < 0)] = owners[at] = at
    return np.unique(owners, return_inverse=True)[1][points]


def _spans_a_feature(u: Floats, owners: Ints) -> bool:
    """Whether a batch's rows differ in some feature by a good part of its standard deviation."""
    counts = np.bincount(owners)
    spreads = [np.std(own - (np.bincount(owners, own) / counts)[owners]) for own in u]
    return bool(max(spreads) > 1 / (2 * _CLOSER))


def families(task: Task) -> tuple[int, Ints] | None:
    """The one feature in which many rows differ from others, and each row's family, if so."""
    x, owners, n_features = task.data.sample.x, task.encoder.owners, len(task.encoder.features)
    most = _FAMILY_SHARE * (_points(x).max() + 1)
    # Two features that each tell most rows apart leave no room for families.
    if n_features < 3 or sum(len(np.unique(column)) > most for column in x) > 1:
        return None
    found = [(at, _points(x[owners != at])) for at in range(n_features)]
    found = [(at, own) for at, own in found if _FEWEST_FAMILIES <= own.max() + 1 <= most]
    # In a full factorial design that holds of every feature, and none of them is special.
    if not 0 < 2 * len(found) <= n_features:
        return None
    at, own = min(found, key=lambda pair: pair[1].max())
    # Features of few values repeat by chance, as they would in any order.
    shuffled = np.random.default_rng(0).permuted(np.sort(x[owners != at]), axis=1)
    return (at, own) if len(own) < _points(shuffled).max() * _CHANCE_TIES else None
