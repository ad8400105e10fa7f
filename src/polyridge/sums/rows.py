"""Complete numeric rows, and the seeded keys that decide their folds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ..support.arrays import Flags, Floats, Ints, Keys
from ..terms.polynomial.domain import Domain
from .positions import Positions, chained, listed, picked

# Chunks of about this many values (16 MB) make the fixed cost of a merge negligible.
_CHUNK_VALUES = 2**21
_CHUNK_ROWS = 2**20


@dataclass(frozen=True, eq=False)
class Rows:
    """Finite rows of positive weight. x is (n_inputs, n_rows); `groups` holds a key for each.

    positions: where each row stands in its table. They ascend in the table's order, with gaps.
    times: the column that orders the rows for a forecast, if there is one.
    """

    x: Floats
    y: Floats
    weights: Floats | None = None
    groups: Keys | None = None
    positions: Positions | None = None
    times: Floats | None = None

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Flags | Ints | slice) -> "Rows":
        def taken(column: Any) -> Any:
            return picked(column, rows) if isinstance(column, range) else column[..., rows]

        columns: list[Any] = [getattr(self, name) for name in _FIELDS]
        columns = [None if column is None else taken(column) for column in columns]
        return Rows(*columns)

    def copy(self) -> "Rows":
        return self[np.arange(len(self))]

    def positions_or_places(self) -> Ints:
        return np.arange(len(self)) if self.positions is None else listed(self.positions)

    def weights_or_ones(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    def domain(self, with_origin: bool) -> Domain:
        """The ranges of the inputs and, last, of y. Those of the inputs may be made to hold 0."""
        lower, upper = self.x.min(axis=1), self.x.max(axis=1)
        if with_origin:
            lower, upper = np.minimum(lower, 0), np.maximum(upper, 0)
        return Domain(np.append(lower, self.y.min()), np.append(upper, self.y.max()))

    def edges(self) -> "Rows":
        """The rows at which each input, and y, is least and greatest, and the heaviest row."""
        ends = [*self.x.argmin(axis=1), *self.x.argmax(axis=1), self.y.argmin(), self.y.argmax()]
        ends += [] if self.weights is None else [self.weights.argmax()]
        return self[np.array(sorted(set(ends)))]

    def keys(self, seed: int) -> Keys:
        """A hash of each row's values and group. It ignores the row's place and weight."""
        keys = np.full(len(self), seed, dtype=np.uint64)
        if self.groups is not None:
            keys ^= self.groups
        for column in (*self.x, self.y):
            # Adding zero makes -0.0 and 0.0 one value.
            keys = scramble(keys ^ (column + 0.0).view(np.uint64))
        return keys


_FIELDS = tuple(field.name for field in fields(Rows))


def scramble(keys: Any) -> Any:
    """SplitMix64's output function: a bijection of uint64 in which every bit moves every other."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def join(chunks: Sequence[Rows]) -> Rows:
    """The rows of all chunks, in order."""
    if len(chunks) == 1:
        return chunks[0]

    def joined(name: str) -> Any:
        parts = [getattr(chunk, name) for chunk in chunks]
        if name == "weights" and any(part is not None for part in parts):
            parts = [chunk.weights_or_ones() for chunk in chunks]
        if any(part is None for part in parts):
            return None
        return chained(parts) if name == "positions" else np.concatenate(parts, axis=-1)

    return Rows(*map(joined, _FIELDS))


def enlarged(chunks: Iterable[Rows], share: float = 1.0) -> Iterator[Rows]:
    """The same rows, with small chunks joined up. `share` scales the size that is aimed at."""
    waiting: list[Rows] = []
    n_rows = 0
    for chunk in chunks:
        waiting.append(chunk)
        n_rows += len(chunk)
        if 2 * n_rows >= share * min(_CHUNK_ROWS, _CHUNK_VALUES // (len(chunk.x) + 1)):
            yield join(waiting)
            waiting, n_rows = [], 0
    if waiting:
        yield join(waiting)
