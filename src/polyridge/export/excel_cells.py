"""Formulas that read a text cell as the table reader would.

TRIM strips only plain spaces, and joins inner ones too. So a cell is taken to hold a text if,
once that text is taken out of it, all that is left is as long as the padding around it.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby

from ..features.labels import MISSING_LABELS, NOT_MISSING
from .spellings import PADDING, TRUTHS, is_whole, missing_texts, spellings

# A text in a formula holds 255 UTF-16 units. A character may take two, and a quote is doubled.
_LONGEST_TEXT = 127
# A column of what may follow a whole number, from nothing to a point and 10 zeros.
_POINTS = '&LEFT(".0000000000",{0;1;2;3;4;5;6;7;8;9;10;11})'
# A spreadsheet turns the words for its own errors into errors, so only the commonest is listed.
_WORDS = sorted(word for word in MISSING_LABELS if word[:1] not in ("", "#") or word == "#n/a")
_ODD_PADDING = PADDING.replace(" ", "")


def address(place: int) -> str:
    letters = ""
    while place >= 0:
        letters = chr(ord("A") + place % 26) + letters
        place = place // 26 - 1
    return f"{letters}2"


def code(cell: str, codes: Mapping[str, int], lean: bool = False) -> str:
    """The code of the level that the cell holds, or 0. The cell must not be blank.

    The `lean` formula is far shorter, and knows no padding but plain spaces.
    """
    truths = {level: n for level, n in codes.items() if level in TRUTHS}
    wholes = {level: n for level, n in codes.items() if is_whole(level)}
    others = (level for level in codes if level not in truths and level not in wholes)
    spelled = {spelling: codes[level] for level in others for spelling in spellings(level)}
    # A spreadsheet may have read the word as a truth value.
    lowered = f'IF(ISLOGICAL({cell}),IF({cell},"true","false"),LOWER({cell}))'
    parts = []
    for text, group, ending in (lowered, truths, ""), (cell, wholes, _POINTS), (cell, spelled, ""):
        for run in _runs(list(group)):
            exact = f"EXACT(TRIM({text}),{_array(run)}{ending})"
            matches = exact if lean else _holds(cell, text, run, ending)
            parts.append(_weighted(matches, [group[each] for each in run]))
    return "+".join(parts) or "0"


def blank(cell: str, na: Sequence[str]) -> str:
    """Whether the cell is empty, an error, or text that stands for a missing value."""
    real = {word.lower(): word for word in NOT_MISSING}
    unless = _array([real.get(word, "_") for word in _WORDS])
    found = f"SUMPRODUCT({_holds(cell, f'LOWER({cell})', _WORDS)}*ISERROR(FIND({unless},{cell})))"
    if own := missing_texts(na):
        found += "+" + code(cell, dict.fromkeys(own, 1))
    return f"IFERROR({found}>0,TRUE)"


def may_be_lean(levels: Sequence[str], na: Sequence[str]) -> bool:
    """Whether `is_plain` and the lean formula take each of these levels as it is spelled."""
    words = {*_WORDS, *(text.lower() for text in missing_texts(na))}
    return not any(
        level.lower() in words or "  " in level or set(level) & set(_ODD_PADDING)
        for level in levels
    )


def is_plain(cells: str, na: Sequence[str], may_be_empty: bool) -> str:
    """Whether no cell of the range has odd padding or spaces, or a word for a missing value."""
    words = [*[""] * (not may_be_empty), *_WORDS, *missing_texts(na)]
    words += [f"{word}.0" for word in words if is_whole(word)]
    counts = [f"SUMPRODUCT(--(TRIM({cells})={_array(run, ';')}))" for run in _runs(words)]
    counts.append(f"SUMPRODUCT(--ISNUMBER(FIND({_characters(_ODD_PADDING, ';')},{cells})))")
    counts.append(f'SUMPRODUCT(ISNUMBER(FIND("  ",{cells}))*ISNUMBER(FIND(" ",TRIM({cells}))))')
    return f"({'+'.join(counts)}=0)"


def _holds(cell: str, text: str, run: Sequence[str], ending: str = "") -> str:
    """For each text of the run, whether the cell is that text with padding around it."""
    padding = f'SUMPRODUCT(LEN({cell})-LEN(SUBSTITUTE({cell},{_characters(PADDING)},"")))'
    inner = [sum(char in PADDING for char in each) for each in run]
    own = f"+{_numbers(inner)}" if any(inner) else ""
    return f'(LEN(SUBSTITUTE({text},{_array(run)}{ending},"",1)){own}={padding})'


def _characters(chars: str, between: str = ",") -> str:
    """The characters by their numbers, as a row or with ";" a column.

    A workbook's file knows UNICHAR only with a prefix, which a program that writes the formula
    into one does not add. So both names are tried.
    """
    numbers = between.join(str(ord(char)) for char in chars)
    numbers = f"{{{numbers}}}" if len(chars) > 1 else numbers
    return f"IFERROR(_xlfn.UNICHAR({numbers}),UNICHAR({numbers}))"


def _weighted(matches: str, codes: Sequence[int]) -> str:
    return f"SUMPRODUCT({matches}*{_numbers(codes)})"


def _numbers(values: Sequence[int]) -> str:
    return str(values[0]) if len(set(values)) == 1 else "{" + ",".join(map(str, values)) + "}"


def _runs(texts: Sequence[str]) -> list[list[str]]:
    """All the texts that an array constant can hold, then each of the others alone."""
    plain = [text for text in texts if text.isprintable() and len(text) <= _LONGEST_TEXT]
    return [run for run in [plain, *([text] for text in texts if text not in plain)] if run]


def _array(run: Sequence[str], between: str = ",") -> str:
    """A row of the texts, or with ";" a column."""
    return literal(run[0]) if len(run) == 1 else "{" + between.join(map(literal, run)) + "}"


def literal(level: str) -> str:
    """An expression for the text, on one line and in pieces that are short enough."""
    pieces = []
    for printable, run in groupby(level, str.isprintable):
        chars = "".join(run)
        if printable:
            cuts = (chars[at : at + _LONGEST_TEXT] for at in range(0, len(chars), _LONGEST_TEXT))
            pieces += ['"' + cut.replace('"', '""') + '"' for cut in cuts]
        else:
            pieces += [f"CHAR({ord(c)})" if c.isascii() else _characters(c) for c in chars]
    return "&".join(pieces) or '""'
