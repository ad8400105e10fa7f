"""Know a rule, a unit and the label of a summary row by their words."""

import re
from collections.abc import Sequence

from ..cells.numerals import clean
from ..cells.values import as_text, is_blank

Row = Sequence[object]

_RULE = re.compile(r"[-=_:+*~ ]*[-=_]{3}[-=_:+*~ ]*|```\w*")
_UNIT = re.compile(
    r"""[(\[].*[)\]] | .*[%°/^²³µμΩ$€£].* | - | (?i:(?:y+|m+|d+|h+|s+)(?:[-.: ](?:y+|m+|d+|h+|s+))+)
    | [pnumcdhkMG]?(?:m[23]?|g|s|l|L|A|V|W|Wh|J|N|Nm|Pa|Hz|K|C|F|eV|mol|M|bar|[oO]hms?|B)
    | (?i:units?|sec|seconds?|min|minutes?|h|hrs?|hours?|days?|yrs?|years|deg\ ?[cf]?|degrees?|rad
      |celsius|kelvin|volts?|amps?|watts?|met(?:er|re)s?|grams?|tonnes|ft|in|lbs?|psi|mph|mpg|rpm
      |pp[mb]|db|usd|eur|gbp|pct|percent|counts|a\.?u\.?|text|string|float|int|number)""",
    re.VERBOSE,
)
_TOTAL = (
    r"(grand |sub-? ?)?totals?( .*)?|.* total|sum|summ[ae]|suma|somm[ae]|(zwischen|end)summe"
    r"|gesamt(summe|ergebnis)?|insgesamt|(eind)?totaal|totale( complessivo)?|razem|celkem"
    r"|(общий )?итого?|всего|[合总總総][计計]"
)
_STATISTIC = (
    r"mean|average|avg|median|std\.? ?(dev\.?)?|stdev|sd|standard deviation|variance"
    r"|min(imum)?|max(imum)?|count|all|overall|mittelwert|durchschnitt|moyenne|promedio"
)
SUMMARY = f"{_TOTAL}|{_STATISTIC}"


def _label(words: str) -> re.Pattern[str]:
    return re.compile(rf"\s*({words})\s*:?\s*", re.IGNORECASE)


TOTAL_LABEL, SUMMARY_LABEL = _label(_TOTAL), _label(SUMMARY)
# Right under another summary, words count that are otherwise too common as names.
FURTHER_LABEL = _label(f"{SUMMARY}|n|se|sem|cv|rsd|var|range")


def words_of(row: Row) -> list[str]:
    return ["" if is_blank(cell) else " ".join(clean(as_text(cell)).split()) for cell in row]


def is_rule(row: Row) -> bool:
    """Whether the row is a line of dashes, or the fence around code."""
    filled = (cell for cell in row if not is_blank(cell))
    ruled = (isinstance(cell, str) and bool(_RULE.fullmatch(clean(cell))) for cell in filled)
    return next(ruled, False) and all(ruled)


def is_unit(word: str) -> bool:
    return _UNIT.fullmatch(word) is not None
