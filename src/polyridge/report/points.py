"""The rows that are drawn: all of a small table, and a sample of a large one."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from ..model.fit_result import FitResult
from ..support.arrays import Flags, Floats, Ints
from .figure import Records, rows_of
from .style import OUTLIER, TEST, TRAINING, Look

# More points than this only blot a chart, and slow the sliders.
MOST_POINTS = 3000
# The worst outliers are drawn even if the sample missed them, up to this share of the points.
_OUTLIER_SHARE = 0.02
# More outliers than this are named only by their tooltips.
_MOST_LABELLED = 8
# About the share of a small chart's width and height that a label covers.
_LABEL_SIZE = 0.25, 0.08


@dataclass(frozen=True, eq=False)
class Points:
    """The training rows, then the test rows.

    x: the model's inputs, (n_inputs, n_points). y: the target, in its own units.
    weights: over the mean weight of the training rows.
    numbers: each training row's number in its table, or 0 where that is not known.
    series: the label of each point's look.
    """

    x: Floats
    y: Floats
    weights: Floats
    numbers: Ints
    series: NDArray[np.str_]

    @classmethod
    def of(cls, result: FitResult, most: int = MOST_POINTS) -> "Points":
        train, test = _all_of(result, TRAINING), _all_of(result, TEST)
        test = test._some(max(most // 3, most - len(train)), [])
        worst = [outlier.row for outlier in result.diagnostics.outliers or ()]
        train = train._some(most - len(test), worst[: int(_OUTLIER_SHARE * most)])
        pairs = ([getattr(part, field.name) for part in (train, test)] for field in fields(cls))
        return cls(*(np.concatenate(pair, axis=-1) for pair in pairs))

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, kept: Flags | Ints) -> "Points":
        return Points(*(getattr(self, field.name)[..., kept] for field in fields(self)))

    @property
    def n_test(self) -> int:
        return int((self.series == TEST.label).sum())

    @property
    def n_train(self) -> int:
        return len(self) - self.n_test

    @property
    def looks(self) -> list[Look]:
        return [look for look in (TRAINING, TEST, OUTLIER) if look.label in self.series]

    def rows(self, x: Floats, y: Floats, **more: Floats) -> Records:
        """The points at these coordinates. Sizes are areas, in square pixels."""
        if not len(self):
            return []
        size = np.clip(round(500 / len(self) ** 0.5), 11, 60)
        sizes = size * np.clip(self.weights / np.median(self.weights), 0.4, 3)
        sizes = np.where(self.series == OUTLIER.label, np.maximum(sizes, 40), sizes).round()
        rows = rows_of(x=x, y=y, series=self.series, size=sizes, row=self.numbers, **more)
        for place, leftward in _labelled(x, y, np.flatnonzero(self.series == OUTLIER.label)):
            rows[place]["leftward"] = leftward
        return rows

    def remark(self, result: FitResult) -> str:
        """What a reader must know to read the points."""
        counts = [(self.n_train, result.rows, "training"), (self.n_test, result.test_rows, "test")]
        parts = [
            f"{n:,} of the {total:,} {kind} rows" for n, total, kind in counts if 0 < n < total
        ]
        said = []
        if _hides_blanks(result):
            said.append(f"Rows with a blank {result.features[0].name} are not drawn.")
            parts = parts if result.rows + result.test_rows > MOST_POINTS else []
        if parts:
            said.append(f"The points are a random sample: {' and '.join(parts)}.")
            if OUTLIER in self.looks:
                said.append("Outliers are drawn in preference to other rows.")
        if result.weighted_by is not None and self.n_train:
            said.append("Larger points weigh more.")
        return " ".join(said)

    def _some(self, most: int, wanted: list[int]) -> "Points":
        if len(self) <= most:
            return self
        ranks = np.random.default_rng(0).permutation(len(self))
        ranks[np.isin(self.numbers, wanted)] = -1
        return self[np.argsort(ranks, kind="stable")[:most]]


def _labelled(x: Floats, y: Floats, outliers: Ints) -> Iterator[tuple[int, bool]]:
    """The outliers that have room for their row's number, and whether that is to their left."""
    if not 0 < len(outliers) <= _MOST_LABELLED:
        return
    shares = np.array([(own - np.nanmin(own)) / (np.ptp(own) or 1.0) for own in (x, y)]).T
    taken: list[Floats] = []
    for place in outliers.tolist():
        if not any((np.abs(shares[place] - other) < _LABEL_SIZE).all() for other in taken):
            taken.append(shares[place])
            yield place, bool(shares[place, 0] > 0.5)


def _hides_blanks(result: FitResult) -> bool:
    """A blank has no place on the axis of the only feature."""
    return len(result.features) == 1 and result.features[0].marks_blanks


def _all_of(result: FitResult, look: Look) -> Points:
    rows, train = result.test_sample if look is TEST else result.train_sample, result.train_sample
    if rows is None or train is None:
        nothing = np.empty(0)
        x = np.empty((len(result.inputs), 0))
        return Points(x, nothing, nothing, np.empty(0, np.int64), np.empty(0, np.str_))
    weights, numbers = np.ones(len(rows)), np.zeros(len(rows), np.int64)
    if result.weighted_by is not None and rows.weights is not None:
        weights = rows.weights / train.weights_or_ones().mean()
    if look is TRAINING and rows.positions is not None:
        numbers = rows.positions_or_places() + 1
    outlying = np.isin(numbers, [outlier.row for outlier in result.diagnostics.outliers or ()])
    y = result.predictor.encoder.decode_target(rows.y)
    points = Points(rows.x, y, weights, numbers, np.where(outlying, OUTLIER.label, look.label))
    return points[rows.x[1] == 0] if _hides_blanks(result) else points
