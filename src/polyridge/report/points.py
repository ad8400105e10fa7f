"""The rows that are drawn: all of a small table, and a sample of a large one."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from ..model.fit_result import FitResult
from ..support.arrays import Flags, Floats, Ints
from .figure import Records, rows_of
from .style import OUTLIER, SET_ASIDE, TEST, TRAINING, WORST, Look

# More points than this only blot a chart, and slow the sliders.
MOST_POINTS = 3000
# The worst outliers are drawn even if the sample missed them, up to this share of the points.
_OUTLIER_SHARE = 0.02
# Of more marked rows than this, only the one with the largest error is named in the chart.
_MOST_LABELLED = 8
# About the share of a small chart's width and height that a label covers.
_LABEL_SIZE = 0.25, 0.08


@dataclass(frozen=True, eq=False)
class Points:
    """The training rows, then the test rows.

    x: the model's variables, (n_variables, n_points). y: the target, in its own units.
    weights: over the mean weight of the training rows.
    numbers: each training row's number in its table, or 0 where that is not known.
    series: the label of each point's look. worst: which has the largest error.
    """

    x: Floats
    y: Floats
    weights: Floats
    numbers: Ints
    series: NDArray[np.str_]
    worst: Flags

    @classmethod
    def of(cls, result: FitResult, most: int = MOST_POINTS) -> "Points":
        train, test = _all_of(result, TRAINING), _all_of(result, TEST)
        test = test._some(max(most // 3, most - len(train)), [])
        named = [outlier.row for outlier in result.diagnostics.outliers or ()]
        named = [*named[: int(_OUTLIER_SHARE * most)], *train.numbers[train.worst]]
        train = train._some(most - len(test), named)
        pairs = ([getattr(part, field.name) for part in (train, test)] for field in fields(cls))
        return cls(*(np.concatenate(pair, axis=-1) for pair in pairs))

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, kept: Flags | Ints) -> "Points":
        return Points(*(getattr(self, field.name)[..., kept] for field in fields(self)))

    @property
    def is_test(self) -> Flags:
        return np.asarray(self.series == TEST.label)

    @property
    def looks(self) -> list[Look]:
        return [
            own for own in (TRAINING, TEST, OUTLIER, SET_ASIDE, WORST) if own.label in self.series
        ]

    @property
    def marked(self) -> Flags:
        return np.asarray(~self.is_test & (self.series != TRAINING.label))

    @property
    def named(self) -> Flags:
        return self.marked if self.marked.sum() <= _MOST_LABELLED else self.worst

    def rows(self, x: Floats, y: Floats, /, **more: Floats | Ints) -> Records:
        """The points at these coordinates. Sizes are areas, in square pixels."""
        if not len(self):
            return []
        size = np.clip(round(500 / len(self) ** 0.5), 11, 60)
        sizes = size * np.clip(self.weights / np.median(self.weights), 0.4, 3)
        sizes = np.where(self.marked, np.maximum(sizes, 50), sizes).round()
        rows = rows_of(x=x, y=y, series=self.series, size=sizes, row=self.numbers, **more)
        named = np.flatnonzero(self.named)
        for place, leftward in _labelled(x, y, named[np.argsort(~self.worst[named])]):
            rows[place]["leftward"] = leftward
        return rows

    def remark(self, result: FitResult) -> str:
        """What a reader must know to read the points."""
        n_train, n_test = np.bincount(self.is_test, minlength=2).tolist()
        counts = [(n_train, result.rows, "training"), (n_test, result.test_rows, "test")]
        parts = [
            f"{n:,} of the {total:,} {kind} rows" for n, total, kind in counts if 0 < n < total
        ]
        said = []
        if _hides_blanks(result):
            said.append(f"Rows with a blank {result.features[0].name} are not drawn.")
            parts = parts if result.rows + result.test_rows > MOST_POINTS else []
        if parts:
            said.append(f"The points are a random sample: {' and '.join(parts)}.")
            said += ["The marked rows are drawn in preference to others."] * bool(self.marked.any())
        if result.weighted_by is not None and n_train:
            said.append("Larger points weigh more.")
        return " ".join(said)

    def _some(self, most: int, wanted: list[int]) -> "Points":
        if len(self) <= most:
            return self
        ranks = np.random.default_rng(0).permutation(len(self))
        ranks[np.isin(self.numbers, wanted)] = -1
        return self[np.argsort(ranks, kind="stable")[:most]]


def _labelled(x: Floats, y: Floats, named: Ints) -> Iterator[tuple[int, bool]]:
    """The named rows that have room for their number, and whether that is to their left."""
    shares = np.array([(own - own.min()) / (np.ptp(own) or 1.0) for own in np.nan_to_num([x, y])]).T
    taken: list[Floats] = []
    for place in named.tolist():
        if not any((np.abs(shares[place] - other) < _LABEL_SIZE).all() for other in taken):
            taken.append(shares[place])
            # Inside the chart, and away from the diagonal, where rows tend to lie.
            yield place, bool(shares[place, 0] > 0.75 or 0.25 < shares[place, 0] < shares[place, 1])


def _hides_blanks(result: FitResult) -> bool:
    """A blank has no place on the axis of the only feature."""
    return len(result.features) == 1 and result.features[0].marks_blanks


def _all_of(result: FitResult, look: Look) -> Points:
    rows, train = result.test_sample if look is TEST else result.train_sample, result.train_sample
    if rows is None or train is None:
        x, none = np.empty((len(result.predictor.domain.lower), 0)), np.empty(0)
        return Points(x, none, none, none.astype(np.int64), none.astype(str), none > 0)
    weights, numbers = np.ones(len(rows)), np.zeros(len(rows), np.int64)
    if result.weighted_by is not None and rows.weights is not None:
        weights = rows.weights / train.weights_or_ones().mean()
    if look is TRAINING and rows.positions is not None:
        numbers = rows.positions_or_places() + 1
    found = result.diagnostics
    kinds = {
        SET_ASIDE.label: np.isin(numbers, result.set_aside),
        OUTLIER.label: np.isin(numbers, [outlier.row for outlier in found.outliers or ()]),
        WORST.label: numbers == (found.max_error.row if found.max_error else -1),
    }
    series = np.select(list(kinds.values()), list(kinds), look.label)
    y = result.predictor.encoder.decode_target(rows.y)
    points = Points(rows.x, y, weights, numbers, series, kinds[WORST.label])
    return points[rows.x[1] == 0] if _hides_blanks(result) else points
