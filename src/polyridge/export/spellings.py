"""The texts that the reader takes for one level, for languages that cannot normalize text."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, product

from ..features.labels import INVISIBLE

# What the reader strips from both ends of a cell. Unicode has no white space past U+3000.
PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + INVISIBLE.replace("\0", "")
TRUTHS = ("true", "false")
# The letters and marks that another character in common use is normalized to: the signs for ohm,
# kelvin and ångström, and Greek vowels with oxia.
_TWINS = {
    unicodedata.normalize("NFC", twin): twin
    for twin in "\u2126\u212a\u212b\u1f71\u1f73\u1f75\u1f77\u1f79\u1f7b\u1f7d"
}
# Mixtures of composed and decomposed accents double with each accent, and are rare.
_MOST_MIXTURES = 8


def spellings(level: str) -> list[str]:
    """The level, then other texts that Unicode's normal form C turns into it."""
    ways = [
        dict.fromkeys([char, unicodedata.normalize("NFD", char), _TWINS.get(char, char)])
        for char in level
    ]
    mixtures = map("".join, islice(product(*ways), _MOST_MIXTURES))
    twinned = level.translate(str.maketrans(_TWINS))
    return list(dict.fromkeys([*mixtures, unicodedata.normalize("NFD", level), twinned]))


def is_whole(level: str) -> bool:
    """Whether the level may also be written with a point and zeros after it."""
    return re.fullmatch(r"-?\d+", level) is not None


def missing_numbers(na: Sequence[str]) -> list[float]:
    """Those of the user's own spellings of missing that are numbers."""
    found = set()
    for text in na:
        with suppress(ValueError):
            found.add(float(text.replace(",", ".").replace("−", "-")))
    return sorted(filter(math.isfinite, found))


def missing_texts(na: Sequence[str]) -> list[str]:
    """The user's own spellings of missing, and the plainest spelling of any that is a number."""
    plain = (repr(number).removesuffix(".0") for number in missing_numbers(na))
    return sorted({*(text.strip(PADDING) for text in na), *plain} - {""})
