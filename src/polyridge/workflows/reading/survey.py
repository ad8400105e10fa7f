"""Learn what the encoder needs of the training rows: levels, their products, and fill values."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from ...errors import DataError
from ...features.columns import BLANK, Batch, Feature, Labels, with_blank_level
from ...features.encoder import Encoder
from ...features.filling import PairSums
from ...features.indicators import Indicators
from ...settings import MAX_DEGREE
from ...tables import MAX_LEVELS, Piece, Reading
from ...terms.polynomial.terms import PAIR_BUDGET, Shape
from .columns import Columns, RowCounts, numbers_of
from .passes import Passes
from .split import Side

# A level, as its feature's place and its text.
Level = tuple[int, str]
# Where blanks are filled, a number or a date is counted as having one of these two levels.
_PRESENCE = ("present", BLANK)
# With more numbers than this, blanks take the mean: the sums over pairs would pass 128 MB.
_MOST_PAIRED = 2000
# An automatic fit keeps this many levels of a category, and takes the rarer ones for new.
_MOST_KEPT_LEVELS = 20_000
# A mean has the first number of digits, or up to the second if an offset takes up so many that
# its range would be left with fewer than the third.
_MEAN_DIGITS, _MOST_MEAN_DIGITS, _RANGE_DIGITS = 10, 15, 4


@dataclass
class _Levels:
    """The weight of each level, and the rows that hold each level and each pair of them.

    totals: for the place of a number or a date, the sum of its values.
    pairs: the sums of the features that are `_paired`.
    """

    weights: dict[Level, float] = field(default_factory=dict)
    rows: Counter[tuple[Level, ...]] = field(default_factory=Counter)
    totals: dict[int, float] = field(default_factory=dict)
    pairs: PairSums | None = None

    def merge(self, other: "_Levels") -> "_Levels":
        weights, totals = _added(self.weights, other.weights), _added(self.totals, other.totals)
        mine, theirs = self.pairs, other.pairs
        pairs = mine.merge(theirs) if mine and theirs else mine or theirs
        return _Levels(weights, self.rows + other.rows, totals, pairs)

    def of(self, place: int) -> dict[str, float]:
        return {text: weight for (own, text), weight in self.weights.items() if own == place}


def _added(first: dict[Any, float], second: dict[Any, float]) -> dict[Any, float]:
    return {key: first.get(key, 0) + second.get(key, 0) for key in first | second}


def survey(
    side: Side, pieces: Sequence[Piece], passes: Passes, automatic: bool
) -> tuple[Encoder, Shape]:
    """The complete encoder, and the rules for its terms. Text, or filling, costs a pass."""
    encoder = side.columns.encoder
    if not encoder.fills_blanks and all(feature.kind != "text" for feature in encoder.features):
        return encoder, Shape.numeric(len(encoder.features))
    found = passes.run("Surveying columns", pieces, partial(_count, side, automatic), _Levels.merge)
    found = _within_limit(found, encoder.features, automatic)
    ranges = {}
    if found.pairs:
        ends = zip(found.pairs.lower.tolist(), found.pairs.upper.tolist(), strict=True)
        ranges = dict(zip(_paired(encoder), ends, strict=True))
    features = tuple(
        _completed(own, place, found, ranges.get(place), automatic)
        for place, own in enumerate(encoder.features)
    )
    if found.pairs:
        features = _with_slopes(features, found.pairs, ranges)
    encoder = replace(encoder, features=features)
    inputs: dict[Level, int] = {}
    firsts = Indicators(encoder).owners.searchsorted(np.arange(len(features))).tolist()
    for place, (feature, first) in enumerate(zip(features, firsts, strict=True)):
        inputs |= {(place, text): first + at for at, text in enumerate(feature.levels[1:])}
        inputs |= {(place, BLANK): first + 1} if feature.marks_blanks else {}

    sizes = Counter(place for place, _ in found.weights)
    # A product that is always 0, or equal to one of its factors, says nothing new.
    pairs = frozenset(
        (inputs[pair[0]], inputs[pair[1]])
        for pair, n_rows in found.rows.items()
        if len(pair) == 2
        and all(level in inputs and n_rows < found.rows[level,] for level in pair)
        and _few_products(*(sizes[place] for place, _ in pair))
    )
    caps = tuple(1 if indicator else MAX_DEGREE for indicator in Indicators(encoder).marks)
    return encoder, Shape(caps, frozenset(inputs.values()), pairs)


def _paired(encoder: Encoder) -> list[int]:
    """The places of the features that may fill one another's blanks."""
    places = [place for place, own in enumerate(encoder.features) if own.kind == "number"]
    return places if encoder.fills_blanks and len(places) <= _MOST_PAIRED else []


