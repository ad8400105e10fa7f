"""`polyridge score`."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any

from ..model.file import set_file
from ..model.model_set import ResultSet
from ..model.scores import Score
from ..notes.sentences import in_words
from ..summary.sets import scores_text
from ..workflows.apply import scoring
from ..workflows.reading.passes import Passes
from ..workflows.sets import routing
from . import terminal
from .data import open_data
from .terminal import as_json


def score(call: Namespace) -> None:
    saved, passes = set_file.load(call.model), Passes(terminal.progress)
    models = ResultSet.of(saved)
    table = open_data(call, call.data, [*models.targets, *models.columns], models.first.na)
    if isinstance(saved, ResultSet):
        scores, said = routing.score(saved, table, passes)
        records = [{"level": key[0], "target": key[1], **_record(*scores[key])} for key in scores]
        print(as_json({"models": records}) if call.json else scores_text(saved, scores))
    else:
        found, n_rows, said = scoring.score(saved, table, saved.target, passes)
        words = f"On {n_rows:,} rows: {in_words(found) if found else 'the error overflows'}."
        print(as_json(_record(found, n_rows)) if call.json else words)
    terminal.warn(said)


def _record(found: Score | None, n_rows: int) -> dict[str, Any]:
    return {"rows": n_rows, **(asdict(found) if found else {"rmse": None, "r2": None})}
