"""Read the types and roles that Orange's .tab files declare for their columns."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...features.columns import Kind

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["c", "continuous", "n", "numeric"], "number"),
    **dict.fromkeys(["d", "discrete", "categorical", "s", "string", "text"], "text"),
    **dict.fromkeys(["t", "time"], "date"),
}
_ROLES = {
    spelling: role for role in ("class", "meta", "weight", "ignore") for spelling in (role, role[0])
}
_PREFIX = re.compile(r"([cmiw]?)([CDST]?)(?<=.)#(.+)")


class Declared(NamedTuple):
    name: str
    kind: Kind | None
    role: str | None


def from_rows(names: Sequence[str], types: Sequence[str], flags: Sequence[str]) -> list[Declared]:
    """What the two rows under the names declare; nothing if they are not such rows."""
    # A type may also be the list of a category's levels, and a flag may be key=value.
    typed = all(word in _KINDS or not word or " " in word for word in types)
    flagged = all(word in _ROLES or "=" in word for cell in flags for word in cell.split())
    if not (typed and flagged and any(word in _KINDS for word in types)):
        return []
    declared = []
    for index, name in enumerate(names):
        word, cell = ("".join(row[index : index + 1]) for row in (types, flags))
        role = next((_ROLES[flag] for flag in cell.split() if flag in _ROLES), None)
        if word in ("s", "string", "text"):
            role = role or "meta"
        declared.append(Declared(name, _KINDS.get(word, "text" if word else None), role))
    return declared


def from_prefix(name: str) -> Declared:
    """What a name such as cC#price declares."""
    found = _PREFIX.fullmatch(name)
    if not found:
        return Declared(name, None, None)
    return Declared(found[3], _KINDS.get(found[2].lower()), _ROLES.get(found[1]))
