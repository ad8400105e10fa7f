"""Know a rule, a line of units, a sentence and the label of a summary row by their words."""

import re
from collections.abc import Sequence

from ..cells.numerals import clean
from ..cells.units import is_unit
from ..cells.values import as_text, is_blank

Row = Sequence[object]

_RULE = re.compile(r"[-=_:+*~ ]*[-=_]{3}[-=_:+*~ ]*|```\w*")
# What loggers and databases put under a name besides a unit: a type, a format or a statistic.
_CODE = re.compile(
    r"(?i:text|string|float|double|int|integer|number|real)\d*|\d+[sdnSDN]|[AIFE]\d+\.\d+"
    r"|#|TS|Sequence|RN|Smp|Avg|Tot|Min|Max|Std|V vs\.? .*"
)
# Words that tell a sentence from as many names.
_PROSE = frozenset(["and", "are", "by", "for", "from", "is", "of", "the", "was", "were", "with"])
_TOTAL = (
    r"(grand |sub-? ?)?totals?( .*)?|.* total|sum|summ[ae]|suma|somm[ae]|(zwischen|end)summe"
    r"|gesamt(summe|ergebnis)?|insgesamt|(eind)?totaal|totale( complessivo)?|razem|celkem"
    r"|(общий )?итого?|всего|[合总總総][计計]"
)
_STATISTIC = (
    r"mean|average|avg|median|std\.? ?(dev\.?)?|stdev|sd|standard deviation|variance"
    r"|min(imum)?|max(imum)?|count|all|overall|mittelwert|durchschnitt|moyenne|promedio"
    r"|slope|intercept|lo[dq]"
)
SUMMARY = f"{_TOTAL}|{_STATISTIC}"


def _label(words: str) -> re.Pattern[str]:
    return re.compile(rf"\s*({words})\s*:?\s*", re.IGNORECASE)


TOTAL_LABEL, SUMMARY_LABEL = _label(_TOTAL), _label(SUMMARY)
# Right under another summary, words count that are otherwise too common as names.
FURTHER_LABEL = _label(f"{SUMMARY}|n|se|sem|cv|rsd|var|range|r\\^?2|r²")


def words_of(row: Row) -> list[str]:
    return ["" if is_blank(cell) else " ".join(clean(as_text(cell)).split()) for cell in row]


def is_rule(row: Row) -> bool:
    """Whether the row is a line of dashes, or the fence around code."""
    filled = (cell for cell in row if not is_blank(cell))
    ruled = (isinstance(cell, str) and bool(_RULE.fullmatch(clean(cell))) for cell in filled)
    return next(ruled, False) and all(ruled)


def is_unit_or_code(word: str) -> bool:
    # A name may carry its unit, as in time/s.
    if (lead := re.match(r"[A-Za-z]{4,}(?=[ /(])", word)) and len(set(lead[0])) > 2:
        word = lead[0]
    return is_unit(word) or _CODE.fullmatch(word) is not None


def is_prose(words: Sequence[str]) -> bool:
    """Whether words that were split at spaces are a sentence or a banner, such as >>>Begin."""
    marked = re.search(r"^([>*=~-])\1\1|\b[a-z]{5,}\.$", " ".join(words))
    return marked is not None or not _PROSE.isdisjoint(words[1:-1])
