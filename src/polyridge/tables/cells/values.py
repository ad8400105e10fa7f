"""Say what a single cell of any Python type is, and what it is called as a category."""

import re
import unicodedata
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Real

import numpy as np

from ...features.labels import MISSING_LABELS, NOT_MISSING
from .dates import DAY, Instant, days_of, days_of_array, read_instant
from .numerals import Numeral, clean, is_missing, read_numeral

# Nothing longer is a number or a date, and the patterns are spared long prose.
_MAX_VALUE_CHARS = 400
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0*")


class Missing:
    """The user's own spellings of missing, which match as text or by value."""

    def __init__(self, na: tuple[str, ...] = ()) -> None:
        self.texts = frozenset(clean(str(text)) for text in na)
        self.values = tuple(n.likely for text in self.texts if (n := read_numeral(text)))


def as_text(cell: object) -> str:
    """The cell as a person would write it; empty for None, NaN and their kin."""
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "surrogateescape")
    if isinstance(cell, bool | np.bool_):
        return "true" if cell else "false"
    if cell is None or cell is np.ma.masked:
        return ""
    text = str(cell)
    if text in ("nan", "NaN", "NaT", "<NA>"):
        return ""
    if isinstance(cell, np.datetime64):
        text = re.sub(r"\.0+$", "", text.replace("T", " "))
    if isinstance(cell, date | np.datetime64):
        return text.removesuffix(" 00:00:00")
    return text.removesuffix(".0") if isinstance(cell, float | np.floating) else text


def interpret(cell: object, missing: Missing) -> Numeral | Instant | str | None:
    """A number's or a date's possible readings, other text as it is, or None for missing."""
    if not isinstance(cell, str):
        if isinstance(cell, np.datetime64 | np.timedelta64):
            days = float(days_of_array(np.array([cell]))[0])
            return Instant(days, days) if days == days else None
        if isinstance(cell, Real | Decimal | np.bool_):
            try:
                value = float(cell)
            except (OverflowError, ValueError):
                return str(cell)
            return Numeral(value, value, "stored") if value == value else None
        if isinstance(cell, date | time | timedelta) and cell == cell:
            return Instant(days_of(cell), days_of(cell), dial=DAY if isinstance(cell, time) else 0)
        cell = as_text(cell)
    text = clean(cell)
    if text in missing.texts or is_missing(text):
        return None
    if len(text) > _MAX_VALUE_CHARS:
        return text
    return read_numeral(text) or read_instant(text) or text


def rough_number(cell: object, missing: Missing) -> float | None:
    """The cell's likely value if it is a number: enough to judge a row by, not to fit."""
    found = interpret(cell, missing)
    return found.likely if isinstance(found, Numeral) else None


def label(cell: object, missing: Missing) -> str | None:
    """The cell's level as a category, the same for 1, 1.0 and "1", or None for missing."""
    text = unicodedata.normalize("NFC", clean(as_text(cell)))
    lower = text.lower()
    if text in missing.texts or (lower in MISSING_LABELS and text not in NOT_MISSING):
        return None
    if missing.values and (numeral := read_numeral(text)) and numeral.point in missing.values:
        return None
    if whole := _WHOLE_WITH_POINT.fullmatch(text):
        return whole[1]
    return lower if lower in ("true", "false") else text


def is_blank(cell: object) -> bool:
    """Whether the cell holds nothing, or only the stray separators of a careless export."""
    return isinstance(cell, str) and not clean(cell).strip(",;")


def shown(cell: object) -> str:
    """The cell in quotes, short enough for a message."""
    text = clean(as_text(cell))
    return repr(text if len(text) <= 60 else text[:57] + "...")
