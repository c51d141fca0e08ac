"""The methods of pylibcudf's Column, Table and Scalar that need a device."""

import numpy as np
import pyarrow as pa
import pylibcudf as plc

from tests.simulation.libcudf import arrays
from tests.simulation.libcudf.answering import answers, replaces
from tests.simulation.libcudf.columns import arrow_type, libcudf_type, read, span, write


class Scalar(plc.Scalar):
    @classmethod
    def of(cls, value):
        scalar = cls.__new__(cls)
        scalar.value = value.cast(pa.large_string()) if value.type == pa.string() else value
        return scalar

    def type(self):
        return libcudf_type(self.value.type)

    def is_valid(self, stream=None):
        return self.value.is_valid

    def to_arrow(self, metadata=None, stream=None):
        return self.value

    def to_py(self, stream=None):
        return self.value.as_py()


def value_of(operand):
    return operand.value if isinstance(operand, Scalar) else read(operand)


# These accept only RMM's own streams, so the real ones cannot be stopped short of the device.
@replaces(plc.Scalar, "from_py")
@replaces(plc.Scalar, "from_numpy")
@replaces(plc.Scalar, "from_arrow")
def _scalar(value, dtype=None, stream=None, mr=None):
    value = value if isinstance(value, pa.Scalar) else pa.scalar(value)
    return Scalar.of(value if dtype is None else value.cast(arrow_type(dtype)))


@answers(plc.Column, static=True)
def from_arrow(array, kind=None):
    array = array if isinstance(array, pa.ChunkedArray) else pa.array(array)
    return write(array, keep_offsets=True)


@answers(plc.Table, "from_arrow", static=True)
def _table_from_arrow(table, kind=None):
    return plc.Table([from_arrow(column) for column in table.columns])


@replaces(plc.Column)
def to_arrow(column, metadata=None, stream=None):
    array = pa.concat_arrays([read(column, metadata)])
    if array.type == pa.large_string() and not _has_wide_offsets(column):
        return array.cast(pa.string())
    return array


def _has_wide_offsets(column):
    return column.num_children() and column.child(0).type().id() == plc.TypeId.INT64


@replaces(plc.Column)
def to_pylist(column):
    return read(column).to_pylist()


@answers(plc.Column)
def copy(column):
    return write(read(column))


@answers(plc.Column, static=True)
def from_scalar(scalar, rows):
    return write(pa.repeat(scalar.value, rows))


@answers(plc.Column, static=True)
def from_array_interface(array):
    return write(pa.array(np.asarray(array)))


@answers(plc.Column, static=True)
def from_cuda_array_interface(array):
    values = arrays.on_host(array)
    kind = libcudf_type(pa.from_numpy_dtype(values.dtype))
    return plc.Column(kind, len(values), plc.gpumemoryview(array), None, 0, 0, [])


@answers(plc.Column, static=True)
def from_iterable_of_py(values, kind):
    return write(pa.array(list(values), kind and arrow_type(kind)))


@answers(plc.column_factories)
def make_empty_column(kind):
    kind = kind if isinstance(kind, plc.DataType) else plc.DataType(kind)
    return write(pa.array([], arrow_type(kind)))


@answers(plc.null_mask)
def null_count(mask, start, stop):
    bits = np.frombuffer(pa.foreign_buffer(mask.ptr, mask.size), np.uint8)
    return stop - start - int(np.unpackbits(bits, bitorder="little")[start:stop].sum())


@answers(plc.null_mask)
def create_null_mask(rows, state):
    byte = b"\xff" if state == plc.types.MaskState.ALL_VALID else b"\0"
    return arrays.DeviceBuffer.to_device(byte * plc.null_mask.bitmask_allocation_size_bytes(rows))


@answers(plc.transform)
def bools_to_mask(column):
    flags = read(column).fill_null(False).to_numpy(zero_copy_only=False)
    return span(np.packbits(flags, bitorder="little"), 64), int((~flags).sum())
