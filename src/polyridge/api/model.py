"""The model that the library hands to a user."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, get_args

import numpy as np

from ..errors import DataError, FitWarning
from ..model import inverse, storage
from ..model.fit_result import FitResult
from ..model.scores import DegreeScore, Importance, Score
from ..model.uncertainty import Band
from ..pipeline import scoring
from ..pipeline.columns import TARGET
from ..pipeline.passes import Passes
from ..pipeline.predicting import flagged_remark, no_interval_remark, predict_table
from ..pipeline.remarks import reading_notes
from ..settings import fraction, number, one_of
from ..support.arrays import Flags, Floats, Ints
from ..support.files import FilePath
from ..tables import ReadOptions, Table, open_table
from ..tables.memory import library_of


class Interval(NamedTuple):
    lower: Floats
    upper: Floats


class Model:
    """A fitted polynomial, from `polyridge.fit` or `polyridge.load`.

    Wherever a method takes X, that is whatever `fit` takes. Named columns are matched by name,
    and `reading` stands for the keywords `sheet`, `na` and `encoding` of `fit`.

    Attributes:
        target, features, inputs: Column names, and the inputs that the features give.
        rows, dropped_rows: The rows fitted, and those left out for a missing value.
        degree, eta, penalty: What was chosen or given.
        powers, coefficients: Each term's exponents, one for each input, and its raw coefficient.
        standard_errors: Of those coefficients. None where no degrees of freedom remain.
        train, cv, nested, test: Scores with `.rmse` and `.r2`, or None: on the training rows; the
            winner's in the search; of the whole search on rows it never saw; on the test rows.
        by_degree: For each degree tried, its best η, its scores and its largest coefficient.
        importance: With several features, how much the held-out RMSE rises without each.
        warnings: What a user should know about this fit.
    """

    def __init__(self, result: FitResult) -> None:
        self._result = result
        self.target: str = result.target
        self.features: list[str] = [feature.name for feature in result.features]
        self.inputs: list[str] = result.inputs
        self.rows: int = result.rows
        self.dropped_rows: int = result.dropped_rows
        self.degree: int = result.degree
        self.eta: float = result.eta
        self.penalty: str = result.penalty
        self.powers: Ints = result.powers.copy()
        self.coefficients: Floats = result.coefficients.copy()
        errors = result.standard_errors
        self.standard_errors: Floats | None = None if errors is None else errors.copy()
        self.train: Score = result.train
        self.cv: Score | None = result.cv
        self.nested: Score | None = result.nested
        self.test: Score | None = result.test
        self.by_degree: list[DegreeScore] = list(result.by_degree)
        self.warnings: list[str] = list(result.warnings)

    @property
    def importance(self) -> list[Importance]:
        return list(self._result.importance)

    def predict(self, X: Any, **reading: Any) -> Floats:
        """One prediction for each row, NaN where a value is missing. Warns if it extrapolates."""
        table, passes = self._open(X, **reading)
        found = predict_table(self._result, table, passes)
        warn(reading_notes(table, passes))
        warn(flagged_remark(self._result, int(found.extrapolated.sum()), len(found.values)))
        return found.values

    def extrapolated(self, X: Any, **reading: Any) -> Flags:
        """Which rows lie outside the training range, or hold a category never seen."""
        return predict_table(self._result.unguarded(), *self._open(X, **reading)).extrapolated

    def interval(
        self, X: Any, level: float = 0.95, band: Band = "prediction", **reading: Any
    ) -> Interval:
        """(lower, upper) for a new row of average weight, or with band="confidence" for its mean.

        Both are NaN where no degrees of freedom remain.
        """
        level, band = fraction("level", level, 0.95), one_of("band", band, get_args(Band))
        found = predict_table(self._result, *self._open(X, **reading), level, band)
        warn(flagged_remark(self._result, int(found.extrapolated.sum()), len(found.values)))
        warn(no_interval_remark(self._result))
        assert found.lower is not None and found.upper is not None
        return Interval(found.lower, found.upper)

    def score(self, X: Any, y: Any = None, **reading: Any) -> Score:
        """RMSE, and R² about the training mean. `y` defaults to the target's column in X."""
        (table, passes), target = self._open(X, **reading), self.target if y is None else y
        if y is None and table.source.bare and len(table.columns) == len(self.features):
            raise DataError("The target is missing. Pass its values too: model.score(X, y).")
        if not isinstance(target, str):
            table, target = table.with_column(TARGET, y, "y"), TARGET
        score, _, said = scoring.score(self._result, table, target, passes)
        warn(said)
        return score or Score(np.inf, None)

    def invert(self, y: float, level: float | None = None) -> list[inverse.Root]:
        """Every x in the training range that gives y, ascending, for a model of one feature.

        Each has `.x` and, if a level such as 0.95 is given, the limits `.lower` and `.upper`.
        """
        y, level = number("y", y), level if level is None else fraction("level", level, 0.95)
        roots = inverse.invert(self._result, y, level)
        warn(inverse.remarks(self._result, y, roots))
        return roots

    def export(self, to: str) -> str:
        """The model as checked source text: "python", "c", "excel", "sql" or "latex"."""
        from ..export import export

        return export(self._result, to)

    def report(self, path: FilePath) -> None:
        """Write an interactive page, one file that works offline."""
        from ..report import write_page

        write_page(self._result, path)

    def plot(self, path: FilePath) -> None:
        """Write a picture of the fit, as .png or .svg."""
        from ..report import write_picture

        write_picture(self._result, path)

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, for `polyridge.load` and the command line."""
        storage.save(self._result, path)

    def _open(self, X: Any, **reading: Any) -> tuple[Table, Passes]:
        options = read_options(**reading)
        if library_of(X) == "pandas" and X.ndim == 1 and all(n in X.index for n in self.features):
            X = [X.to_dict()]  # One row of a frame.
        table = open_table(X, replace(options, na=options.na + self._result.na))
        return table, passes_for(table)

    def __repr__(self) -> str:
        return (
            f"<polyridge.Model of {self.target!r}: degree {self.degree}, "
            f"eta {self.eta:g} ({self.penalty} penalty), {self.rows:,} rows>"
        )

    def __str__(self) -> str:
        from ..export.summary import summary_text

        return summary_text(self._result)

    def _repr_html_(self) -> str:
        from ..report import notebook_html

        return notebook_html(self._result)


def read_options(
    sheet: str | None = None, na: Any = (), encoding: str | None = None
) -> ReadOptions:
    spellings = na if isinstance(na, Iterable) and not isinstance(na, str) else [na]
    return ReadOptions(sheet, () if na is None else tuple(map(str, spellings)), encoding)


def passes_for(*tables: Table | None) -> Passes:
    if any(table is not None and table.distributed for table in tables):
        from ..pipeline.cluster import DaskPasses

        return DaskPasses()
    return Passes()


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, FitWarning, stacklevel=3)
