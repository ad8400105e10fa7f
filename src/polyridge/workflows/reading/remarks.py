"""Say what a pass skipped, assumed or left out."""

from ...support.text import counted
from ...tables import Table
from .columns import GROUPS, TARGET, TIME, WEIGHTS, RowCounts
from .passes import Passes

_CALLED = {TARGET: "y", WEIGHTS: "weights", GROUPS: "groups", TIME: "time"}


def reading_notes(table: Table, passes: Passes) -> list[str]:
    """One line on what was skipped or assumed since the last call, if anything was."""
    notes = list(dict.fromkeys([*table.notes, *passes.notes]))
    passes.notes.clear()
    return [f"Reading {table.name}: {'; '.join(notes)}."] if notes else []


def omissions(omitted: RowCounts, noun: str = "row") -> list[str]:
    said = []
    if omitted.missing:
        counts = omitted.by_column.most_common()
        where = ", ".join(f"{count:,} in {_CALLED.get(name, name)!r}" for name, count in counts)
        said.append(f"Left out {counted(omitted.missing, noun)} with a missing value: {where}.")
    if omitted.weightless:
        said.append(f"Left out {counted(omitted.weightless, noun)} of weight zero.")
    return said


def filling_advice(counts: RowCounts) -> list[str]:
    if not counts.fillable:
        return []
    return [f"Add --missing fill to keep {counted(counts.fillable, 'row')} with blank features."]
