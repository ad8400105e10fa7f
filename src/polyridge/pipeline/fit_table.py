"""Fit a table: choose its columns, run the passes that it needs, and score the test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import DataError
from ..model.fit_result import FitResult
from ..moments.rows import enlarged
from ..moments.sample import RowSample
from ..moments.summary import Gathered, SumPlan
from ..polynomial.terms import Shape
from ..selection.defaults import default_top_degree
from ..settings import Settings
from ..support.threads import ahead
from ..tables import Piece, Reading, Table, choose_roles
from .columns import GROUPS, TARGET, WEIGHTS, Columns, Omitted
from .fit_data import Names, by_degree, conclude
from .levels import survey
from .passes import Passes
from .remarks import omissions, reading_notes
from .scoring import columns_in, run_test, unit_of
from .split import Side, split_off

# A file is read this far ahead of the sums, which keeps a core busy while the kernels load.
_CHUNKS_AHEAD = 5


@dataclass(frozen=True)
class Request:
    """A table and the user's names for its columns. None leaves the choice to us.

    A target given beside the table is the column TARGET, and is reported as `target_label`.
    `taken` names columns that were also given beside it, and so are no features by default.
    """

    table: Table
    target: str | None = None
    features: Sequence[str] | None = None
    weights: str | None = None
    groups: str | None = None
    test: Table | None = None
    na: tuple[str, ...] = ()
    target_label: str = "y"
    taken: Sequence[str] = ()


def plan_for(shape: Shape, settings: Settings) -> SumPlan:
    top = settings.top_degree
    return SumPlan(
        shape, default_top_degree(shape, np.inf, settings) if top is None else top, settings
    )


def fit_table(request: Request, settings: Settings, passes: Passes) -> FitResult:
    table, test = request.table, request.test
    if test is not None and settings.test_size is not None:
        raise DataError("Give test rows or a test size, but not both.")
    roles = choose_roles(table, request.target, request.features, request.weights, request.groups)
    free = tuple(feature for feature in roles.features if feature.name not in request.taken)
    roles = replace(roles, features=free) if free and request.features is None else roles
    names = [feature.name for feature in roles.features]
    label = request.target_label + " (target)" * (request.target_label in names)
    columns = Columns(roles.features, names, roles.target, roles.weights, roles.groups)
    pieces = columns.pieces(table, passes)
    split = None
    if settings.test_size is not None:
        split = split_off(settings.test_size, settings.seed, columns, pieces, passes)
    features, shape = survey(Side(columns, split), pieces, passes)
    training = Side(replace(columns, features=features), split)

    plan = plan_for(shape, settings)
    read_ahead = not (table.in_memory or passes.split)
    work, merge = partial(_tally, plan, training, read_ahead), partial(_merge, plan)
    gathered, omitted = passes.run("Reading", pieces, work, merge)
    left_out = omissions(omitted)
    if gathered is None:
        raise DataError(
            " ".join([f"{table.name} has no row to fit.", *left_out])
            + " Give rows that have a value in each column used, and a weight above zero."
        )
    said = [*reading_notes(table, passes), *roles.notes, *left_out]
    called = Names(
        label if roles.target == TARGET else roles.target,
        tuple(features),
        "" if roles.weights == WEIGHTS else roles.weights,
        "" if roles.groups == GROUPS else roles.groups,
        table.named,
    )
    with passes.progress("Searching", None):
        result = conclude(gathered, plan, called)
    said += result.warnings
    result = replace(result, dropped_rows=omitted.missing, warnings=tuple(said), na=request.na)

    if test is not None:
        target = TARGET if TARGET in test.columns else result.target
        return _with_test(result, Side(columns_in(test, result, target)), test, passes)
    if split is not None:
        return _with_test(result, replace(training, test=True), table, passes)
    return result


def _tally(
    plan: SumPlan, side: Side, read_ahead: bool, piece: Piece, place: int, reading: Reading
) -> tuple[Gathered, Omitted]:
    omitted = Omitted()
    batches = side.batches(piece, place, reading, omitted)
    chunks = enlarged(chunk for batch in batches for chunk in side.columns.chunks(batch))
    return plan.gather(ahead(chunks, _CHUNKS_AHEAD) if read_ahead else chunks), omitted


def _merge(
    plan: SumPlan, first: tuple[Gathered, Omitted], second: tuple[Gathered, Omitted]
) -> tuple[Gathered, Omitted]:
    return plan.merge(first[0], second[0]), first[1].merge(second[1])


def _with_test(result: FitResult, side: Side, table: Table, passes: Passes) -> FitResult:
    explored = result.exploration
    assert explored is not None
    basis = explored.basis
    refuses = basis.extrapolation == "error"
    padded = [np.pad(c, ((0, 0), (0, len(basis.terms) - c.shape[1]))) for c in explored.cheb_coef]
    basis = replace(basis, extrapolation="linear") if refuses else basis
    tested = run_test(result, basis, np.concatenate(padded), side, table, passes)

    said = []
    if side.split is None:
        said += [*reading_notes(table, passes), *omissions(tested.omitted, "test row")]
    if refuses and tested.n_outside:
        said.append(
            f"{tested.n_outside:,} of the test rows lie outside the training range, where this "
            "model refuses to predict. They were scored along the tangent."
        )
    scores = tested.scores(explored.freedom.shape, unit_of(result))
    sample = tested.sample.typical() if isinstance(tested.sample, RowSample) else tested.sample
    explored = replace(explored, test=scores, test_sample=sample and sample[np.arange(len(sample))])
    return replace(
        result,
        test_rows=tested.n_rows,
        test=scores.at(*explored.winner),
        by_degree=by_degree(explored),
        warnings=(*result.warnings, *said),
        exploration=explored,
    )
