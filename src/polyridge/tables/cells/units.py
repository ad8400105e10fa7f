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
_QUANTITY = re.compile(r"([-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?)\s?([^\W\d_][^\s,;]*|°\s?\w?)")


def is_unit(word: str) -> bool:
    return _UNIT.fullmatch(word) is not None


def read_quantity(text: str) -> Numeral | None:
    """The readings of a number with a unit, such as `0.5 kg`, or None if the text is not one."""
    found = _QUANTITY.fullmatch(text)
    numeral = read_numeral(found[1]) if found and is_unit(found[2]) else None
    return numeral._replace(unit=found[2]) if found and numeral else None
