"""The model that the library hands to a user."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from ..model.analysis import inverse
from ..model.analysis.effects import Effect, Interaction
from ..model.analysis.extremes import extremes
from ..model.analysis.sensitivity import Sensitivity
from ..model.file import storage
from ..model.fit_result import Chosen, FitResult
from ..model.raw import PieceEquation, covariance_of
from ..model.scores import DegreeScore, Importance, Score
from ..model.uncertainty import Band
from ..support.arrays import Flags, Floats, Ints
from ..support.checks import fraction, number, one_of
from ..support.files import FilePath
from ..support.text import for_stream
from ..support.wording import with_keywords
from ..tables import Table, library_of, open_table
from ..workflows.apply import inverting, scoring
from ..workflows.apply.calculus import gradient_table, integral_between
from ..workflows.apply.limits import Limits, limits_of, risks_of
from ..workflows.apply.predicting import Added, Query, predict_table
from ..workflows.reading.columns import TARGET, WEIGHTS
from ..workflows.reading.passes import Passes
from ..workflows.reading.remarks import reading_notes
from . import states
from .boundary import passes_for, read_options, speaks_keywords, warn

T = TypeVar("T")


class Interval(NamedTuple):
    lower: Floats
    upper: Floats


class Model(states.CopiedWhole):
    """A fitted equation, from `polyridge.fit` or `polyridge.load`.

    Wherever a method takes X, that is whatever `fit` takes. Named columns are matched by name,
    and `reading` stands for the keywords `sheet`, `na`, `encoding`, `lines` and `header` of `fit`.
    An attribute is None where it does not apply.

    Attributes:
        target, features, inputs: Column names, and the inputs that the features give.
        transforms: The transformed columns, as `fit` takes them.
        rows, dropped_rows: The rows fitted, and those left out for a missing value.
        degree, eta, penalty: What was chosen or given.
        powers, coefficients: Each term's exponents, one for each input, and its raw coefficient.
        standard_errors, covariance: Of those coefficients. None without degrees of freedom.
        pieces: For a curve in pieces, each one's range, degree and coefficients.
        train, cv, nested, test: Scores with `.rmse` and `.r2`, or None: on the training rows; the
            winner's in the search; of the whole search on rows it never saw; on the test rows.
        nested_all: The nested score with the rows in `set_aside`, counted from 1, too.
        forecast, new_families: The score on later dates, and on rows unlike in several features.
        choices: What was chosen, each as the flag that would pin it and the reason.
        effects: Each feature's size and main effect, the largest first.
        interactions: The pairs of features that act most strongly together.
        by_degree: For each degree tried, its best η, its scores and its largest coefficient.
        by_terms: With `max_terms`, the held-out score of each size.
        importance: With several features, how much the held-out RMSE rises without each.
        sensitivity: Each feature's first and total Sobol index.
        noise: Whether the intervals are "even" or "varying".
        outliers, max_error, residual_sd, lack_of_fit, chi_squared: What the residuals show.
        warnings: What a user should know about this fit.
    """

    def __init__(self, result: FitResult) -> None:
        self._result, found = result, result.diagnostics
        self.target: str = result.target
        self.features: list[str] = [feature.name for feature in result.features]
        self.transforms: dict[str, str] | None = result.predictor.encoder.transforms or None
        self.rows: int = result.rows
        self.dropped_rows: int = result.dropped_rows
        self.degree: int = result.degree
        self.eta: float = result.eta
        self.penalty: str = result.penalty
        self.train: Score = result.train
        self.cv: Score | None = result.cv
        self.nested: Score | None = result.nested
        self.test: Score | None = result.test
        self.nested_all: Score | None = result.nested_all
        self.forecast, self.new_families = result.forecast, result.new_families
        self.choices: list[Chosen] = list(result.choices)
        self.set_aside: list[int] = list(result.set_aside)
        self.by_terms = _as_list(result.by_terms)
        self.noise: str = result.noise
        self.outliers = _as_list(found.outliers)
        self.max_error = found.max_error
        self.residual_sd = found.residual_sd
        self.lack_of_fit = found.lack_of_fit
        self.chi_squared = found.chi_squared
        self.warnings: list[str] = [with_keywords(warning) for warning in result.warnings]

    @property
    def inputs(self) -> list[str]:
        return self._result.raw.inputs

    @property
    def powers(self) -> Ints | None:
        return self._result.raw.powers

    @property
    def coefficients(self) -> Floats | None:
        return self._result.raw.coefficients

    @property
    def standard_errors(self) -> Floats | None:
        return self._result.raw.standard_errors

    @property
    def covariance(self) -> Floats | None:
        return covariance_of(self._result)

    @property
    def pieces(self) -> list[PieceEquation] | None:
        return _as_list(self._result.raw.pieces)

    @property
    def by_degree(self) -> list[DegreeScore]:
        return list(self._result.by_degree)

    @property
    def effects(self) -> list[Effect]:
        return list(self._result.effects)

    @property
    def interactions(self) -> list[Interaction]:
        return list(self._result.interactions)

    @property
    def importance(self) -> list[Importance]:
        return list(self._result.importance)

    @property
    def sensitivity(self) -> list[Sensitivity] | None:
        return _as_list(self._result.sensitivity)

    @speaks_keywords
    def predict(self, X: Any, **reading: Any) -> Floats:
        """One prediction for each row. Warns of rows that are extrapolated, or that get NaN."""
        table, passes = self._open(X, **reading)
        found, said = predict_table(Query.of(self._result, table), table, passes)
        warn([*reading_notes(table, passes), *said])
        return found["prediction"]

    @speaks_keywords
    def explain(self, X: Any, **reading: Any) -> dict[str, Floats]:
        """The arrays `baseline`, and `effect_NAME` for each feature, which add up to `predict`.

        The effects are the equation's exact Shapley values, with the features independent and each
        distributed as in training. Under a target's transform they are taken on its scale, and
        rescaled to the target's own units.
        """
        table, passes = self._open(X, **reading)
        found, said = predict_table(Query.of(self._result, table, explain=True), table, passes)
        warn([*reading_notes(table, passes), *said])
        return explained(found)

    @speaks_keywords
    def extrapolated(self, X: Any, **reading: Any) -> Flags:
        """Which rows lie outside the training range, or are otherwise unlike any training row."""
        table, passes = self._open(X, **reading)
        query = Query.of(self._result, table)
        query = replace(query, predictor=query.predictor.unguarded())
        return predict_table(query, table, passes)[0]["extrapolated"]

    @speaks_keywords
    def interval(
        self,
        X: Any,
        level: float = 0.95,
        band: Band = "prediction",
        weights: Any = None,
        **reading: Any,
    ) -> Interval:
        """(lower, upper) for a new row, or with band="confidence" for its mean.

        A new row's noise follows its weight: `weights` (one, or one for each row), else the fit's
        formula, else X's column of weights or uncertainties. Both limits are NaN where no degrees
        of freedom remain.
        """
        level, band = fraction("level", level, 0.95), one_of("band", band, get_args(Band))
        table, passes = self._open(X, **reading)
        if np.ndim(weights) > 0:
            table, weights = table.with_column(WEIGHTS, weights, "weights"), None
        query = Query.of(self._result, table, level, band)
        query = query if weights is None else query.weighing(table, weights)
        found, said = predict_table(query, table, passes)
        warn(said)
        return Interval(found["lower"], found["upper"])

    @speaks_keywords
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

    @speaks_keywords
    def invert(
        self,
        y: float,
        level: float | None = None,
        weight: float | None = None,
        replicates: int = 1,
        beyond: bool = False,
    ) -> list[inverse.Root]:
        """Every x in the training range that gives y, ascending, for a model of one feature.

        Each has `.x` and, if a level such as 0.95 is given, the limits `.lower` and `.upper`. Those
        are for a y that is the mean of `replicates` readings, each of this `weight`. `beyond` adds
        the nearest solution outside the range on each side, whose `.extrapolated` is True.
        """
        predictor, y = self._result.predictor, number("y", y)
        measurement = inverting.measurement_of(level, weight, replicates)
        roots = inverse.invert(predictor, y, measurement, one_of("beyond", beyond, (True, False)))
        warn(inverse.remarks(self._result, y, roots))
        warn(inverting.measurement_remarks(predictor, measurement))
        return roots

    @speaks_keywords
    def invert_rows(
        self,
        table: Any,
        feature: str | None = None,
        level: float | None = None,
        weight: float | None = None,
        replicates: int = 1,
        **reading: Any,
    ) -> dict[str, NDArray[Any]]:
        """Solve each row for `feature`, given the target's column and the other features.

        Returns the arrays `solution`, which is NaN unless there is exactly one, `solutions`, their
        count, and `extrapolated`; with a level also `lower` and `upper`. A reading with no solution
        in range gets the nearest beyond it. `feature` defaults to the one that the table lacks.
        """
        measurement = inverting.measurement_of(level, weight, replicates)
        opened, passes = self._open(table, [self.target], **reading)
        inversion = inverting.Inversion.of(self._result, opened, feature, measurement)
        found = inverting.invert_table(inversion, opened, passes)
        warn([*reading_notes(opened, passes), *inversion.remarks(inverting.counts_of(found))])
        return found

    @speaks_keywords
    def limits(
        self, alpha: float = 0.05, beta: float = 0.05, k: float = 3, replicates: int = 1
    ) -> Limits:
        """{"decision", "detection", "quantification"}, in the one feature, which is 0 in a blank.

        A blank passes the decision limit with the risk `alpha`, and a sample at the detection
        limit stays below it with the risk `beta`. At the quantification limit, x is `k` times the
        half width of its interval. A result is the mean of `replicates` readings. A limit beyond
        the highest standard is None, with a warning.
        """
        found, said = limits_of(self._result, risks_of(alpha, beta, k, replicates))
        warn(said)
        return found

    @speaks_keywords
    def gradient(self, X: Any, **reading: Any) -> Floats:
        """The prediction's derivatives, (n_rows, n_numeric), by each feature that is not text.

        They are in the columns' own units, and per day for a date.
        """
        table, passes = self._open(X, **reading)
        slopes, said = gradient_table(Query.of(self._result, table), table, passes)
        warn([*reading_notes(table, passes), *said])
        return slopes

    @speaks_keywords
    def integral(self, a: Any, b: Any) -> float:
        """The prediction's integral from a to b, for one feature. Dates count in days."""
        area, said = integral_between(self._result.predictor, a, b)
        warn(said)
        return area

    @speaks_keywords
    def extremes(self) -> dict[str, dict[str, Any]]:
        """The least and greatest prediction within the features' ranges, and where they are.

        Returns {"minimum": {"at": {feature: value}, "value": prediction}, "maximum": the same}.
        """
        return extremes(self._result.predictor)

    @speaks_keywords
    def export(
        self,
        to: str,
        name: str | None = None,
        float32: bool = False,
        inverse: bool = False,
        lookup: float | None = None,
        scale: float | None = None,
    ) -> str:
        """The model as checked source text: "python", "c", "excel", "sql" or "latex".

        `name` names the Python or C function, and `float32` makes the C function use `float`.
        With one feature, `inverse` gives x from y. For C, `lookup` asks for a table that is within
        that error, and `scale` for integers alone: the function returns that many times y.
        """
        from ..export import export

        return export(self._result, to, name, float32, inverse, lookup, scale)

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

    def _open(self, X: Any, needed: Sequence[str] = (), /, **reading: Any) -> tuple[Table, Passes]:
        needed = needed or self.features
        options = read_options(needed, **reading)
        if library_of(X) == "pandas" and X.ndim == 1 and all(name in X.index for name in needed):
            X = [X.to_dict()]  # One row of a frame.
        table = open_table(X, replace(options, na=options.na + self._result.na))
        return table, passes_for(table)

    def __getstate__(self) -> dict[str, Any]:
        return states.of_result(self._result)

    def __setstate__(self, state: dict[str, Any]) -> None:
        Model.__init__(self, states.result_from(state))

    def __repr__(self) -> str:
        return (
            f"<polyridge.Model of {self.target!r}: degree {self.degree}, "
            f"eta {self.eta:g} ({self.penalty} penalty), {self.rows:,} rows>"
        )

    def __str__(self) -> str:
        from ..summary.fit import summary_text

        return for_stream(with_keywords(summary_text(self._result)))

    def _repr_html_(self) -> str:
        from ..report import notebook_html

        return notebook_html(self._result)


def explained(added: Added) -> dict[str, Floats]:
    return {name: own for name, own in added.items() if name not in ("prediction", "extrapolated")}


def _as_list(records: tuple[T, ...] | None) -> list[T] | None:
    return None if records is None else list(records)
