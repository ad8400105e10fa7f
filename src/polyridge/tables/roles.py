"""Choose the target and the features among a table's columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import DataError
from ..features.columns import Feature, Labels
from .cells.convert import Converter, distinct_values
from .cells.counts import group_size
from .cells.values import interpret, shown
from .limits import MAX_LEVELS
from .names import alike, folded, is_made_up, listed
from .source import Coded, Style
from .table import Table

_IDENTIFIER = re.compile(r"(.*[ _.-])?(id|ID|Id)|.*[a-z](Id|ID)")
_COUNTER = re.compile(
    r"index|idx|row|row[ _]?(names?|num|number|nr)|obs|record|pt|no\.?|nr\.?|#|level_0"
)
_SERIAL_NAME = re.compile(
    r"instant|order|counter|(serial|seq|sequence|case|entry|record|row)[ _]?(no|nr|num|number)?"
)
_DATE_NAME = re.compile(r"(?i)(?<![a-z])(date|day|datetime|datum|fecha|timestamp)(?![a-z])")
# A spreadsheet's serial numbers for the years 1954 to 2064.
_SERIAL = re.compile(r"[2-5]\d{4}([.,]\d+)?")
# With fewer levels than this, many that are seen once are just a small table.
_FEW_LEVELS = 10
# Text names the rows if this share of it is new. The first rows of a long table must be nearly all
# new, since a category of thousands of levels seldom repeats among them.
_NEW_IN_ALL_ROWS, _NEW_IN_FIRST_ROWS = 0.5, 0.99
_REPEATS_EXPECTED = 10
# Two levels may match two values by chance, and then do no harm.
_FEWEST_STANDARDS = 3


@dataclass(frozen=True)
class Roles:
    """The part that each column plays, under the table's own spelling of its name."""

    target: str
    features: tuple[Feature, ...]
    weights: str | None
    groups: str | None
    notes: tuple[str, ...]
    time: str | None = None
    # Features whose blanks follow each value in even runs, as under a standard that is written
    # once for its wells. No typical value may stand in for such a blank.
    written_once: tuple[str, ...] = ()


def choose_roles(
    table: Table,
    target: str | None,
    features: Sequence[str] | None,
    weights: str | None,
    groups: str | None,
    *,
    reserved: Sequence[str] = (),
    time: str | None = None,
    automatic: bool = False,
) -> Roles:
    """Resolve the names given, and choose the rest: the last column, and all usable others.

    The `reserved` columns have some other role, so they are chosen for neither. The `time` column
    is never chosen as the target, and is chosen as a feature even if it only counts the rows.
    An `automatic` fit takes categories of any size.
    """
    if table.source.whole and not len(table.source.sample(table.columns[0])):
        raise table.refusal(f"{table.name} has no rows of data. Give at least one row to fit.")
    target, weights, groups, time = (
        None if name is None else table.resolve(str(name))
        for name in (target, weights, groups, time)
    )
    reserved = [table.resolve(str(name)) for name in reserved]
    if time is not None and table.survey.kind(time) not in ("number", "date"):
        raise DataError(
            f"The column {time!r} of {table.name} holds neither numbers nor dates, so it cannot "
            "put the rows in order. Name another with --time."
        )
    named = None if features is None else _feature_names(table, features)
    declared = table.source.roles
    if weights is None:
        spoken_for = (target, groups, time, *reserved, *(named or ()))
        weights = next(
            (c for c in declared if declared[c] == "weight" and c not in spoken_for), None
        )
    guessed = target is None
    if target is None:
        target = _default_target(table, {weights, groups, time, *reserved, *(named or ())})
    _require_numbers(table, target, "target", guessed)
    if weights is not None:
        _require_numbers(table, weights, "weights")
    if target in (weights, groups, *(named or ())):
        raise DataError(
            f"{target!r} is the target, and cannot have another role too. Name it once."
        )

    notes: list[str] = []
    if named is None:
        free = [c for c in table.columns if c not in (target, weights, groups, *reserved)]
        # Times that were given beside the table could not be given again to predict.
        free = [c for c in free if not (c == time and c.startswith("\0"))]
        set_aside = [c for c in free if c in declared and c != time]
        named = _usable(table, [c for c in free if c not in set_aside], time, automatic, notes)
        if set_aside:
            notes.append(f"Left out {listed(set_aside)}, which the file does not mark as features.")
    if not named:
        raise table.refusal(
            " ".join([f"{table.name} has no column to predict {target!r} from.", *notes])
            + " Give a table with at least two columns, or name some with --features."
        )
    chosen = tuple(_feature(table, name, notes) for name in named)
    once = tuple(name for name in named if _is_written_once(table, name))
    return Roles(target, chosen, weights, groups, tuple(notes), time, once)


