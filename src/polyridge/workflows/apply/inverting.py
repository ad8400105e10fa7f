"""Back-calculate a table of readings, into arrays or into a stream of CSV."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ...errors import DataError
from ...features.columns import Batch, Kind
from ...model.analysis import inverse
from ...model.analysis.inverse import Measurement
from ...model.fit_result import FitResult
from ...model.predictor import Predictor
from ...support.arrays import Floats
from ...support.checks import fraction, number, whole_number
from ...support.wording import option
from ...tables import Piece, Reading, Table, alike, listed
from ..reading.columns import numbers_of
from ..reading.passes import Passes
from .predicting import Added, interval_remarks, no_rows, write_added


def measurement_of(level: Any, weight: Any, replicates: Any) -> Measurement:
    """The user's values, checked."""
    replicates = whole_number("--replicates", replicates, 1, 10**9)
    if weight is not None and (weight := number("--weight", weight)) <= 0:
        raise DataError(f"--weight must be above 0, not {weight:g}.")
    return Measurement(
        level if level is None else fraction("--interval", level, 0.95), weight, replicates
    )


def measurement_remarks(
    predictor: Predictor, measurement: Measurement, weighted: bool = False
) -> list[str]:
    """Why there are no limits, or why they are for a reading of average weight."""
    if measurement.level is None:
        idle = measurement.weight is not None or measurement.replicates > 1
        return [
            "A reading's weight and replicates change only its limits. Add --interval 0.95."
        ] * idle
    weighted = weighted or measurement.weight is not None
    if said := interval_remarks(predictor, has_weight=True):
        return said
    if not interval_remarks(predictor, weighted):
        return []
    assert predictor.weighting is not None
    own = ", which is 1/u² for its uncertainty u" * (predictor.weighting.kind == "uncertainty")
    return [
        "The limits are for a reading of average weight, and may be far too wide or too narrow. "
        f"Use --weight to give the reading's own{own}."
    ]


@dataclass(frozen=True)
class Inversion:
    """What to solve one table's batches for, and where in them the known values are.

    place: of the unknown among the features. names: the columns of the others, in their order.
    """

    predictor: Predictor
    place: int
    names: Sequence[str]
    target: str
    weights: str | None
    measurement: Measurement

    @classmethod
    def of(
        cls, result: FitResult, table: Table, feature: str | None, measurement: Measurement
    ) -> "Inversion":
        predictor, place = result.predictor, _unknown(result, table, feature)
        inverse.check_solvable(predictor, place)
        others = [*predictor.features[:place], *predictor.features[place + 1 :]]
        # A column named after the unknown is not the reading, whatever its place.
        matched = table.match(others, result.named or table.named, result.target)
        weighting, weights = predictor.weighting, None
        if measurement.level and measurement.weight is None and weighting:
            own = weighting.kind != "formula" and weighting.name
            weights = next(iter(alike(own, table.columns)), None) if own else None
        names = [matched[other.name] for other in others]
        return cls(predictor, place, names, matched[result.target], weights, measurement)

    @property
    def wanted(self) -> dict[str, Kind]:
        kinds = [f.kind for place, f in enumerate(self.predictor.features) if place != self.place]
        numbers: dict[str, Kind] = {name: "number" for name in (self.weights, self.target) if name}
        return numbers | dict(zip(self.names, kinds, strict=True))

    def __call__(self, batch: Batch) -> Added:
        """The columns that are added to the table."""
        y, others = numbers_of(batch[self.target]), [batch[name] for name in self.names]
        weights = self._weights(batch, y)
        found = inverse.invert_rows(
            self.predictor, self.place, others, y, self.measurement, weights
        )
        added: Added = {
            "solution": found.solution,
            "solutions": found.solutions,
            "extrapolated": found.extrapolated,
        }
        return added | (
            {"lower": found.lower, "upper": found.upper} if self.measurement.level else {}
        )

    def remarks(self, counts: Counter[str]) -> list[str]:
        """What a user should be told of solutions with these `counts_of`."""
        predictor = self.predictor
        feature, target = predictor.features[self.place], predictor.encoder.target
        span = " to ".join(map(feature.written, predictor.range_of(self.place)))
        others = ", or another feature is out of range or unseen" * bool(self.names)
        cure = " Fit again with --monotone to rule that out." * (not self.names)
        rule = predictor.extrapolation
        outside = " or beyond it" if rule not in ("error", "constant") else ""
        outside = outside or f", and the model's extrapolation is {rule!r}"
        tied = [predictor.features[at].name for at in predictor.encoder.filled_from(self.place)]
        why = (
            f" A blank in {listed(tied)} is filled from {feature.name!r}, which is the unknown "
            "here, so give its value."
            if tied
            else ""
        )
        sentences = {
            "extrapolated": f"are extrapolated: the solution is outside the range {span}{others}.",
            "several": f"have several solutions, and are left blank.{cure}",
            "unsolved": f"have no solution in the training range{outside}, and are left blank.",
            "blank": f"lack {target!r}{' or a feature' * bool(self.names)}, and are left blank."
            + why,
            "unbounded": "have a limit that is unbounded: the band holds them all the way out.",
        }
        said = [
            f"{counts[kind]:,} of {counts['rows']:,} readings {sentence}"
            for kind, sentence in sentences.items()
            if counts[kind]
        ]
        return said + measurement_remarks(predictor, self.measurement, bool(self.weights))

    def _weights(self, batch: Batch, y: Floats) -> Floats | None:
        weighting, encoder = self.predictor.weighting, self.predictor.encoder
        if self.weights is None or weighting is None:
            return None
        column, z = numbers_of(batch[self.weights]), encoder.encode_target(y)
        return np.abs(weighting.of_rows(encoder, np.empty((0, len(y))), z, column))


