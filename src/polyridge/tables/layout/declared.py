"""Read the names, types and roles that Orange's .tab files and Weka's ARFF files declare."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...features.columns import Kind
from .shapes import Line

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["c", "continuous", "n", "numeric", "real", "integer"], "number"),
    **dict.fromkeys(["d", "discrete", "categorical", "s", "string", "text"], "text"),
    **dict.fromkeys(["t", "time", "date"], "date"),
}
_ROLES = {
    spelling: role for role in ("class", "meta", "weight", "ignore") for spelling in (role, role[0])
}
_PREFIX = re.compile(r"([cmiw][CDST]?|[CDST][cmiw]?)#(.+)")
_UNESCAPED_SPACE = re.compile(r"(?<!\\) ")
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:(['"])(.*?)\1|([^\s{]+))\s*(\w*)""", re.IGNORECASE)


class Declared(NamedTuple):
    name: str
    kind: Kind | None = None
    role: str | None = None


def declaration(lines: Sequence[Line]) -> tuple[list[Declared], int]:
    """The columns that the first lines declare, and the count of those lines; or none and 0."""
    if len(lines) >= 3 and (columns := _from_orange(*(line.words for line in lines[:3]))):
        return columns, 3
    columns = []
    for count, line in enumerate(lines, 1):
        if line.is_blank or line.is_comment or (text := " ".join(line.words)).startswith("%"):
            continue
        if columns and text.lower().startswith("@data"):
            return columns, count
        if not text.startswith("@"):
            break
        if found := _ATTRIBUTE.match(text):
            kind = _KINDS.get(found[4].lower(), "text")
            columns.append(Declared(found[2] or found[3], kind))
    return [], 0


def _from_orange(names: list[str], types: list[str], flag_cells: list[str]) -> list[Declared]:
    flags = [list(filter(None, _UNESCAPED_SPACE.split(cell))) for cell in flag_cells]
    roles = [next((_ROLES[flag] for flag in cell if flag in _ROLES), None) for cell in flags]
    # A type may also be the list of a category's levels, and a flag may be key=value.
    typed = all(word in _KINDS or not word or " " in word for word in types)
    flagged = all(flag in _ROLES or "=" in flag for cell in flags for flag in cell)
    if not (typed and flagged and len(names) > 1 and (any(roles) or _KINDS.keys() & set(types))):
        return []
    declared = []
    for index, name in enumerate(names):
        word = types[index] if index < len(types) else ""
        role = roles[index] if index < len(roles) else None
        if word in ("s", "string", "text"):
            role = role or "meta"
        declared.append(Declared(name, _KINDS.get(word, "text" if word else None), role))
    return declared


def from_prefix(name: str) -> Declared:
    """What a name such as cC#price declares: a capital gives the type, a small letter the role."""
    if not (found := _PREFIX.fullmatch(name)):
        return Declared(name)
    kind, role = ("".join(filter(case, found[1])).lower() for case in (str.isupper, str.islower))
    return Declared(found[2], _KINDS.get(kind), _ROLES.get(role))
