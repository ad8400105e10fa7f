"""Predict and score a table with a set, sending each row to the models of its level."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from operator import add
from typing import Any, BinaryIO

import numpy as np

from ...errors import DataError
from ...features.columns import Batch, Kind, Labels
from ...model.fit_result import FitResult
from ...model.model_set import Key, ResultSet, some_of
from ...model.scores import Score
from ...support.cached import cached_property
from ...support.text import counted
from ...tables import Piece, Reading, Table, resolve
from ..apply import scoring
from ..apply.predicting import Added, Query, no_rows, without_overflows, write_added
from ..reading.passes import Passes
from ..reading.remarks import reading_notes
from .common_warnings import said_once, titled
from .levels import Levels, TableFault, rows_by_level, taken, without


@dataclass(frozen=True, eq=False)
class Routed:
    """For some rows: each column that `predict` adds, as (n_rows, n_targets), and their counts.

    counts: `counts_of` each model's rows. strays: the rows of each level that lacks a model.
    """

    columns: Added
    counts: dict[Key, Counter[str]] = field(default_factory=dict)
    strays: Counter[Key] = field(default_factory=Counter)

    def count(self, other: "Routed") -> None:
        self.strays.update(other.strays)
        for key, own in other.counts.items():
            self.counts.setdefault(key, Counter()).update(own)


@dataclass(frozen=True)
class Router:
    """A query for each model of a set, and the table's own name for the column of levels."""

    queries: Mapping[Key, Query]
    by: str | None
    targets: list[str]

    @classmethod
    def of(
        cls, models: ResultSet, table: Table, query_of: Callable[[FitResult, Table], Query]
    ) -> "Router":
        by = _level_column(models, table)
        rest = without(table, [by or ""])
        queries = {key: query_of(own, rest) for key, own in models.models.items()}
        return cls(queries, by, models.targets)

    @cached_property
    def names(self) -> list[str]:
        """The names of the added columns. Models of the same features add the same ones."""
        unlike = {tuple(query.names): query for query in self.queries.values()}.values()
        return list({name: 0 for query in unlike for name in query.added(no_rows(query.wanted))[0]})

    @property
    def wanted(self) -> dict[str, Kind]:
        wanted: dict[str, Kind] = {self.by: "text"} if self.by else {}
        for query in self.queries.values():
            wanted |= query.wanted
        return wanted

    def __call__(self, batch: Batch) -> Routed:
        """A row without a model is blank, and is flagged as extrapolated."""
        shape = len(next(iter(batch.values()))), len(self.targets)
        columns = {n: np.full(shape, True if n == "extrapolated" else np.nan) for n in self.names}
        routed = Routed(columns)
        places: dict[Any, Any] = {None: np.arange(shape[0])}
        if self.by is not None and isinstance(labels := batch[self.by], Labels):
            places = {**rows_by_level(labels), None: np.flatnonzero(labels.codes < 0)}
        for level, rows in places.items():
            for at, target in enumerate(self.targets if len(rows) else ()):
                if (query := self.queries.get((level, target))) is None:
                    routed.strays[level, target] = len(rows)
                    continue
                try:
                    found, routed.counts[level, target] = query.added(taken(batch, rows))
                except DataError as error:
                    raise DataError(f"For {self._title((level, target))}: {error}") from None
                # A feature that this model does not read has no effect in it.
                unread: Added = {n: np.zeros(1) for n in self.names if n.startswith("effect_")}
                for name, values in (unread | without_overflows(found)).items():
                    columns[name][rows, at] = values
        return routed

    def remarks(self, routed: Routed) -> list[str]:
        said = {key: self.queries[key].remarks(own) for key, own in routed.counts.items()}
        lines = said_once(said, self._title, len(said) if len(said) > 1 else len(self.queries))
        per_level = {level: n_rows for (level, _), n_rows in routed.strays.items()}
        outcome = "so the prediction is blank and flagged as extrapolated in"
        if n_blank := per_level.pop(None, 0):
            lines.append(f"{self.by!r} is missing, {outcome} {counted(n_blank, 'row')}.")
        if per_level:
            names = some_of([self._title(key) for key in routed.strays if key[0] is not None])
            n_rows = counted(sum(per_level.values()), "row")
            lines.append(f"There is no model for {names}, {outcome} {n_rows}.")
        return lines

    def named(self, columns: Added) -> Added:
        """The columns for a file. With several targets, all but `extrapolated` name theirs."""
        flat: dict[str, Any] = {}
        for name, values in columns.items():
            if name == "extrapolated" or len(self.targets) == 1:
                flat[name] = values.any(axis=1) if name == "extrapolated" else values[:, 0]
            else:
                flat |= {f"{name}_{own}": values[:, at] for at, own in enumerate(self.targets)}
        return flat

    def _title(self, key: Key) -> str:
        return titled(self.by, len(self.targets) > 1)(key)


