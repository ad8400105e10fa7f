"""Name the columns of the table that was found, and say where its rows are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from ...features.columns import Kind
from ..names import distinct
from ..source import Placement, ReadOptions
from .blocks import Key
from .declared import Declared
from .finding import Found
from .shapes import BLANK, TEXT, VALUE, Line, RowShape
from .words import FURTHER_LABEL

# Cells beside the table are remarks if they fill less than this share of its rows.
_MARGIN_SHARE = 0.75
# A spreadsheet's LINEST writes five rows of results, and a sheet may add a few.
_MOST_RESULTS = 8
_MOST_LISTED = 5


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
    notes = _notes(table, ends, placements, unit)
    names = distinct([column.name for column in columns], notes)
    positions = {
        names[p]: p
        for p, column in enumerate(columns)
        if column.name or any(line.at([p]) != BLANK for line in body)
    }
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
    )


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


def _notes(table: Found, ends: bool, placements: Sequence[Placement], unit: str) -> list[str]:
    lines, header = table.lines, table.header
    notes = []
    above = lines[: header.first_row if header.line is None else header.line]
    if n_above := sum(line.count for line in above if not line.is_blank):
        notes.append(f"{n_above} row{'s' * (n_above > 1)} above the table skipped")
    if header.line is None:
        hint = " (--header gives the line of the names)" if n_above else ""
        notes.append(f"no header row, so the columns are called column1, column2, ...{hint}")
    elif not table.declared:
        under = lines[header.line + 1 : header.first_row]
        if words := [line for line in under if not (line.is_blank or line.is_rule)]:
            is_comment = all(line.is_comment for line in words)
            notes.append("comment lines skipped" if is_comment else "units row skipped")
        if VALUE in lines[header.line].shape:
            shown = ", ".join(header.words[:3])
            notes.append(f"numbers in the row {shown} ... taken as column names")
    rows = table.block.rows
    is_flat = header.line is None and 1 < len(rows) < len(table.block.shape.typed) / 2
    if is_flat or table.is_on_its_side:
        notes.append("the table may be on its side: each row is read as one observation")
    if table.block.n_series > 1:
        notes.append(f"{table.block.n_series} series read as one table (--lines picks one)")
    elif ends and (tail := _gap_before_results(table)):
        notes.append(f"the rows after the gap at {unit} {tail} read as data (--lines sets the end)")
    read, *others = placements
    if others:
        spans = ", ".join(other.span for other in others[:_MOST_LISTED])
        notes.append(
            f"the table on {unit}s {read.span} read, and not what is on {unit}s {spans}"
            f"{', ...' * (len(others) > _MOST_LISTED)} (--lines picks another, or joins them)"
        )
    elif ends and not all(line.is_blank for line in lines[table.end :]):
        start = lines[table.end].number
        notes.append(f"notes under the table skipped, from {unit} {start} (--lines sets the end)")
    return notes


def _gap_before_results(table: Found) -> int | None:
    """The number of the first blank line, if so few rows follow that they may be results."""
    lines = table.lines[table.block.start : table.block.end]
    gaps = [b for a, b in pairwise(lines) if b.is_blank and not a.is_blank]
    after = [row for row in table.block.rows if gaps and row.number > gaps[0].number]
    if not after or FURTHER_LABEL.fullmatch(after[0].words[after[0].lead]):
        return None
    return gaps[0].number if len(after) <= min(_MOST_RESULTS, table.block.n_rows / 3) else None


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
