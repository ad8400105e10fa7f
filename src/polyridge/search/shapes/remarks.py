"""What a user should know about a shaped curve that was found."""

from collections.abc import Iterator

import numpy as np

from ...sums.training_data import TrainingData
from ...support.note import Note
from ...validation.scores import HeldOut
from .candidate import Candidate
from .demands import Demands
from .tolerance import Toleranced

# The rows vouch for the tolerance between them if they leave the true value within twice that.
_DOUBT = 2
# Noise alone leaves several times as much. That is allowed for from this many rows a coefficient.
_NOISY_DOUBT, _FEW_ROWS_EACH = 10, 3
# New rows miss a minimax curve about as often as it has coefficients in rows, and rarely by much.
# A remark is made if this share of the held-out rows miss by half as much again as the tolerance.
_MISSED_SHARE, _CLEAR_MISS, _FEWEST_MISSED = 0.1, 1.5, 3
# Rows go against a direction if their correlation with the feature is this far the other way.
_AGAINST = -0.3


def tolerance_remarks(
    found: Toleranced, data: TrainingData, nested: HeldOut | None
) -> Iterator[Note]:
    demands, corridor = found.demands, found.corridor
    decode = demands.encoder.decode_target
    tolerance = demands.tolerance_at(decode(corridor.low))
    tolerance = np.interp(
        range(len(corridor)), at := np.flatnonzero(corridor.measured), tolerance[at]
    )
    with np.errstate(invalid="ignore"):
        spans = np.abs(decode(corridor.high) - decode(corridor.low))
    doubts = np.where(corridor.measured | ~np.isfinite(spans), 0, spans / 2)
    owners = found.best.curves.curve(found.best.vector).owners(corridor.x)
    rows_each = np.bincount(owners, corridor.measured)[owners] / (
        np.array(found.best.curves.degrees)[owners] + 1
    )
    doubts *= doubts > tolerance * np.where(rows_each < _FEW_ROWS_EACH, _DOUBT, _NOISY_DOUBT)
    if demands.one_input and doubts.any():
        place = demands.written(corridor.x[0, doubts.argmax()])
        yield Note("sparse_for_tolerance", place=place, doubt=doubts.max())
    elif nested is not None:
        y = decode(data.sample.y)
        misses = np.abs(decode(nested.predictions) - y) / demands.tolerance_at(y)
        count, n_rows = int((misses > _CLEAR_MISS).sum()), int((misses >= 0).sum())
        if count >= max(_FEWEST_MISSED, _MISSED_SHARE * n_rows):
            miss = f"{_CLEAR_MISS * (demands.settings.tolerance or 0):g}{demands.tolerance_unit}"
            yield Note("noisy_for_tolerance", count=count, n_rows=n_rows, miss=miss)


def direction_remarks(winner: Candidate, data: TrainingData, demands: Demands) -> Iterator[Note]:
    rows, direction = data.sample, demands.settings.monotone
    if direction is None or not (np.ptp(rows.x[0]) and np.ptp(rows.y)):
        return
    u = data.domain.mapped(np.vstack([rows.x, rows.y]))
    if demands.direction * np.asarray(np.corrcoef(u))[0, 1] < _AGAINST:
        other = "decreasing" if direction == "increasing" else "increasing"
        yield Note("against_direction", found=other, asked=direction)
