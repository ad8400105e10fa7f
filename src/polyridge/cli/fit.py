"""`polyridge fit`. A small fit is mostly start-up, so what only a flag needs is imported late."""

from argparse import Namespace
from contextlib import ExitStack
from typing import TYPE_CHECKING

from ..errors import DataError
from ..model.fit_result import FitResult
from ..settings import KEYWORDS, Settings
from ..summary.fit import summary_text
from ..workflows.fit.fit_table import fit_table
from ..workflows.reading.passes import Passes
from ..workflows.reading.roles import Request
from . import terminal
from .data import open_data
from .outputs import check_outputs

if TYPE_CHECKING:
    from ..model.model_set import ResultSet

_OUTPUTS = "save", "report", "plot", "residuals", "coefficients"


def fit(call: Namespace) -> None:
    given = {name: getattr(call, name) for name in KEYWORDS}
    settings = Settings.checked(**given, test_size=call.test_size, timed=call.time is not None)
    outputs = {f"--{name}": getattr(call, name) for name in _OUTPUTS}
    check_outputs(outputs, [call.data, call.test])
    if call.plot is not None:
        from ..report import picture_format

        picture_format(call.plot)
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
    request = Request(table, call.target, call.features, *roles, test, na=tuple(call.na))
    with ExitStack() as stack:
        result = _fitted(call, request, settings, _passes(call, stack))
    text = terminal.as_json(result.summary()) if call.json else _in_words(result, call.verbose)
    undrawn = None
    if any(path is not None for path in outputs.values()):
        from .fit_files import write_files

        undrawn = write_files(call, result, table)
    print(text, flush=True)
    terminal.warn(result.warnings)
    if undrawn is not None:
        saved = f" The model was saved as {call.save}." if call.save else ""
        raise DataError(f"{undrawn}{saved}")


def _fitted(
    call: Namespace, request: Request, settings: Settings, passes: Passes
) -> "FitResult | ResultSet":
    if call.by is None and call.targets is None:
        return fit_table(request, settings, passes)
    from ..workflows.sets.fit_each import fit_each

    targets = [] if call.targets is None else [call.targets]
    return fit_each(request, targets, call.by, settings, passes)


def _in_words(result: "FitResult | ResultSet", verbose: bool) -> str:
    if isinstance(result, FitResult):
        return summary_text(result, verbose)
    from ..summary.sets import set_summary_text

    return set_summary_text(result, verbose)


def _passes(call: Namespace, stack: ExitStack) -> Passes:
    if call.scheduler is None and call.workers is None:
        return Passes(terminal.progress)
    if call.scheduler is not None and call.workers is not None:
        raise DataError("Give --scheduler or --workers, but not both.")
    if call.workers is not None and call.workers < 1:
        raise DataError(f"--workers must be 1 or more, not {call.workers}.")
    from ..workflows.reading.cluster import DaskPasses, connected

    stack.enter_context(connected(call.scheduler, call.workers))
    return DaskPasses(terminal.progress)
