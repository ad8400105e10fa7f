"""What an estimator keeps of its rows, so that `partial_fit` can add more."""

from dataclasses import dataclass, replace

from ..errors import DataError
from ..features.indicators import Indicators
from ..model.fit_result import FitResult
from ..search.task import Task
from ..settings import Settings
from ..sums.summary import Gathered, SumPlan
from ..sums.training_data import TrainingData
from ..tables import Reading
from ..terms.polynomial.terms import Shape
from ..workflows.fit.fit_data import Origin, fit_data
from ..workflows.fit.fit_table import fit_keeping_data
from ..workflows.reading.columns import RowCounts
from ..workflows.reading.gathering import naming_rows
from ..workflows.reading.passes import Passes
from ..workflows.reading.roles import Request, assign_roles
from ..workflows.reading.split import Side
from . import states


@dataclass(frozen=True, eq=False)
class Batches:
    gathered: Gathered
    plan: SumPlan

    @classmethod
    def start(
        cls, request: Request, settings: Settings, in_batches: bool
    ) -> tuple[FitResult, "Batches"]:
        plain = _for_batches(settings) if in_batches else _as_plain(settings)
        result, task = fit_keeping_data(request, plain if in_batches else settings, Passes())
        data = replace(task, settings=plain).polynomial
        return result, cls(data.gathered, replace(data.plan, settings=plain))

    def extended(
        self, earlier: FitResult, request: Request, settings: Settings
    ) -> tuple[FitResult, "Batches"]:
        """The fit to all the rows so far, whose encoder stays that of the first batch."""
        settings, encoder = _for_batches(settings), earlier.predictor.encoder
        if settings != self.plan.settings or (request.groups is None) != (earlier.groups is None):
            raise DataError(
                "partial_fit needs the settings of the earlier batches, and groups with every "
                "batch or with none. Call fit to start again."
            )
        columns, passes = (
            replace(assign_roles(request, settings)[0], encoder=encoder, spread=True),
            Passes(),
        )
        pieces, counts = columns.pieces(request.table, passes), RowCounts([earlier.rows])
        gathered: Gathered | None = self.gathered
        with naming_rows(request.table, pieces, passes):
            for rows in (
                rows
                for piece in pieces
                for rows in Side(columns).chunks(piece, 0, Reading(), counts)
            ):
                if (rows.x[Indicators(encoder).marks] % 1).any():
                    raise DataError(
                        "This batch holds a category that the first one lacked, and partial_fit "
                        "cannot add one. Call fit on all the rows."
                    )
                # Rows are kept while they are few, and must not be a view of the user's arrays.
                gathered = self.plan.merge(gathered, rows.copy())
        assert gathered is not None
        data = TrainingData(gathered, self.plan, None, encoder.target_transform)
        weighting = columns.weighting or earlier.predictor.weighting
        origin = Origin(earlier.named, earlier.groups, None, counts.row_number)
        task = Task.of_polynomial(data, encoder, settings, weighting)
        result = replace(fit_data(task, origin), dropped_rows=counts.missing)
        return result, replace(self, gathered=gathered)

    def state(self) -> states.State:
        shape = self.plan.shape
        return {
            "gathered": states.plain(self.gathered),
            "shape": {"caps": shape.caps, "indicators": shape.indicators, "pairs": shape.pairs},
            "degree": self.plan.degree,
            "settings": dict(vars(self.plan.settings)),
        }

    @classmethod
    def from_state(cls, state: states.State) -> "Batches":
        plan = SumPlan(
            Shape(**state["shape"]),
            state["degree"],
            Settings(
                **{
                    k: v
                    for k, v in state["settings"].items()
                    if k not in ("may_learn_terms", "auto_transform")
                }
            ),
        )
        return cls(states.gathered_from(state["gathered"]), plan)


def _for_batches(settings: Settings) -> Settings:
    learned_from_all_rows = {
        "--penalty adaptive": settings.penalty == "adaptive",
        f"--max-terms {settings.max_terms}": settings.max_terms,
        "--transform auto": settings.chooses("transform") and not settings.automatic,
        "--missing fill": settings.missing == "fill" and not settings.chooses("missing"),
        "--robust": settings.robust,
        "a tolerance, pieces or a known shape": settings.shaped,
    }
    for flag, asked in learned_from_all_rows.items():
        if asked:
            raise DataError(
                f"partial_fit keeps only sums of the earlier rows, and {flag} would have to read "
                "them again. Call fit on all the rows."
            )
    return _as_plain(settings)


def _as_plain(settings: Settings) -> Settings:
    return replace(settings, automatic=False, left_open=frozenset(), missing="drop")
