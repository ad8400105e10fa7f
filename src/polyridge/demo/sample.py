"""The rows that the lesson works on: one x and one y, generated or from a user's table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..api.fit import fit
from ..errors import DataError
from ..features.columns import Feature
from ..model.fit_result import FitResult
from ..settings import Penalty
from ..sums.rows import Rows
from ..support.arrays import Floats, Ints

_GENERATED_ROWS, _NOISE, _SAVED_AS = 48, 0.3, "wave.csv"
# The lesson makes over a hundred fits, so a longer table is sampled.
_MOST_ROWS = 1000
# Each half of a split needs two rows, and a curve needs three places to bend through.
_LEAST_ROWS, _LEAST_DISTINCT = 4, 3


@dataclass(frozen=True, eq=False)
class Sample:
    """`origin` says where the rows came from, and what was left out.

    source: the arguments by which `polyridge fit` finds these columns.
    preparation: a command to run first, if there is one.
    differences: how the rows that `fit` would take differ from these.
    """

    x: Floats
    y: Floats
    feature: Feature
    target: str
    origin: tuple[str, ...]
    source: tuple[str, ...]
    preparation: tuple[str, ...] = ()
    differences: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Ints) -> "Sample":
        return replace(self, x=self.x[rows], y=self.y[rows])

    @property
    def natural_penalty(self) -> Penalty:
        """The textbook's penalty, where the powers of x are alike in size, as it assumes."""
        return "raw" if np.abs(self.x).max() <= 1.5 and np.ptp(self.x) >= 0.5 else "smooth"

    def fitted(self, test: "Sample | None" = None, **settings: Any) -> FitResult:
        """What `polyridge.fit` finds for these rows, under their own names."""
        pair = (test.x, test.y) if test else None
        result = fit(self.x, self.y, test=pair, **settings)._result
        encoder = replace(result.predictor.encoder, target=self.target, features=(self.feature,))
        return replace(result, predictor=replace(result.predictor, encoder=encoder))

    def as_csv(self) -> bytes:
        lines = (f"{x!r},{y!r}\n" for x, y in zip(self.x.tolist(), self.y.tolist(), strict=True))
        return "".join([f"{self.feature.name},{self.target}\n", *lines]).encode()


def generated(seed: int, saved_as: str | None = None) -> Sample:
    """A wave with noise, rounded so that the saved table holds exactly these numbers."""
    random = np.random.default_rng(seed)
    x = np.sort(random.uniform(-1, 1, _GENERATED_ROWS)).round(3)
    y = (np.sin(3 * x + 1) + random.normal(0, _NOISE, len(x))).round(3)
    origin = (
        f"The data are {len(x)} generated rows (seed {seed}): y = sin(3x + 1), plus noise with a "
        f"standard deviation of {_NOISE}. On average, no model can miss new rows by less than that."
    )
    path = saved_as or _SAVED_AS
    saving = ("polyridge", "demo", "--save-data", path, *seed_flag(seed)) if not saved_as else ()
    return Sample(x, y, Feature("x", "number"), "y", (origin,), (_as_operand(path),), saving)


def seed_flag(seed: int) -> list[str]:
    return flag("--seed", str(seed)) if seed else []


def flag(name: str, value: str) -> list[str]:
    """A value that starts with a dash would be read as another flag."""
    return [f"{name}={value}"] if value.startswith("-") else [name, value]


def _as_operand(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path


def read(data: str, target: str | None, features: Sequence[str] | None, seed: int) -> Sample:
    """The target against the one number or date that predicts it best."""
    whole, rows = _rows(data, target, features, seed)
    usable = [feature for feature in whole.features if feature.kind != "text"]
    if not usable:
        raise DataError(
            f"The demo draws a curve, but {data} offers only text to predict {whole.target!r} "
            "from. Name a column of numbers or dates with --features."
        )
    notes = []
    feature = _best(whole, rows, usable) if len(usable) > 1 else usable[0]
    if len(whole.features) > 1:
        why = "predicts best alone" if len(usable) > 1 else "is the only one that is not text"
        notes.append(
            f"The lesson needs one feature. Of the {len(whole.features):,}, {feature.name} {why}; "
            "--features names another."
        )
        whole, rows = _rows(data, whole.target, [feature.name], seed)
    x, y = rows.x[0], rows.y
    n_distinct = len(np.unique(x))
    if len(y) < _LEAST_ROWS or n_distinct < _LEAST_DISTINCT or not np.ptp(y):
        raise DataError(
            f"The demo needs {_LEAST_ROWS} rows, {_LEAST_DISTINCT} different values of "
            f"{feature.name!r} and 2 of {whole.target!r}, but found {len(y):,}, {n_distinct:,} and "
            f"{len(np.unique(y)):,} in {data}. Give a larger table, or name other columns."
        )
    count = f"a random {len(y):,} of the " * (len(y) < whole.rows) + f"{whole.rows:,} rows"
    notes.insert(0, f"The data are {count} of {data}: {whole.target} against {feature.name}.")
    if (whole.target, feature.name) != ("y", "x"):
        notes.append("Below, the target is called y, and the feature x.")
    if feature.kind == "date":
        notes.append("Dates count as days since 1970.")
    if whole.dropped_rows:
        notes.append(f"Rows left out for a missing value: {whole.dropped_rows:,}.")
    if whole.weighted_by is not None:
        notes.append(f"The weights in {whole.weighted_by} are not used.")
    source = _as_operand(data), *flag("--target", whole.target), *flag("--features", feature.name)
    differences = [f"all {whole.rows:,} rows"] * (len(y) < whole.rows)
    differences += ["the weights"] * (whole.weighted_by is not None)
    return Sample(x, y, feature, whole.target, tuple(notes), source, (), tuple(differences))


def _rows(
    data: str, target: str | None, features: Sequence[str] | None, seed: int
) -> tuple[FitResult, Rows]:
    """Fitting the mean is the cheapest way to read a table just as any other fit would."""
    result = fit(data, target, features=features, degree=0, eta=0, cv=2, nested=False)._result
    assert result.train_sample is not None
    rows, random = result.train_sample, np.random.default_rng(seed)
    # A large table's sample holds each distinct row once, with its number of copies for a weight.
    copies = np.ones(len(rows)) if result.weighted_by is not None else rows.weights_or_ones()
    counts = copies.round().astype(np.int64)
    if counts.sum() > _MOST_ROWS:
        drawn = random.choice(counts.sum(), _MOST_ROWS, replace=False)
        return result, rows[counts.cumsum().searchsorted(np.sort(drawn), side="right")]
    return result, rows[np.repeat(np.arange(len(rows)), counts)]


def _best(whole: FitResult, rows: Rows, usable: Sequence[Feature]) -> Feature:
    def held_out_error(feature: Feature) -> float:
        x = rows.x[whole.predictor.encoder.firsts[whole.features.index(feature)]]
        score = fit(x, rows.y, max_degree=4, eta=0, nested=False).cv
        too_few = len(np.unique(x)) < _LEAST_DISTINCT
        return np.inf if score is None or too_few else score.rmse

    return min(usable, key=held_out_error)
