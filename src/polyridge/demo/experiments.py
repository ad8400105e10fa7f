"""The fits behind the lesson. The library makes every one of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.fit_result import FitResult
from ..model.scores import Score
from ..settings import Penalty
from ..support.arrays import Floats
from .sample import Sample

_FEW_ROWS = 10
_BENDS = (1, 2, 4, 7)
_WILD_DEGREE = 8
_TOP_DEGREE = 9
_HIGHEST_DEGREE = 20
N_SPLITS = 100
# An error this many times the least one makes a dip that cannot be missed.
_FAR_WORSE = 1.5
# Picked by hand, as a textbook does. The last section lets the data pick.
_GUESSED_ETA: dict[Penalty, float] = {"raw": 1e-3, "smooth": 1e-4}
# The textbook's polynomial goes on outside its rows, where the library's default takes the tangent.
_TEXTBOOK: dict[str, Any] = {"extrapolation": "continue", "nested": False}


@dataclass(frozen=True, eq=False)
class Findings:
    """The results that the lesson quotes.

    ladder: unpenalized fits to a few rows, by rising degree, the last passing through them all.
    free, tamed, descended: one high degree on those rows: without η, with it, and by descent.
    train_r2, test_r2: (N_SPLITS, degrees from 0), on random halves. NaN where undefined.
    chosen: the whole search on all rows, up to degrees that overfit.

    The other rows, if there are any, are the test rows of the fits to the few.
    """

    sample: Sample
    seed: int
    penalty: Penalty
    ladder: list[FitResult]
    train_r2: Floats
    test_r2: Floats
    free: FitResult
    tamed: FitResult
    descended: FitResult
    chosen: FitResult

    @classmethod
    def of(cls, sample: Sample, seed: int) -> "Findings":
        few, others = _few_and_others(sample)
        penalty, exact = sample.natural_penalty, len(few) - 1

        def on_few(degree: int, eta: float, **more: Any) -> FitResult:
            return few.fitted(others, degree=degree, eta=eta, penalty=penalty, **_TEXTBOOK, **more)

        highest = min(_HIGHEST_DEGREE, len(np.unique(sample.x)) - 2)
        wild = min(_WILD_DEGREE, exact)
        train_r2, test_r2 = _half_splits(sample, seed)
        return cls(
            sample,
            seed,
            penalty,
            ladder=[on_few(degree, 0) for degree in (*(d for d in _BENDS if d < exact), exact)],
            train_r2=train_r2,
            test_r2=test_r2,
            free=on_few(wild, 0),
            tamed=on_few(wild, _GUESSED_ETA[penalty]),
            descended=on_few(wild, _GUESSED_ETA[penalty], solver="descent"),
            chosen=sample.fitted(penalty=penalty, seed=seed, max_degree=highest),
        )

    def overfitting(self) -> tuple[int, int]:
        """The places in `chosen` of a degree that shows what η is for, and of its best η.

        That is the lowest degree, from the winner's up, that is far worse without a penalty.
        Failing that, it is the one that gains most.
        """
        explored = self.chosen.exploration
        assert explored is not None
        errors, first = np.nan_to_num(explored.cv.rmse, nan=np.inf), explored.winner[0]
        with np.errstate(divide="ignore", invalid="ignore"):
            gains = np.nan_to_num(errors[:, 0] / errors.min(axis=1), nan=0, posinf=0)[first:]
        degree = first + int(np.minimum(gains, _FAR_WORSE).argmax())
        return degree, int(errors[degree].argmin())

    def spread(self) -> Floats:
        """The 5th, 50th and 95th percentiles of test R² over the splits, (3, n_degrees)."""
        defined = self.test_r2[np.isfinite(self.test_r2).all(axis=1)]
        if not len(defined):
            return np.full((3, self.test_r2.shape[1]), np.nan)
        return np.asarray(np.percentile(defined, [5, 50, 95], axis=0))


def unseen(result: FitResult) -> Score | None:
    """The score of a fit to the few rows on the others or, failing those, on each left out."""
    return result.test if result.test_rows else result.cv


def _few_and_others(sample: Sample) -> tuple[Sample, Sample]:
    """Rows of distinct x, evenly spaced by rank from the first to the last, and the rest."""
    _, firsts = np.unique(sample.x, return_index=True)
    places = np.linspace(0, len(firsts) - 1, min(_FEW_ROWS, len(firsts))).round().astype(np.int64)
    return sample[firsts[places]], sample[np.setdiff1d(np.arange(len(sample)), firsts[places])]


def _half_splits(sample: Sample, seed: int) -> tuple[Floats, Floats]:
    random, half = np.random.default_rng([seed, 1]), (len(sample) + 1) // 2
    scores = np.full((2, N_SPLITS, _TOP_DEGREE + 1), np.nan)
    for split in range(N_SPLITS):
        order = random.permutation(len(sample))
        train, test = sample[order[:half]], sample[order[half:]]
        result = train.fitted(test, max_degree=_TOP_DEGREE, eta=0, **_TEXTBOOK)
        for row in result.by_degree:
            scores[:, split, row.degree] = [
                np.nan if score is None or score.r2 is None else score.r2
                for score in (row.train, row.test)
            ]
    return scores[0], scores[1]
