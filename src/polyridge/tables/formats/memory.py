"""Read arrays, lists, dictionaries of columns and data frames that are already in memory."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import DataError
from ..cells.echo import csv_lines, texts_of
from ..names import array_names, check_width, distinct
from ..source import (
    PART_BYTES,
    SAMPLE_ROWS,
    Block,
    Cells,
    Coded,
    Part,
    Reading,
    Source,
    Style,
    unequal_lengths,
)

# A NumPy array, a pandas Series or an Arrow array: it has a length and can be sliced.
Column = Any

# Views cost nothing, so batches of arrays are long. Cells that become Python objects are not free.
_ARRAY_ROWS = 1 << 20
_OBJECT_ROWS = 1 << 17


def library_of(value: object) -> str:
    """The package that defines the value's class or a base of it, found without importing any."""
    for cls in type(value).__mro__:
        package = cls.__module__.partition(".")[0]
        if package in ("numpy", "pandas", "polars", "pyarrow", "dask", "dask_expr", "scipy"):
            return package.removesuffix("_expr")
    return ""


def cells_of(column: Column, style: Style | None = None) -> Cells:
    if isinstance(column, np.ndarray):
        return column if column.dtype.kind in "biufMm" else Coded.of(column.tolist())
    if library_of(column) == "pandas":
        return _pandas_cells(column)
    from .arrow import arrow_cells

    return arrow_cells(column, style)


def _pandas_cells(series: Any) -> Cells:
    dtype = series.dtype
    if dtype.kind == "M" and getattr(dtype, "tz", None):
        return np.asarray(series.dt.tz_convert(None))
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        data = series.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return np.ma.array(data, mask=series.isna().to_numpy())
    if isinstance(dtype, np.dtype):
        return cells_of(series.to_numpy())
    try:
        codes, values = series.factorize()
    except (TypeError, NotImplementedError):  # Nested cells.
        return Coded.of(series.tolist())
    if str(dtype).startswith("period"):
        values = values.to_timestamp()
    return Coded(codes.astype(np.int32), values.tolist())


def rows_of(column: Column, start: int, stop: int) -> Column:
    return (column.iloc if hasattr(column, "iloc") else column)[start:stop]


@dataclass(frozen=True)
class MemoryPart:
    name: str
    data: Mapping[str, Column]
    size: int
    first_row: int = 0

    def blocks(
        self, styles: Mapping[str, Style], report: Reading, echo: Sequence[str] = ()
    ) -> Iterator[Block]:
        numeric = all(getattr(self.data[name], "dtype", None) == np.float64 for name in styles)
        step = _ARRAY_ROWS if numeric and not echo else _OBJECT_ROWS
        for start in range(0, self.size, step):
            yield self._block(start, min(start + step, self.size), styles, echo)
            report.advance(min(step, self.size - start))

    def _block(
        self, start: int, stop: int, styles: Mapping[str, Style], echo: Sequence[str]
    ) -> Block:
        def cells(name: str, style: Style | None = None) -> Cells:
            return cells_of(rows_of(self.data[name], start, stop), style)

        return Block(
            stop - start,
            {name: cells(name, style) for name, style in styles.items()},
            lambda row: f"{self.name}, row {self.first_row + start + row} (counting from 0)",
            csv_lines(texts_of(cells(name)) for name in echo),
        )


class Memory(Source):
    """Columns of equal length."""

    def __init__(self, name: str, data: Mapping[str, Column], named: bool = True) -> None:
        super().__init__(name, list(data), named)
        self.data = data
        self.bare = not named
        self.n_rows = len(next(iter(data.values()))) if data else 0
        self.whole = self.n_rows <= SAMPLE_ROWS
        for column, values in data.items():
            if len(values) != self.n_rows:
                raise unequal_lengths(f"column {column!r}", len(values), name, self.n_rows)
            if not isinstance(values, np.ndarray) and _is_categorical(values):
                self.kinds[column] = "text"

    def sample(self, column: str) -> Cells:
        return cells_of(rows_of(self.data[column], 0, SAMPLE_ROWS))

    def parts(self, split: bool) -> list[Part]:
        if not split:
            return [MemoryPart(self.name, self.data, self.n_rows)]
        step = PART_BYTES // (8 * len(self.data))
        return [
            MemoryPart(
                self.name,
                {name: rows_of(values, start, start + step) for name, values in self.data.items()},
                min(step, self.n_rows - start),
                start,
            )
            for start in range(0, max(self.n_rows, 1), step)
        ]


