"""The files that a command writes: checked before the work begins."""

import os
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path

from ..errors import DataError
from ..support.files import FilePath, check_writable
from ..tables import input_files


def check_outputs(outputs: Mapping[str, str | None], inputs: Sequence[str | None]) -> None:
    """Refuse a path, given by its flag, that cannot be written or would overwrite another.

    An input may be a glob or a folder, which the next run must not find its own output in either.
    """
    given = [path for path in inputs if path and path != "-"]
    taken = {
        _identity(file): "an input" for path in given for file in (Path(path), *input_files(path))
    }
    for flag, path in outputs.items():
        if path is None or path == "-":
            continue
        target = Path(os.path.realpath(os.path.expanduser(path)))
        if target.is_dir():
            raise DataError(f"{flag} names the folder {path!r}. Name a file.")
        if os.path.exists(path) and not target.is_file():
            continue  # A device or a pipe loses nothing.
        if not target.parent.is_dir():
            raise DataError(f"Cannot write {path}: its folder does not exist. Create it first.")
        if (other := taken.setdefault(_identity(target), flag)) != flag:
            raise DataError(f"{flag} would overwrite {path}, which is also {other}. Name another.")
        for pattern in given:
            if _would_match(pattern, Path(path).expanduser()):
                raise DataError(
                    f"{flag} would write {path}, which {pattern} would read as input from then on. "
                    "Name a file in another folder, or with another ending."
                )
        check_writable(path)


def _identity(path: FilePath) -> object:
    """What two names of one file share, through links and on disks that ignore case."""
    real = Path(os.path.realpath(os.path.expanduser(path)))
    return (real.stat().st_dev, real.stat().st_ino) if os.path.exists(real) else real


def _would_match(pattern: str, path: Path) -> bool:
    pattern = os.path.expanduser(pattern)
    if os.path.exists(pattern):
        return False
    wanted, found = (Path(os.path.abspath(each)).parts for each in (pattern, path))
    if "**" in wanted:
        at = wanted.index("**")
        wanted = (*wanted[:at], *["*"] * (len(found) - len(wanted) + 1), *wanted[at + 1 :])
    return len(wanted) == len(found) and all(map(fnmatch, found, wanted))
