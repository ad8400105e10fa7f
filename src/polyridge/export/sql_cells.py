"""SQL that reads a column as the table reader would, in SQLite, PostgreSQL and DuckDB alike.

Databases share no date functions, but a DATE or a TIMESTAMP casts to ISO 8601 text, which is also
how SQLite stores one. So this reads the text. Years start in March, which puts the leap day last,
and each division of integers is exact, so it does not matter whether a database truncates.

DuckDB works a subquery out for every row, even inside a CASE, so each cast is safe on its own.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from ..errors import DataError
from ..features.columns import BLANK, Feature
from ..features.labels import MISSING_LABELS, NOT_MISSING
from .printing import BREAK, wrapped
from .spellings import PADDING, TRUTHS, is_whole, missing_texts, spellings

_DAYS = """\
(SELECT COALESCE(
    ((365 * y + (y - y % 4) / 4 - (y - y % 100) / 100 + (y - y % 400) / 400
        + (153 * m + 2 - (153 * m + 2) % 5) / 5 + CAST(SUBSTR(clock, 9, 2) AS INTEGER) - 719469)
        * 86400E0
      + CAST('0' || SUBSTR(clock, 12, 2) AS INTEGER) * 3600
      + CAST('0' || SUBSTR(clock, 15, 2) AS INTEGER) * 60
      + CAST('0' || SUBSTR(clock, 18) AS DOUBLE PRECISION)
      + CASE SUBSTR(shift, 1, 1) WHEN '-' THEN 60 ELSE -60 END
        * (CAST('0' || SUBSTR(shift, 2, 2) AS INTEGER) * 60
          + CAST('0' || SUBSTR(shift, 4, 2) AS INTEGER))) / 86400E0,
    CAST(CASE WHEN TRIM({cell}, '-.') <> '' AND TRIM(LTRIM({cell}, '-'), '0123456789') IN ('', '.')
        OR {cell} LIKE '%_e-0_' THEN {cell} END AS DOUBLE PRECISION))
  FROM (SELECT {cell},
      CAST(SUBSTR(iso, 1, 4) AS INTEGER)
        - CASE WHEN SUBSTR(iso, 6, 2) < '03' THEN 1 ELSE 0 END AS y,
      (CAST(SUBSTR(iso, 6, 2) AS INTEGER) + 9) % 12 AS m,
      RTRIM(SUBSTR(iso, 1, LENGTH(iso) - LENGTH(tail))) AS clock,
      REPLACE(REPLACE(tail, ':', ''), 'UTC', '') AS shift
    FROM (SELECT {cell}, iso, LTRIM(SUBSTR(iso, 12), ' :.0123456789') AS tail
      FROM (SELECT {cell}, CASE WHEN {cell} LIKE '__:__%' THEN '1970-01-01 ' || {cell}
          WHEN {cell} LIKE '____-__-__%' THEN {cell}{ordered}
          WHEN LENGTH({cell}) = 8 AND LTRIM({cell}, '0123456789') = ''
            OR {cell} LIKE '________T______%'
          THEN SUBSTR({cell}, 1, 4) || '-' || SUBSTR({cell}, 5, 2) || '-' || SUBSTR({cell}, 7, 2)
            || ' ' || SUBSTR({cell} || 'T00', 10, 2) || ':' || SUBSTR({cell} || 'T0000', 12, 2)
            || ':' || COALESCE(NULLIF(SUBSTR({cell}, 14), ''), '00') END AS iso
        FROM (SELECT TRIM(CAST({column} AS VARCHAR(64))) AS {cell}) AS given
      ) AS dated) AS split) AS parts)"""
# How a missing number reads as text: NaN in each database, and what an imported file may hold.
_NO_NUMBER = ("", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "?", "-")
_NUMERALS = "0123456789+-.e"
# A larger number is a date in some other form, such as Unix time, and no count of days.
_MOST_DAYS = 100_000
# The other words that a database may have loaded as true and false.
_TRUTH_WORDS = {"true": ("yes", "y", "t"), "false": ("no", "n", "f")}


def quoted(text: str, mark: str = "'") -> str:
    if "\0" in text or any("\ud800" <= char <= "\udfff" for char in text):
        raise DataError(
            f"SQL has no way to write {text!r}, which holds a NUL or a byte that is not text. "
            "Rename it and fit again, or export to python."
        )
    return mark + text.replace(mark, mark * 2) + mark


def _among(texts: Iterable[str]) -> str:
    return f"IN ({f',{BREAK}'.join(map(quoted, texts))})"


def _alias(column: str) -> str:
    # DuckDB would take the column for the alias of the same name.
    return "entry" if column.lower() == '"cell"' else "cell"


def days(column: str, order: str) -> str:
    """A subquery for the days in this quoted column. A number is days already; other text, NULL."""
    cell = _alias(column)
    cases = _ordered_dates(cell, order) if order.endswith("first") else ()
    ordered = "".join(f"\n{' ' * 10}{own}" for own in cases)
    return _DAYS.format(column=column, cell=cell, ordered=ordered)


def _ordered_dates(cell: str, order: str) -> Iterator[str]:
    """Cases that turn 2/19/12, and its kin in the training rows' order, into ISO 8601."""
    slashed = f"REPLACE(REPLACE({cell}, '.', '/'), '-', '/')"
    for a, b, c in product((1, 2), (1, 2), (2, 4)):
        first = "'0' || " * (2 - a) + f"SUBSTR({cell}, 1, {a})"
        second = "'0' || " * (2 - b) + f"SUBSTR({cell}, {a + 2}, {b})"
        month, day = (first, second) if order == "month first" else (second, first)
        year, shape = f"SUBSTR({cell}, {a + b + 3}, {c})", "/".join("_" * n for n in (a, b, c))
        # As in POSIX, 69 is 1969 and 68 is 2068.
        year = f"CASE WHEN {year} < '69' THEN '20' ELSE '19' END || " * (c == 2) + year
        fits = f"{slashed} LIKE '{shape}' OR {slashed} LIKE '{shape} __:%'"
        yield f"WHEN ({fits}) AND {month} <= '12'"
        yield f"THEN {year} || '-' || {month} || '-' || {day} || SUBSTR({cell}, {len(shape) + 1})"


