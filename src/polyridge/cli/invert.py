"""`polyridge invert`."""

from argparse import Namespace

from ..errors import DataError
from ..model.analysis import inverse
from ..model.analysis.inverse import Measurement
from ..model.fit_result import FitResult
from ..support.checks import number
from ..support.text import printable
from ..workflows.apply import inverting
from ..workflows.reading.remarks import reading_notes
from . import terminal
from .common import load_model, table_output
from .data import open_data
from .outputs import check_outputs
from .terminal import as_json


def invert(call: Namespace) -> None:
    _check(call)
    result = load_model(call)
    measurement = inverting.measurement_of(call.interval, call.weight, call.replicates)
    (_one_reading if call.readings is None else _table_of_readings)(call, result, measurement)


def _check(call: Namespace) -> None:
    if call.y is None and call.readings is None:
        raise DataError("Give a reading Y to solve for, or a table of them with --readings FILE.")
    if call.y is not None and call.readings is not None:
        raise DataError("Give one reading Y, or a table of them with --readings, but not both.")
    if call.readings is None and call.output is not None:
        raise DataError("--output writes the table of --readings. One solution is only printed.")
    if call.readings is not None and call.json:
        raise DataError("--readings writes its table back as CSV. Leave out --json.")


def _one_reading(call: Namespace, result: FitResult, measurement: Measurement) -> None:
    predictor, y = result.predictor, number("Y", call.y)
    if call.feature is not None:
        inverting.place_of(predictor, call.feature)
    roots = inverse.invert(predictor, y, measurement, call.beyond)
    if call.json:
        keys = ["x", "lower", "upper", *["extrapolated"] * call.beyond]
        print(as_json({"solutions": [{key: root[key] for key in keys} for root in roots]}))
    elif not roots:
        print(f"No solution in the training range{' or beyond it' * call.beyond}.")
    feature = predictor.features[0]

    def shown(value: float | None) -> str:
        return "unbounded" if value is None else inverse.written(predictor, 0, value)

    for root in () if call.json else roots:
        notes = ["extrapolated"] * root.extrapolated
        if measurement.level is not None and predictor.uncertainty is not None:
            ends = f"{shown(root.lower)} to {shown(root.upper)}"
            notes.insert(0, f"{measurement.level * 100:g}% interval: {ends}")
        aside = f"  ({'; '.join(notes)})" if notes else ""
        print(printable(f"{feature.name} = {shown(root.x)}{aside}"))
    said = inverse.remarks(result, y, roots)
    terminal.warn(said + inverting.measurement_remarks(predictor, measurement))


def _table_of_readings(call: Namespace, result: FitResult, measurement: Measurement) -> None:
    check_outputs({"--output": call.output}, [call.model, call.readings])
    table = open_data(call, call.readings, [result.target], result.na)
    inversion = inverting.Inversion.of(result, table, call.feature, measurement)
    with table_output(call.output) as (stream, passes):
        said = inverting.write_solutions(inversion, table, stream, passes)
    terminal.warn([*reading_notes(table, passes), *said])