def _with_slopes(
    features: Sequence[Feature], pairs: PairSums, ranges: dict[int, tuple[float, float]]
) -> tuple[Feature, ...]:
    places, changed = list(ranges), list(features)
    fills = np.array([features[place].fill for place in places])
    wanted = np.array([features[place].marks_blanks for place in places])
    for at, found in pairs.slopes(fills, wanted).items():
        place, slopes = places[at], tuple((places[k], slope) for k, slope in found.items())
        changed[place] = replace(features[place], fill_slopes=slopes, fill_range=ranges[place])
    return tuple(changed)


def _completed(
    feature: Feature, place: int, found: _Levels, ends: tuple[float, float] | None, automatic: bool
) -> Feature:
    weights = found.of(place)
    if feature.kind == "text":
        total = sum(weights.values())
        # Rounded, so that the order in which weights were added cannot break a tie.
        levels = sorted(weights, key=lambda text: (-round(weights[text] / total, 12), text))
        shares = tuple(weights[text] / total for text in levels)
        return replace(feature, levels=tuple(levels), shares=shares)
    if not weights:
        return feature
    if not (n_present := found.rows[(place, _PRESENCE[0]),]):
        if automatic:
            return replace(feature, fill=1.0)  # A constant, which no term will use.
        raise DataError(f"{feature.name!r} is blank in every training row. Leave it out.")
    mean = found.totals[place] / n_present
    # To a number of digits that is short to write, and that the order of the sums cannot change.
    digits = _MEAN_DIGITS
    if ends and (offset := abs(mean) / (ends[1] - ends[0] or np.inf)) > 1:
        digits = int(np.clip(np.log10(offset) + 2 + _RANGE_DIGITS, digits, _MOST_MEAN_DIGITS))
    mean = round(mean, 6) if feature.kind == "date" else float(f"{mean:.{digits}g}")
    return replace(feature, fill=mean, marks_blanks=BLANK in weights)


def _few_products(n_first: int, n_second: int) -> bool:
    return (n_first - 1) * (n_second - 1) <= PAIR_BUDGET


def _count(side: Side, automatic: bool, piece: Piece, place: int, reading: Reading) -> _Levels:
    found, paired = _Levels(), [side.columns.names[at] for at in _paired(side.columns.encoder)]
    for batch in side.batches(piece, place, reading, RowCounts()):
        texts, totals = _as_labels(side.columns, batch)
        new = _Levels(totals=totals)
        if paired:
            new.pairs = PairSums.of(np.array([numbers_of(batch[name]) for name in paired]))
        for at, column in texts.items():
            levels = [(at, text) for text in column.levels]
            weights = np.bincount(column.codes, side.columns.given_weights(batch))
            new.weights.update(zip(levels, weights.tolist(), strict=True))
            counts = np.bincount(column.codes).tolist()
            new.rows.update({(level,): n for level, n in zip(levels, counts, strict=True)})
        # Past the budget of pairs, no product of indicators would be used.
        for (a, first), (b, second) in combinations(texts.items(), 2):
            width = len(second.levels)
            if len(texts) ** 2 <= 2 * PAIR_BUDGET and _few_products(len(first.levels), width):
                joint = np.bincount(first.codes * width + second.codes)
                for code in np.flatnonzero(joint).tolist():
                    pair = (a, first.levels[code // width]), (b, second.levels[code % width])
                    new.rows[pair] = int(joint[code])
        found = _within_limit(found.merge(new), side.columns.encoder.features, automatic)
    return found


def _as_labels(columns: Columns, batch: Batch) -> tuple[dict[int, Labels], dict[int, float]]:
    """By place: the levels of each feature that has some, and the sum of each that is filled."""
    texts, totals, fills = {}, {}, columns.encoder.fills_blanks
    for at, column in enumerate(batch[name] for name in columns.names):
        if isinstance(column, Labels):
            texts[at] = _in_use(with_blank_level(column) if fills else column)
        elif fills:
            texts[at] = _in_use(Labels(np.isnan(column).astype(np.int32), _PRESENCE))
            totals[at] = float(np.nansum(column))
    return texts, totals


def _in_use(column: Labels) -> Labels:
    """The column without the levels that none of its rows holds."""
    used = np.bincount(column.codes, minlength=len(column.levels)) > 0
    codes = (used.cumsum() - 1).astype(np.int32)[column.codes]
    return Labels(codes, tuple(column.levels[code] for code in np.flatnonzero(used)))


def _within_limit(found: _Levels, features: Sequence[Feature], automatic: bool) -> _Levels:
    for place, n_levels in Counter(place for place, _ in found.weights).items():
        if n_levels > MAX_LEVELS and not automatic:
            raise DataError(
                f"The column {features[place].name!r} holds at least {n_levels:,} different texts, "
                f"and a plain polynomial takes {MAX_LEVELS:,}. Leave it out of --features, join "
                "its rarer levels, or name no degree, η or penalty."
            )
        if n_levels > _MOST_KEPT_LEVELS:
            weights = found.of(place)
            for text in sorted(weights, key=lambda text: (-weights[text], text))[
                _MOST_KEPT_LEVELS:
            ]:
                del found.weights[place, text], found.rows[(place, text),]
    return found
