"""The files that a command writes: checked before the work, and written all or none."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from ..errors import DataError
from ..support.files import replacing


def check_outputs(outputs: Mapping[str, str | None], inputs: Sequence[str | None]) -> None:
    """Refuse a path, given by its flag, that has no folder or would overwrite another."""
    taken = {os.path.realpath(os.path.expanduser(path)): "an input" for path in inputs if path}
    for flag, path in outputs.items():
        if path is None:
            continue
        target = Path(os.path.realpath(os.path.expanduser(path)))
        if target.is_dir():
            raise DataError(f"{flag} names the folder {path!r}. Name a file.")
        if not os.path.exists(path) and not target.parent.is_dir():
            raise DataError(f"Cannot write {path}: its folder does not exist. Create it first.")
        other = taken.setdefault(str(target), flag)
        if other != flag and (target.is_file() or not os.path.exists(path)):
            raise DataError(f"{flag} would overwrite {path}, which is also {other}. Name another.")


def write_all(contents: Mapping[str, bytes]) -> None:
    """No file is replaced until every one has been written."""
    with ExitStack() as stack:
        for path, content in contents.items():
            stream = stack.enter_context(replacing(path))
            stream.write(content)
            stream.flush()
