"""Add a column given in memory, such as y or the weights, to a source of any format."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from ..source import SAMPLE_ROWS, Block, Cells, Part, Reading, Source, Style, unequal_lengths
from .memory import Column, Memory, cells_of, library_of, one_column, rows_of


def attach(source: Source, name: str, values: object, what: str) -> Source:
    joined: Source
    notes = []
    if source.distributed:
        from .partitions import Partitions

        joined = cast(Partitions, source).beside(name, values, what)
    elif isinstance(source, Memory):
        column = one_column(values, what)
        if len(column) != source.n_rows:
            raise unequal_lengths(what, len(column), source.name, source.n_rows)
        if _is_reordered(next(iter(source.data.values())), column):
            notes.append(
                f"{what} has the same index in another order, and is paired by position "
                "(to pair by index, pass it through .loc[X.index])"
            )
        joined = Memory(source.name, {**source.data, name: column}, source.named)
    else:
        joined = _Beside(source, name, one_column(values, what), what)
    joined.notes = [*source.notes, *notes]
    joined.kinds, joined.roles = dict(source.kinds), source.roles
    joined.margins, joined.advice = source.margins, source.advice
    joined.written_once = source.written_once
    return joined


def _is_reordered(first: Column, second: Column) -> bool:
    """Whether two pandas columns have the same index, but in another order."""
    if not library_of(first) == library_of(second) == "pandas" or first.index.equals(second.index):
        return False
    return bool(first.index.isin(second.index).all() and second.index.isin(first.index).all())


class _Beside(Source):
    """A file, whose length is known only once it is read, and one more column."""

    def __init__(self, file: Source, column: str, values: Column, what: str) -> None:
        super().__init__(file.name, [*file.columns, column], file.named)
        self.file, self.column, self.values, self.what = file, column, values, what
        self.separator, self.whole = file.separator, file.whole

    def sample(self, column: str) -> Cells:
        if column == self.column:
            return cells_of(rows_of(self.values, 0, SAMPLE_ROWS))
        return self.file.sample(column)

    def parts(self, split: bool) -> list[Part]:
        # Never split: a part could not know which values are its own.
        parts = self.file.parts(split=False)
        return [_BesidePart(self.name, parts, self.column, self.values, self.what)]


@dataclass(frozen=True)
class _BesidePart:
    name: str
    parts: Sequence[Part]
    column: str
    values: Column
    what: str

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def blocks(
        self, styles: Mapping[str, Style], report: Reading, echo: Sequence[str] = ()
    ) -> Iterator[Block]:
        own = {name: style for name, style in styles.items() if name != self.column}
        n_rows = 0
        for part in self.parts:
            for block in part.blocks(own, report, echo):
                start, n_rows = n_rows, n_rows + block.n_rows
                if n_rows <= len(self.values):
                    cells = cells_of(rows_of(self.values, start, n_rows))
                    yield replace(block, columns={**block.columns, self.column: cells})
        if n_rows != len(self.values):
            raise unequal_lengths(self.what, len(self.values), self.name, n_rows)
