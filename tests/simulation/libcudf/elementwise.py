"""The kernels that compute from values: one row at a time, or a reduction of all."""

import zlib

import pyarrow as pa
import pyarrow.compute as pc
import pylibcudf as plc

from tests.simulation.libcudf.answering import answers
from tests.simulation.libcudf.classes import Scalar, value_of
from tests.simulation.libcudf.columns import arrow_type, read, read_all, write


def _null_equals(left, right):
    return pc.coalesce(pc.equal(left, right), pc.and_(pc.is_null(left), pc.is_null(right)))


_BINARY = {
    "ADD": pc.add,
    "SUB": pc.subtract,
    "MUL": pc.multiply,
    "EQUAL": pc.equal,
    "NOT_EQUAL": pc.not_equal,
    "LESS": pc.less,
    "LESS_EQUAL": pc.less_equal,
    "GREATER": pc.greater,
    "GREATER_EQUAL": pc.greater_equal,
    "NULL_EQUALS": _null_equals,
    "LOGICAL_AND": pc.and_,
    "LOGICAL_OR": pc.or_,
}
_UNARY = {"NOT": lambda values: pc.invert(values.cast(pa.bool_())), "ABS": pc.abs}
_REDUCTIONS = {
    "ALL": pc.all,
    "ANY": pc.any,
    "SUM": pc.sum,
    "MIN": pc.min,
    "MAX": pc.max,
    "NUNIQUE": lambda values: pc.count_distinct(values, "all"),
}


def _convert(values, kind):
    return values.cast(arrow_type(kind), safe=False)


@answers(plc.binaryop)
def binary_operation(left, right, operator, kind):
    return write(_convert(_BINARY[operator.name](value_of(left), value_of(right)), kind))


@answers(plc.unary)
def unary_operation(column, operator):
    return write(_UNARY[operator.name](read(column)))


@answers(plc.unary)
def cast(column, kind):
    if not (plc.traits.is_fixed_width(column.type()) and plc.traits.is_fixed_width(kind)):
        raise TypeError("libcudf casts only between fixed-width types")
    return write(_convert(read(column), kind))


@answers(plc.unary)
def is_null(column):
    return write(read(column).is_null())


@answers(plc.unary)
def is_valid(column):
    return write(read(column).is_valid())


@answers(plc.unary)
def is_nan(column):
    return write(pc.is_nan(read(column)).fill_null(False))


@answers(plc.replace)
def replace_nulls(column, replacement):
    if column.type() != replacement.type():
        raise TypeError("a replacement must have the column's type")
    return write(pc.coalesce(read(column), value_of(replacement)))


@answers(plc.replace)
def find_and_replace_all(column, old, new):
    values = read(column)
    found = pc.index_in(values, read(old), skip_nulls=True)
    return write(pc.if_else(found.is_valid(), read(new).take(found), values))


@answers(plc.replace)
def normalize_nans_and_zeros(column, inplace):
    assert not inplace, "not simulated"
    values = read(column)
    return write(pc.add(values, pa.scalar(0, values.type)))


@answers(plc.transform)
def column_nans_to_nulls(column):
    values = read(column)
    return write(pc.if_else(pc.is_nan(values), None, values))


@answers(plc.strings.attributes)
def count_bytes(column):
    return write(pc.binary_length(read(column)).cast(pa.int32()))


@answers(plc.hashing, "murmurhash3_x86_32")
def _hash_rows(table, seed):
    """Dask names a frame by this, so any hash of the values will do."""
    rows = zip(*(array.to_pylist() for array in read_all(table)), strict=True)
    return write(pa.array([zlib.crc32(repr(row).encode(), seed) for row in rows], pa.uint32()))


@answers(plc.reduce)
def reduce(column, aggregation, kind, initial=None):
    assert initial is None, "not simulated"
    return Scalar.of(_convert(_REDUCTIONS[aggregation.kind().name](read(column)), kind))


@answers(plc.reduce)
def minmax(column):
    return tuple(Scalar.of(extreme(read(column))) for extreme in (pc.min, pc.max))
