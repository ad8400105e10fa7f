"""Read several files with the same columns as one table."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

import numpy as np

from ...errors import DataError
from ..cells.echo import csv_cell
from ..names import alike, listed
from ..source import Block, Cells, Coded, Part, Reading, Source, Style

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Several(Source):
    """Files with the same columns, in any order, one after the other."""

    def __init__(self, pattern: str, sources: list[Source]) -> None:
        filled = [source for source in sources if len(source.sample(source.columns[0]))]
        first = self.first = (filled or sources)[0]
        self.keys = [folder_columns(pattern, source) for source in sources]
        keyed = list(dict.fromkeys(name for keys in self.keys for name in keys))
        # First, where none would pass for the target.
        super().__init__(pattern, [*keyed, *first.columns], first.named)
        self.na, self.margins, self.advice = first.na, first.margins, first.advice
        self.separator, self.kinds, self.roles = first.separator, first.kinds, first.roles
        self.whole, self.written_once = not filled, first.written_once
        self.mixed = any(source.separator != first.separator for source in filled)
        self.notes += dict.fromkeys(note for source in sources for note in source.notes)
        self.members = [(source, self._spellings(source)) for source in sources]

    def _spellings(self, source: Source) -> dict[str, str]:
        found = {column: alike(column, source.columns) for column in self.first.columns}
        absent = [column for column, names in found.items() if len(names) != 1]
        if absent or (not self.named and len(source.columns) != len(found)):
            raise DataError(
                f"{source.name} has the columns {listed(source.columns)}, but {self.first.name} "
                f"has {listed(found)}. Narrow the pattern to files with the same columns."
            )
        if extra := set(source.columns) - {names[0] for names in found.values()}:
            self.notes.append(f"only some files have {listed(sorted(extra))}, left out")
        return {column: names[0] for column, names in found.items()}

    def sample(self, column: str) -> Cells:
        if column in self.first.columns:
            return self.first.sample(column)
        # A folder's value holds for many rows, so it must not look like the name of one.
        return Coded.of([keys.get(column, "") for keys in self.keys] * 3)

    def parts(self, split: bool) -> list[Part]:
        return [
            _Renamed(part, spellings, keys)
            for (source, spellings), keys in zip(self.members, self.keys, strict=True)
            for part in source.parts(split)
        ]


@dataclass(frozen=True)
class _Renamed:
    part: Part
    spellings: Mapping[str, str]
    keys: Mapping[str, str]  # The values of the columns that folders give.

    @property
    def size(self) -> int:
        return self.part.size

    def blocks(
        self, styles: Mapping[str, Style], report: Reading, echo: Sequence[str] = ()
    ) -> Iterator[Block]:
        spellings = self.spellings
        own = {spellings[name]: style for name, style in styles.items() if name in spellings}
        lead = "".join(csv_cell(self.keys.get(n, "")) + "," for n in echo if n not in spellings)
        for block in self.part.blocks(own, report, [spellings[n] for n in echo if n in spellings]):
            columns = {
                name: block.columns[spellings[name]]
                if name in spellings
                else Coded(np.zeros(block.n_rows, np.int32), [self.keys.get(name, "")])
                for name in styles
            }
            lines = [lead + line for line in block.lines] if lead else block.lines
            yield replace(block, columns=columns, lines=lines)


def folder_columns(pattern: str, source: Source) -> dict[str, str]:
    """The columns that Hive's folders, such as year=2024, give to a file found by `pattern`."""
    named = set(os.path.normpath(os.path.expanduser(pattern)).split(os.sep))
    folders = [name for name in os.path.dirname(source.name).split(os.sep) if name not in named]
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder[1:])
    return {
        name: "" if value == _HIVE_NULL else value
        for name, value in pairs
        if not alike(name, source.columns)
    }
