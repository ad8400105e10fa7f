"""`polyridge fit`."""

from argparse import Namespace
from contextlib import ExitStack

from .. import report
from ..errors import DataError, DrawingError
from ..export.set_summary import set_summary_text
from ..export.summary import summary_text
from ..model import set_file
from ..model.fit_result import FitResult
from ..model.model_set import ResultSet
from ..pipeline import routing
from ..pipeline.coefficient_table import coefficient_table
from ..pipeline.fit_each import fit_each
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
    if call.target is not None and call.targets is not None:
        raise DataError("Give --target, for one, or --targets, for several, but not both.")
    if "-" in (call.residuals, call.coefficients):
        raise DataError(
            "Standard output holds the fit's summary. Name a file for --residuals or "
            "--coefficients to write."
        )

    terminal.show_notices()
    roles = call.weights, call.uncertainty, call.groups, call.time
    known = [call.target, *(call.features or ()), *roles, call.by, call.targets]
    table = open_data(call, call.data, known)
    test = None if call.test is None else open_data(call, call.test, known)
    with ExitStack() as stack:
        request = Request(table, call.target, call.features, *roles, test, na=tuple(call.na))
        result = _fitted(call, request, settings, _passes(call, stack))
    text = as_json(result.summary()) if call.json else _in_words(result)

    # No file is replaced until every one has been written.
    with ExitStack() as stack:

        def write(path: str, content: bytes) -> None:
            stream = stack.enter_context(replacing(path))
            stream.write(content)
            stream.flush()

        if call.save is not None:
            write(call.save, set_file.as_bytes(result))
        if call.coefficients is not None:
            write(call.coefficients, coefficient_table(ResultSet.of(result).models))
        if call.residuals is not None:
            stream = stack.enter_context(replacing(call.residuals))
            if isinstance(result, ResultSet):
                routing.write_residuals(result, table, stream, Passes(terminal.progress))
            else:
                write_residuals(result, table, stream, Passes(terminal.progress))
            stream.flush()
        undrawn = None
        try:
            with terminal.progress("Drawing", None):
                if call.report is not None:
                    write(call.report, _page(result))
                if call.plot is not None:
                    write(call.plot, _picture(result, call.plot))
        except DrawingError as error:
            undrawn = error
    print(text, flush=True)
    terminal.warn(result.warnings)
    if undrawn is not None:
        saved = f" The model was saved as {call.save}." if call.save else ""
        raise DataError(f"{undrawn}{saved}")


def _fitted(
    call: Namespace, request: Request, settings: Settings, passes: Passes
) -> FitResult | ResultSet:
    if call.by is None and call.targets is None:
        return fit_table(request, settings, passes)
    targets = [] if call.targets is None else [call.targets]
    return fit_each(request, targets, call.by, settings, passes)


def _in_words(result: FitResult | ResultSet) -> str:
    return set_summary_text(result) if isinstance(result, ResultSet) else summary_text(result)


def _page(result: FitResult | ResultSet) -> bytes:
    if isinstance(result, ResultSet):
        return report.set_page_bytes(result.models, result.by, result.notes)
    return report.page_bytes(result)


def _picture(result: FitResult | ResultSet, path: str) -> bytes:
    if isinstance(result, ResultSet):
        return report.set_picture_bytes(result.models, result.by, path)
    return report.picture_bytes(result, path)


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
