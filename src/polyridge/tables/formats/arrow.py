"""Turn Arrow arrays into raw cells.

Values are taken from the buffers, because Arrow's own `to_numpy` imports pandas.
"""

import json
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...errors import DataError
from ...support.arrays import Flags
from ..source import Cells, Coded, Style

_PERIOD = "pandas.period"
# In microseconds. The month is a twelfth of the Gregorian year.
_DAY, _MONTH = 86_400_000_000, 2_629_746_000_000


def arrow_columns(value: Any, name: str) -> tuple[list[Any], list[Any]]:
    """The names and columns of anything that exports Arrow data; None names a bare array."""
    if isinstance(value, pa.Table | pa.RecordBatch):
        return list(value.column_names), list(value.columns)
    try:
        is_stream = hasattr(value, "__arrow_c_stream__")
        array = pa.chunked_array(value if is_stream else [pa.array(value)])
    except pa.ArrowException as error:
        raise DataError(f"Cannot read {name}: {error}. Pass columns of plain types.") from None
    if pa.types.is_struct(array.type):
        return [field.name for field in array.type], array.flatten()
    return [getattr(value, "name", None) or None], [array]


def arrow_cells(array: Any, style: Style | None = None) -> Cells:
    """The array's cells. Given a style, text that Arrow can read in it comes as values."""
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    kind, types = array.type, pa.types
    if getattr(kind, "extension_name", "") == _PERIOD:
        return _period_starts(array.storage, kind.__arrow_ext_serialize__())
    if types.is_dictionary(kind):
        codes = np.ma.filled(_values(array.indices).astype(np.int32), -1)
        return Coded(codes, _objects(array.dictionary))
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        if style and style.kind == "date":
            for zone in (None, "UTC"):
                with suppress(pa.ArrowException):
                    return _values(array.cast(pa.timestamp("us", zone)))
        if style and style.kind == "number" and style.decimal != "," and not style.unit:
            with suppress(pa.ArrowException):
                return _values(array.cast(pa.float64()))
        return arrow_cells(array.dictionary_encode())
    if _dtype(kind) is not None:
        return _values(array)
    if types.is_interval(kind):
        spans = (s and (s[0] * _MONTH + s[1] * _DAY + s[2] // 1000) for s in array.to_pylist())
        return np.array(list(spans), "m8[us]")
    if types.is_decimal(kind) and style and style.kind == "number":
        # Through text, which rounds correctly.
        return _values(array.cast(pa.string()).cast(pa.float64()))
    return Coded.of(_objects(array))


def field_cells(array: Any, field: Any, style: Style | None = None) -> Cells:
    """The same for a column of a file, where only its field may tell that it holds periods."""
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == _PERIOD.encode():
        whole = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        return _period_starts(whole, metadata[b"ARROW:extension:metadata"])
    return arrow_cells(array, style)


def _period_starts(ordinals: Any, description: bytes) -> Cells:
    """pandas stores a period as a count. Only pandas knows all that it may be a count of."""
    try:
        import pandas as pd
    except ImportError:
        raise DataError(
            "A column holds pandas' periods, which take pandas to read. Install it, "
            "or save the column as dates."
        ) from None
    counts = np.ma.filled(_values(ordinals), np.iinfo(np.int64).min)
    periods = pd.PeriodIndex.from_ordinals(counts, freq=json.loads(description)["freq"])
    return np.asarray(periods.to_timestamp())


def _objects(array: Any) -> list[object]:
    if _dtype(array.type) is not None:
        return list(_values(array))
    try:
        return list(array.to_pylist())
    except UnicodeDecodeError:
        return list(array.cast(pa.large_binary()).to_pylist())


def _dtype(kind: Any) -> str | None:
    types = pa.types
    if types.is_floating(kind) or types.is_integer(kind):
        letter = "f" if types.is_floating(kind) else "i" if types.is_signed_integer(kind) else "u"
        return f"{letter}{kind.bit_width // 8}"
    if types.is_timestamp(kind):
        return f"M8[{kind.unit}]"
    if types.is_date(kind):
        return "M8[D]" if types.is_date32(kind) else "M8[ms]"
    if types.is_duration(kind):
        return f"m8[{kind.unit}]"
    return "?" if types.is_boolean(kind) else None


def _bits(buffer: Any, array: Any) -> Flags:
    first, skipped = divmod(array.offset, 8)
    packed = np.frombuffer(buffer, np.uint8)[first:]
    return np.unpackbits(packed, count=skipped + len(array), bitorder="little")[skipped:].view("?")


def _values(array: Any) -> NDArray[Any]:
    dtype = np.dtype(_dtype(array.type))
    if not len(array):
        return np.empty(0, dtype)
    validity, data = array.buffers()
    values: NDArray[Any]
    if dtype.kind == "b":
        values = _bits(data, array)
    else:
        width = array.type.bit_width // 8
        stored = dtype if dtype.itemsize == width else np.dtype(f"i{width}")
        values = np.frombuffer(data, stored, len(array), array.offset * width)
        values = values.astype(dtype, copy=False)
    return np.ma.array(values, mask=~_bits(validity, array)) if array.null_count else values
