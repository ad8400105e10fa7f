"""`polyridge fit`."""

from argparse import Namespace
from contextlib import ExitStack

from .. import report
from ..errors import DataError, DrawingError
from ..export.summary import summary_text
from ..model import storage
from ..pipeline.fit_table import fit_table
from ..pipeline.passes import Passes
from ..pipeline.predicting import write_residuals
from ..pipeline.roles import Request
from ..settings import KEYWORDS, Settings
from ..support.files import replacing
from . import terminal
from .common import as_json, open_data
from .outputs import check_outputs

_OUTPUTS = "save", "report", "plot", "residuals", "coefficients"


def fit(call: Namespace) -> None:
    given = {name: getattr(call, name) for name in KEYWORDS}
    settings = Settings.checked(**given, test_size=call.test_size, timed=call.time is not None)
    check_outputs({f"--{name}": getattr(call, name) for name in _OUTPUTS}, [call.data, call.test])
    if call.plot is not None:
        report.picture_format(call.plot)
    if call.data == call.test == "-":
        raise DataError("Standard input can be DATA or --test, but not both. Name a file.")

    terminal.show_notices()
    roles = call.weights, call.uncertainty, call.groups, call.time
    known = [call.target, *(call.features or ()), *roles, call.by, call.targets]
    table = open_data(call, call.data, known)
    test = None if call.test is None else open_data(call, call.test, known)
    with ExitStack() as stack:
        request = Request(table, call.target, call.features, *roles, test, na=tuple(call.na))
        result = fit_table(request, settings, _passes(call, stack))
    text = as_json(result.summary()) if call.json else summary_text(result)

    # No file is replaced until every one has been written.
    with ExitStack() as stack:

        def write(path: str, content: bytes) -> None:
            stream = stack.enter_context(replacing(path))
            stream.write(content)
            stream.flush()

        if call.save is not None:
            write(call.save, storage.as_bytes(storage.document_of(result)))
        if call.residuals is not None:
            stream = stack.enter_context(replacing(call.residuals))
            write_residuals(result, table, stream, Passes(terminal.progress))
            stream.flush()
        undrawn = None
        try:
            with terminal.progress("Drawing", None):
                if call.report is not None:
                    write(call.report, report.page_bytes(result))
                if call.plot is not None:
                    write(call.plot, report.picture_bytes(result, call.plot))
        except DrawingError as error:
            undrawn = error
    print(text, flush=True)
    terminal.warn(result.warnings)
    if undrawn is not None:
        saved = f" The model was saved as {call.save}." if call.save else ""
        raise DataError(f"{undrawn}{saved}")


def _passes(call: Namespace, stack: ExitStack) -> Passes:
    if call.scheduler is None and call.workers is None:
        return Passes(terminal.progress)
    if call.scheduler is not None and call.workers is not None:
        raise DataError("Give --scheduler or --workers, but not both.")
    if call.workers is not None and call.workers < 1:
        raise DataError(f"--workers must be 1 or more, not {call.workers}.")
    from ..pipeline.cluster import DaskPasses, connected

    stack.enter_context(connected(call.scheduler, call.workers))
    return DaskPasses(terminal.progress)
