"""Say how a table is read, without fitting it."""

import csv
from dataclasses import dataclass

from ..errors import DataError
from ..features.columns import Kind
from .roles import choose_roles
from .source import Placement, Reading
from .table import Table

_SHOWN_ROWS = 5


@dataclass(frozen=True)
class Description:
    kinds: dict[str, Kind | None]  # By column; None for an empty one.
    n_rows: int
    first_rows: list[list[str]]  # As they are written.
    tables: list[Placement]  # The one that is read, then any others.
    notes: list[str]  # What is skipped or assumed.
    problems: list[str]  # For each column, the first cell that would stop a fit.
    target: str | None  # What a fit would choose, if it can.
    features: list[str]


def describe(table: Table, report: Reading) -> Description:
    """Read every row. A cell that cannot be read is reported, and a broken row is an error."""
    kinds = {column: table.survey.kind(column) for column in table.columns}
    converters = table.converters({column: kind or "text" for column, kind in kinds.items()})
    styles = {column: converter.style for column, converter in converters.items()}
    n_rows, problems = 0, {}
    for part in table.source.parts(split=False):
        for block in part.blocks(styles, report):
            n_rows += block.n_rows
            for column in (column for column in converters if column not in problems):
                try:
                    converters[column](block.columns[column], block.place, report.note)
                except DataError as error:
                    problems[column] = str(error)
    target, features, remarks = None, [], []
    try:
        roles = choose_roles(table, None, None, None, None)
        target, features, remarks = roles.target, [f.name for f in roles.features], [*roles.notes]
    except DataError as error:
        remarks = [str(error)]
    notes = list(dict.fromkeys([*table.notes, *report.notes, *remarks]))
    return Description(
        kinds,
        n_rows,
        _first_rows(table),
        table.source.tables,
        notes,
        [*problems.values()],
        target,
        features,
    )


def _first_rows(table: Table) -> list[list[str]]:
    parts = table.source.parts(split=False)
    blocks = (block for part in parts for block in part.blocks({}, Reading(), table.columns))
    lines = next((block.lines for block in blocks if block.n_rows), [])
    return list(csv.reader(lines[:_SHOWN_ROWS]))
