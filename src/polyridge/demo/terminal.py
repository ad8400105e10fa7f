"""Lay the lesson out as plain text."""

import textwrap
from collections.abc import Iterator, Sequence

from ..summary.tables import columns
from ..support.text import PLAIN_SPELLING, printable
from .section import Section, ShownCommand, TextTable

_WIDTH = 88


def as_text(sections: Sequence[Section], encoding: str) -> str:
    """Symbols that the encoding lacks are spelled out first, so that columns still line up."""
    lines = (line for section in sections for line in _lines(section, encoding))
    return "\n".join(lines).strip() + "\n"


def spelled(text: str, encoding: str) -> str:
    return text.encode(encoding, PLAIN_SPELLING).decode(encoding)


def _lines(section: Section, encoding: str) -> Iterator[str]:
    title = spelled(section.title, encoding)
    yield from ("", "", title, "-" * len(title))
    for place, block in enumerate(section.blocks):
        yield from [""] * bool(place)
        if isinstance(block, str):
            yield from _wrapped(spelled(block, encoding))
        elif isinstance(block, TextTable):
            rows = [[spelled(cell, encoding) for cell in row] for row in block.rows]
            yield from (f"    {line}" for line in columns(rows))
        else:
            for line in spelled(block.text, encoding).split("\n"):
                whole = isinstance(block, ShownCommand)
                yield from [f"    {line}"] if whole else _wrapped(line, "    ", "        ")


def _wrapped(text: str, first: str = "", later: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )
