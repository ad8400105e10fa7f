"""Know a unit of measure, alone or after a number."""

import re

from .numerals import Numeral, read_numeral

_UNIT = re.compile(
    r"""[(\[].*[)\]] | .*[%°/^²³µμΩ$€£].* | - | (?i:(?:y+|m+|d+|h+|s+)(?:[-.: ](?:y+|m+|d+|h+|s+))+)
    | [pnumcdhkMG]?(?:m[23]?|g|s|l|L|A|V|W|Wh|Ah|J|N|Nm|Pa|Hz|K|C|F|S|eV|mol|M|bar|[oO]hms?|B)
    | (?i:units?|sec|seconds?|min|minutes?|h|hrs?|hours?|days?|yrs?|years|deg\ ?[cf]?|degrees?|rad
      |celsius|kelvin|volts?|amps?|watts?|met(?:er|re)s?|grams?|tonnes|ft|in|lbs?|oz|psi|atm|torr
      |mph|mpg|rpm|pp[mb]|dbm?|usd|eur|gbp|pct|percent|counts|cps|bits|m?a\.?u\.?|cm-1
      |arb\.?\ ?u(?:nits?|\.)?|pixels?|px|mo|months?)""",
    re.VERBOSE,
)
_QUANTITY = re.compile(r"([-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?)(\s?)([^\W\d_][^\s,;]*|°\s?\w?)")
_WORD = re.compile(r"(?!(?i:[ap]m)$)[^\W\d_]{2,}")
_PLURAL = re.compile(r"(?<=[a-z]{3})s$")


def is_unit(word: str) -> bool:
    return _UNIT.fullmatch(word) is not None


def read_quantity(text: str) -> Numeral | None:
    """The readings of a number with a unit, such as `0.5 kg`, or None if the text is not one.

    After a space, any word is a unit. Otherwise it must be known: `1st` and `1. Low` are labels.
    """
    if not (found := _QUANTITY.fullmatch(text)):
        return None
    digits, space, unit = found.groups()
    is_word = space and not digits.endswith(".") and _WORD.fullmatch(unit)
    numeral = read_numeral(digits) if is_word or is_unit(unit) else None
    return numeral and numeral._replace(unit=_PLURAL.sub("", unit))
