"""Back-calculate each standard from its own reading, and compare that with its stated value."""

from dataclasses import dataclass

import numpy as np

from ...sums.rows import Rows
from ...support.arrays import Floats
from ..predictor import Predictor
from ..scores import Keyed
from .inverse import Measurement, invert_rows


@dataclass(frozen=True)
class Recovery(Keyed):
    """A standard's row from 1, its stated x, the x that its reading gives, and 100·that / x."""

    row: int
    x: float
    back_calculated: float
    recovery: float


def has_recovery(predictor: Predictor) -> bool:
    """Whether the model has one feature, and that is a number."""
    return [feature.kind for feature in predictor.features] == ["number"]


@np.errstate(all="ignore")
def recovered(predictor: Predictor, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The x that each reading y gives, and that in percent of the stated x.

    Both are NaN where a reading has no solution or several, and the second also where x is 0.
    """
    found = invert_rows(predictor.unguarded(), 0, [], y, Measurement()).solution
    return found, np.where(x == 0, np.nan, 100 * found / x)


def recoveries(predictor: Predictor, rows: Rows | None) -> list[Recovery]:
    """For those of a result's `train_sample` that have one, in the table's order."""
    if rows is None or not has_recovery(predictor):
        return []
    encoder = predictor.encoder
    x = np.where(rows.x[1:].any(axis=0), np.nan, encoder.decode(0, rows.x))
    found, percent = recovered(predictor, x, encoder.decode_target(rows.y))
    columns = [
        own[np.isfinite(percent)].tolist()
        for own in (rows.positions_or_places() + 1, x, found, percent)
    ]
    return [Recovery(*own) for own in sorted(zip(*columns, strict=True))]


def worst_recovery(predictor: Predictor, rows: Rows, set_aside: tuple[int, ...]) -> Recovery | None:
    """The one furthest from 100%, among the rows that the fit kept."""
    aside = set(set_aside)
    kept = (own for own in recoveries(predictor, rows) if own.row not in aside)
    return max(kept, key=lambda own: abs(own.recovery - 100), default=None)
