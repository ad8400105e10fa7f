"""What every reader provides: named columns of raw cells, in parts that can be read apart."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from ..features.columns import Kind

# Columns are typed from this many rows, and from further ones only while these leave a doubt.
SAMPLE_ROWS = 1000
# What one Dask worker reads at a time.
PART_BYTES = 48 << 20


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file."""

    sheet: str | None = None
    na: tuple[str, ...] = ()  # More spellings of missing.
    encoding: str | None = None
    lines: str | None = None  # "A:B": the lines or sheet rows to read, counted from 1.
    header: int | None = None  # The line with the names, or 0 if there is none.
    columns: tuple[str, ...] = ()  # Any that the user or a model names: they pick among tables.

    def __post_init__(self) -> None:
        header, (_, last) = self.header, self.line_range
        if header is None:
            return
        if isinstance(header, bool) or not isinstance(header, Integral) or header < 0:
            raise DataError(
                f"--header is {header!r}. Give the number of the line with the names, "
                "counted from 1, or 0 if there is none."
            )
        if last is not None and header >= last:
            raise DataError(f"--header {header} leaves no row of --lines {self.lines} to read.")

    @property
    def line_range(self) -> tuple[int, int | None]:
        """The first line to read, and the last if one is given."""
        if self.lines is None:
            return 1, None
        found = re.fullmatch(r"\s*([0-9]{0,18})\s*:\s*([0-9]{0,18})\s*", str(self.lines))
        if found:
            first, last = int(found[1] or 1), int(found[2]) if found[2] else None
            if 1 <= first <= (first if last is None else last):
                return first, last
        raise DataError(
            f"{self.lines!r} is not a range of lines. Give the first and the last, counted from 1, "
            "as in --lines 5:40, and leave out either to read from the start or to the end."
        )


@dataclass(frozen=True)
class Placement:
    """Where a table lies in its file or sheet, in lines counted from 1."""

    header: int | None
    first: int
    last: int | None  # None if the table goes on beyond the part that was searched.
    names: tuple[str, ...]

    @property
    def span(self) -> str:
        """The lines of the names and the rows, as --lines takes them."""
        return f"{self.header or self.first}:{self.last or ''}"


class Reading:
    """The progress and the findings of one pass over a piece."""

    def __init__(self, advance: Callable[[int], None] | None = None) -> None:
        self.advance: Callable[[int], None] = advance or (lambda amount: None)
        self.notes: list[str] = []

    def note(self, phrase: str) -> None:
        if phrase not in self.notes:
            self.notes.append(phrase)


@dataclass(frozen=True)
class Style:
    """What a column is to be read as, and how its text is written."""

    kind: Kind
    decimal: str = ""  # "." or ","; empty if nothing in the table tells.
    grouped: bool = False  # Whether the other mark, as in 1,234, separates thousands.
    unit: str = ""  # As in `numerals.Numeral`.
    day_first: bool | None = None
    counts_days: bool = False  # Whether a plain number may stand for a date.
    dial: float = 0.0  # As in `dates.Instant`, if the column holds times without dates.
    starts_at: float = 0.0  # Earlier times than this come after the clock has started over.

    @property
    def measure(self) -> str:
        """The unit, if it is one of measure."""
        return "" if self.unit in ("%", "truth") else self.unit


@dataclass(frozen=True)
class Coded:
    """Cells of any Python type: row i holds values[codes[i]], or nothing where its code is -1."""

    codes: NDArray[np.int32]
    values: Sequence[object]

    @classmethod
    def of(cls, cells: Sequence[object]) -> "Coded":
        try:
            code_of = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
        except TypeError:  # A cell holds a list or the like.
            return cls(np.arange(len(cells), dtype=np.int32), cells)
        return cls(np.fromiter(map(code_of.__getitem__, cells), np.int32, len(cells)), [*code_of])

    def __len__(self) -> int:
        return len(self.codes)


# An array holds booleans, numbers, datetime64 or timedelta64, and may be masked.
Cells = NDArray[Any] | Coded


@dataclass(frozen=True)
class Block:
    """Some consecutive rows of the columns that were asked for."""

    n_rows: int
    columns: Mapping[str, Cells]
    place: Callable[[int], str]  # Where the user finds row i, such as "cars.csv, line 7".
    lines: Sequence[str] = ()  # For each row, the cells of the columns in `echo` as CSV.


class Part(Protocol):
    """A run of rows that can be pickled and read any number of times."""

    @property
    def size(self) -> int: ...

    def blocks(
        self, styles: Mapping[str, Style], report: Reading, echo: Sequence[str] = ()
    ) -> Iterator[Block]:
        """The raw cells of the columns in `styles`, or their values where that is quicker."""
        ...


class Source:
    """An opened table of some format."""

    distributed = False
    bare = False  # An array or a list, as opposed to a file or a frame.
    separator = ""
    mixed = False  # Whether it joins files of several dialects.
    whole = False  # Whether the sample is known to hold every row.

    def __init__(self, name: str, columns: Sequence[str], named: bool = True) -> None:
        self.name = name
        self.columns = tuple(columns)
        self.named = named
        self.notes: list[str] = []
        self.kinds: dict[str, Kind] = {}  # Where the format declares them.
        self.roles: dict[str, str] = {}  # Likewise: "class", "weight", "meta" or "ignore".
        self.na: tuple[str, ...] = ()  # Likewise: more spellings of missing.
        self.margins: frozenset[str] = frozenset()  # Columns of remarks beside the table.
        self.written_once: tuple[str, ...] = ()  # Columns whose cells hold for the rows below.
        self.tables: list[Placement] = []  # If it had to be found: this one, then any others.
        self.advice = ""  # The flags to try if the columns are not what the user expects.

    def sample(self, column: str) -> Cells:
        """The column's first SAMPLE_ROWS cells, or about that many."""
        raise NotImplementedError

    def parts(self, split: bool) -> Sequence[Part]:
        raise NotImplementedError

    def scan(self, column: str) -> Iterator[Cells]:
        """All the column's raw cells."""
        for part in self.parts(split=False):
            for block in part.blocks({column: Style("text")}, Reading()):
                yield block.columns[column]


def no_lines(name: str) -> DataError:
    return DataError(
        f"{name} has no lines to pick from. Use --lines and --header only with text or a workbook."
    )


def unequal_lengths(what: str, n_values: int, name: str, n_rows: int) -> DataError:
    return DataError(
        f"The lengths differ: {what} has {n_values:,} values, but {name} has {n_rows:,} rows. "
        "Give one value for each row."
    )
