"""Turn a batch of features into the polynomial's inputs."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import numpy as np

from ..support.arrays import Flags, Floats
from .columns import Feature, Labels, Values


def encode(features: Sequence[Feature], columns: Sequence[Values]) -> tuple[Floats, Flags]:
    """x, (n_inputs, n_rows) with NaN for missing, and which rows hold a level never seen.

    Such a level takes each indicator's mean. No term holds two indicators of one feature, so
    its prediction is the mean of the predictions for the known levels, weighted by their shares.
    """
    parts = []
    unseen = np.zeros(len(columns[0]), dtype=bool)
    for feature, column in zip(features, columns, strict=True):
        if not isinstance(column, Labels):
            parts.append(column[None])
            continue
        known = {level: place for place, level in enumerate(feature.levels)}
        n_known = len(known)
        # After the known levels come the unseen one and, where the code -1 finds it, the missing.
        table = np.column_stack([np.eye(n_known), feature.shares, np.full(n_known, np.nan)])
        places = np.array([*(known.get(level, n_known) for level in column.levels), -1])
        rows = places[column.codes]
        parts.append(table[1:].take(rows, axis=1))
        unseen |= rows == n_known
    return parts[0] if len(parts) == 1 else np.concatenate(parts), unseen


def owners(features: Sequence[Feature]) -> list[Feature]:
    """The feature that each input comes from."""
    return [feature for feature in features for _ in feature.inputs]


def written(value: float, feature: Feature, within: float = 0) -> str:
    """A value of a numeric or date feature as a person would write it, to `within` if given."""
    if within:
        value = round(float(value), -int(np.floor(np.log10(within))))
    if feature.kind == "date":
        try:
            moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=round(value * 86400))
        except OverflowError:
            return f"{value:.6g} days from 1970"
        return moment.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")
    return f"{value + 0.0:.12g}"
