"""Show each level's rows as a table of their own, with one reading of the whole for them all."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import Any

import numpy as np

from ...errors import DataError
from ...features.columns import Batch, Kind, Labels, Values
from ...support.arrays import Ints
from ...tables import Piece, Reading, Table, resolve
from ..reading.columns import POSITION
from ..reading.passes import Passes, silent

# Twenty times a long production run. At this many, the models take about 2 GB of memory.
MAX_SET_LEVELS = 20_000


class TableFault(DataError):
    """A fault met in reading the whole table, which is no failure of one level alone."""


class Levels:
    """A table's rows, sorted by the level that each holds in the column `by`.

    rows: for each level, in the order of their first rows, the places of its rows in the table.
    n_blank: how many rows have no level.
    """

    def __init__(self, table: Table, by: str, passes: Passes) -> None:
        self.table, self.passes = table, passes
        self.by = resolve(by, table.columns, table.name)
        labels = self._read({self.by: "text"}, None)[self.by]
        assert isinstance(labels, Labels)
        self.rows = rows_by_level(labels)
        self.n_blank = len(labels) - sum(map(len, self.rows.values()))
        # Later readings happen under the bar of the work that asks for them.
        self.passes = copy(passes)
        self.passes.progress = silent
        self._asked: object = None
        self._held: Batch = {}

    def table_of(self, level: str, hidden: Collection[str] = ()) -> Table:
        return _OneLevel(self, self.rows[level], {self.by, *hidden})

    def columns(self, wanted: Mapping[str, Kind], nonnegative: str | None) -> Batch:
        """Whole columns. Every level asks for the same ones, so the last answer is kept."""
        if self._asked != (wanted, nonnegative):
            self._held = {}
            self._held, self._asked = self._read(wanted, nonnegative), (dict(wanted), nonnegative)
        return self._held

    def _read(self, wanted: Mapping[str, Kind], nonnegative: str | None) -> Batch:
        try:
            pieces = self.table.pieces(wanted, split=self.passes.split, nonnegative=nonnegative)
            batches = self.passes.run("Reading", pieces, partial(_batches, self.by), add)
        except DataError as error:
            raise TableFault(*error.args) from None
        return {name: _joined([own[name] for own in batches], wanted[name]) for name in wanted}


def without(table: Table, hidden: Collection[str]) -> Table:
    """The table as if it lacked these columns."""
    narrow = copy(table)
    narrow.columns = tuple(column for column in table.columns if column not in hidden)
    return narrow


def rows_by_level(labels: Labels) -> dict[str, Ints]:
    order = np.argsort(labels.codes, kind="stable")
    runs = np.split(order, np.flatnonzero(np.diff(labels.codes[order])) + 1) if len(order) else []
    codes = ((labels.codes[run[0]], run) for run in sorted(runs, key=lambda run: run[0]))
    return {labels.levels[code]: run for code, run in codes if code >= 0}


def taken(batch: Batch, rows: Any) -> dict[str, Values]:
    """Some rows, with no level that they lack, so that later work is in proportion to them."""
    found = {name: column[rows] for name, column in batch.items()}
    for name, column in found.items():
        if isinstance(column, Labels):
            used, codes = np.unique(np.append(column.codes, -1), return_inverse=True)
            levels = tuple(column.levels[code] for code in used[1:])
            found[name] = Labels((codes[:-1] - 1).astype(np.int32), levels)
    return found


class _OneLevel(Table):
    """Its columns have the kinds of the whole table's, and its rows their numbers there."""

    def __init__(self, levels: Levels, rows: Ints, hidden: Collection[str]) -> None:
        vars(self).update(vars(without(levels.table, hidden)))
        self.notes, self.distributed, self.in_memory = [], False, True
        self._levels, self._rows = levels, rows

    def pieces(
        self, wanted: Mapping[str, Kind], *, split: bool = False, nonnegative: str | None = None
    ) -> list[Piece]:
        own: Any = taken(self._levels.columns(wanted, nonnegative), self._rows)
        return [_HeldPiece(own | {POSITION: self._rows}, len(self._rows))]


@dataclass(frozen=True)
class _HeldPiece:
    batch: Batch
    size: int

    def batches(self, report: Reading) -> Iterator[Batch]:
        yield self.batch


def _batches(by: str, piece: Piece, place: int, reading: Reading) -> list[Batch]:
    found, seen = [], set[str]()
    for batch in piece.batches(reading):
        found.append(batch)
        if isinstance(labels := batch.get(by), Labels):
            seen.update(labels.levels[code] for code in np.unique(labels.codes) if code >= 0)
        if len(seen) > MAX_SET_LEVELS:
            raise DataError(
                f"The column {by!r} has more than {MAX_SET_LEVELS:,} levels, which is the limit "
                "for --by. Name a column that many rows share, or split the table."
            )
    return found


def _joined(parts: Sequence[Any], kind: Kind) -> Values:
    if kind != "text":
        return np.concatenate([np.empty(0), *parts])
    code_of: dict[str, int] = {}
    codes = [np.empty(0, np.int32)]
    for part in parts:
        own = [code_of.setdefault(level, len(code_of)) for level in part.levels]
        codes.append(np.array([*own, -1], dtype=np.int32)[part.codes])
    return Labels(np.concatenate(codes), tuple(code_of))
