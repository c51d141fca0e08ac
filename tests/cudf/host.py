"""Build cuDF objects with exactly an Arrow array's layout, in the simulated device's memory."""

import ctypes

import cudf
import numpy as np
import pyarrow as pa
import pylibcudf as plc
from cudf.core.column import ColumnBase
from cudf.utils.dtypes import dtype_from_pylibcudf_column, dtype_to_pylibcudf_type

from tests.simulation.libcudf.columns import span

STRING = plc.DataType(plc.TypeId.STRING)
_NO_STRINGS = plc.Column(STRING, 0, None, None, 0, 0, [])


def _span(buffer, multiple=1):
    return span(b"" if buffer is None else buffer, multiple)


def column(array, dtype=None):
    """A cuDF column laid out as `array` is. A slice keeps its parent's buffers, as in libcudf."""
    if pa.types.is_dictionary(array.type):
        categories = cudf.Index._from_column(column(array.dictionary))
        dtype = cudf.CategoricalDtype(categories, ordered=array.type.ordered)
        return column(array.indices.cast(pa.from_numpy_dtype(dtype._codes_dtype)), dtype)
    mask, *parts = array.buffers()
    mask = None if mask is None else _span(mask, 64)
    if len(parts) == 2:
        large = pa.types.is_large_string(array.type)
        kind = plc.DataType(plc.TypeId.INT64 if large else plc.TypeId.INT32)
        count = len(parts[0]) // (8 if large else 4)
        children = [plc.Column(kind, count, _span(parts[0]), None, 0, 0, [])]
        dtype, data = dtype or dtype_from_pylibcudf_column(_NO_STRINGS), parts[1]
    elif pa.types.is_boolean(array.type):
        flags = np.unpackbits(np.frombuffer(parts[0], np.uint8), bitorder="little")
        dtype, data, children = dtype or np.dtype(bool), flags, []
    else:
        dtype, data, children = dtype or np.dtype(array.type.to_pandas_dtype()), parts[0], []
    kind = dtype_to_pylibcudf_type(dtype)
    built = plc.Column(
        kind, len(array), _span(data), mask, array.null_count, array.offset, children
    )
    return ColumnBase.create(built, dtype)


def _as_column(values):
    if isinstance(values, ColumnBase):
        return values
    return column(values if isinstance(values, pa.Array) else pa.array(values))


def index(values, name=None):
    return cudf.Index._from_column(_as_column(values), name=name)


def series(values, name=None, index=None):
    return cudf.Series._from_column(_as_column(values), name=name, index=index)


def frame(columns, index=None):
    return cudf.DataFrame._from_data({k: _as_column(v) for k, v in columns.items()}, index)


def _bytes(buffer):
    return b"" if buffer is None or buffer.size == 0 else ctypes.string_at(buffer.ptr, buffer.size)


def read(data, kind=None):
    """The values of a Series, an Index or a column. `kind` is their Arrow type, if not plain."""
    source = getattr(data, "_column", data)
    physical = source.plc_column
    if physical.size() == 0:
        return []
    if isinstance(source.dtype, cudf.CategoricalDtype):
        categories = read(source.categories)
        return [None if code is None else categories[code] for code in read(source.codes)]
    parts = [_bytes(physical.data())]
    if physical.type() == STRING:
        large = physical.child(0).type().id() == plc.TypeId.INT64
        kind = pa.large_string() if large else pa.string()
        parts.insert(0, _bytes(physical.child(0).data()))
    elif source.dtype.kind == "b":
        kind, parts = pa.bool_(), [np.packbits(np.frombuffer(parts[0], bool), bitorder="little")]
    mask = None if physical.null_mask() is None else pa.py_buffer(_bytes(physical.null_mask()))
    array = pa.Array.from_buffers(
        kind or pa.from_numpy_dtype(source.dtype),
        physical.size(),
        [mask, *map(pa.py_buffer, parts)],
        null_count=physical.null_count(),
        offset=physical.offset(),
    )
    array.validate(full=True)  # This recounts the nulls, which libcudf takes on trust.
    return array.to_pylist()


def pointers(data):
    """The addresses of a string Series' offsets, bytes and mask."""
    physical = data._column.plc_column
    parts = physical.child(0).data(), physical.data(), physical.null_mask()
    return tuple(None if part is None else part.ptr for part in parts)


def assert_libcudf_can_read(data):
    """Check the rules for a string column that libcudf relies on, and never checks."""
    physical = data._column.plc_column
    child = physical.child(0)
    offsets = np.frombuffer(_bytes(child.data()), f"i{plc.types.size_of(child.type())}")
    assert (physical.offset(), child.offset(), child.size()) == (0, 0, len(data) + 1)
    assert offsets[0] == 0
    assert np.diff(offsets).tolist() == [len((value or "").encode()) for value in read(data)]
    if (mask := physical.null_mask()) is not None:
        assert mask.ptr % 4 == 0
        assert mask.size >= plc.null_mask.bitmask_allocation_size_bytes(len(data))


def with_bytes_under_nulls(values, hidden="x" * 99):
    filled = pa.array([hidden if value is None else value for value in values])
    parts = [pa.array(values).buffers()[0], *filled.buffers()[1:]]
    return pa.Array.from_buffers(pa.string(), len(values), parts)
