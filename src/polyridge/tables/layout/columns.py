"""Name the columns of the table that was found, and say where its rows are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from ...features.columns import Kind
from ..cells.counts import group_size
from ..names import distinct, listed
from ..source import Placement, ReadOptions
from .declared import Declared
from .finding import Found
from .notes import notes_on
from .shapes import BLANK, TEXT, Key, Line, RowShape

# Cells beside the table are remarks if they fill less than this share of its rows.
_MARGIN_SHARE = 0.75


@dataclass(frozen=True)
class Layout:
    """Where the table is. Positions count the cells of a row from 0, and lines count from 1."""

    first: int  # The first line under the header.
    last: int | None  # None if the table goes on beyond the lines that were seen.
    joined: bool  # Whether the user said that all these lines are one table.
    shape: RowShape
    width: int  # The most cells that a row may fill.
    named: bool
    heading: frozenset[Key]  # The lines above the rows, to know them again further down.
    positions: dict[str, int]  # By name, for each column that has a name or any content.
    margins: frozenset[str]
    kinds: dict[str, Kind]
    roles: dict[str, str]
    declared: bool
    tables: list[Placement]  # This one, then the others.
    notes: list[str]
    written_once: tuple[str, ...]  # The first columns, if a cell of theirs holds for several rows.
    group_size: int  # How many rows that is.

    @property
    def least_width(self) -> int:
        """A row may leave off only those last cells that are usually blank."""
        return max((p for p in self.shape.dense if p < self.width), default=0) + 1


def layout_of(tables: Sequence[Found], whole: bool, options: ReadOptions, unit: str) -> Layout:
    """The layout of the first table. `whole` says if all was seen; `unit` is "line" or "row"."""
    table = tables[0]
    lines, block, header = table.lines, table.block, table.header
    body = [n for n in lines[header.first_row : block.end] if not (n.is_blank or n.is_comment)]
    columns = list(table.columns)
    if len(columns) == block.shape.width - 1 > 0 and _has_row_names(body, block.shape.width):
        columns.insert(0, Declared(""))
    columns = columns or [Declared("")] * block.shape.width
    others = [other for other in tables[1:] if _is_worth_naming(other, table)]
    placements = [
        _placement(t, whole) for t in (table, *sorted(others, key=lambda t: t.block.start))
    ]
    ends = whole or block.closed
    notes = notes_on(table, ends, placements, unit)
    names = distinct([column.name for column in columns], notes)
    positions = {
        names[p]: p
        for p, column in enumerate(columns)
        if column.name or any(line.at([p]) != BLANK for line in body)
    }
    once, size = _written_once(positions, body)
    if once:
        notes.append(f"blanks in {listed(once)} read as the cell above, for groups of {size} rows")
    # The outline leaves lines out, and any of those next to the table are the table's.
    first = lines[header.first_row - 1].number + 1 if header.first_row else lines[0].number
    first = max(first, options.line_range[0])
    last = lines[table.end].number - 1 if table.end < len(lines) else lines[-1].number
    return Layout(
        first,
        last if ends else None,
        options.lines is not None,
        block.shape,
        len(columns),
        bool(table.columns),
        frozenset(line.key for line in lines[: header.first_row] if not line.is_blank),
        positions,
        frozenset(names[p] for p in _margins(columns, body)),
        {names[p]: column.kind for p, column in enumerate(columns) if column.kind},
        {names[p]: column.role for p, column in enumerate(columns) if column.role},
        bool(table.declared) or table.columns != list(map(Declared, header.words)),
        placements,
        notes,
        once,
        size,
    )


def _written_once(positions: dict[str, int], body: Sequence[Line]) -> tuple[tuple[str, ...], int]:
    """The first columns, if they are filled only on the first row of each group, and its size."""
    rows = list(takewhile(lambda line: line.count == 1, body))
    first = min(positions.values(), default=0)
    size = group_size([row.lead == first for row in rows])
    indent = min((row.lead for row in rows if row.lead > first), default=0) if size > 1 else 0
    return tuple(name for name, position in positions.items() if position < indent), size


def _is_worth_naming(other: Found, table: Found) -> bool:
    inside = table.header.first_row <= other.block.start < table.end
    numbers = len(other.block.rows) > 1 and len(other.block.shape.typed) > 1
    return not inside and (numbers or other.length >= table.length / 2)


def _placement(table: Found, whole: bool) -> Placement:
    lines, header, block = table.lines, table.header, table.block
    top = min(header.first_row, len(lines) - 1)
    return Placement(
        None if header.line is None else lines[header.line].number,
        lines[top].number,
        lines[max(block.end - 1, top)].number if whole or block.closed else None,
        tuple(filter(None, (column.name for column in table.columns))),
    )


def _has_row_names(body: Sequence[Line], width: int) -> bool:
    """Whether the first cells are the row names that R writes without a header for them."""
    names = [line.words[0] for line in body]
    if len(set(names)) < len(names) or any(len(line.shape.rstrip()) != width for line in body):
        return False
    counted = names == [str(number + 1) for number in range(len(names))]
    counted |= names == [str(line.number - body[0].number + 1) for line in body]
    # Whole numbers all along the row may be decimal commas cut in two.
    cut = all(re.fullmatch(r"-?\d+", word) for line in body for word in line.words[-2:])
    return (counted and not cut) or not any(re.fullmatch(r"[-+\d.]+", name) for name in names)


def _margins(columns: Sequence[Declared], body: Sequence[Line]) -> list[int]:
    """The positions of the settings or results that an empty column parts from the table."""

    def n_rows(group: Sequence[int]) -> int:
        return sum(line.count for line in body if line.at(group).strip())

    used = groupby(range(len(columns)), lambda p: bool(columns[p].name or n_rows([p])))
    groups = [list(group) for is_used, group in used if is_used]
    if len(groups) < 2:
        return []
    enough = _MARGIN_SHARE * max(map(n_rows, groups))
    return [
        position
        for group in groups
        if n_rows(group) < enough and any(line.at(group[:1]) == TEXT for line in body)
        for position in group
    ]
