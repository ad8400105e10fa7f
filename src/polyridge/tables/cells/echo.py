"""Write cells back as CSV, with text that a spreadsheet would run as a formula disarmed."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from ..source import Cells, Coded
from .numerals import MISSING, clean, read_numeral
from .values import as_text

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_ODD_START = re.compile(r"\0(?=[^\w\0])(?!-\d+(?:\.\d*)?(?:[eE][-+]?\d{1,3})?\0)")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def csv_cell(text: str) -> str:
    if _FORMULA.match(text) and not (read_numeral(bare := clean(text)) or bare.lower() in MISSING):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def csv_cells(texts: list[str]) -> list[str]:
    """`csv_cell` of each, with one look at them all where none needs a change."""
    joined = "\0".join(["", *texts, ""])
    if not (any(mark in joined for mark in '",\r\n') or _ODD_START.search(joined)):
        return texts
    return list(map({text: csv_cell(text) for text in set(texts)}.__getitem__, texts))


def texts_of(cells: Cells) -> list[str]:
    """Each cell as it goes into a line of CSV, floats in full and missing ones blank."""
    if isinstance(cells, Coded):
        texts = csv_cells([*map(as_text, cells.values), ""])
        return list(map(texts.__getitem__, cells.codes.tolist()))
    data = np.asarray(cells)
    if data.dtype.kind == "b":
        texts = list(map(("false", "true").__getitem__, data.tolist()))
    elif data.dtype == np.float64 or data.dtype.kind in "iu":
        texts = list(map(repr, data.tolist()))
    else:
        texts = list(map(as_text, data))
    for row in np.flatnonzero(np.ma.getmaskarray(cells) | (data != data)).tolist():
        texts[row] = ""
    return texts


def csv_lines(columns: Iterable[Sequence[str]]) -> list[str]:
    return list(map(",".join, zip(*columns, strict=True)))
