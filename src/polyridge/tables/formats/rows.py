"""Read a table that has to be found among rows: what text and workbooks have in common."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from ...errors import DataError
from ..cells.values import Missing
from ..layout.body import Body, warn_of_sums
from ..layout.columns import Layout, layout_of
from ..layout.finding import Found, find_tables, should_turn
from ..layout.shapes import outline
from ..layout.words import Row, words_of
from ..source import SAMPLE_ROWS, Block, Cells, Part, Reading, ReadOptions, Source, Style


class FoundSource(Source):
    """A source whose columns come from a `Layout`."""

    def __init__(self, name: str, layout: Layout) -> None:
        if not layout.positions:
            raise DataError(f"{name} has no columns there. Check --lines and --header.")
        super().__init__(name, list(layout.positions), layout.named)
        self.kinds, self.roles, self.notes = layout.kinds, layout.roles, list(layout.notes)
        self.margins, self.tables = layout.margins, layout.tables
        self.written_once = layout.written_once
        self.na = ("~",) if layout.declared else ()  # As Orange writes a missing value.
        if layout.notes:
            self.advice = (
                f"The table was found on lines {layout.tables[0].span}: "
                "give another place with --lines and --header."
            )

    def take_sample(self, body: Body, rows: Sequence[tuple[int, Row]]) -> None:
        self._sample = body.block(
            rows, self.columns, str, Reading(), at_end=self.whole, strict=False
        )
        if self.whole:
            warn_of_sums(self._sample, body.missing, self.notes)

    def sample(self, column: str) -> Cells:
        return self._sample.columns[column]


@dataclass(frozen=True)
class RowPart:
    where: str  # What comes before a row's number in a message.
    body: Body
    rows: Sequence[tuple[int, Row]]  # Each with its number.

    @property
    def size(self) -> int:
        return len(self.rows)

    def blocks(
        self, styles: Mapping[str, Style], report: Reading, echo: Sequence[str] = ()
    ) -> Iterator[Block]:
        def place(number: int) -> str:
            return f"{self.where} {number}"

        yield self.body.block(self.rows, styles, place, report, at_end=True, echo=echo)
        report.advance(self.size)


class RowSource(FoundSource):
    """A table whose rows are all in memory."""

    def __init__(self, name: str, where: str, rows: Sequence[Row], body: Body) -> None:
        layout = body.layout
        super().__init__(name, layout)
        numbered = list(enumerate(rows, 1))[layout.first - 1 : layout.last]
        self._part = RowPart(where, body, numbered)
        self.whole = len(numbered) <= SAMPLE_ROWS
        self.take_sample(body, numbered[:SAMPLE_ROWS])

    def parts(self, split: bool) -> list[Part]:
        return [self._part]


def table_in(
    name: str, sheet: str, rows: Sequence[Row], options: ReadOptions, unit: str = "row"
) -> tuple[Found, RowSource]:
    """The table among the rows of a sheet. Messages call the file `name` and the sheet `sheet`."""
    first, last = options.line_range
    first, rows = max(first, (options.header or 0) + 1), rows[:last]
    keys = np.array([hash(tuple(map(type, row))) for row in rows[first - 1 :]])
    numbers = [first + index for index in outline(keys)]
    whole = not numbers or numbers[-1] == len(rows)
    if options.header and options.header <= len(rows):
        numbers.insert(0, options.header)
    seen = [(number, rows[number - 1]) for number in numbers]
    check_header(sheet, seen[:1], options)
    if not (tables := find_tables(seen, options)):
        raise nothing_in(sheet, options)
    if whole and should_turn(tables[0], options):
        return tables[0], turned(name, tables[0], options)
    body = Body(layout_of(tables, whole, options, "row"), Missing(options.na))
    return tables[0], RowSource(name, f"{sheet}, {unit}", rows, body)


def turned(name: str, table: Found, options: ReadOptions) -> RowSource:
    """A table that lies on its side, with its rows as the columns."""
    lines = [line for line in table.lines[table.block.start : table.block.end] if not line.is_blank]
    cells = (line.cells for line in lines if not line.is_comment)
    rows = [list(column) for column in zip_longest(*cells, fillvalue="")]
    upright = replace(options, lines=None, header=lines[0].lead + 1)
    _, source = table_in(name, name, rows, upright, "column")
    span = f"{lines[0].number}:{lines[-1].number}"
    source.tables = []
    source.notes.insert(
        0,
        f"the table on lines {span} lies on its side, so its rows are read as columns "
        "(--header 0 reads it as it stands)",
    )
    return source


def check_header(name: str, first: Sequence[tuple[int, Row]], options: ReadOptions) -> None:
    """Refuse a --header that is not the number of the first line read, or is that of a blank."""
    if options.header and not any(n == options.header and any(words_of(r)) for n, r in first):
        raise DataError(
            f"{name} has nothing on line {options.header}. Give --header the line with the names, "
            "counted from 1."
        )


def nothing_in(name: str, options: ReadOptions) -> DataError:
    if options.lines is not None:
        return DataError(
            f"{name} has nothing on lines {options.lines}, counted from 1. Check --lines."
        )
    return DataError(f"{name} is empty. Give a header row and rows of data.")
