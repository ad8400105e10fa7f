"""`polyridge predict`."""

from argparse import Namespace

from ..pipeline.predicting import Query, write_table
from ..pipeline.remarks import reading_notes
from . import terminal
from .common import interval_level, load_model, open_data, table_output
from .outputs import check_outputs


def predict(call: Namespace) -> None:
    result, level = load_model(call), interval_level(call)
    check_outputs({"--output": call.output}, [call.model, call.data])
    table = open_data(call, call.data, [feature.name for feature in result.features], result.na)
    with table_output(call.output) as (stream, passes):
        said = write_table(Query.of(result, table, level), table, stream, passes)
    terminal.warn([*reading_notes(table, passes), *said])
