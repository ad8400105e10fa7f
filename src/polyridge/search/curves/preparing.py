"""Take a task's rows, all of them, to the scales, the weights and the rows that were chosen."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...sums.rows import Rows
from ...support.arrays import Ints
from ..task import Recoding, Task
from .bad_rows import misses
from .points import Points
from .score import Curve

# Beside a sample with bad rows, any other row is bad if it misses by this many times its worst.
_MOST_RATIO = 4


def bad_positions(task: Task, curve: Curve, rows: Rows, points: Points) -> Ints:
    """Those of the `rows` that the curve was not fitted to, and of a long table's like them."""
    kept = np.isin(points.places, curve.frame.points.places)
    found = rows.positions_or_places()[points.places[~kept]]
    if len(rows) >= task.data.n_rows or kept.all():
        return np.sort(found)
    sizes = misses(curve, points, kept)
    most = np.sqrt(sizes[kept].max() * max(sizes[~kept].min(), sizes[kept].max()))
    most = min(most, _MOST_RATIO * sizes[kept].max())
    x, far = curve.frame.points.x, points.x[~kept]
    # Where the farthest x was bad, the rows that are halfway to it are bad too.
    reach = [(x[end] + far[end]) / 2 if not kept[end] else x[end] for end in (0, -1)]
    scanned = task.data.scan(partial(_beyond, curve, most, *reach), np.append)
    return np.union1d(found, scanned)


def prepared(task: Task, curve: Curve, aside: Ints) -> Task:
    scales, encoder = curve.frame.scales, task.encoder
    feature = replace(encoder.features[0], transform=scales.x or encoder.features[0].transform)
    target = scales.y or encoder.target_transform
    encoder = replace(encoder, features=(feature,), target_transform=target)
    if not (scales.law or len(aside)):
        return task.encoded(encoder)
    data = task.data.adjusted(_Preparation(aside, curve, Recoding(task.encoder, encoder)))
    data = replace(data, target_transform=target, chosen_weights=scales.law is not None)
    return replace(task.on(data), encoder=encoder, weighting=scales.law or task.weighting)


@dataclass(frozen=True, eq=False)
class _Preparation:
    """It can be sent to a worker."""

    aside: Ints
    curve: Curve
    recoding: Recoding

    def __call__(self, rows: Rows) -> Rows:
        rows = rows[~np.isin(rows.positions_or_places(), self.aside)]
        recoded, frame = self.recoding(rows), self.curve.frame
        if frame.scales.law is None:
            return recoded
        level = None if frame.level is None else self.curve.decoded(self.curve.at(recoded.x[0])[0])
        return replace(recoded, weights=frame.law_weights(rows.x[0], level))


def _beyond(curve: Curve, most: float, lower: float, upper: float, rows: Rows) -> Ints:
    places = np.arange(len(rows))
    points = Points(rows.x[0], rows.y, rows.weights_or_ones(), places, places)
    far = (points.x < lower) | (points.x > upper)
    return rows.positions_or_places()[far | (misses(curve, points, places < 0) > most)]
