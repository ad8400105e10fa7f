"""Fit one model for each level of a column and for each target, keeping those that can be."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ...errors import DataError
from ...model.fit_result import FitResult
from ...model.model_set import Failure, Key, ResultSet, some_of
from ...search.curves.choose import form_for
from ...search.curves.form import Form
from ...settings import Settings
from ...support.text import counted
from ...tables import Table, alike, resolve
from ..fit.fit_table import fit_keeping_data, fit_table
from ..reading.columns import TARGET
from ..reading.passes import Passes, silent
from ..reading.remarks import reading_notes
from ..reading.roles import Request, assign_roles
from .common_warnings import said_once, titled
from .levels import Levels, TableFault, without

# The form of a run's curves is chosen on this many of its levels.
_LEVELS_FOR_A_FORM = 8


def fit_each(
    request: Request, targets: Sequence[str], by: str | None, settings: Settings, passes: Passes
) -> ResultSet:
    """An entry of `targets` may join names by commas. With none, the target is the request's."""
    table, test = request.table, request.test
    if test is not None and settings.test_size is not None:
        raise DataError("Give test rows or a test size, but not both.")
    by = None if by is None else resolve(by, table.columns, table.name)
    jobs = _jobs(request, _names(targets, table), by, settings)
    levels = tests = None
    if by is not None:
        levels = Levels(table, by, passes)
        tests = None if test is None else Levels(test, by, passes)
        _check_levels(levels)

    found: dict[Key, FitResult | Failure] = {}
    names: list[str | None] = [None] if levels is None else list(levels.rows)
    # A target alone is one long fit, which shows its own progress.
    with (silent if levels is None else passes.progress)("Fitting", len(names) * len(jobs)) as bar:
        for target, (own, own_settings) in jobs.items():
            form = None if levels is None else _form_of_the_run(own, own_settings, levels)
            for level in names:
                try:
                    found[level, target] = (
                        fit_table(own, own_settings, passes)
                        if levels is None or level is None
                        else fit_table(
                            _of_level(own, level, levels, tests), own_settings, Passes(), form
                        )
                    )
                except TableFault as error:
                    raise DataError(*error.args) from None
                except DataError as error:
                    found[level, target] = Failure(level, target, str(error))
                bar(1)

    ordered = {(level, target): found[level, target] for level in names for target in jobs}
    models = {key: own for key, own in ordered.items() if isinstance(own, FitResult)}
    failures = tuple(own for own in ordered.values() if isinstance(own, Failure))
    title = titled(by, several_targets=len(jobs) > 1)
    if not models:
        first = failures[0]
        raise DataError(
            f"No model could be fitted. For {title((first.level, first.target))}: {first.reason}"
        )
    lost = {(own.level, own.target): [f"No model was fitted. {own.reason}"] for own in failures}
    said = [
        *(_about_levels(levels, tests, passes) if levels else ()),
        *said_once(lost, title, len(ordered)),
        *said_once({key: own.warnings for key, own in models.items()}, title, len(models)),
    ]
    return ResultSet(models, by, failures, tuple(said))


def _of_level(request: Request, level: str, levels: Levels, tests: Levels | None) -> Request:
    hidden = set(levels.table.columns) - set(request.table.columns)
    test = tests.table_of(level) if tests and level in tests.rows else None
    return replace(request, table=levels.table_of(level, hidden), test=test)


