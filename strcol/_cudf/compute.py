"""Moves to the device, and row selection, with libcudf's own kernels.

Everything here needs a GPU, and none of it needs a CUDA build of torch.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import pyarrow as pa
import pylibcudf as plc
from cuda.bindings import runtime

from strcol import _vectors
from strcol._cudf import layout
from strcol._cudf.column import DeviceColumn, RangeLabels
from strcol._vectors import Vector

_INT32 = plc.DataType(plc.TypeId.INT32)
_INT64 = plc.DataType(plc.TypeId.INT64)

# cuDF has no binary type, but it never validates UTF-8, and compares strings as unsigned bytes.
_AS_TEXT = {pa.binary(): pa.string(), pa.large_binary(): pa.large_string()}


def finds_gpu() -> bool:
    try:
        status, count = runtime.cudaGetDeviceCount()
    except RuntimeError:  # The CUDA runtime library is missing.
        return False
    return bool(status == runtime.cudaError_t.cudaSuccess and count)


def current_gpu() -> int:
    """The one GPU that cuDF works on, in this thread."""
    return runtime.cudaGetDevice()[1]


def upload(array: pa.Array) -> plc.Column:
    layout.check_rows(len(array))
    if array.type in _AS_TEXT:
        array = array.view(_AS_TEXT[array.type])
    return plc.Column.from_arrow(array)


def to_column(vector: Any) -> plc.Column:
    """Positions or a mask as a libcudf column. A CUDA tensor is shared."""
    if isinstance(vector, plc.Column):
        return vector
    if _vectors.is_tensor(vector) and vector.is_cuda:
        return layout.from_values(vector)
    return upload(_vectors.to_arrow(vector))


def to_int64(positions: Vector) -> plc.Column:
    column = to_column(positions)
    return column if column.type() == _INT64 else plc.unary.cast(column, _INT64)


@contextmanager
def resident(columns: Sequence[DeviceColumn]) -> Iterator[None]:
    """Keep columns from being spilled. libcudf fetches those that already are, as it reads."""
    with ExitStack() as locks:
        for column in columns:
            locks.enter_context(column.source.access(mode="read", scope="internal"))
        yield


def gather(columns: Sequence[DeviceColumn], positions: Vector) -> list[DeviceColumn]:
    """Take the rows at `positions`, keeping each dtype."""
    rows = to_column(positions)
    stored = [column for column in columns if not isinstance(column, RangeLabels)]
    with resident(stored):
        taken = iter(take([column.physical for column in stored], rows))
    return [
        column.like(_labels(column, rows) if isinstance(column, RangeLabels) else next(taken))
        for column in columns
    ]


def take(columns: Sequence[plc.Column], rows: plc.Column) -> Sequence[plc.Column]:
    if not columns:
        return []
    unchecked = plc.copying.OutOfBoundsPolicy.DONT_CHECK
    return plc.copying.gather(plc.Table(columns), rows, unchecked).columns()


def lookup(table: plc.Column, codes: plc.Column) -> plc.Column:
    """`table[codes]`, null where the code is."""
    past_end = plc.Scalar.from_py(table.size(), _INT32)
    rows = plc.replace.replace_nulls(plc.unary.cast(codes, _INT32), past_end)
    nullify = plc.copying.OutOfBoundsPolicy.NULLIFY
    return plc.copying.gather(plc.Table([table]), rows, nullify).columns()[0]


def row_numbers(rows: int) -> plc.Column:
    return plc.filling.sequence(rows, plc.Scalar.from_py(0, _INT32), plc.Scalar.from_py(1, _INT32))


def true_rows(mask: plc.Column) -> plc.Column:
    numbers = plc.Table([row_numbers(mask.size())])
    # cuDF 26.10 renamed this function, and warns of its old name.
    functions = plc.stream_compaction
    keep = getattr(functions, "apply_retention_mask", None) or functions.apply_boolean_mask
    return keep(numbers, mask).columns()[0]


def _labels(labels: RangeLabels, rows: plc.Column) -> plc.Column:
    operators = plc.binaryop.BinaryOperator
    step = plc.Scalar.from_py(int(labels.source.step), _INT64)
    start = plc.Scalar.from_py(int(labels.source.start), _INT64)
    scaled = plc.binaryop.binary_operation(rows, step, operators.MUL, _INT64)
    kind = _INT32 if labels.is_narrow else _INT64
    return plc.binaryop.binary_operation(scaled, start, operators.ADD, kind)
