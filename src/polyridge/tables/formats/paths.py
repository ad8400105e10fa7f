"""Find the files that a path or a glob names, and open each by what its first bytes say."""

import glob
import os
import re
import shutil
import stat
import sys
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from ...errors import DataError
from ..names import alike, listed
from ..source import Block, Cells, Part, Reading, ReadOptions, Source, Style
from .decoding import File, reading

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_files(pattern: str, options: ReadOptions) -> Source:
    sources = [_open(file, options) for file in _find(pattern)]
    return sources[0] if len(sources) == 1 else _Several(pattern, sources)


def input_files(path_or_glob: str) -> list[Path]:
    """The regular files that a path, a glob or a folder stands for; none for a pipe."""
    path = os.path.expanduser(path_or_glob)
    if path_or_glob == "-":
        names = []
    elif os.path.isdir(path):
        names = glob.glob(os.path.join(glob.escape(path), "**", "*.parquet"), recursive=True)
    else:
        names = [path] if os.path.exists(path) else glob.glob(path, recursive=True)
    # Excel keeps a lock file, ~$name.xlsx, beside an open workbook.
    return [
        Path(name)
        for name in sorted(filter(os.path.isfile, names))
        if name == path or not os.path.basename(name).startswith("~$")
    ]


def _find(pattern: str) -> list[File]:
    if pattern == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise DataError("Nothing is piped to standard input. Pipe a table in, or name a file.")
        with reading("standard input"):
            return [_spool(sys.stdin.buffer, "standard input")]
    path = os.path.expanduser(pattern)
    if os.path.isdir(path):
        example = os.path.join(pattern, "*.csv")
        raise DataError(f"{pattern} is a folder. Name a file, or several as in '{example}'.")
    if os.path.exists(path):
        with reading(pattern):
            if stat.S_ISREG(os.stat(path).st_mode):
                return [File(os.path.realpath(path), pattern)]
            with open(path, "rb") as stream:
                return [_spool(stream, pattern)]
    if re.match(r"\w+://", pattern):
        raise DataError(f"{pattern} is a URL, and only local files are read. Download it first.")
    found = list(map(str, input_files(pattern)))
    if not found:
        problem = "No file matches" if re.search(r"[*?[]", pattern) else "There is no file"
        raise DataError(f"{problem} {pattern!r}. Check the name and the folder.")
    return [File(os.path.abspath(name), name) for name in found]


def _spool(stream: BinaryIO, name: str) -> File:
    """A copy of a stream that can be read only once, removed when nothing refers to it."""
    descriptor, path = tempfile.mkstemp(prefix="polyridge-")
    file = File(path, name)
    weakref.finalize(file, Path(path).unlink, missing_ok=True)
    with open(descriptor, "wb") as copy:
        shutil.copyfileobj(stream, copy)
    return file


def _open(file: File, options: ReadOptions) -> Source:
    with reading(file.name), open(file.path, "rb") as stream:
        magic = stream.read(4)
    if magic in _WORKBOOKS:
        from .workbook import open_workbook

        return open_workbook(file, options)
    source: Source
    if magic == b"PAR1" and _is_binary(file):
        from .parquet import Parquet

        source = Parquet(file)
    else:
        from .text import Text

        source = Text(file, options)
    if options.sheet is not None:
        source.notes.append("--sheet ignored, as this is not a workbook")
    return source


def _is_binary(file: File) -> bool:
    """Tells Parquet from text whose first column is called PAR1."""
    with reading(file.name), open(file.path, "rb") as stream:
        return not stream.read(5)[4:].decode("latin-1").strip("\t\r\n").isprintable()


class _Several(Source):
    """Files with the same columns, in any order, one after the other."""

    def __init__(self, pattern: str, sources: list[Source]) -> None:
        filled = [source for source in sources if len(source.sample(source.columns[0]))]
        first = self.first = (filled or sources)[0]
        super().__init__(pattern, first.columns, first.named)
        self.separator, self.kinds, self.roles = first.separator, first.kinds, first.roles
        self.whole = not filled
        self.mixed = any(source.separator != first.separator for source in filled)
        self.notes += dict.fromkeys(note for source in sources for note in source.notes)
        self.members = [(source, self._spellings(source)) for source in sources]

    def _spellings(self, source: Source) -> dict[str, str]:
        found = {column: alike(column, source.columns) for column in self.columns}
        absent = [column for column, names in found.items() if len(names) != 1]
        if absent or (not self.named and len(source.columns) != len(self.columns)):
            raise DataError(
                f"{source.name} has the columns {listed(source.columns)}, but {self.first.name} "
                f"has {listed(self.columns)}. Narrow the pattern to files with the same columns."
            )
        if extra := set(source.columns) - {names[0] for names in found.values()}:
            self.notes.append(f"only some files have {listed(sorted(extra))}, left out")
        return {column: names[0] for column, names in found.items()}

    def sample(self, column: str) -> Cells:
        return self.first.sample(column)

    def parts(self, split: bool) -> list[Part]:
        return [
            _Renamed(part, spellings)
            for source, spellings in self.members
            for part in source.parts(split)
        ]


@dataclass(frozen=True)
class _Renamed:
    part: Part
    spellings: Mapping[str, str]

    @property
    def size(self) -> int:
        return self.part.size

    def blocks(
        self, styles: Mapping[str, Style], report: Reading, echo: Sequence[str] = ()
    ) -> Iterator[Block]:
        own = {self.spellings[name]: style for name, style in styles.items()}
        for block in self.part.blocks(own, report, [self.spellings[name] for name in echo]):
            yield replace(block, columns={n: block.columns[self.spellings[n]] for n in styles})
