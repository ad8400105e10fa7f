"""The command that shows how a file is read."""

import json
from argparse import Namespace
from collections.abc import Iterator

from ..support.text import printable
from ..tables import Description, Reading, describe
from . import terminal
from .data import open_data

# Room for a date with its time.
_CELL_CHARS = 19


def read(call: Namespace) -> None:
    table = open_data(call, call.data)
    size = sum(part.size for part in table.source.parts(split=False))
    with terminal.progress("Reading", size) as advance:
        found = describe(table, Reading(advance))
    if call.json:
        columns = [{"name": name, "kind": kind or "empty"} for name, kind in found.kinds.items()]
        notes = [*found.notes, *found.problems]
        print(json.dumps({"columns": columns, "rows": found.n_rows, "notes": notes}, indent=2))
    else:
        print("\n".join(map(printable, _lines(table.name, found))))


def _lines(name: str, found: Description) -> Iterator[str]:
    yield f"{name}: {_count(found.n_rows, 'row')}, {_count(len(found.kinds), 'column')}."
    for index, table in enumerate(found.tables):
        names = "no names" if table.header is None else f"names on line {table.header}"
        rows = f"rows on lines {table.first} to {table.last or 'the end'}"
        if index:
            shown = f" ({_short(', '.join(table.names), 40)})" if table.names else ""
            yield f"Not read: {names}{shown}, {rows}. To read it, pass --lines {table.span}."
        else:
            yield f"Read: {names}, {rows}."
    yield ""
    yield from _columns(found)
    for title, notes in (("Notes", found.notes), ("Cells that would stop a fit", found.problems)):
        if notes:
            yield from ("", f"{title}:", *(f"  {note}" for note in notes))


def _columns(found: Description) -> Iterator[str]:
    """A line for each column, so that a wide table fits the screen."""
    roles = dict.fromkeys(found.features, "feature") | {found.target or "": "target"}
    rows = [["column", "kind", "default role", "first rows"]]
    for position, (name, kind) in enumerate(found.kinds.items()):
        cells = [_short("".join(row[position : position + 1]).strip()) for row in found.first_rows]
        rows.append([name, kind or "empty", roles.get(name, "none"), *cells])
    widths = [
        max(len(row[p]) for row in rows[p > 2 :] if p < len(row)) for p in range(len(rows[-1]))
    ]
    for row in rows:
        yield "  ".join(["", *map(str.ljust, row, [*widths, 0])]).rstrip()


def _short(text: str, most: int = _CELL_CHARS) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
