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
# The first bytes of formats that are not read, each with a way to convert it.
_OTHER_FORMATS = {
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\0": "a Stata file. Convert it with pandas.read_stata",
    rb"\$FL[23]@": "an SPSS file. Convert it with pandas.read_spss",
    rb"\0{12}\xc2\xea\x81|HEADER RECORD\*{7}": "a SAS file. Convert it with pandas.read_sas",
    rb"MATLAB 7\.3": "in HDF5, as MATLAB's -v7.3 is. Save it with -v7, or convert it with h5py",
    rb"\x89HDF": "an HDF5 file. Convert it with pandas.read_hdf, xarray or h5py",
}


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
        magic = stream.read(32)
    for start, what in _OTHER_FORMATS.items():
        if re.match(start, magic):
            raise DataError(f"{file.name} is {what}, and save the table as CSV or Parquet.")
    if magic.startswith(_WORKBOOKS):
        from .workbook import open_workbook

        return open_workbook(file, options)
    source: Source
    is_matlab = magic.startswith(b"MATLAB 5.0 MAT-file")
    # Text may have a first column that is called PAR1.
    is_parquet = re.match(rb"PAR1[^\t\r\n -~\xa1-\xff]", magic)
    if (is_matlab or is_parquet) and (options.lines is not None or options.header is not None):
        raise no_lines(file.name)
    if is_parquet:
        from .parquet import Parquet

        source = Parquet(file)
    elif is_matlab:
        from .variables import open_matlab

        source = open_matlab(file, options)
    else:
        from .text import open_text

        source = open_text(file, options)
    if options.sheet is not None:
        source.notes.append("--sheet ignored, as this is not a workbook")
    return source
