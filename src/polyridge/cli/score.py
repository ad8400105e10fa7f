"""`polyridge score`."""

from argparse import Namespace
from dataclasses import asdict

from ..export.summary import in_words
from ..pipeline import scoring
from ..pipeline.passes import Passes
from . import terminal
from .common import as_json, load_model, open_data


def score(call: Namespace) -> None:
    result = load_model(call)
    known = [result.target, *(feature.name for feature in result.features)]
    table = open_data(call, call.data, known, result.na)
    found, n_rows, said = scoring.score(result, table, result.target, Passes(terminal.progress))
    if call.json:
        print(as_json({"rows": n_rows, **(asdict(found) if found else {"rmse": None, "r2": None})}))
    else:
        print(f"On {n_rows:,} rows: {in_words(found) if found else 'the error overflows'}.")
    terminal.warn(said)
