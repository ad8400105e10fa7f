"""`polyridge predict`."""

from argparse import Namespace
from functools import partial

from ..model.file import set_file
from ..model.model_set import ResultSet
from ..workflows.apply.predicting import Query, write_table
from ..workflows.reading.remarks import reading_notes
from ..workflows.sets import routing
from . import terminal
from .common import interval_level, table_output
from .data import open_data
from .outputs import check_outputs


def predict(call: Namespace) -> None:
    saved, level = set_file.load(call.model), interval_level(call)
    if call.band is not None and level is None:
        level = 0.95
    query_of = partial(Query.of, level=level, band=call.band or "prediction", explain=call.explain)
    check_outputs({"--output": call.output}, [call.model, call.data])
    models = ResultSet.of(saved)
    table = open_data(call, call.data, models.columns, models.first.na)
    with table_output(call.output) as (stream, passes):
        if isinstance(saved, ResultSet):
            router = routing.Router.of(saved, table, query_of)
            said = routing.write_table(router, table, stream, passes)
        else:
            said = write_table(query_of(saved, table), table, stream, passes)
    terminal.warn([*reading_notes(table, passes), *said])
