"""Moves to the device, ordering and row selection, with libcudf's own kernels.

Everything here needs a GPU, and none of it needs a CUDA build of torch.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import pylibcudf as plc
from cuda.bindings import runtime

from strcol._core.order import Key, Order
from strcol._interop import vectors
from strcol._interop.cudf import layout
from strcol._interop.cudf.column import DeviceColumn, RangeLabels
from strcol._interop.libraries import is_tensor
from strcol._interop.vectors import Vector

_INT32 = plc.DataType(plc.TypeId.INT32)
_INT64 = plc.DataType(plc.TypeId.INT64)

# cuDF has no binary type, but it never validates UTF-8, and compares strings as unsigned bytes.
_AS_TEXT = {pa.binary(): pa.string(), pa.large_binary(): pa.large_string()}


class DeviceRows:
    """Positions in a libcudf column, with the indexing that verbs use on arrays and tensors."""

    def __init__(self, column: plc.Column) -> None:
        self.column = column

    def __len__(self) -> int:
        return self.column.size()

    def __getitem__(self, rows: slice | DeviceRows) -> DeviceRows:
        if isinstance(rows, DeviceRows):
            return DeviceRows(take([self.column], rows.column)[0])
        chosen = range(len(self))[rows]
        if chosen and chosen.step == 1:
            return DeviceRows(plc.copying.slice(self.column, [chosen.start, chosen.stop])[0])
        return self[DeviceRows(to_column(np.arange(chosen.start, chosen.stop, chosen.step)))]

    def to_arrow(self) -> pa.Array:
        return self.column.to_arrow()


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


def to_column(vector: Vector) -> plc.Column:
    """Positions or a mask as a libcudf column. A CUDA tensor is shared."""
    if isinstance(vector, DeviceRows):
        return vector.column
    if is_tensor(vector) and vector.is_cuda:
        return layout.from_values(vector)
    return upload(vectors.to_arrow(vector))


def gather(columns: Sequence[DeviceColumn], positions: Vector) -> list[DeviceColumn]:
    """Take the rows at `positions` in one call, keeping each dtype."""
    rows = to_column(positions)
    stored = [column for column in columns if not isinstance(column, RangeLabels)]
    with ExitStack() as spill_locks:
        for column in stored:
            spill_locks.enter_context(column.resident())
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


def table(keys: Sequence[Key[plc.Column]]) -> plc.Table:
    return plc.Table([key.column for key in keys])


def argsort(keys: Sequence[Key[plc.Column]]) -> plc.Column:
    directions, nulls = libcudf_order([key.order for key in keys])
    return plc.sorting.stable_sorted_order(table(keys), directions, nulls)


def libcudf_order(
    orders: Sequence[Order],
) -> tuple[list[plc.types.Order], list[plc.types.NullOrder]]:
    """libcudf ranks nulls as the least or greatest value, so their place flips with direction."""
    direction, nulls = plc.types.Order, plc.types.NullOrder
    return (
        [direction.DESCENDING if order.descending else direction.ASCENDING for order in orders],
        [nulls.AFTER if order.nulls_last != order.descending else nulls.BEFORE for order in orders],
    )


def row_numbers(rows: int) -> plc.Column:
    return plc.filling.sequence(rows, plc.Scalar.from_py(0, _INT32), plc.Scalar.from_py(1, _INT32))


def _labels(labels: RangeLabels, rows: plc.Column) -> plc.Column:
    index, operators = labels.source, plc.binaryop.BinaryOperator
    for operator, value, neutral in (
        (operators.MUL, index.step, 1),
        (operators.ADD, index.start, 0),
    ):
        if value != neutral:
            operand = plc.Scalar.from_py(int(value), _INT64)
            rows = plc.binaryop.binary_operation(rows, operand, operator, _INT64)
    # This copies, as it must: `rows` may be the caller's own tensor.
    return plc.unary.cast(rows, _INT32 if labels.dtype.itemsize == 4 else _INT64)