def _is_categorical(column: Column) -> bool:
    dtype = column.dtype if hasattr(column, "dtype") else column.type
    return str(dtype).startswith(("category", "dictionary"))


def open_memory(value: Any, name: str = "") -> Memory:
    """Any table, column or single value that is in memory. Messages call it `name`."""
    library = library_of(value)
    if library == "scipy" or (not library and hasattr(value, "todense")):
        raise DataError(
            f"{name or 'X'} is a sparse matrix, and sparse input is not supported. "
            "Pass a dense array, as from .toarray()."
        )
    if library == "dask" or (library == "polars" and hasattr(value, "collect")):
        return open_memory(value.compute() if library == "dask" else value.collect(), name)
    labels: list[Any]
    if library == "pandas" and hasattr(value, "columns"):
        labels, columns = list(value.columns), [series for _, series in value.items()]
    elif library == "pandas" and hasattr(value, "iloc"):
        labels, columns = [value.name], [value]
    elif library == "pandas":
        labels, columns = [None], [sys.modules["pandas"].Series(value)]
    elif isinstance(value, Mapping):
        labels = list(value)
        columns = [one_column(values, f"column {key!r}") for key, values in value.items()]
    elif hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__"):
        from .arrow import arrow_columns

        labels, columns = arrow_columns(value, name or "the table")
    elif isinstance(value, list | tuple) and value and all(isinstance(r, Mapping) for r in value):
        labels = list({key: None for row in value for key in row})
        columns = [_as_array([row.get(key) for row in value], name or "X") for key in labels]
    else:
        labels, columns = _array_columns(_as_array(value, name or "X"), name or "X")
    named = any(label is not None for label in labels)
    name = name or ("the table" if named else "X")
    check_width(len(columns), name)
    if not columns:
        raise DataError(f"{name} has no columns. Give at least one feature.")
    if any(getattr(getattr(column, "dtype", None), "kind", "") == "c" for column in columns):
        raise DataError(
            f"Complex data not supported: {name} holds complex numbers. "
            "Pass their real and imaginary parts as separate columns."
        )
    notes: list[str] = []
    names = distinct([str(label) for label in labels], notes) if named else array_names(len(labels))
    memory = Memory(name, dict(zip(names, columns, strict=True)), named)
    memory.notes += notes
    return memory


def one_column(values: object, what: str) -> Column:
    memory = open_memory(values, what)
    if len(memory.columns) != 1:
        raise DataError(
            f"{what} has {len(memory.columns)} columns. Give one value for each row, "
            "as a one-dimensional array."
        )
    return memory.data[memory.columns[0]]


def _as_array(value: Any, name: str) -> Any:
    if isinstance(value, np.ndarray):
        return value if isinstance(value, np.ma.MaskedArray) else np.asarray(value)
    if isinstance(value, Iterator):
        value = list(value)
    try:
        array = np.asarray(value)
    except ValueError:
        raise DataError(
            f"The rows of {name} differ in length. Give each the same columns."
        ) from None
    is_cell = np.isscalar(value) or hasattr(value, "isoformat") or hasattr(value, "__float__")
    if array.ndim == 0 and array.dtype == object and not is_cell:
        raise DataError(
            f"{name} is of type {type(value).__name__}. Pass an array, a list, a data frame "
            "or the path of a file."
        )
    # NumPy would turn the numbers in a list of mixed rows into text.
    return np.array(value, dtype=object) if array.dtype.kind in "US" else array


def _array_columns(array: Any, name: str) -> tuple[list[Any], list[Column]]:
    if array.dtype.names:
        fields = list(array.dtype.names)
        return fields, [one_column(array[field], f"column {field!r}") for field in fields]
    if array.ndim > 2:
        raise DataError(
            f"{name} has {array.ndim} dimensions, of shape {array.shape}. "
            "Reshape it to rows and columns."
        )
    if array.ndim < 2:
        return [None], [array.reshape(-1)]
    check_width(array.shape[1], name)
    return [None] * array.shape[1], list(array.T)
