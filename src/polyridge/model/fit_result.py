"""All that a fit found, as one value."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from ..features.columns import Feature
from ..polynomial.series import Series
from ..settings import Penalty, Solver
from ..support.arrays import Floats, Ints
from ..support.deferred import Deferred
from .exploration import Exploration
from .scores import DegreeScore, Importance, Score, finite
from .uncertainty import Uncertainty


@dataclass(frozen=True, eq=False)
class FitResult:
    """A fitted model and its scores. All but `exploration` is saved.

    weights, groups: the names of those columns, or "" for values given beside the table.
    named: whether the features had names of their own. If not, other tables match by position.
    folds: the number of folds, which under leave-one-out is that of the rows or groups.
    series: the centred form, which predicts. It carries the range and the extrapolation.
    power_coef, power_errors: each of its terms' raw coefficient, and the standard error of that.
    freedom: the effective number of coefficients.
    y_mean, y_deviation: the weighted mean and standard deviation of the training targets.
    ranking: gives `importance`, which costs about as much as the search.
    na: the user's own spellings of missing, which hold for the tables it is used on too.
    """

    target: str
    features: tuple[Feature, ...]
    weights: str | None
    groups: str | None
    named: bool
    rows: int
    dropped_rows: int
    test_rows: int
    folds: int
    degree: int
    eta: float
    penalty: Penalty
    intercept: bool
    solver: Solver
    series: Series
    power_coef: Floats
    power_errors: Floats | None
    uncertainty: Uncertainty | None
    freedom: float
    y_mean: float
    y_deviation: float
    train: Score
    cv: Score | None
    nested: Score | None
    test: Score | None
    by_degree: tuple[DegreeScore, ...]
    ranking: Deferred[tuple[Importance, ...]]
    warnings: tuple[str, ...]
    na: tuple[str, ...] = ()
    exploration: Exploration | None = None

    @property
    def importance(self) -> tuple[Importance, ...]:
        """The features, the most important first. Empty where there is only one."""
        return self.ranking()

    @property
    def inputs(self) -> list[str]:
        return [name for feature in self.features for name in feature.inputs]

    @property
    def powers(self) -> Ints:
        """The exponents of the terms that a user sees: no constant where there is no intercept."""
        return self.series.basis.terms.powers[self._shown]

    @property
    def coefficients(self) -> Floats:
        return self.power_coef[self._shown]

    @property
    def standard_errors(self) -> Floats | None:
        return None if self.power_errors is None else self.power_errors[self._shown]

    @property
    def _shown(self) -> slice:
        return slice(int(not self.intercept), None)

    def unguarded(self) -> "FitResult":
        """The result with an extrapolation that never refuses."""
        basis = replace(self.series.basis, extrapolation="linear")
        return replace(self, series=replace(self.series, basis=basis))

    def summary(self) -> dict[str, Any]:
        """What `polyridge fit --json` prints."""
        errors = self.standard_errors
        scores = {"train": self.train, "cv": self.cv, "nested": self.nested, "test": self.test}
        return {
            "rows": self.rows,
            "dropped_rows": self.dropped_rows,
            "target": self.target,
            "features": [feature.name for feature in self.features],
            "inputs": self.inputs,
            "degree": self.degree,
            "eta": self.eta,
            "penalty": self.penalty,
            "powers": self.powers.tolist(),
            "coefficients": [finite(value) for value in self.coefficients],
            "standard_errors": None if errors is None else [finite(value) for value in errors],
            **{name: score and asdict(score) for name, score in scores.items()},
            "by_degree": [asdict(row) for row in self.by_degree],
            "importance": [asdict(row) for row in self.importance],
            "warnings": list(self.warnings),
        }
