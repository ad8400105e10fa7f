"""Draw a result: an interactive page, a picture, and a notebook's display.

Altair and Jinja are imported by the first call, not by this module. A failure of the program
that draws is a DrawingError.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from ..errors import DataError
from ..model.fit_result import FitResult
from ..support.files import FilePath, replacing
from ..support.wording import with_keywords

__all__ = [
    "notebook_html",
    "page_bytes",
    "picture_bytes",
    "picture_format",
    "set_page_bytes",
    "set_picture_bytes",
    "write_page",
    "write_picture",
]


def page_bytes(result: FitResult) -> bytes:
    """The interactive page: one HTML file that needs no network."""
    from .page import page

    return page(result).encode()


def picture_format(path: FilePath) -> Literal["png", "svg"]:
    """The format that a file's name asks for."""
    name = Path(path).name.lower()
    if not name.endswith((".png", ".svg")):
        raise DataError(
            f"Cannot tell a picture's format from the name {str(path)!r}. "
            "End it in .png or .svg, such as fit.png."
        )
    return "png" if name.endswith(".png") else "svg"


def picture_bytes(result: FitResult, path: FilePath) -> bytes:
    """The picture, in the format that `path` names. Nothing is written."""
    kind = picture_format(path)
    from .engine import drawn
    from .picture import picture_spec

    return drawn(picture_spec(result), kind)


def set_page_bytes(
    models: Mapping[tuple[str | None, str], FitResult], by: str | None, warnings: Sequence[str]
) -> bytes:
    """The page of a set of models, keyed by level and target. `by` names the levels' column."""
    from .sets import set_page

    return set_page(models, by, warnings).encode()


def set_picture_bytes(
    models: Mapping[tuple[str | None, str], FitResult], by: str | None, path: FilePath
) -> bytes:
    kind = picture_format(path)
    from .engine import drawn
    from .sets import set_picture_spec

    return drawn(set_picture_spec(models, by), kind)


def write_page(result: FitResult, path: FilePath) -> None:
    """The library's page, whose advice names keywords and not flags."""
    from .page import page

    content = page(result, with_keywords).encode()
    with replacing(path) as stream:
        stream.write(content)


def write_picture(result: FitResult, path: FilePath) -> None:
    content = picture_bytes(result, path)
    with replacing(path) as stream:
        stream.write(content)


def notebook_html(result: FitResult) -> str:
    """A fragment with no script, style sheet or id, so that any number can share a notebook."""
    from .page import fragment

    return fragment(result, with_keywords)
