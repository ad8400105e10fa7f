"""Find the levels of the text features, and which of their products are worth a term."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations

import numpy as np

from ..errors import DataError
from ..features.columns import Feature, Labels
from ..features.encoder import owners
from ..polynomial.terms import PAIR_BUDGET, Shape
from ..settings import MAX_DEGREE
from ..tables import MAX_LEVELS, Piece, Reading
from .columns import Omitted
from .passes import Passes
from .split import Side

# A level, as its feature's place and its text.
Level = tuple[int, str]


@dataclass
class _Levels:
    """The weight of each level, and the rows that hold each level and each pair of them."""

    weights: dict[Level, float] = field(default_factory=dict)
    rows: Counter[tuple[Level, ...]] = field(default_factory=Counter)

    def merge(self, other: "_Levels") -> "_Levels":
        weights = dict(self.weights)
        for level, weight in other.weights.items():
            weights[level] = weights.get(level, 0) + weight
        return _Levels(weights, self.rows + other.rows)

    def of(self, place: int) -> dict[str, float]:
        return {text: weight for (own, text), weight in self.weights.items() if own == place}


def numeric_shape(n_inputs: int) -> Shape:
    return Shape((MAX_DEGREE,) * n_inputs)


def survey(side: Side, pieces: Sequence[Piece], passes: Passes) -> tuple[list[Feature], Shape]:
    """The features with their levels, and the rules for their terms. Text costs a pass."""
    features = list(side.columns.features)
    if all(feature.kind != "text" for feature in features):
        return features, numeric_shape(len(features))
    found = passes.run("Listing categories", pieces, partial(_count, side), _Levels.merge)
    _check(found, features)
    inputs: dict[Level, int] = {}
    for place, feature in enumerate(features):
        weights = found.of(place)
        total = sum(weights.values())
        # Rounded, so that the order in which weights were added cannot break a tie.
        levels = sorted(weights, key=lambda text: (-round(weights[text] / total, 12), text))
        shares = tuple(weights[text] / total for text in levels)
        features[place] = replace(feature, levels=tuple(levels), shares=shares)
        first = len(owners(features[:place]))
        inputs |= {(place, text): first + at for at, text in enumerate(levels[1:])}

    # A product that is always 0, or equal to one of its factors, says nothing new.
    pairs = frozenset(
        (inputs[pair[0]], inputs[pair[1]])
        for pair, n_rows in found.rows.items()
        if len(pair) == 2
        and all(level in inputs and n_rows < found.rows[level,] for level in pair)
        and _few_products(*(len(features[place].levels) for place, _ in pair))
    )
    caps = tuple(1 if feature.kind == "text" else MAX_DEGREE for feature in owners(features))
    return features, Shape(caps, frozenset(inputs.values()), pairs)


def _few_products(n_first: int, n_second: int) -> bool:
    return (n_first - 1) * (n_second - 1) <= PAIR_BUDGET


def _count(side: Side, piece: Piece, place: int, reading: Reading) -> _Levels:
    found = _Levels()
    for batch in side.batches(piece, place, reading, Omitted()):
        columns = enumerate(batch[name] for name in side.columns.names)
        texts = {at: _in_use(column) for at, column in columns if isinstance(column, Labels)}
        new = _Levels()
        for at, column in texts.items():
            levels = [(at, text) for text in column.levels]
            weights = np.bincount(column.codes, side.columns.weights_of(batch))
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
        found = found.merge(new)
        _check(found, side.columns.features)
    return found


def _in_use(column: Labels) -> Labels:
    """The column without the levels that none of its rows holds."""
    used = np.bincount(column.codes, minlength=len(column.levels)) > 0
    codes = (used.cumsum() - 1).astype(np.int32)[column.codes]
    return Labels(codes, tuple(column.levels[code] for code in np.flatnonzero(used)))


def _check(found: _Levels, features: Sequence[Feature]) -> None:
    for place, n_levels in Counter(place for place, _ in found.weights).items():
        if n_levels > MAX_LEVELS:
            raise DataError(
                f"The column {features[place].name!r} holds at least {n_levels:,} different texts, "
                f"and the limit for a category is {MAX_LEVELS:,}. Leave it out of --features, "
                "or join its rarer levels."
            )