def without_unit(column: str, unit: str) -> str:
    """The column as text, less its unit. A number in another unit is missing, as in a table."""
    text = f"TRIM(CAST({column} AS VARCHAR(64)))"
    rest = f"LTRIM({text}, '0123456789+-.')"
    return (
        f"CASE WHEN TRIM({rest}) {_among([unit, unit + 's'])}{BREAK}"
        f"THEN TRIM(SUBSTR({text}, 1,{BREAK}LENGTH({text}) - LENGTH({rest}))){BREAK}"
        f"WHEN {rest} LIKE ' %'{BREAK}AND LOWER(SUBSTR({rest}, 2, 1)) BETWEEN 'a' AND 'z'{BREAK}"
        f"AND LOWER(TRIM({rest})) <> LOWER({quoted(unit)}) THEN NULL{BREAK}ELSE {text} END"
    )


def number(column: str, switch: bool) -> str:
    """The column as a float. A `switch` may hold truth values, which only cast through text."""
    if not switch:
        return f"CAST({column} AS DOUBLE PRECISION)"
    words = f"CASE {_lowered(column)} WHEN 'true' THEN '1' WHEN 'false' THEN '0'"
    return f"CAST({words}{BREAK}ELSE CAST({column} AS VARCHAR(64)) END AS DOUBLE PRECISION)"


def no_number(column: str, na: Sequence[str]) -> str:
    """Whether a numeric column is NULL, NaN or text that stands for a missing value."""
    texts = dict.fromkeys([*_NO_NUMBER, *(text.lower() for text in missing_texts(na))])
    return f"COALESCE({_lowered(column)}, ''){BREAK}{_among(texts)}"


