"""Make text safe to print."""

import codecs
import sys
import unicodedata

# What stands for our own symbols where the output's encoding lacks them, as Windows' often does.
_PLAIN = {
    "η": "eta",
    "θ": "theta",
    "χ": "chi",
    "σ": "sigma",
    "Σ": "sum",
    "√": "sqrt",
    "∂": "d",
    "²": "^2",
    "³": "^3",
    "±": "+/-",
    "−": "-",
    "·": "*",
    "×": "x",
    "→": "->",
    "…": "...",
    "≤": "<=",
    "≥": ">=",
    "ŷ": "y_hat",
    "ȳ": "y_bar",
    "½": "1/2",
    "█": "#",
}
PLAIN_SPELLING = "polyridge_plain"


def _spelled_plainly(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    char = error.object[error.start]
    base = unicodedata.normalize("NFKD", char).encode("ascii", "ignore").decode()
    return _PLAIN.get(char) or base or ascii(char)[1:-1], error.start + 1


codecs.register_error(PLAIN_SPELLING, _spelled_plainly)


def for_stream(text: str) -> str:
    """The text in characters that standard output can write."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, PLAIN_SPELLING).decode(encoding)


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that a name cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\xa0" else ascii(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    """Such as "1 row" and "1,200 rows"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def joined_with_and(names: list[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
