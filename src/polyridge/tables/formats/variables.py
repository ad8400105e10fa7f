"""Read JSON and MATLAB's files, which hold named variables, and find the table among those."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...errors import DataError
from ..layout.header import n_named
from ..limits import MAX_JSON_BYTES
from ..names import distinct, is_made_up, listed
from ..source import ReadOptions, Source
from .decoding import File, Utf8Stream
from .memory import open_memory

Place = tuple[str, ...]
_COMMENT = re.compile(r"^(?://|```).*", re.MULTILINE)
_FILLED = re.compile(r"[^\s\0\x1a]")


def open_json(file: File, encoding: str, options: ReadOptions) -> Source:
    """One JSON document, or one on each line."""
    with Utf8Stream(file, encoding) as stream:
        data = stream.read(MAX_JSON_BYTES + 1)
    if len(data) > MAX_JSON_BYTES:
        raise DataError(
            f"{file.name} is longer than the limit for JSON, {MAX_JSON_BYTES:,} bytes. "
            "Save the table as CSV or Parquet, which may be of any length."
        )
    text = _COMMENT.sub("", data.decode("utf-8-sig", "surrogateescape"))
    decoder, documents, end = json.JSONDecoder(object_pairs_hook=_object), [], 0
    try:
        while start := _FILLED.search(text, end):
            document, end = decoder.raw_decode(text, start.start())
            documents.append(document)
    except (ValueError, RecursionError) as error:
        raise DataError(
            f"{file.name} is not valid JSON: {error}. Correct it. If a table of text follows, "
            "give its place with --lines."
        ) from None
    return _table(file, documents if len(documents) > 1 else documents[0], options)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError(f"an object repeats one of its keys, {listed(found)}")
    return found


def open_matlab(file: File, options: ReadOptions) -> Source:
    from scipy.io import loadmat

    try:
        variables = loadmat(file.path, appendmat=False, simplify_cells=True)
    except Exception as error:  # A damaged file may raise any.
        raise DataError(f"{file.name} is a damaged MATLAB file. Save it again.") from error
    return _table(file, {k: v for k, v in variables.items() if not k.startswith("__")}, options)


def _table(file: File, content: Any, options: ReadOptions) -> Source:
    """Columns of one length and place: those with most of the user's names, or with most cells."""
    if isinstance(content, dict) and all(v is None or np.isscalar(v) for v in content.values()):
        content = [content]
    tables: dict[tuple[int, Place], dict[str, Any]] = defaultdict(dict)
    for place, cells in _columns(content, (), file):
        tables[len(cells), place[:-1]][place[-1]] = cells
    if not any(length for length, _ in tables):
        raise DataError(
            f"{file.name} holds no list of records, and no vectors or matrices. Save the table as "
            "CSV: in MATLAB with writetable, and in pandas with to_csv."
        )

    def rank(key: tuple[int, Place]) -> tuple[int, int]:
        return n_named(list(tables[key]), options.columns), key[0] * len(tables[key])

    source = open_memory(tables.pop(max(tables, key=rank)), file.name)
    source.named = not all(map(is_made_up, source.columns))
    if others := [".".join((*key[1], name)) for key in tables for name in tables[key]]:
        source.notes.append(f"{listed(others)} left out, as of another length or in another list")
    return source


def _columns(value: Any, place: Place, file: File) -> Iterator[tuple[Place, Any]]:
    """Each column within a value, and the names that lead to it. Single values are settings."""
    if isinstance(value, dict) and list(value) == list(map(str, range(len(value)))):
        value = list(value.values())  # pandas keys each cell, or each record, by its row.
    if isinstance(value, dict) and isinstance(value.get("data"), list) and "columns" in value:
        value = [value["columns"], *value["data"]]  # As pandas and many services split a table.
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _columns(inner, (*place, key), file)
    elif isinstance(value, np.ndarray) and value.ndim in (1, 2) and not value.dtype.names:
        if value.ndim == 1:
            yield place, value
        for number, cells in enumerate(value.T if value.ndim == 2 else (), 1):
            yield (*place[:-1], f"{place[-1]}{number}"), cells
    elif isinstance(value, list) and any(isinstance(row, dict | list) for row in value):
        if len({len(row) if isinstance(row, list) else type(row) for row in value}) > 1:
            raise DataError(
                f"The rows of {file.name} differ in form or in length. Write each as an object, "
                "or each as a list with a value for every column."
            )
        if isinstance(top := value[0], list):
            is_named = all(isinstance(name, str) for name in top)
            names = distinct(top if is_named else [""] * len(top), [])
            value = [dict(zip(names, row, strict=True)) for row in value[is_named:]]
        records = list(map(_flat, value))
        # The fullest record gives the order, since the last column is the default target.
        fullest = max(records, key=len, default={})
        for key in dict.fromkeys(key for record in (fullest, *records) for key in record):
            yield (*place, key), np.fromiter((record.get(key) for record in records), object)
    elif isinstance(value, list):
        yield place or ("column1",), np.fromiter(value, object)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """The record, with the cells of an inner one called `outer.inner`."""
    cells: dict[str, Any] = {}
    for key, cell in record.items():
        if isinstance(cell, dict):
            cells |= {f"{key}.{inner}": value for inner, value in _flat(cell).items()}
        else:
            cells[key] = cell
    return cells
