"""The set of models that the library hands to a user."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any, get_args

from ..export.coefficient_table import coefficient_table
from ..model.file import set_file
from ..model.model_set import Failure, Key, ResultSet
from ..model.scores import Score
from ..model.uncertainty import Band
from ..support.arrays import Floats
from ..support.checks import fraction, one_of
from ..support.files import FilePath, replacing
from ..support.text import counted, for_stream
from ..support.wording import with_keywords
from ..tables import Table, open_table
from ..workflows.apply.limits import Limits, limits_of_each, risks_of
from ..workflows.apply.predicting import Query
from ..workflows.reading.passes import Passes
from ..workflows.reading.remarks import reading_notes
from ..workflows.sets import routing
from . import states
from .boundary import passes_for, read_options, speaks_keywords, warn
from .model import Interval, Model, explained


class ModelSet(states.CopiedWhole, Mapping[Key, Model]):
    """A read-only mapping from (level, target) to `Model`, from `polyridge.fit_each` or `load`.

    A level is text, such as "1001", or None where there is no `by`. The methods take a table as
    those of `Model` do. It must also have the column `by`, which sends each row to its model.

    Attributes:
        by: The column of the levels, or None.
        levels, targets: Those that have a model, in order.
        failures: For each (level, target) that could not be fitted, the reason.
        warnings: Those of the whole set. Each model has its own too.
    """

    def __init__(self, results: ResultSet) -> None:
        self._results = results
        self._models = {key: Model(result) for key, result in results.models.items()}
        self.by: str | None = results.by
        self.levels: list[str] = list(results.levels)
        self.targets: list[str] = list(results.targets)
        self.failures: dict[Key, str] = {
            (own.level, own.target): with_keywords(own.reason) for own in results.failures
        }
        self.warnings: list[str] = [with_keywords(warning) for warning in results.warnings]

    def __getitem__(self, key: Key) -> Model:
        return self._models[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    @speaks_keywords
    def predict(self, X: Any, **reading: Any) -> Floats:
        """One prediction for each row or, with several targets, an array of rows × `targets`.

        A row whose level has no model gets NaN, with a warning.
        """
        return self._routed(X, reading)["prediction"]

    @speaks_keywords
    def explain(self, X: Any, **reading: Any) -> dict[str, Floats]:
        """`baseline` and each `effect_NAME`, shaped as `predict` is. See `Model.explain`."""
        return explained(self._routed(X, reading, explain=True))

    @speaks_keywords
    def interval(
        self, X: Any, level: float = 0.95, band: Band = "prediction", **reading: Any
    ) -> Interval:
        """(lower, upper), each shaped as `predict` is. See `Model.interval`."""
        level, band = fraction("level", level, 0.95), one_of("band", band, get_args(Band))
        columns = self._routed(X, reading, level=level, band=band)
        return Interval(columns["lower"], columns["upper"])

    @speaks_keywords
    def score(self, X: Any, **reading: Any) -> dict[Key, Score]:
        """The score of each model for which X has rows. X holds the targets too."""
        scores, said = routing.score(self._results, *self._open(X, reading))
        warn(said)
        return {key: score or Score(float("inf"), None) for key, (score, _) in scores.items()}

    @speaks_keywords
    def limits(
        self, alpha: float = 0.05, beta: float = 0.05, k: float = 3, replicates: int = 1
    ) -> dict[Key, Limits]:
        """The limits of each model. See `Model.limits`."""
        found, said = limits_of_each(self._results, risks_of(alpha, beta, k, replicates))
        warn(said)
        return found

    def report(self, path: FilePath) -> None:
        """Write a page that compares the models, as one file that works offline."""
        from ..report import set_page_bytes

        _write(path, set_page_bytes(self._results.models, self.by, self._results.notes))

    def plot(self, path: FilePath) -> None:
        """Write a picture of the models, as .png or .svg."""
        from ..report import set_picture_bytes

        _write(path, set_picture_bytes(self._results.models, self.by, path))

    def save(self, path: FilePath) -> None:
        """Write all the models as one JSON file, for `polyridge.load` and the command line."""
        _write(path, set_file.as_bytes(self._results))

    def save_coefficients(self, path: FilePath) -> None:
        """Write a CSV row for each model: its coefficients, their errors, its scores and ranges."""
        _write(path, coefficient_table(self._results.models))

    def _routed(self, X: Any, reading: dict[str, Any], **asked: Any) -> dict[str, Floats]:
        table, passes = self._open(X, reading)
        router = routing.Router.of(self._results, table, partial(Query.of, **asked))
        routed = routing.predict_table(router, table, passes)
        warn([*reading_notes(table, passes), *router.remarks(routed)], depth=1)
        several = len(self.targets) > 1
        return {name: own if several else own[:, 0] for name, own in routed.columns.items()}

    def _open(self, X: Any, reading: dict[str, Any]) -> tuple[Table, Passes]:
        options = read_options(self._results.columns, **reading)
        table = open_table(X, replace(options, na=options.na + self._results.first.na))
        return table, passes_for(table)

    def __getstate__(self) -> dict[str, Any]:
        results = self._results
        return {
            "state_version": states.STATE_VERSION,
            "by": results.by,
            "models": [(key[0], states.of_result(own)) for key, own in results.models.items()],
            "failures": [asdict(failure) for failure in results.failures],
            "warnings": list(map(str, results.warnings)),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        states.check_version(state)
        results = [(level, states.result_from(own)) for level, own in state["models"]]
        models = {(level, result.target): result for level, result in results}
        failures = tuple(Failure(**own) for own in state["failures"])
        ModelSet.__init__(self, ResultSet(models, state["by"], failures, tuple(state["warnings"])))

    def __repr__(self) -> str:
        by = f" by {self.by!r}" if self.by else ""
        targets = ", ".join(map(repr, self.targets))
        return f"<polyridge.ModelSet of {targets}{by}: {counted(len(self), 'model')}>"

    def __str__(self) -> str:
        from ..summary.sets import set_summary_text

        text = set_summary_text(self._results)
        return for_stream(text.replace("--coefficients FILE", "save_coefficients(path)"))


def _write(path: FilePath, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)
