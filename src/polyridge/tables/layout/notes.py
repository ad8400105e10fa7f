"""Say what was skipped or assumed in finding a table, and which flag would change it."""

from collections.abc import Sequence
from itertools import pairwise

from ..source import Placement
from .blocks import Scan
from .finding import Found
from .shapes import VALUE, Role
from .words import FURTHER_LABEL

# A spreadsheet's LINEST writes five rows of results, and a sheet may add a few.
_MOST_RESULTS = 8
_MOST_LISTED = 5


def notes_on(table: Found, ends: bool, placements: Sequence[Placement], unit: str) -> list[str]:
    """The notes on a table. `ends` says if its end was seen; its own placement comes first."""
    lines, header = table.lines, table.header
    notes = []
    above = lines[: table.top]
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
    if (n_series := _n_series(table)) > 1:
        notes.append(f"{n_series} series read as one table (--lines picks one)")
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


def _n_series(table: Found) -> int:
    """How many times the rows start from the same value."""
    scan = Scan(table.lines[table.block.start : table.block.end], table.block.shape)
    rows = [index for index, role in enumerate(scan.roles) if role is Role.ROW]
    return 1 + sum(scan.starts_over(0, range(a + 1, b)) for a, b in pairwise(rows) if b > a + 1)


def _gap_before_results(table: Found) -> int | None:
    """The number of the first blank line, if the rows that follow may be results or settings."""
    lines = table.lines[table.block.start : table.block.end]
    gaps = [b for a, b in pairwise(lines) if b.is_blank and not a.is_blank]
    after = [row for row in table.block.rows if gaps and row.number > gaps[0].number]
    if not after or FURTHER_LABEL.fullmatch(after[0].words[after[0].lead]):
        return None
    are_few = len(after) <= min(_MOST_RESULTS, table.block.n_rows / 3)
    # A label with one value has the shape of a setting, however many such rows there are.
    return gaps[0].number if are_few or table.block.keys else None