def place_of(predictor: Predictor, feature: str) -> int:
    names = [own.name for own in predictor.features]
    if len(found := alike(str(feature), names)) != 1:
        raise DataError(f"The model has no feature {feature!r}. Its features are {listed(names)}.")
    return names.index(found[0])


def _unknown(result: FitResult, table: Table, feature: str | None) -> int:
    """The place of the feature to solve for: the one named, the only one, or the one not given."""
    names = [own.name for own in result.predictor.features]
    if feature is not None:
        return place_of(result.predictor, feature)
    absent = [name for name in names if not alike(name, table.columns)]
    if len(names) == 1 or len(absent) == 1:
        return names.index((absent or names)[0])
    numeric = [own.name for own in result.predictor.features if own.kind != "text"]
    if len(numeric) == 1:
        return names.index(numeric[0])
    raise DataError(
        f"The model has the features {listed(names)}. Say which one to solve for, as in "
        f"{option('--for', (numeric or names)[0])}, and give a column of each of the others."
    )


def counts_of(added: Mapping[str, NDArray[Any]]) -> Counter[str]:
    solutions, flagged = added["solutions"], added["extrapolated"]
    limits = [added[name] for name in ("lower", "upper") if name in added]
    kinds = {
        "extrapolated": flagged & (solutions == 1),
        "several": solutions > 1,
        "unsolved": flagged & (solutions == 0),
        "blank": ~flagged & (solutions == 0),
        "unbounded": np.isinf(limits).any(axis=0),
    }
    counts = {kind: int(np.count_nonzero(own)) for kind, own in kinds.items()}
    return Counter(counts | {"rows": len(flagged)})


def invert_table(inversion: Inversion, table: Table, passes: Passes) -> Added:
    pieces = table.pieces(inversion.wanted, nonnegative=inversion.weights)
    parts = passes.run("Solving", pieces, partial(_invert_piece, inversion), add)
    parts = parts or [inversion(no_rows(inversion.wanted))]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def write_solutions(
    inversion: Inversion, table: Table, stream: BinaryIO, passes: Passes
) -> list[str]:
    """Write the table's rows with their solutions, and return what a user should be told."""
    counts, feature = Counter[str](), inversion.predictor.features[inversion.place]

    def added(batch: Batch) -> Added:
        columns = inversion(batch)
        counts.update(counts_of(columns))
        for name in (
            {"solution", "lower", "upper"} & columns.keys() if feature.kind == "date" else ()
        ):
            days = columns[name]
            columns[name] = np.array([feature.written(d) if np.isfinite(d) else "" for d in days])
        return columns

    write_added(table, inversion.wanted, added, stream, passes)
    return inversion.remarks(counts)


def _invert_piece(inversion: Inversion, piece: Piece, place: int, reading: Reading) -> list[Added]:
    return [inversion(batch) for batch in piece.batches(reading)]
