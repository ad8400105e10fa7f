"""Note what a pass skipped, assumed or left out."""

from collections.abc import Iterator, Sequence

from ...features.columns import Feature
from ...notes.remarks import worded
from ...support.note import Note
from ...tables import Table
from .columns import GROUPS, TARGET, TIME, WEIGHTS, RowCounts
from .passes import Passes

_CALLED = {TARGET: "y", WEIGHTS: "weights", GROUPS: "groups", TIME: "time"}
# Among more levels than this, two spellings of one are usual, and cost the fit little.
_MANY_LEVELS = 50
# The readers' phrases for what cannot be a misreading. Any other phrase is a warning.
_SURE = (
    *("above the table skipped", "units row skipped", "comment lines skipped", "header skipped"),
    *("no header row", "decimal commas", "read as fractions", "row left out"),
    *("(--sheet names another)", "(--encoding sets it)", "day first", "month first"),
    *("with the year first", "read as numbers in", "read as blank"),
)


def about_reading(table: Table, passes: Passes) -> list[Note]:
    """What was skipped or assumed since the last call: what is sure, and what is doubtful."""
    phrases = list(dict.fromkeys([*table.notes, *passes.notes]))
    passes.notes.clear()
    sure = [
        own for own in phrases if any(words in own for words in _SURE) and "--header" not in own
    ]
    # Beside a doubt, the rest may be what explains it.
    code = "read" if sure == phrases else "doubtful_reading"
    return (
        [Note(code, table=table.name, how="; ".join(phrases).removesuffix("."))] if phrases else []
    )


def reading_notes(table: Table, passes: Passes) -> list[str]:
    return [worded(note) for note in about_reading(table, passes)]


def about_columns(sentences: Sequence[str], features: Sequence[Feature]) -> Iterator[Note]:
    """What `choose_roles` said. A column that only names the rows does no harm, in or out."""
    free_text = [f"In {own.name!r}," for own in features if len(own.levels) > _MANY_LEVELS]
    for sentence in sentences:
        is_fact = sentence.startswith(("Left out", "In the first rows", *free_text))
        yield Note("column" if is_fact else "doubtful_column", sentence=sentence)


def about_omissions(omitted: RowCounts, code: str = "incomplete") -> Iterator[Note]:
    if omitted.missing:
        counts = omitted.by_column.most_common()
        where = ", ".join(f"{count:,} in {_CALLED.get(name, name)!r}" for name, count in counts)
        yield Note(code, n_rows=omitted.missing, where=where)
    if omitted.weightless:
        yield Note("weightless", n_rows=omitted.weightless)


def omissions(omitted: RowCounts) -> list[str]:
    return [worded(note) for note in about_omissions(omitted)]


def filling_advice(counts: RowCounts) -> list[str]:
    return [worded(Note("fillable", n_rows=counts.fillable))] if counts.fillable else []
