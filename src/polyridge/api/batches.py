"""What an estimator keeps of its rows, so that `partial_fit` can add more."""

from dataclasses import dataclass, replace
from typing import Any

from ..errors import DataError
from ..features.encoder import Encoder
from ..features.indicators import Indicators
from ..features.weighting import Weighting
from ..model.fit_result import FitResult
from ..search.task import Task, polynomial_plan
from ..settings import Settings
from ..sums.summary import Gathered, SumPlan
from ..sums.training_data import TrainingData
from ..tables import Reading
from ..terms.polynomial.terms import Shape
from ..workflows.fit.fit_data import Origin, fit_data
from ..workflows.reading.columns import RowCounts
from ..workflows.reading.gathering import naming_rows
from ..workflows.reading.passes import Passes
from ..workflows.reading.roles import Request, assign_roles
from ..workflows.reading.split import Side
from . import states


def plain_settings(keywords: dict[str, Any]) -> Settings:
    """Those of `partial_fit`, which is a plain call."""
    keywords = keywords | {"penalty": keywords["penalty"] or "smooth"}
    settings = Settings.checked(**keywords)
    learned_from_all_rows = {
        "--penalty adaptive": settings.penalty == "adaptive",
        f"--max-terms {settings.max_terms}": settings.max_terms,
        "--transform auto": settings.chooses("transform"),
        "a logistic scale": any(kind == "logistic" for _, kind in settings.transforms),
        "--missing fill": settings.missing == "fill",
        "--robust": settings.robust,
        "a tolerance, pieces, a period or a known shape": settings.shaped or settings.periods,
    }
    for flag, asked in learned_from_all_rows.items():
        if asked:
            raise DataError(
                f"partial_fit keeps only sums of the earlier rows, and {flag} would have to read "
                "them again. Call fit on all the rows."
            )
    return settings


@dataclass(frozen=True, eq=False)
class Batches:
    """One target's rows so far, as they were read: before a fit chose any scale, weight or row.

    gathered: in the encoder's variables, or if `spread` in a plain polynomial's inputs.
    degree: the highest that is summed once the rows are many.
    """

    encoder: Encoder
    weighting: Weighting | None
    gathered: Gathered
    spread: bool
    shape: Shape
    degree: int

    @classmethod
    def of(cls, task: Task) -> "Batches | None":
        """None for a long table whose fit had no use for a plain polynomial's sums."""
        data, spread = task.summed or task.data, task.summed is not None
        if data.held is None and not spread:
            return None
        degree = (data.plan if spread else polynomial_plan(task.shape, task.settings)).degree
        return cls(task.encoder, task.weighting, data.gathered, spread, task.shape, degree)

    def extended(
        self, earlier: FitResult, request: Request, settings: Settings
    ) -> tuple[FitResult, Task]:
        """The fit to all the rows so far, whose encoder stays that of the first batch."""
        inputs, plan = Indicators(self.encoder), SumPlan(self.shape, self.degree, settings)
        columns = replace(assign_roles(request, settings)[0], encoder=self.encoder, spread=True)
        passes, counts = Passes(), RowCounts([earlier.rows])
        pieces = columns.pieces(request.table, passes)
        gathered: Any = self.gathered
        if not self.spread:
            gathered = replace(gathered, x=inputs.spread(gathered.x))
        with naming_rows(request.table, pieces, passes):
            for piece in pieces:
                for rows in Side(columns).chunks(piece, 0, Reading(), counts):
                    if (rows.x[inputs.marks] % 1).any():
                        raise DataError(
                            "This batch holds a category that the first one lacked, and "
                            "partial_fit cannot add one. Call fit on all the rows."
                        )
                    # Rows are kept while they are few, and must not be a view of the user's arrays.
                    gathered = plan.merge(gathered, rows.copy())
        data = TrainingData(gathered, plan, None, self.encoder.target_transform)
        task = Task.of_polynomial(data, self.encoder, settings, columns.weighting or self.weighting)
        origin = Origin(earlier.named, earlier.groups, None, counts.row_number)
        return replace(fit_data(task, origin), dropped_rows=counts.missing), task

    def state(self) -> states.State:
        """After `partial_fit`, the model beside this state has the encoder and the weighting."""
        shape = {name: getattr(self.shape, name) for name in ("caps", "indicators", "pairs")}
        return {"gathered": states.plain(self.gathered), "shape": shape, "degree": self.degree}

    @classmethod
    def from_state(cls, state: states.State, result: FitResult) -> "Batches":
        gathered, shape = states.gathered_from(state["gathered"]), Shape(**state["shape"])
        predictor = result.predictor
        return cls(predictor.encoder, predictor.weighting, gathered, True, shape, state["degree"])
