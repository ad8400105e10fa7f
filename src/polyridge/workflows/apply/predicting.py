"""Predict and explain the rows of a table, into arrays or into a stream of CSV."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ...errors import DataError
from ...features.columns import Batch, Kind, Labels
from ...model.analysis.recovery import has_recovery, recovered
from ...model.analysis.shapley import Explainer
from ...model.fit_result import FitResult
from ...model.predictor import Prediction, Predictor
from ...model.support import Reason
from ...model.uncertainty import Band
from ...support.arrays import Floats
from ...support.checks import number
from ...tables import Piece, Reading, Table, alike, listed, resolve, write_predictions
from ..reading.columns import WEIGHTS, numbers_of
from ..reading.passes import Passes

# The columns that are added to a table.
Added = dict[str, NDArray[Any]]

_UNSUPPORTED: dict[Reason, str] = {
    "range": "outside the training range of {}",
    "gap": "in a wide gap between the training values of {}",
    "combination": "at a new combination of {}",
    "unseen": "with a category or a blank never seen in {}, which counts as the average one",
}
_OUTSIDE = {
    "linear": "Outside the range, predictions follow the tangent.",
    "continue": "Outside the range, predictions follow the plain polynomial, which may run wild.",
    "constant": "Outside the range, predictions stay at the edge's value.",
    "error": "",
    None: "",
}


@dataclass(frozen=True)
class Query:
    """What to predict of one table's batches, and where in them the features and weights are.

    explainer: adds the baseline and the effects. target: the column that adds the residuals.
    """

    predictor: Predictor
    names: Sequence[str]
    level: float | None = None
    band: Band = "prediction"
    weights: str | None = None
    common_weight: float | None = None
    explainer: Explainer | None = None
    target: str | None = None

    @classmethod
    def of(
        cls,
        result: FitResult,
        table: Table,
        level: float | None = None,
        band: Band = "prediction",
        explain: bool = False,
    ) -> "Query":
        """Weights given beside the table are its column WEIGHTS, and win over the model's own."""
        matched, weighting = table.match(result.features, result.named), result.predictor.weighting
        weights = None
        if level is not None and band == "prediction":
            own = weighting and weighting.kind != "formula" and weighting.name
            found = (
                [WEIGHTS] if WEIGHTS in table.columns else alike(own, table.columns) if own else []
            )
            weights = next(iter(found), None)
        names = [matched[feature.name] for feature in result.features]
        explainer = result.explainer if explain else None
        return cls(result.predictor, names, level, band, weights, explainer=explainer)

    @classmethod
    def of_residuals(cls, result: FitResult, table: Table) -> "Query":
        target = table.match(result.features, result.named, result.target)[result.target]
        return cls(result.predictor.unguarded(), cls.of(result, table).names, target=target)

    def weighing(self, table: Table, weights: Any) -> "Query":
        """The query with the user's own weights: a column's name, or one number for all rows."""
        if isinstance(weights, str):
            return replace(self, weights=resolve(weights, table.columns, table.name))
        if (weight := number("weights", weights)) <= 0:
            raise DataError(f"weights must be above 0, not {weights!r}.")
        return replace(self, weights=None, common_weight=weight)

    @property
    def wanted(self) -> dict[str, Kind]:
        numbers: dict[str, Kind] = {
            n: "number" for n in (self.weights, self.target) if n is not None
        }
        kinds = (feature.kind for feature in self.predictor.features)
        return numbers | dict(zip(self.names, kinds, strict=True))

    def __call__(self, batch: Batch) -> Prediction:
        columns = [batch[name] for name in self.names]
        return self.predictor.predict(columns, self.level, self.band, self._weights(batch))

    def added(self, batch: Batch) -> tuple[Added, Counter[str]]:
        """The columns that `predict` adds to a table, and their `counts_of`."""
        found, predictor, given = self(batch), self.predictor, [batch[name] for name in self.names]
        added: Added = {"prediction": found.values, "extrapolated": found.extrapolated}
        if self.level is not None:
            added |= {"lower": found.lower, "upper": found.upper}
        if self.explainer is not None:
            lacking = np.where(np.isfinite(found.values), 0.0, np.nan)
            shares = self.explainer.shares(predictor.encoder.encode(given).x) + lacking
            names = (f"effect_{feature.name}" for feature in predictor.features)
            added["baseline"] = self.explainer.baseline + lacking
            added |= zip(names, shares, strict=True)
        if self.target is not None:
            y = numbers_of(batch[self.target])
            added["residual"] = y - found.values
            if has_recovery(predictor):
                x = numbers_of(given[0])
                added["back_calculated"], added["recovery"] = recovered(predictor, x, y)
        return added, counts_of(found)

    def remarks(self, counts: Counter[str]) -> list[str]:
        """What a user should be told of predictions with these `counts_of`."""
        predictor, said = self.predictor, []

        def rows(kind: str) -> str:
            return f"{counts[kind]:,} of {counts['rows']:,} rows"

        if counts["extrapolated"]:
            where = {
                reason: words.format(listed(names))
                for reason, words in _UNSUPPORTED.items()
                if (names := [f.name for f in predictor.features if counts[f"{reason} {f.name}"]])
            }
            rule = _OUTSIDE[predictor.extrapolation] * ("range" in where)
            reasons = "; or ".join(where.values())
            said.append(f"{rows('extrapolated')} are extrapolated: {reasons}. {rule}".strip())
        if counts["inestimable"]:
            said.append(
                f"{rows('inestimable')} cannot be estimated from the training design, and are "
                "flagged as extrapolated: other curves fit the training rows just as well and "
                "differ there. Neither their predictions nor their intervals can be trusted."
            )
        if counts["undefined"]:
            names = [feature.inputs[0] for feature in predictor.features if feature.transform]
            said.append(
                f"{rows('undefined')} lie outside the domain of {listed(names)}, so their "
                "prediction is blank and they are flagged as extrapolated."
            )
        if counts["blank"]:
            said.append(
                f"{rows('blank')} lack a value, so their prediction is blank. "
                "A model fitted with --missing fill would predict them."
            )
        if self.level is not None:
            said += interval_remarks(
                predictor, self.band == "confidence" or bool(self.weights or self.common_weight)
            )
        return said

    def _weights(self, batch: Batch) -> Floats | float | None:
        if self.weights is None:
            return self.common_weight
        column, predictor = numbers_of(batch[self.weights]), self.predictor
        weighting = predictor.weighting
        if not (
            weighting and weighting.kind == "uncertainty" and alike(weighting.name, [self.weights])
        ):
            return np.abs(column)
        x = predictor.encoder.encode([batch[name] for name in self.names]).x
        return weighting.of_rows(predictor.encoder, x, predictor.fitted(x), column)


