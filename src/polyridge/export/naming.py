"""Turn column names into a language's identifiers."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from ..terms.tree import Variable, place_of


def ascii_word(name: str) -> str:
    """Letters, digits and underscores, starting with a letter. Accents are dropped."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    word = re.sub(r"[^A-Za-z0-9]+", "_", plain).strip("_")
    return word if word[:1].isalpha() else f"x{word}"


def distinct(
    wishes: Iterable[str], reserved: Collection[str], columns: Sequence[str] = ()
) -> list[str]:
    """The wishes, with a number after any that is reserved or already given.

    `columns` holds the column that each wish came from. One that needed no change chooses first.
    """
    wishes = list(wishes)
    unchanged = {at for at, column in enumerate(columns) if column == wishes[at]}
    taken, avoided, names = set(reserved), set(wishes), wishes.copy()
    for at in sorted(range(len(wishes)), key=lambda at: at not in unchanged):
        number = 1
        while names[at] in taken or (number > 1 and names[at] in avoided):
            number += 1
            names[at] = f"{wishes[at]}_{number}"
        taken.add(names[at])
    return names


def variable_names(
    variables: Collection[Variable], arguments: Sequence[str], reserved: Collection[str] = ()
) -> dict[Variable, str]:
    """A name for each variable, such as u_speed, that no argument has."""
    wishes = (
        own.role if own.role == "fitted" else f"{own.role}_{arguments[place_of(own)]}"
        for own in variables
    )
    return dict(zip(variables, distinct(wishes, [*arguments, *reserved]), strict=True))