def predict_table(router: Router, table: Table, passes: Passes) -> Routed:
    wanted, weights = router.wanted, next(iter(router.queries.values())).weights
    pieces = table.pieces(wanted, nonnegative=weights)
    parts = passes.run("Predicting", pieces, partial(_route_piece, router), add)
    parts.append(router(no_rows(wanted)))
    whole = Routed({n: np.concatenate([p.columns[n] for p in parts]) for n in parts[0].columns})
    for part in parts:
        whole.count(part)
    return whole


def write_table(router: Router, table: Table, stream: BinaryIO, passes: Passes) -> list[str]:
    """Write the table's rows with their predictions, and return what a user should be told."""
    total = Routed({})

    def added(batch: Batch) -> Added:
        routed = router(batch)
        total.count(routed)
        return router.named(routed.columns)

    write_added(table, router.wanted, added, stream, passes)
    return router.remarks(total)


def score(
    models: ResultSet, table: Table, passes: Passes
) -> tuple[dict[Key, tuple[Score | None, int]], list[str]]:
    """The score and the rows of each model that the table has rows for, and what to tell a user."""
    by, scores = _level_column(models, table), {}
    levels = None if by is None else Levels(table, by, passes)
    said: dict[Key, list[str]] = {}
    keys = [key for key in models.models if levels is None or key[0] in levels.rows]
    # One target at a time, as its levels then share one reading of the table.
    for key in sorted(keys, key=lambda key: models.targets.index(key[1])):
        (level, target), result = key, models.models[key]
        own = table if levels is None or level is None else levels.table_of(level)
        own.match(result.features, result.named, target)
        try:
            found, n_rows, said[key] = scoring.score(
                result, own, target, passes if levels is None else Passes()
            )
            scores[key] = found, n_rows
        except DataError as error:
            if levels is None or isinstance(error, TableFault):
                raise DataError(*error.args) from None
            said[key] = [f"Nothing was scored. {error}"]
    lines = said_once(said, titled(by, len(models.targets) > 1), len(models.models))
    if levels is not None:
        known = set(models.levels)
        strays = [level for level in levels.rows if level not in known]
        if n_rows := levels.n_blank + sum(len(levels.rows[level]) for level in strays):
            names = some_of(strays + ["(blank)"] * bool(levels.n_blank))
            lines.append(f"Left out {counted(n_rows, 'row')}: there is no model for {by} {names}.")
        lines = [*reading_notes(table, passes), *lines]
    if not scores:
        raise DataError(" ".join([f"{table.name} has no row that this set can score.", *lines]))
    return {key: scores[key] for key in keys if key in scores}, lines


def _level_column(models: ResultSet, table: Table) -> str | None:
    if models.by is None:
        return None
    try:
        return resolve(models.by, table.columns, table.name)
    except DataError as error:
        raise DataError(f"Each row goes to the model of its {models.by!r}. {error}") from None


def _route_piece(router: Router, piece: Piece, place: int, reading: Reading) -> list[Routed]:
    return [router(batch) for batch in piece.batches(reading)]
