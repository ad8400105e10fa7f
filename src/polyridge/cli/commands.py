"""One function for each command, named after it."""

import json
import sys
from argparse import Namespace
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from typing import Any

from .. import report
from ..errors import DataError
from ..export.summary import in_words, summary_text
from ..features.encoder import written
from ..model import inverse, storage
from ..model.fit_result import FitResult
from ..pipeline import scoring
from ..pipeline.fit_table import Request, fit_table
from ..pipeline.passes import Passes, silent
from ..pipeline.predicting import no_interval_remark, write_table
from ..pipeline.remarks import reading_notes
from ..settings import Settings, fraction, number
from ..support.files import replacing
from ..support.text import printable
from ..tables import ReadOptions, Table, open_table
from . import terminal
from .outputs import check_outputs, write_all


def fit(call: Namespace) -> None:
    same = ("degree", "max_degree", "eta", "penalty", "cv", "test_size", "extrapolation", "solver")
    settings = Settings.checked(
        **{name: getattr(call, name) for name in same},
        intercept=not call.no_intercept,
        nested=not call.no_nested,
        seed=call.seed,
    )
    outputs = {"--save": call.save, "--report": call.report, "--plot": call.plot}
    check_outputs(outputs, [call.data, call.test])
    if call.plot is not None:
        report.picture_format(call.plot)
    if call.data == call.test == "-":
        raise DataError("Standard input can be DATA or --test, but not both. Name a file.")

    terminal.show_notices()
    table = _open(call, call.data)
    test = None if call.test is None else _open(call, call.test)
    roles = call.target, call.features, call.weights, call.groups
    with ExitStack() as stack:
        request = Request(table, *roles, test, na=tuple(call.na))
        result = fit_table(request, settings, _passes(call, stack))

    contents = {}
    if call.save is not None:
        contents[call.save] = storage.as_bytes(result)
    if call.report is not None or call.plot is not None:
        with terminal.progress("Drawing", None):
            if call.report is not None:
                contents[call.report] = report.page_bytes(result)
            if call.plot is not None:
                contents[call.plot] = report.picture_bytes(result, call.plot)
    text = _json(result.summary()) if call.json else summary_text(result)
    write_all(contents)
    print(text, flush=True)
    terminal.warn(result.warnings)


def predict(call: Namespace) -> None:
    result, level = _load(call), _level(call)
    check_outputs({"--output": call.output}, [call.model])
    table = _open(call, call.data, *result.na)
    with ExitStack() as stack:
        to_stdout = call.output in (None, "-")
        stream = sys.stdout.buffer if to_stdout else stack.enter_context(replacing(call.output))
        # A bar would be drawn over rows that go to the same terminal.
        passes = Passes(silent if stream.isatty() else terminal.progress)
        said = write_table(result, table, level, stream, passes)
        stream.flush()
    terminal.warn([*reading_notes(table, passes), *said])


def score(call: Namespace) -> None:
    result = _load(call)
    table = _open(call, call.data, *result.na)
    found, n_rows, said = scoring.score(result, table, result.target, Passes(terminal.progress))
    if call.json:
        print(_json({"rows": n_rows, **(asdict(found) if found else {"rmse": None, "r2": None})}))
    else:
        print(f"On {n_rows:,} rows: {in_words(found) if found else 'the error overflows'}.")
    terminal.warn(said)


def invert(call: Namespace) -> None:
    result, level, y = _load(call), _level(call), number("Y", call.y)
    roots, feature = inverse.invert(result, y, level), result.features[0]
    if call.json:
        print(_json({"solutions": [asdict(root) for root in roots]}))
    elif not roots:
        print("No solution in the training range.")
    shown = partial(written, feature=feature, within=result.series.basis.domain.half[0] / 1e6)
    for root in () if call.json else roots:
        line = f"{feature.name} = {shown(root.x)}"
        if level is not None and result.uncertainty is not None:
            ends = ("unbounded" if end is None else shown(end) for end in (root.lower, root.upper))
            line += f"  ({level * 100:g}% interval: {' to '.join(ends)})"
        print(printable(line))
    terminal.warn(inverse.remarks(result, y, roots) + (no_interval_remark(result) if level else []))


def export(call: Namespace) -> None:
    from ..export import export

    text = export(_load(call), call.to)
    sys.stdout.buffer.write((text.rstrip("\n") + "\n").encode())


def demo(call: Namespace) -> None:
    from ..demo import run_demo

    check_outputs({"--report": call.report, "--save-data": call.save_data}, [call.data])
    terminal.show_notices()
    options = ("report", "data", "target", "features", "save_data", "seed")
    run_demo(sys.stdout, **{name: getattr(call, name) for name in options})


def _load(call: Namespace) -> FitResult:
    from ..model import schema

    return schema.load(call.model)


def _open(call: Namespace, path: str, *more_na: str) -> Table:
    return open_table(path, ReadOptions(call.sheet, (*call.na, *more_na), call.encoding))


def _level(call: Namespace) -> float | None:
    return None if call.interval is None else fraction("--interval", call.interval, 0.95)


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


def _json(value: Any) -> str:
    return json.dumps(value, allow_nan=False)
