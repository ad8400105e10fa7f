"""The rows that are drawn: all of a small table, and a sample of a large one."""

from dataclasses import dataclass

import numpy as np

from ..model.fit_result import FitResult
from ..moments.rows import Rows, join
from ..support.arrays import Floats
from .figure import Records, rows_of
from .style import TEST, TRAINING

# More points than this only blot a chart, and slow the sliders.
MOST_POINTS = 3000


@dataclass(frozen=True, eq=False)
class Points:
    """The training rows, then the test rows. `sizes` are areas, in square pixels."""

    x: Floats
    y: Floats
    sizes: Floats
    n_train: int

    @classmethod
    def of(cls, result: FitResult, most: int = MOST_POINTS) -> "Points":
        if result.train_sample is None:
            return cls(np.empty((len(result.inputs), 0)), np.empty(0), np.empty(0), 0)
        train, test = result.train_sample, result.test_sample
        test = _some(test, max(most // 3, most - len(train))) if test else train[:0]
        train = _some(train, most - len(test))
        rows = join([Rows(part.x, part.y) for part in (train, test)])
        sizes = np.full(len(rows), np.clip(round(500 / len(rows) ** 0.5), 11, 60), dtype=float)
        if result.weighted_by is not None:
            weights = np.concatenate([_relative(part.weights_or_ones()) for part in (train, test)])
            sizes = (sizes * np.clip(weights, 0.15, 6)).round(1)
        return cls(rows.x, rows.y, sizes, len(train))

    @property
    def n_test(self) -> int:
        return len(self.y) - self.n_train

    def rows(self, x: Floats, y: Floats) -> Records:
        """The points at these coordinates."""
        series = np.where(np.arange(len(y)) < self.n_train, TRAINING.label, TEST.label)
        return rows_of(x=x, y=y, series=series, size=self.sizes)

    def remark(self, result: FitResult) -> str:
        """What a reader must know to read the points."""
        counts = [(self.n_train, result.rows, "training"), (self.n_test, result.test_rows, "test")]
        parts = [
            f"{n:,} of the {total:,} {kind} rows" for n, total, kind in counts if 0 < n < total
        ]
        said = []
        if parts:
            said.append(f"The points are a random sample: {' and '.join(parts)}.")
            said.append("The fit and the scores use every row.")
        if result.weighted_by is not None and self.n_train:
            said.append("Larger points weigh more.")
        return " ".join(said)


def _some(rows: Rows, most: int) -> Rows:
    if len(rows) <= most:
        return rows
    return rows[np.random.default_rng(0).permutation(len(rows))[:most]]


def _relative(weights: Floats) -> Floats:
    return weights / np.median(weights) if len(weights) else weights
