"""Find the files that a path or a glob names, and open each by what its first bytes say."""

import glob
import os
import re
import shutil
import stat
import sys
import tempfile
import weakref
from pathlib import Path
from typing import BinaryIO

from ...errors import DataError
from ..source import ReadOptions, Source, no_lines
from .decoding import File, reading
from .several import Several, folder_columns

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_ENDINGS = (".parquet", ".parq", ".pq")


def open_files(pattern: str, options: ReadOptions) -> Source:
    sources = [_open(file, options) for file in _find(pattern)]
    if len(sources) == 1 and not folder_columns(pattern, sources[0]):
        return sources[0]
    return Several(pattern, sources)


def input_files(path_or_glob: str) -> list[Path]:
    """The regular files that a path, a glob or a folder of Parquet stands for; none for a pipe."""
    path = os.path.expanduser(path_or_glob)
    if path_or_glob == "-":
        names = []
    elif os.path.isdir(path):
        inside = glob.glob("**", root_dir=path, recursive=True)
        # Spark and Hive keep their own records under names that start with an underscore.
        names = [
            os.path.join(path, name)
            for name in inside
            if name.endswith(_PARQUET_ENDINGS) and not re.search(r"(^|[\\/])_", name)
        ]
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
    if os.path.isdir(path) and not input_files(pattern):
        example = os.path.join(pattern, "*.csv")
        raise DataError(
            f"{pattern} is a folder without Parquet files. "
            f"Name a file, or several as in '{example}'."
        )
    if os.path.exists(path) and not os.path.isdir(path):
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

        if options.lines is not None or options.header is not None:
            raise no_lines(file.name)
        source = Parquet(file)
    else:
        from .text import open_text

        source = open_text(file, options)
    if options.sheet is not None:
        source.notes.append("--sheet ignored, as this is not a workbook")
    return source


def _is_binary(file: File) -> bool:
    """Tells Parquet from text whose first column is called PAR1."""
    with reading(file.name), open(file.path, "rb") as stream:
        return not stream.read(5)[4:].decode("latin-1").strip("\t\r\n").isprintable()
