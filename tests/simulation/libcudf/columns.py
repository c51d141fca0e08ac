"""libcudf's columns as Arrow arrays, and the reverse."""

import numpy as np
import pyarrow as pa
import pylibcudf as plc
from pylibcudf import TypeId

from tests.simulation.libcudf.arrays import DeviceBuffer

_NUMBERS = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
_UNITS = {"s": "SECONDS", "ms": "MILLISECONDS", "us": "MICROSECONDS", "ns": "NANOSECONDS"}
_ARROW_TYPES = {
    **{TypeId[name.upper()]: pa.type_for_alias(name) for name in [*_NUMBERS, "float32", "float64"]},
    **{TypeId[f"TIMESTAMP_{name}"]: pa.timestamp(unit) for unit, name in _UNITS.items()},
    **{TypeId[f"DURATION_{name}"]: pa.duration(unit) for unit, name in _UNITS.items()},
    TypeId.TIMESTAMP_DAYS: pa.date32(),
    TypeId.BOOL8: pa.bool_(),
    TypeId.STRING: pa.large_string(),
    TypeId.EMPTY: pa.null(),
}
_TYPE_IDS = {kind: number for number, kind in _ARROW_TYPES.items()} | {pa.string(): TypeId.STRING}
_DECIMALS = {
    TypeId.DECIMAL32: (pa.decimal32, 9),
    TypeId.DECIMAL64: (pa.decimal64, 18),
    TypeId.DECIMAL128: (pa.decimal128, 38),
}
_MASK_PADDING = 64


def arrow_type(kind):
    if kind.id() in _DECIMALS:
        make, precision = _DECIMALS[kind.id()]
        return make(precision, -kind.scale())
    return _ARROW_TYPES[kind.id()]


def libcudf_type(kind):
    if pa.types.is_decimal(kind) and kind.bit_width <= 128:
        return plc.DataType(TypeId[f"DECIMAL{kind.bit_width}"], -kind.scale)
    if pa.types.is_nested(kind):
        return plc.DataType(TypeId.STRUCT if pa.types.is_struct(kind) else TypeId.LIST)
    kind = pa.timestamp(kind.unit) if pa.types.is_timestamp(kind) else kind
    if kind not in _TYPE_IDS:
        raise TypeError(f"libcudf has no type for {kind}")
    return plc.DataType(_TYPE_IDS[kind])


def _bytes_of(span):
    if span is None or span.size == 0:
        return pa.py_buffer(b"")
    return pa.foreign_buffer(span.ptr, span.size, span)


def read(column, metadata=None):
    """A view of `column`. It fails if the column breaks a rule that libcudf takes on trust."""
    kind, rows, children = column.type().id(), column.size(), None
    if kind == TypeId.STRUCT:
        fields = getattr(metadata, "children_meta", None) or [None] * column.num_children()
        children = list(map(read, column.children(), fields))
        names = [getattr(field, "name", str(number)) for number, field in enumerate(fields)]
        arrow, parts = pa.struct(zip(names, (c.type for c in children), strict=True)), []
    elif kind == TypeId.LIST:
        children = [read(column.child(1), (getattr(metadata, "children_meta", 0) or [None])[-1])]
        arrow, parts = pa.list_(children[0].type), [_bytes_of(column.child(0).data())]
    else:
        arrow, parts = arrow_type(column.type()), [_bytes_of(column.data())]
    if rows == 0 or kind == TypeId.EMPTY:
        return pa.nulls(rows, arrow)
    if kind == TypeId.STRING:
        parts.insert(0, _string_offsets(column))
    elif kind == TypeId.BOOL8:
        parts = [pa.py_buffer(np.packbits(np.frombuffer(parts[0], np.uint8), bitorder="little"))]

    mask = _bytes_of(column.null_mask()) if column.null_count() else None
    array = pa.Array.from_buffers(arrow, rows, [mask, *parts], -1, column.offset(), children)
    assert array.null_count == column.null_count(), "the null count disagrees with the mask"
    if mask is not None:
        words = -(-(column.offset() + rows) // 32)
        assert mask.address % 4 == 0, "libcudf reads a mask as aligned words"
        assert mask.size >= 4 * words, "libcudf reads a mask as whole words"
    return array


def _string_offsets(column):
    offsets = read(column.child(0)).to_numpy().astype(np.int64)
    assert column.offset() or offsets[0] == 0, "libcudf assumes that offsets start at 0"
    return pa.py_buffer(offsets)


def read_all(table):
    return [read(column) for column in table.columns()]


def write(array, keep_offsets=False):
    """A column in new memory. Strings get the narrowest offsets, unless they keep their own."""
    chunks = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
    array = pa.concat_arrays(chunks or [pa.array([], array.type)])  # This drops any slicing.
    kind, rows, data, children = libcudf_type(array.type), len(array), None, []
    validity, *parts = array.buffers()
    if kind.id() == TypeId.STRUCT:
        children = [write(field, keep_offsets) for field in array.flatten()]
    elif kind.id() == TypeId.LIST:
        children = [write(array.offsets.cast(pa.int32())), write(array.values, keep_offsets)]
    elif kind.id() == TypeId.STRING and rows:
        offsets = np.frombuffer(parts[0], "i4" if array.type == pa.string() else "i8", rows + 1)
        narrow = not keep_offsets and offsets[-1] < 2**31 - 1
        children = [write(pa.array(offsets.astype("i4") if narrow else offsets))]
        data = parts[1][: offsets[-1]]
    elif kind.id() == TypeId.BOOL8:
        data = array.fill_null(False).to_numpy(zero_copy_only=False)
    elif rows and kind.id() != TypeId.EMPTY:
        data = parts[0][: rows * array.type.byte_width]
    mask = (
        span(validity[: (rows + 7) // 8], _MASK_PADDING) if array.null_count and validity else None
    )
    data = None if plc.traits.is_nested(kind) else span(b"" if data is None else data)
    return plc.Column(kind, rows, data, mask, array.null_count, 0, children)


def write_all(arrays):
    return plc.Table([write(array) for array in arrays])


def span(data, padding=1):
    return plc.gpumemoryview(DeviceBuffer.to_device(data, padding))


def row_numbers(numbers):
    return write(pa.array(np.asarray(numbers, np.int32)))