def _is_written_once(table: Table, column: str) -> bool:
    if table.source.bare or table.survey.kind(column) != "number":
        return False
    cells = table.source.sample(column)
    filled = (
        _sample_labels(table, column).codes >= 0
        if isinstance(cells, Coded)
        else np.ma.filled(cells == cells, False)
    )
    return column in table.source.written_once or group_size(filled.tolist()) > 1


def _feature_names(table: Table, features: Sequence[str]) -> list[str]:
    """Each entry may be several names joined by commas, and a name may hold commas itself."""
    names = []
    for entry in [features] if isinstance(features, str) else features:
        words = str(entry).split(",")
        while words:
            runs = range(len(words), 1, -1)
            taken = next((n for n in runs if alike(",".join(words[:n]), table.columns)), 1)
            name, words = ",".join(words[:taken]), words[taken:]
            if name.strip():
                names.append(table.resolve(name))
    return list(dict.fromkeys(names))


def _default_target(table: Table, taken: set[str | None]) -> str:
    declared = table.source.roles
    free = [column for column in table.columns if column not in taken]
    classes = [column for column in free if declared.get(column) == "class"]
    if len(classes) > 1:
        raise DataError(f"{table.name} marks {listed(classes)} as targets. Name one with --target.")
    for column in classes or [column for column in reversed(free) if column not in declared]:
        if table.survey.kind(column) is not None and not _is_margin(table, column):
            return column
        if not is_made_up(column) and not classes:
            table.notes.append(f"the last column, {column!r}, is empty")
    raise table.refusal(
        f"{table.name} has no column of values left for the target. Name it with --target."
    )


def _require_numbers(table: Table, column: str, role: str, guessed: bool = False) -> None:
    kind = table.survey.kind(column)
    if kind == "number":
        table.survey.style(column, kind)
        return
    cells = table.source.sample(column)
    values = cells.values if isinstance(cells, Coded) else ()
    words = [value for value in values if isinstance(interpret(value, table.survey.missing), str)]
    if kind == "text" and column in table.source.kinds and not words:
        return  # Declared as categories, but its levels are numbers, and the user asks for those.
    holds = {None: "no values", "date": "dates", "text": "text"}[kind]
    holds += f", such as {shown(words[0])}" if words else ""
    if column in table.attached:
        raise DataError(f"{table.attached[column]} must be numbers, but holds {holds}.")
    subject = f"The last column, {column!r}," if guessed else f"The column {column!r}"
    raise table.refusal(
        f"{subject} of {table.name} holds {holds}, and the {role} must be numbers. "
        f"Name another with --{role}; the columns are {listed(table.columns)}."
    )


def _usable(
    table: Table, columns: list[str], time: str | None, automatic: bool, notes: list[str]
) -> list[str]:
    if table.source.bare:
        return columns
    empty = [c for c in columns if table.survey.kind(c) is None or _is_margin(table, c)]
    if empty:
        notes.append(
            f"Left out {listed(empty)}: empty, or only remarks beside the table. "
            "Name a column in --features to use it."
        )
    filled = [column for column in columns if column not in empty]
    reasons = {
        c: why for c in filled if c != time and (why := _identifier_like(table, c, automatic))
    }
    if len(reasons) == len(filled):
        # With nothing else to go on, a counter is the x. Names never are, unless they stand alone.
        kept = [c for c in filled if table.survey.kind(c) == "number"] or filled[: len(filled) == 1]
        reasons = {column: why for column, why in reasons.items() if column not in kept}
    usable = [column for column in filled if column not in reasons]
    for column in usable:
        if (numbers := _labelled_by(table, column, usable)) and table.source.whole:
            reasons[column] = f"it only labels the values of {numbers!r}"
        elif numbers:
            notes.append(
                f"In the first rows, {column!r} only labels the values of {numbers!r}. "
                "If it does so throughout, leave it out with --features."
            )
    for column, why in reasons.items():
        notes.append(
            f"Left out {column!r}, which looks like an identifier: {why}. "
            "Name it in --features to use it."
        )
    return [column for column in filled if column not in reasons]


def _sample_labels(table: Table, column: str) -> Labels:
    convert = Converter(f"column {column!r}", Style("text"), table.survey.missing)
    labels = convert(table.source.sample(column), lambda row: table.name)
    assert isinstance(labels, Labels)
    return labels


