"""Say what a pass skipped, assumed or left out."""

from ..tables import Table
from .columns import GROUPS, TARGET, WEIGHTS, Omitted
from .passes import Passes

_CALLED = {TARGET: "y", WEIGHTS: "weights", GROUPS: "groups"}


def reading_notes(table: Table, passes: Passes) -> list[str]:
    """One line on what was skipped or assumed since the last call, if anything was."""
    notes = list(dict.fromkeys([*table.notes, *passes.notes]))
    passes.notes.clear()
    return [f"Reading {table.name}: {'; '.join(notes)}."] if notes else []


def omissions(omitted: Omitted, noun: str = "row") -> list[str]:
    def rows(count: int) -> str:
        return f"{count:,} {noun}{'s' * (count != 1)}"

    said = []
    if omitted.missing:
        counts = omitted.by_column.most_common()
        where = ", ".join(f"{count:,} in {_CALLED.get(name, name)!r}" for name, count in counts)
        said.append(f"Left out {rows(omitted.missing)} with a missing value: {where}.")
    if omitted.weightless:
        said.append(f"Left out {rows(omitted.weightless)} of weight zero.")
    return said
