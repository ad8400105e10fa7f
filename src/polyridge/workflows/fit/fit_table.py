"""One fit, from its table to its result, for the command, the library and the estimator alike."""

from dataclasses import replace

from ...errors import DataError
from ...model.fit_result import FitResult
from ...notes.remarks import with_notes
from ...search.curves.form import Form
from ...search.task import Task
from ...settings import Settings
from ...support.note import Note
from ..reading.columns import TARGET, Columns
from ..reading.gathering import gather_task
from ..reading.passes import Passes
from ..reading.remarks import about_columns, about_omissions, about_reading
from ..reading.roles import Request, assign_roles, settled, shown_name
from ..reading.split import Side, split_off
from ..reading.survey import survey
from .fit_data import Origin, fit_data


def fit_table(
    request: Request, settings: Settings, passes: Passes, form: Form | None = None
) -> FitResult:
    return fit_keeping_data(request, settings, passes, form)[0]


def fit_keeping_data(
    request: Request, settings: Settings, passes: Passes, form: Form | None = None
) -> tuple[FitResult, Task]:
    """The result, and what was kept of the rows, to which more may be added."""
    table, test = request.table, request.test
    if test is not None and settings.test_size is not None:
        raise DataError("Give test rows or a test size, but not both.")

    columns, said = assign_roles(request, settings)
    settings = settled(settings, request, columns)
    pieces = columns.pieces(table, passes)
    split = split_off(settings, columns, pieces, passes)
    encoder, shape = survey(Side(columns, split), pieces, passes, settings.automatic)
    training = Side(replace(columns, encoder=encoder), split)
    task, counts = gather_task(table, training, pieces, shape, settings, passes)
    notes = [*about_reading(table, passes), *about_columns(said, encoder.features)]
    notes += about_omissions(counts)
    if counts.fillable and not settings.automatic:
        notes.append(Note("fillable", n_rows=counts.fillable))

    origin = Origin(table.named, *_labels(columns), counts.row_number)
    result = fit_data(replace(task, form=form), origin, passes.progress)
    passes.notes.clear()  # A further pass over the table has nothing new to say of it.
    result = with_notes(replace(result, dropped_rows=counts.missing, na=request.na), notes)

    if test is None and split is None:
        return result, task
    from ..apply.scoring import columns_in, with_test

    if test is not None:
        target = TARGET if TARGET in test.columns else result.target
        result = with_test(result, Side(columns_in(test, result, target)), test, passes)
    else:
        held_out = replace(training.columns, encoder=result.predictor.encoder)
        result = with_test(result, Side(held_out, split, test=True), table, passes)
    return result, task


def _labels(columns: Columns) -> tuple[str | None, str | None]:
    """What the groups and the time are called."""
    groups = ",".join(map(shown_name, columns.groups)) if columns.groups else None
    return groups, columns.time and shown_name(columns.time[0])