def _labelled_by(table: Table, column: str, others: Sequence[str]) -> str | None:
    """A column of numbers that has one value for each level of this one, and the reverse."""
    if table.survey.kind(column) != "text" or column in table.source.kinds:
        return None
    labels = _sample_labels(table, column)
    n_levels = len(labels.levels)
    # A few filled cells can match a column's values by chance.
    telling = n_levels >= _FEWEST_STANDARDS and np.mean(labels.codes >= 0) > 0.5
    for other in others if telling else ():
        cells = table.source.sample(other)
        if table.survey.kind(other) != "number" or len(cells) != len(labels):
            continue
        values = cells if isinstance(cells, Coded) else distinct_values(cells)
        if len(values.values) <= n_levels + 1:  # One more for a blank.
            codes = _sample_labels(table, other).codes
            pairs = set(zip(labels.codes.tolist(), codes.tolist(), strict=True))
            if sum(min(pair) >= 0 for pair in pairs) == n_levels == codes.max() + 1:
                return other
    return None


def _is_margin(table: Table, column: str) -> bool:
    """Whether the column is only some remarks beside the table."""
    if column in table.source.margins:
        return True
    if not (table.named and is_made_up(column)):
        return False
    return bool(np.mean(_sample_labels(table, column).codes >= 0) < 0.5)


def _identifier_like(table: Table, column: str, automatic: bool) -> str | None:
    """Why the column seems to name the rows rather than describe them, if it does."""
    kind = table.survey.kind(column)
    is_id = _IDENTIFIER.fullmatch(column) or (table.named and is_made_up(column))
    is_serial = automatic and _SERIAL_NAME.fullmatch(folded(column))
    named_so = is_id or is_serial or _COUNTER.fullmatch(folded(column))
    if kind != "text" and not (kind == "number" and named_so):
        return None
    labels = _sample_labels(table, column)
    n_levels, n_rows = len(labels.levels), int(np.count_nonzero(labels.codes >= 0))
    if kind == "text":
        share = _NEW_IN_FIRST_ROWS if automatic and not table.source.whole else _NEW_IN_ALL_ROWS
        mostly_new = n_levels == n_rows or (n_levels >= _FEW_LEVELS and n_levels > share * n_rows)
        if (n_levels > MAX_LEVELS and not automatic) or (n_rows and mostly_new):
            return f"it has {n_levels:,} different texts in {len(labels.codes):,} rows"
        return None
    if n_levels < max(n_rows, 2) or not all(level.isdecimal() for level in labels.levels):
        return None
    numbers = [int(labels.levels[code]) for code in labels.codes if code >= 0]
    counts_up = numbers == list(range(numbers[0], numbers[0] + n_rows))
    # In a short table, a column such as `order` may well be a measurement.
    counts_up &= bool(is_id or _COUNTER.fullmatch(folded(column)))
    # An unnamed column that counts up from 1990 holds years.
    if is_made_up(column) and numbers == sorted(numbers) and numbers[0] > n_rows:
        return None
    # Shuffled or sampled, a counter still never repeats, though its range is so small that a
    # measurement would.
    if automatic and n_rows**2 > 2 * _REPEATS_EXPECTED * (max(numbers) - min(numbers) + 1):
        counts_up = True
    # Capitals alone do not tell an ID from an inner diameter: that takes counting.
    return "it numbers the rows" if counts_up or (is_id and column != "ID") else None


def _feature(table: Table, column: str, notes: list[str]) -> Feature:
    kind = table.survey.kind(column)
    if kind is None:
        raise DataError(f"The column {column!r} of {table.name} holds no values. Leave it out.")
    table.survey.style(column, kind)
    if kind == "number" and _DATE_NAME.search(column):
        levels = _sample_labels(table, column).levels
        if all(_SERIAL.fullmatch(level) for level in levels):
            notes.append(
                f"{column!r} is read as numbers, which look like a spreadsheet's count of days. "
                "To predict at dates, save the column as dates."
            )
    if kind == "text":
        if '"' in _sample_labels(table, column).levels:
            notes.append(f'In {column!r}, a ditto mark (") counts as a category. Write it out.')
        spellings: dict[str, str] = {}
        for level in _sample_labels(table, column).levels:
            first = spellings.setdefault(folded(level).rstrip("."), level)
            if first != level:
                notes.append(
                    f"In {column!r}, {first!r} and {level!r} count as different categories. "
                    "If they are one, spell them alike."
                )
                break
    return Feature(column, kind, notation=table.survey.notation(column, kind))