def _form_of_the_run(request: Request, settings: Settings, levels: Levels) -> Form | None:
    """For curves of one feature, the scales and the terms that suit some levels throughout it."""
    if not (settings.automatic or settings.chooses("transform")):
        return None
    if len(assign_roles(request, settings)[0].encoder.features) > 1:
        return None
    names, tasks = sorted(levels.rows), []
    for level in names[:: -(-len(names) // _LEVELS_FOR_A_FORM)]:
        # A level that cannot be fitted is reported when its turn comes.
        with suppress(DataError):
            own = _of_level(request, level, levels, None)
            tasks.append(fit_keeping_data(own, replace(settings, nested=False), Passes())[1])
    return form_for([task for task in tasks if task.is_curve])


def _jobs(
    request: Request, targets: list[str], by: str | None, settings: Settings
) -> dict[str, tuple[Request, Settings]]:
    """For each target, a request that cannot see the others. A wrong call is refused here."""
    table, test = request.table, request.test
    if by is not None and (by in targets or alike(request.target or "", table.columns) == [by]):
        raise DataError(f"{by!r} tells the models apart, so it cannot be their target too.")
    if len(targets) > 1 and test is not None and TARGET in test.columns:
        raise DataError("With several targets, the test rows must be one table that has them all.")
    given = request.weights, request.uncertainty, request.groups, request.time
    for name in _named([*(request.features or ()), *filter(None, given)], table):
        if name == by:
            raise DataError(
                f"{by!r} is the same in all the rows of one model, so it can have no role there. "
                "Name it only with --by."
            )
        if name in targets:
            raise DataError(f"{name!r} is a target, so it can have no other role. Name it once.")
    jobs = {}
    each: Sequence[str | None] = targets or (request.target,)
    for target in each:
        others = [name for name in targets if name != target]
        own = replace(request, table=without(table, [by or "", *others]), target=target)
        kept = [pair for pair in settings.transforms if not _is_among(pair[0], others, table)]
        own_settings = replace(settings, transforms=tuple(kept))
        columns, _ = assign_roles(own, own_settings)
        if test is not None:
            wanted = TARGET if TARGET in test.columns else columns.encoder.target
            without(test, [by or ""]).match(columns.encoder.features, table.named, wanted)
        jobs[columns.encoder.target] = replace(own, target=columns.target), own_settings
    return jobs


def _is_among(name: str, columns: Sequence[str], table: Table) -> bool:
    return any(own in columns for own in alike(name, table.columns))


def _split(entries: Sequence[str], table: Table) -> Iterator[str]:
    """The names that are joined by commas, though a name may hold commas itself."""
    for entry in entries:
        words = str(entry).split(",")
        while words:
            runs = range(len(words), 1, -1)
            n_words = next((n for n in runs if alike(",".join(words[:n]), table.columns)), 1)
            name, words = ",".join(words[:n_words]), words[n_words:]
            if name.strip():
                yield name


def _named(entries: Sequence[str], table: Table) -> list[str]:
    return [own for name in _split(entries, table) for own in alike(name, table.columns)]


def _names(entries: Sequence[str], table: Table) -> list[str]:
    names = [resolve(name, table.columns, table.name) for name in _split(entries, table)]
    if entries and not names:
        raise DataError("--targets names no column. Give one or more, as in --targets A,B.")
    return list(dict.fromkeys(names))


def _check_levels(levels: Levels) -> None:
    name = levels.table.name
    if not levels.rows:
        raise DataError(f"The column {levels.by!r} of {name} is blank. Name another with --by.")
    if len(levels.rows) > 1 and all(len(rows) == 1 for rows in levels.rows.values()):
        raise DataError(
            f"Each row of {name} has its own {levels.by!r}, which would leave one row for each "
            "model. Name a column that many rows share with --by."
        )


def _about_levels(levels: Levels, tests: Levels | None, passes: Passes) -> list[str]:
    by, said = levels.by, reading_notes(levels.table, passes)
    if levels.n_blank:
        said.append(f"Left out {counted(levels.n_blank, 'row')} with no {by!r}.")
    if tests is None:
        return said
    said += reading_notes(tests.table, passes)
    if untested := [level for level in levels.rows if level not in tests.rows]:
        said.append(f"There are no test rows for {by} {some_of(untested)}.")
    strangers = (len(rows) for level, rows in tests.rows.items() if level not in levels.rows)
    if n_rows := tests.n_blank + sum(strangers):
        said.append(f"Left out {counted(n_rows, 'test row')} whose {by!r} has no training rows.")
    return said
