"""Read one cell of text as a number, in either of the two conventions for marks."""

import re
from typing import NamedTuple

from ...features.labels import INVISIBLE, MISSING_LABELS

# Missing among numbers and dates. As text, "none" or "-" may well be a category.
MISSING = MISSING_LABELS | frozenset(
    ["none", "nil", "missing", "n.a.", "-nan", "-", "--", "---", "–", "—", "−", ".", ".."]
)

# What refers from a number to a footnote, such as "estimated".
FOOTNOTE_MARKS = "*#†‡"

# Not NFKC, which would turn 10² into 102.
_TO_ASCII = {
    **{wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "−–‐‑"), ord("-")),
    **dict.fromkeys(map(ord, "\u00a0\u202f\u2009\u3000"), ord(" ")),
    ord("’"): ord("'"),
}
_PLAIN = re.compile(r"[+-]?[0-9]+(\.[0-9]*)?")
# How C libraries print NaN, and the stars with which Fortran fills a field that is too narrow.
_NO_NUMBER = re.compile(r"[-+]?(?:[qs]?nan[qs]?(?:\(\w*\))?|1[.,]#(?:ind|[qs]nan)0*)|\*{3,}")
# Fortran leaves out the E to make room for a third digit of the exponent.
_LONG_EXPONENT = re.compile(r"([+-]?\d?\.\d{4,})([+-][1-3]\d\d)")
_BOUND = re.compile(r"[<>≤≥~≈]=?\s*[-−]?[\d.,]+")
# How a spreadsheet's accounting format writes 0.
_NO_MONEY = re.compile(r"[$€£¥₹] *-|- +[$€£¥₹]")
_DRESSED = re.compile(
    r"""(?:[$€£¥₹]\ *(?=\())? (?P<open>\()? (?P<sign>[+-])? (?:[$€£¥₹]\ *(?P<inner>-)?)?
    (?P<digits>[.,]?[0-9](?:[0-9.,'\ ]*[0-9.])?)
    (?:[eE](?P<e>[+-]?[0-9]{1,4})|[dD](?P<d>[+-][0-9]{2,3}))?
    (?P<trailing>-)? (?:\ ?(?:(?P<percent>%)|[$€£¥₹]))? (?(open)\))""",
    re.VERBOSE,
)


def _digits(decimal: str, thousands: str) -> re.Pattern[str]:
    western = rf"[1-9]\d{{0,2}}([{thousands} '])\d{{3}}(?:\1\d{{3}})*"
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if thousands == "," else ""
    return re.compile(rf"(?:\d*|{western}{indian})(?:[{decimal}]\d*)?")


_WITH_POINT = _digits(".", ",")
_WITH_COMMA = _digits(",", ".")


class Numeral(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma; None if impossible."""

    point: float | None
    comma: float | None
    # "%" or a unit of measure, "truth" for true or false, or "stored" if the cell is no text.
    unit: str = ""

    @property
    def likely(self) -> float:
        """The value where the column's decimal mark is not known yet."""
        return self.point or self.comma or 0.0

    @property
    def ambiguous(self) -> bool:
        return self.point is not None and self.comma is not None and self.point != self.comma


_WORDS = {
    "true": Numeral(1.0, 1.0, "truth"),
    "false": Numeral(0.0, 0.0, "truth"),
    **{
        sign + word: Numeral(float(f"{sign}inf"), float(f"{sign}inf"))
        for sign in ("", "+", "-")
        for word in ("inf", "infinity", "∞")
    },
}


def clean(text: str) -> str:
    """The text without its padding."""
    return text.strip().strip(INVISIBLE).strip()


def is_missing(text: str) -> bool:
    """Whether a cell without padding stands for a missing number or date."""
    lower = text.lower()
    return lower in MISSING or _NO_NUMBER.fullmatch(lower) is not None


def is_bound(text: str) -> bool:
    """Whether the text is meant as a value but is none, as <0.5: neither a name nor a category."""
    return _BOUND.fullmatch(text) is not None


def read_numeral(text: str) -> Numeral | None:
    """The readings of a cell without padding, or None if it is no number."""
    plain = _PLAIN.fullmatch(text)
    if plain and len(plain[1] or "") != len(".234"):
        value = float(text)
        return Numeral(value, None if plain[1] else value)
    if not text.isascii():
        text = text.translate(_TO_ASCII)
    found = _DRESSED.fullmatch(text.rstrip(FOOTNOTE_MARKS + " "))
    if not found:
        if parts := _LONG_EXPONENT.fullmatch(text):
            return Numeral(float("e".join(parts.groups())), None)
        return Numeral(0.0, 0.0) if _NO_MONEY.fullmatch(text) else _WORDS.get(text.lower())
    signs = [mark for mark in found.group("open", "sign", "inner", "trailing") if mark]
    if len(signs) > 1:
        return None
    sign = "-" if signs and signs != ["+"] else ""
    power = found["e"] or found["d"]
    exponent = int(power or 0) - (2 if found["percent"] else 0)
    digits = found["digits"]

    def reading(pattern: re.Pattern[str], decimal: str, thousands: str) -> float | None:
        if not pattern.fullmatch(digits) or (power and thousands in digits):
            return None
        bare = digits.replace(thousands, "").replace(" ", "").replace("'", "")
        return float(f"{sign}{bare.replace(decimal, '.')}e{exponent}")

    point, comma = reading(_WITH_POINT, ".", ","), reading(_WITH_COMMA, ",", ".")
    if point is None and comma is None:
        return None
    return Numeral(point, comma, found["percent"] or "")
