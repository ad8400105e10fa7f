"""Fixtures that save a table and read one back as a fit would."""

from dataclasses import dataclass

import numpy as np
import pytest

from polyridge.features.columns import Labels
from polyridge.tables import Reading, ReadOptions, Table, choose_roles, open_table


@dataclass
class Read:
    """The columns as lists, with None for a missing value, and all that was said about them."""

    columns: dict[str, list]
    notes: str


def as_list(values):
    if isinstance(values, Labels):
        return [None if code < 0 else values.levels[code] for code in values.codes]
    return np.where(np.isnan(values), None, values).tolist()


def read_table(source, target=None, features=None, *, split=False, **options):
    options["columns"] = tuple(filter(None, [target, *(features or ())]))
    table = source if isinstance(source, Table) else open_table(source, ReadOptions(**options))
    roles = choose_roles(table, target, features, None, None)
    wanted = {feature.name: feature.kind for feature in roles.features} | {roles.target: "number"}
    columns, report = {name: [] for name in wanted}, Reading()
    for piece in table.pieces(wanted, split=split):
        for batch in (piece.compute() if table.distributed else piece).batches(report):
            for name in wanted:
                columns[name] += as_list(batch[name])
    return Read(columns, "; ".join([*table.notes, *report.notes, *roles.notes]))


@pytest.fixture(scope="session")
def read():
    return read_table


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write
