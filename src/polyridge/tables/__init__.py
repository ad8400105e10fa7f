"""Files, frames and arrays to batches of typed columns.

A reader in `formats` turns its input into a `Source` of raw cells, asking `layout` where the table
is. `cells` decides how each column is written and converts it, and `Table` hands out the result.
"""

from .describe import Description, describe
from .formats.memory import library_of
from .formats.paths import input_files
from .limits import MAX_LEVELS
from .names import alike, array_names, listed, resolve
from .opening import open_table
from .output import write_predictions
from .roles import Roles, choose_roles
from .source import Reading, ReadOptions
from .table import Piece, Table

__all__ = [
    "MAX_LEVELS",
    "Description",
    "Piece",
    "ReadOptions",
    "Reading",
    "Roles",
    "Table",
    "alike",
    "array_names",
    "choose_roles",
    "describe",
    "input_files",
    "library_of",
    "listed",
    "open_table",
    "resolve",
    "write_predictions",
]
