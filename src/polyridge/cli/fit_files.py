"""Write the files that `polyridge fit` was asked for."""

from argparse import Namespace
from contextlib import ExitStack

from .. import report
from ..errors import DrawingError
from ..export.coefficient_table import coefficient_table
from ..model.file import set_file
from ..model.fit_result import FitResult
from ..model.model_set import ResultSet
from ..support.files import replacing
from ..tables import Table
from ..workflows.apply.predicting import Query, write_table
from ..workflows.reading.passes import Passes
from ..workflows.sets import routing
from . import terminal


def write_files(
    call: Namespace, result: FitResult | ResultSet, table: Table
) -> DrawingError | None:
    """No file is replaced until every one has been written. A failure to draw is only returned."""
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
                router = routing.Router.of(result, table, Query.of_residuals)
                routing.write_table(router, table, stream, Passes(terminal.progress))
            else:
                write_table(
                    Query.of_residuals(result, table), table, stream, Passes(terminal.progress)
                )
            stream.flush()
        try:
            with terminal.progress("Drawing", None):
                if call.report is not None:
                    write(call.report, _page(result))
                if call.plot is not None:
                    write(call.plot, _picture(result, call.plot))
        except DrawingError as error:
            return error
    return None


def _page(result: FitResult | ResultSet) -> bytes:
    if isinstance(result, ResultSet):
        return report.set_page_bytes(result.models, result.by, result.notes)
    return report.page_bytes(result)


def _picture(result: FitResult | ResultSet, path: str) -> bytes:
    if isinstance(result, ResultSet):
        return report.set_picture_bytes(result.models, result.by, path)
    return report.picture_bytes(result, path)
