"""The rows on which an export is compared with the model."""

import numpy as np

from ..features.columns import BLANK, Labels, Values
from ..features.transforms import restored
from ..model.predictor import Predictor
from ..model.rewriting import points_in_range

# Rows outside the range go so many half-widths past an end: clear of rounding, and not too far.
_REACH = 1e-3, 1.0
# A transform there and back rounds, so its probes stay this share of a half-width from the ends.
_MARGIN = 1e-9
# The share of cells that are blank, where blanks are filled.
_BLANK_SHARE = 0.1
# This many rows are given over to values that have no prediction.
_REFUSED_ROWS = 8


def probes(predictor: Predictor, n_rows: int, outside: bool = False) -> list[Values]:
    """A column for each feature, the same at every call.

    With `outside`, many values lie past an end, and some are blank, undefined or never seen.
    """
    random, encoder, domain = np.random.default_rng(1), predictor.encoder, predictor.domain
    points = points_in_range(predictor, n_rows)
    columns: list[Values] = []
    for feature, at in zip(predictor.features, encoder.firsts.tolist(), strict=True):
        blank = random.random(n_rows) < _BLANK_SHARE * encoder.fills_blanks
        spoiled = random.integers(_REFUSED_ROWS, size=2)
        blank[spoiled[0]] |= outside
        if feature.kind == "text":
            codes = points[at].astype(np.int32)
            codes[outside & (random.random(n_rows) < _BLANK_SHARE)] = len(feature.levels)
            codes[blank & (outside or BLANK in feature.levels)] = -1
            columns.append(Labels(codes, (*feature.levels, max(feature.levels, key=len) + "?")))
            continue
        margin = _MARGIN * domain.half[at] if feature.transform else 0
        x = points[at].clip(domain.lower[at] + margin, domain.upper[at] - margin)
        if outside:
            steps = random.choice([-1, 1], n_rows) * (1 + random.uniform(*_REACH, n_rows))
            x = np.where(
                random.random(n_rows) < 0.5, domain.centre[at] + domain.half[at] * steps, x
            )
        x = restored(feature.transform, x)
        x[~np.isfinite(x)] = restored(feature.transform, domain.centre[at : at + 1])[0]
        if outside and feature.transform:
            x[spoiled[1]] = -feature.transform.shift - random.integers(2)
        columns.append(np.where(blank, np.nan, x))
    return columns