def misread(column: str, feature: Feature, na: Sequence[str], value: str, switch: bool) -> str:
    """The WHEN and THEN that give a complaint about a cell that was not read, as `value`, rightly.

    Where double quotes make a string, as in MySQL or for a column that SQLite cannot find, the cell
    is the column's own name, which is complained of too.
    """
    cell, wanted = f"CAST({column} AS VARCHAR(4000))", "a plain number"
    if feature.kind == "text":
        wanted = "a level"
        test = "1 = 0" if feature.name in feature.levels else f"{cell} = {quoted(feature.name)}"
    elif feature.kind == "date":
        wanted = "a date in ISO 8601"
        most = -1 if feature.notation == "digits" else _MOST_DAYS
        huge = f"ABS({value}) > {most} AND LTRIM({_lowered(column)}, '{_NUMERALS}') = ''"
        huge += f" AND LENGTH({cell}) <> 8 AND {cell} NOT LIKE '____-%'"
        test = f"({value} IS NULL{BREAK}OR {huge}){BREAK}AND NOT {no_number(column, na)}"
    else:
        words = (*_NO_NUMBER, *TRUTHS * switch, *(text.lower() for text in missing_texts(na)))
        rests = dict.fromkeys(word.lstrip(_NUMERALS) for word in words)
        test = f"LTRIM({_lowered(column)}, '{_NUMERALS}'){BREAK}NOT {_among(rests)}"
    complaint = quoted(f"The column {feature.name} needs {wanted}, and holds ")
    return f"WHEN {test}{BREAK}THEN {complaint} || {cell}"


def failure(complaints: Sequence[str]) -> list[str]:
    """The lines of a value that is NULL, unless it ends the query with an error.

    SQL has no way to raise one. So a complaint is cast to an integer, which most databases refuse
    by quoting it. The others give 0, and then overflow.
    """
    lines = [line for own in complaints for line in wrapped(own, " " * 6, first=" " * 4)]
    return ["ABS(CAST(CASE", *lines, "  END AS BIGINT) - 9223372036854775807 - 1)"]


def _lowered(column: str) -> str:
    return f"LOWER(TRIM(CAST({column} AS VARCHAR(64))))"


def level(column: str, feature: Feature, na: Sequence[str]) -> str:
    """A subquery for the level in this quoted column: empty if it is missing, NULL if unseen."""
    cell, levels = _alias(column), [each for each in feature.levels if each != BLANK]
    branches = [(f"{cell} {_among(levels)}", cell)] if levels else []
    for known in levels:
        branches += [(test, quoted(known)) for test in _other_spellings(cell, known)]
    for truth, words in _TRUTH_WORDS.items():
        meant = [known for known in levels if known.lower() in words]
        if len(meant) == 1 and len(levels) <= len(TRUTHS) and truth not in levels:
            branches.append((f"{cell} = {quoted(truth)}", quoted(meant[0])))
    for text in missing_texts(na):
        tests = f"{cell} = {quoted(text)}", *_other_spellings(cell, text)
        branches += [(test, "''") for test in tests]
    # SQLite's LOWER changes only ASCII.
    shouted = ("".join(c if c.isascii() else c.upper() for c in text) for text in MISSING_LABELS)
    missing = f"LOWER({cell}) {_among(sorted({*MISSING_LABELS, *shouted}))}"
    branches.append((f"{missing}{BREAK}AND {cell} NOT {_among(NOT_MISSING)}", "''"))
    lines = ["(SELECT CASE"]
    for test, value in branches:
        lines += wrapped(f"WHEN {test} THEN {value}", " " * 6, first=" " * 4)
    # The databases share no escapes, so the padding stands here as it is. Ctrl-Z is left out, as
    # Windows may take it for the end of the file.
    padding = quoted(PADDING.replace("\x1a", ""))
    cast = f"CAST({column} AS VARCHAR(4000))"
    text = f"TRIM(COALESCE({cast}, ''), {padding})"
    for known, digit in zip(TRUTHS, "10", strict=True):
        if known in levels and digit not in levels:
            # SQLite stores a truth value as a number, which it alone puts before any text.
            stored = f"{cast} = '{digit}' AND COALESCE({column}, {column}) < '0'"
            text = f"CASE WHEN {stored}\n      THEN '{known}' ELSE {text} END"
    return "\n".join([*lines, f"    END FROM (SELECT {text} AS {cell}) AS given)"])


def _other_spellings(cell: str, known: str) -> list[str]:
    if known in TRUTHS:
        return [f"LOWER({cell}) = {quoted(known)}"]
    if is_whole(known):
        return [f"RTRIM({cell}, '0') = {quoted(known + '.')}"]
    return [f"{cell} {_among(others)}"] if (others := spellings(known)[1:]) else []
