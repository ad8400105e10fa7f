"""All that a fit found, as one value."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ..features.columns import Feature
from ..settings import Direction, Penalty, Solver
from ..sums.rows import Rows
from ..support.arrays import Floats, Ints
from ..support.cached import cached_property
from ..support.deferred import Deferred
from .analysis.detection import StatedNoise
from .analysis.effects import Effect, Explanation, Interaction, explanation_of, supposed_rows
from .analysis.recovery import Recovery
from .analysis.sensitivity import Sensitivity, sensitivity_of
from .analysis.shapley import Explainer
from .diagnostics import Diagnostics
from .exploration import Exploration
from .predictor import Predictor
from .raw import RawForm, raw_form
from .scores import DegreeScore, Importance, Keyed, OtherScore, Score, SizeScore, finite


@dataclass(frozen=True)
class Chosen(Keyed):
    """One thing that the fit chose: the flag that would pin it, if any, and why it was chosen."""

    flag: str | None
    why: str


@dataclass(frozen=True, eq=False)
class PlainCoefficients:
    """A plain polynomial's raw coefficients and their errors, as exact as its solver found them.

    There is one for each term of the expansion. `powers` holds its exponents of the inputs that
    `Indicators` names. In a curve of pieces, each piece starts with its constant.
    """

    powers: Ints
    coef: Floats
    errors: Floats | None


@dataclass(frozen=True, eq=False)
class FitResult:
    """A predictor, its scores and its notes. All but the samples and `exploration` is saved.

    groups, time: the names of those columns, or "" for values given beside the table.
    named: whether the features had names of their own. If not, other tables match by position.
    folds: the number of folds, which under leave-one-out is that of the rows or groups.
    plain: None unless the model is a plain polynomial, or pieces of such.
    degree_table: gives `by_degree`. set_aside: rows by their numbers, from 1.
    freedom: the effective degrees of freedom.
    y_mean, y_deviation: the weighted mean and standard deviation of the training targets.
    ranking: gives `importance`, which costs about as much as the search.
    explaining, recovering: give `explanation` and `worst_recovery`. Older files have neither.
    warnings: worded with the command's flags.
    na: the user's own spellings of missing, which hold for the tables it is used on too.
    typical: each variable's 1% quantile, median and 99% quantile. Version 1 lacks it.
    train_sample, test_sample: encoded rows: all of them, or up to SAMPLE_ROWS drawn at random.
    """

    predictor: Predictor
    groups: str | None
    named: bool
    rows: int
    folds: int
    degree: int
    eta: float
    penalty: Penalty
    intercept: bool
    solver: Solver
    plain: PlainCoefficients | None
    freedom: float
    y_mean: float
    y_deviation: float
    train: Score
    cv: Score | None
    nested: Score | None
    degree_table: Deferred[tuple[DegreeScore, ...]]
    ranking: Deferred[tuple[Importance, ...]]
    diagnostics: Diagnostics
    warnings: tuple[str, ...] = ()
    automatic: bool = False
    choices: tuple[Chosen, ...] = ()
    set_aside: tuple[int, ...] = ()
    nested_all: Score | None = None
    forecast: OtherScore | None = None
    new_families: OtherScore | None = None
    dropped_rows: int = 0
    test_rows: int = 0
    test: Score | None = None
    na: tuple[str, ...] = ()
    time: str | None = None
    forward: bool = False
    robust: bool = False
    max_terms: int | None = None
    by_terms: tuple[SizeScore, ...] | None = None
    tolerance: float | None = None
    tolerance_in_percent: bool = False
    in_pieces: bool = False
    through: tuple[tuple[float, float], ...] = ()
    monotone: Direction | None = None
    explaining: Deferred[Explanation] | None = None
    recovering: Deferred[Recovery | None] | None = None
    stated_noise: StatedNoise = ()
    typical: Floats | None = None
    exploration: Exploration | None = None
    train_sample: Rows | None = None
    test_sample: Rows | None = None

    @property
    def target(self) -> str:
        return self.predictor.encoder.target

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.predictor.features

    @cached_property
    def raw(self) -> RawForm:
        return raw_form(self)

    @property
    def weighted_by(self) -> str | None:
        """What the scores are weighted by, in words, if they are."""
        weighting = self.predictor.weighting
        return weighting.described if weighting and not weighting.chosen else None

    @property
    def described_tolerance(self) -> str:
        """Such as "0.05", or "0.5%" of each row's target."""
        return f"{self.tolerance or 0:g}{'%' * self.tolerance_in_percent}"

    def tolerance_at(self, y: Floats) -> Floats:
        """What the tolerance allows at these values of the target, in its own units."""
        return (self.tolerance or 0) * (abs(y) / 100 if self.tolerance_in_percent else y * 0 + 1)

    @property
    def noise(self) -> str:
        uncertainty = self.predictor.uncertainty
        return "varying" if uncertainty and uncertainty.varies else "even"

    @property
    def by_degree(self) -> tuple[DegreeScore, ...]:
        return self.degree_table()

    @property
    def importance(self) -> tuple[Importance, ...]:
        """The features, the most important first. Empty where there is only one."""
        return self.ranking()

    @cached_property
    def explanation(self) -> Explanation:
        if self.explaining is not None:
            return self.explaining()
        rows = self.train_sample
        x = supposed_rows(self.predictor, self.typical) if rows is None else rows.x
        return explanation_of(self.predictor, x)

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.predictor, self.explanation.means)

    @property
    def effects(self) -> tuple[Effect, ...]:
        """One for each feature, the largest first."""
        return self.explanation.effects

    @property
    def interactions(self) -> tuple[Interaction, ...]:
        return self.explanation.interactions

    @property
    def worst_recovery(self) -> Recovery | None:
        """With one feature that is a number, the standard whose recovery is furthest from 100%."""
        return None if self.recovering is None else self.recovering()

    @cached_property
    def sensitivity(self) -> tuple[Sensitivity, ...] | None:
        return sensitivity_of(self.predictor)

    @property
    def n_terms(self) -> int:
        """How many coefficients a user sees."""
        shown = self.raw.coefficients if self.plain or self.max_terms else None
        return len(self.predictor.expansion.coef if shown is None else shown)

    def summary(self) -> dict[str, Any]:
        """What `polyridge fit --json` prints."""
        powers, coefficients, errors = (
            self.raw.powers,
            self.raw.coefficients,
            self.raw.standard_errors,
        )
        found = self.diagnostics
        records = {
            "train": self.train,
            "cv": self.cv,
            "nested": self.nested,
            "nested_all": self.nested_all,
            "forecast": self.forecast,
            "new_families": self.new_families,
            "test": self.test,
            "choices": self.choices,
            "by_degree": self.by_degree,
            "by_terms": self.by_terms,
            "effects": self.effects,
            "interactions": self.interactions,
            "importance": self.importance,
            "sensitivity": self.sensitivity,
            "pieces": self.raw.pieces,
            "outliers": found.outliers,
            "max_error": found.max_error,
            "lack_of_fit": found.lack_of_fit,
            "chi_squared": found.chi_squared,
        }
        return {
            "rows": self.rows,
            "dropped_rows": self.dropped_rows,
            "target": self.target,
            "features": [feature.name for feature in self.features],
            "inputs": self.raw.inputs,
            "transforms": self.predictor.encoder.transforms or None,
            "degree": self.degree,
            "eta": self.eta,
            "penalty": self.penalty,
            "powers": None if powers is None else powers.tolist(),
            "coefficients": None if coefficients is None else numbers(coefficients),
            "standard_errors": None if errors is None else numbers(errors),
            **{name: as_json(record) for name, record in records.items()},
            "residual_sd": found.residual_sd,
            "noise": self.noise,
            "set_aside": list(self.set_aside),
            "warnings": list(self.warnings),
        }


def numbers(values: Floats) -> list[float | None]:
    return [finite(value) for value in values.tolist()]


def as_json(record: Any) -> Any:
    """A record as a dictionary, and several as a list."""
    if isinstance(record, Sequence):
        return [asdict(each) for each in record]
    return record and asdict(record)
