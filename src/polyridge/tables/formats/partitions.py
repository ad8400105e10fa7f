"""Read a Dask DataFrame, Series or Array, each partition on the worker that holds it."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import isnan
from typing import Any

import dask
import numpy as np

from ...errors import DataError
from ...support.cached import cached_property
from ..source import SAMPLE_ROWS, Block, Cells, Part, Reading, Source, Style, unequal_lengths
from .memory import Column, Memory, MemoryPart, library_of, one_column, open_memory, rows_of

Delayed = Any


@dataclass(frozen=True)
class _Added:
    """A column from `beside`, cut as the table is."""

    what: str
    partitions: Sequence[Delayed]


class Partitions(Source):
    distributed = True

    def __init__(self, collection: Any, empty: Memory, added: Mapping[str, _Added]) -> None:
        """`empty` is the collection without its rows, and gives the names and the types."""
        super().__init__(empty.name, [*empty.columns, *added], empty.named)
        self.collection, self.empty, self.added = collection, empty, added
        self.bare, self.kinds, self.notes = empty.bare, dict(empty.kinds), list(empty.notes)

    def sample(self, column: str) -> Cells:
        return self._head.sample(column)

    @cached_property
    def _head(self) -> Memory:
        """The first rows of the first partition that has any. Only those rows travel."""
        for part in self.map_parts(_first_rows, self.columns):
            head: Memory = part.compute()
            if head.n_rows:
                break
        return head

    def parts(self, split: bool) -> list[Part]:
        return [_Fetched(part) for part in self.map_parts(lambda part: part, self.columns)]

    def map_parts(self, use: Callable[[MemoryPart], object], names: Sequence[str]) -> list[Delayed]:
        """`use` of each partition, delayed. Of a lone frame, only the columns named are loaded."""
        collection, own = self.collection, self.empty.columns
        if hasattr(collection, "columns") and collection.columns.is_unique and not self.added:
            positions = [p for p, name in enumerate(own) if name in names] or [0]
            collection = collection[[collection.columns[p] for p in positions]]
            own = tuple(own[p] for p in positions)
        added = {name: column for name, column in self.added.items() if name in names}
        whats = {name: column.what for name, column in added.items()}
        table = self.name  # `load` travels to the workers, and must not take `self` along.

        def load(index: int, partition: Any, *others: Any) -> object:
            where = f"partition {index} of {table}"
            memory = open_memory(partition, where)
            data = dict(zip(own, memory.data.values(), strict=True))
            for (name, what), values in zip(whats.items(), others, strict=True):
                data[name] = one_column(values, what)
                if len(data[name]) != memory.n_rows:
                    raise DataError(
                        f"{what} has {len(data[name]):,} values for the {memory.n_rows:,} rows in "
                        f"{where}. Give one value for each row, partitioned as the rows are."
                    )
            return use(MemoryPart(where, data, memory.n_rows))

        task = dask.delayed(load)
        partitions = _delayed(collection, paired=bool(self.added))
        columns = [partitions, *(column.partitions for column in added.values())]
        return [task(index, *row) for index, row in enumerate(zip(*columns, strict=True))]

    def beside(self, name: str, values: Any, what: str) -> "Partitions":
        """These partitions and one more column, which is in memory or a Dask collection itself."""
        added = {**self.added, name: _Added(what, self._cut_alike(values, what))}
        return Partitions(self.collection, self.empty, added)

    def _cut_alike(self, values: Any, what: str) -> list[Delayed]:
        if library_of(values) != "dask":
            column: Column = one_column(values, what)
            cuts = self._cuts(len(column), what)
            return [dask.delayed(rows_of(column, a, b), traverse=False) for a, b in pairwise(cuts)]
        partitions = _delayed(values)
        # Columns of one frame are cut alike. Counting would take a pass, so the workers check.
        unknown = _known_lengths(values) is None and _known_lengths(self.collection) is None
        if unknown and len(partitions) == len(_delayed(self.collection)):
            return partitions
        lengths = _lengths(values)
        cuts = self._cuts(sum(lengths), what)
        starts = [0, *accumulate(lengths)]
        return [
            dask.delayed(_joined)(
                [
                    (p, a - s, b - s)
                    for p, (s, e) in zip(partitions, pairwise(starts), strict=True)
                    if s < b and a < e
                ]
                or [(partitions[0], 0, 0)]
            )
            for a, b in pairwise(cuts)
        ]

    def _cuts(self, n_values: int, what: str) -> list[int]:
        cuts = [0, *accumulate(_lengths(self.collection))]
        if cuts[-1] != n_values:
            raise unequal_lengths(what, n_values, self.name, cuts[-1])
        return cuts


@dataclass(frozen=True)
class _Fetched:
    """A partition that is brought to this process when its turn comes."""

    part: Delayed
    size: int = 1

    def blocks(
        self, styles: Mapping[str, Style], report: Reading, echo: Sequence[str] = ()
    ) -> Iterator[Block]:
        yield from self.part.compute().blocks(styles, Reading(), echo)
        report.advance(self.size)


def open_partitions(collection: Any) -> Source:
    if hasattr(collection, "chunks") and collection.ndim in (1, 2):
        if any(map(isnan, collection.shape[1:])):
            collection = collection.copy().compute_chunk_sizes()
        empty = np.empty((0, *collection.shape[1:]), collection.dtype)
    elif hasattr(collection, "divisions") and hasattr(collection, "ndim") and collection.ndim:
        empty = collection._meta
    else:
        raise DataError(
            "This Dask collection is not a table. Pass a DataFrame, a Series, "
            "or an Array of one or two dimensions."
        )
    return Partitions(collection, open_memory(empty), {})


def _first_rows(part: MemoryPart) -> Memory:
    return Memory(part.name, {n: rows_of(c, 0, SAMPLE_ROWS) for n, c in part.data.items()})


def _joined(runs: Sequence[tuple[Any, int, int]]) -> Any:
    """Some rows of each of several partitions of one column, as one."""
    pieces = [rows_of(partition, max(start, 0), stop) for partition, start, stop in runs]
    if library_of(pieces[0]) == "pandas":
        return sys.modules["pandas"].concat(pieces)
    return (np.ma if any(map(np.ma.isMaskedArray, pieces)) else np).concatenate(pieces)


def _delayed(collection: Any, paired: bool = True) -> list[Delayed]:
    """The partitions, each of whole rows.

    Optimized apart, two columns of one frame each get a shuffle and a fusion of partitions of
    their own, and their rows no longer match. Left as they are, they share the frame's tasks.
    """
    if not hasattr(collection, "chunks"):
        return list(collection.to_delayed(optimize_graph=not paired))
    if any(n > 1 for n in collection.numblocks[1:]):
        collection = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
    return list(collection.to_delayed().ravel())


def _known_lengths(collection: Any) -> list[int] | None:
    known = hasattr(collection, "chunks") and not isnan(collection.shape[0])
    return list(collection.chunks[0]) if known else None


def _lengths(collection: Any) -> list[int]:
    known = _known_lengths(collection)
    return known or list(dask.compute(*map(dask.delayed(len), _delayed(collection))))
