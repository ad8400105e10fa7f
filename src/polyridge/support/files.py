"""Write a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..errors import DataError

FilePath = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` if the block ends well, and vanish if it does not."""
    given = Path(path).expanduser()
    target = given.resolve()
    draft = _draft_beside(target)
    try:
        if given.exists() and not given.is_file():
            # A device or a pipe, such as /dev/stdout, must be written to and not replaced.
            with given.open("wb") as stream:
                yield stream
            return
        try:
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _refusal(path, error) from error


def check_writable(path: FilePath) -> None:
    """Refuse now what `replacing` would refuse after the work."""
    draft = _draft_beside(Path(path).expanduser().resolve())
    try:
        draft.touch(exist_ok=False)
        draft.unlink()
    except OSError as error:
        raise _refusal(path, error) from error


def _draft_beside(target: Path) -> Path:
    return target.with_name(f".polyridge-{secrets.token_hex(8)}.tmp")


def _refusal(path: FilePath, error: OSError) -> DataError:
    return DataError(
        f"Cannot write {path}: {error.strerror or error}. "
        "Name a file in an existing folder that is writable and has room."
    )
