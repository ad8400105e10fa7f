"""The sentence for each code of a `Note`, written with the command's flags."""

from string import Formatter
from typing import Any

from ..support.note import Note
from ..support.text import counted
from ..support.wording import option

# In a field, `#row` counts rows, and `--flag` gives the flag that value.
WARNINGS = {
    "sparse_for_tolerance": (
        "The tolerance holds at every row, but near {place} the rows are so far apart that the "
        "true value is uncertain by ±{doubt:.2g}. More rows there would confirm it."
    ),
    "noisy_for_tolerance": (
        "The tolerance holds at every row, but may not at new ones: when held out, {count:,} of "
        "{n_rows:,} rows missed by over {miss}. Add rows, or allow a tolerance that is wider "
        "than their noise."
    ),
    "against_direction": (
        "The rows are {found} on the whole, and the curve was held to be {asked}. "
        "Try {found:--monotone}."
    ),
}


class _Fields(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("#"):
            return counted(value, format_spec[1:])
        if format_spec.startswith("--"):
            return option(format_spec, value)
        return format(value, format_spec)


def worded(note: Note | str) -> str:
    return note if isinstance(note, str) else _Fields().format(WARNINGS[note.code], **note.values)