def interval_remarks(predictor: Predictor, has_weight: bool) -> list[str]:
    """Why there are no intervals, or why they are for a row of average weight."""
    weighting = predictor.weighting
    if predictor.uncertainty is None:
        return [
            "The fit passes through every row, so nothing is left to measure the noise by, and it "
            "has no intervals. Fit again with more rows, a lower degree or a larger η."
        ]
    if weighting is None or weighting.kind == "formula":
        return []
    average = "Each interval is for a row of average weight, and may be far too wide or too narrow"
    if weighting.mean is None:
        return [f"{average}: this model was saved without its weights' scale. Fit it again."]
    column = f", as a column {weighting.name!r}" if weighting.name else ""
    return [] if has_weight else [f"{average}. Give each new row's own weight{column}."]


def counts_of(found: Prediction) -> Counter[str]:
    special = found.undefined | found.inestimable
    named = Counter(f"{reason} {name}" for reason, name in found.unsupported)
    return named + Counter(
        rows=len(found.values),
        extrapolated=int((found.extrapolated & ~special).sum()),
        inestimable=int(found.inestimable.sum()),
        undefined=int(found.undefined.sum()),
        blank=int((np.isnan(found.values) & ~found.extrapolated).sum()),
    )


def no_rows(wanted: Mapping[str, Kind]) -> Batch:
    no_labels = Labels(np.empty(0, np.int32), ())
    return {name: no_labels if kind == "text" else np.empty(0) for name, kind in wanted.items()}


def predict_table(query: Query, table: Table, passes: Passes) -> tuple[Added, list[str]]:
    """The added columns for the whole table, and what a user should be told."""
    pieces = table.pieces(query.wanted, nonnegative=query.weights)
    parts = passes.run("Predicting", pieces, partial(_predict_piece, query), add)
    columns, counts = zip(*parts or [query.added(no_rows(query.wanted))], strict=True)
    joined = {name: np.concatenate([own[name] for own in columns]) for name in columns[0]}
    return joined, query.remarks(sum(counts, Counter[str]()))


def without_overflows(added: Added) -> Added:
    """For a file, in which a prediction too large for a number is blank."""
    values = {name: added[name] for name in ("prediction", "residual") if name in added}
    return added | {name: np.where(np.isinf(own), np.nan, own) for name, own in values.items()}


def write_table(query: Query, table: Table, stream: BinaryIO, passes: Passes) -> list[str]:
    """Write the table's rows with their predictions, and return what a user should be told."""
    counts = Counter[str]()

    def added(batch: Batch) -> Added:
        columns, own = query.added(batch)
        counts.update(own)
        return without_overflows(columns)

    write_added(table, query.wanted, added, stream, passes)
    return query.remarks(counts)


def write_added(
    table: Table,
    wanted: Mapping[str, Kind],
    added: Callable[[Batch], Added],
    stream: BinaryIO,
    passes: Passes,
) -> None:
    """Write the table's rows as CSV, with the columns that `added` makes of the wanted ones."""
    with passes.progress("Predicting", sum(p.size for p in table.pieces(wanted))) as advance:
        reading = Reading(advance)
        write_predictions(table, wanted, added, stream, reading)
    passes.notes += reading.notes


def _predict_piece(
    query: Query, piece: Piece, place: int, reading: Reading
) -> list[tuple[Added, Counter[str]]]:
    return [query.added(batch) for batch in piece.batches(reading)]
