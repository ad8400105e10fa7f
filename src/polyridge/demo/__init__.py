"""Walk through overfitting and its cure, on generated rows or on a user's table."""

import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TextIO

from ..errors import DataError, DrawingError, FitWarning
from ..settings import Settings
from ..support.files import replacing
from ..support.text import printable
from . import sample
from .experiments import Findings
from .story import lesson
from .terminal import as_text, spelled

__all__ = ["run_demo"]


def run_demo(
    out: TextIO,
    *,
    report: str | None,
    data: str | None = None,
    target: str | None = None,
    features: Sequence[str] | None = None,
    save_data: str | None = None,
    seed: int = 0,
) -> None:
    """Print the lesson to `out`. Write it as a page to `report`, and its rows to `save_data`."""
    seed = Settings.checked(seed=seed).seed
    if data is None and (target is not None or features):
        raise DataError(
            "--target and --features name columns of a table, but none was given. "
            "Name its file too, as in `polyridge demo cars.csv --target dist`."
        )
    if data is not None and save_data is not None:
        raise DataError(
            f"--save-data writes the generated table, but the demo was given {data}. "
            "Leave out one of the two."
        )
    with warnings.catch_warnings():
        # Most of these fits are bad on purpose.
        warnings.simplefilter("ignore", FitWarning)
        if data is None:
            rows = sample.generated(seed, save_data)
        else:
            rows = sample.read(data, target, features, seed)
        found = Findings.of(rows, seed)
    sections = lesson(found)

    files = {} if save_data is None else {save_data: rows.as_csv()}
    undrawn = None
    if report is not None:
        from .pictures import page

        try:
            files[report] = page(found, sections).encode()
        except DrawingError as error:
            undrawn = error
    with ExitStack() as stack:
        for path, content in files.items():
            stream = stack.enter_context(replacing(path))
            stream.write(content)
            stream.flush()
    written = "".join(f"\nWrote {printable(path)}." for path in files) + "\n" * bool(files)
    out.write(
        as_text(sections, out.encoding or "utf-8") + spelled(written, out.encoding or "utf-8")
    )
    if undrawn is not None:
        raise undrawn
