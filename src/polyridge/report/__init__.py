"""Draw a result: an interactive page, a picture, and a notebook's display.

Altair, vl-convert and Jinja are imported by the first call, not by this module.
"""

from pathlib import Path
from typing import Literal

from ..errors import DataError
from ..model.fit_result import FitResult
from ..support.files import FilePath, replacing

__all__ = [
    "notebook_html",
    "page_bytes",
    "picture_bytes",
    "picture_format",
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
    from . import picture

    return picture.png(result) if kind == "png" else picture.svg(result)


def write_page(result: FitResult, path: FilePath) -> None:
    with replacing(path) as stream:
        stream.write(page_bytes(result))


def write_picture(result: FitResult, path: FilePath) -> None:
    content = picture_bytes(result, path)
    with replacing(path) as stream:
        stream.write(content)


def notebook_html(result: FitResult) -> str:
    """A fragment with no script, style sheet or id, so that any number can share a notebook."""
    from .page import fragment

    return fragment(result)
