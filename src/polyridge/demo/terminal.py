"""Lay the lesson out as plain text."""

import textwrap
from collections.abc import Iterator, Sequence

from ..export.summary import columns
from ..support.text import printable
from .section import Section, ShownFormula, TextTable

_WIDTH = 88


def as_text(sections: Sequence[Section]) -> str:
    return "\n".join(line for section in sections for line in _lines(section)).strip() + "\n"


def _lines(section: Section) -> Iterator[str]:
    yield from ("", "", section.title, "-" * len(section.title))
    for place, block in enumerate(section.blocks):
        yield from [""] * bool(place)
        if isinstance(block, TextTable):
            yield from (f"    {line}" for line in columns(block.rows))
        elif isinstance(block, ShownFormula):
            for line in block.text.split("\n"):
                yield from _wrapped(line, "    ", "        ")
        else:
            yield from _wrapped(block)


def _wrapped(text: str, first: str = "", later: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )
