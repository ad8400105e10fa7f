"""The rows on which an equation or an export is compared with the model."""

import numpy as np

from ..features.columns import BLANK, Feature, Labels, Values
from ..features.transforms import restored
from ..model.predictor import Predictor
from ..support.arrays import Floats

# Rows outside the range go this many half-widths past an end, at most.
_REACH = 1.0
# A transform there and back rounds, so its probes stay this share of a half-width from the ends.
_MARGIN = 1e-9
# The share of cells that are blank, where blanks are filled.
_BLANK_SHARE = 0.1
# This many rows are given over to values that have no prediction.
_REFUSED_ROWS = 8


def probes(predictor: Predictor, n_rows: int, outside: bool = False) -> list[Values]:
    """A column for each feature, the same at every call.

    Numbers crowd towards the ends of their piece, where errors peak, and some lie on the ends.
    With `outside`, many lie past an end, and some are blank, undefined or a level never seen.
    """
    random, encoder = np.random.default_rng(0), predictor.encoder
    columns: list[Values] = []
    for feature, at in zip(predictor.features, encoder.firsts.tolist(), strict=True):
        blank = random.random(n_rows) < _BLANK_SHARE * encoder.fills_blanks
        spoiled = random.integers(_REFUSED_ROWS, size=2)
        blank[spoiled[0]] |= outside
        if feature.kind == "text":
            known = [level for level in feature.levels if level != BLANK]
            levels = (*known, *[max(feature.levels, key=len) + "?"] * (outside or not known))
            codes = (random.permutation(n_rows) % len(levels)).astype(np.int32)
            codes[blank & (outside or BLANK in feature.levels)] = -1
            columns.append(Labels(codes, levels))
            continue
        x = _numbers(predictor, feature, at, random, n_rows, outside)
        if outside and feature.transform:
            x[spoiled[1]] = -feature.transform.shift - random.integers(2)
        columns.append(np.where(blank, np.nan, x))
    return columns


def _numbers(
    predictor: Predictor,
    feature: Feature,
    at: int,
    random: np.random.Generator,
    n_rows: int,
    outside: bool,
) -> Floats:
    ranges = [piece.basis.domain for piece in predictor.pieces]
    ends = np.array(
        [(own.lower[at], own.upper[at], own.centre[at], own.half[at]) for own in ranges]
    )
    lower, upper, centre, half = ends[np.arange(n_rows) % len(ends)].T
    u = 1.01 * np.cos(random.uniform(0, np.pi, n_rows))
    margin = _MARGIN * half if feature.transform else 0
    x = np.clip(centre + half * u, lower + margin, upper - margin)
    if outside:
        steps = np.sign(u) * (1 + random.uniform(0, _REACH, n_rows))
        far = predictor.domain.centre[at] + predictor.domain.half[at] * steps
        x = np.where(random.random(n_rows) < 0.5, far, x)
    return restored(feature.transform, x)
