"""The cuDF engine: libcudf's kernels, for keys of any length on the device or the host."""

from contextlib import ExitStack

import numpy as np
import pylibcudf as plc

from strcol._core.options import End
from strcol._core.order import Key, Order
from strcol._engines.base import Engine, Keys
from strcol._interop import columns, vectors
from strcol._interop.arrow import buffers
from strcol._interop.columns import Column
from strcol._interop.cudf import compute
from strcol._interop.cudf.compute import DeviceRows
from strcol._interop.cudf.keys import plain
from strcol._interop.vectors import Vector

DeviceKeys = Keys[plc.Column]


class CudfEngine(Engine[plc.Column]):
    def __init__(self) -> None:
        self._spill_locks = ExitStack()

    def close(self) -> None:
        self._spill_locks.close()

    def load(self, keys: Keys[Column]) -> DeviceKeys:
        return [Key(self._load(column), order) for column, order in keys]

    def _load(self, column: Column) -> plc.Column:
        if columns.is_on_host(column):
            return compute.upload(buffers.contiguous(column))
        column = plain(column)
        self._spill_locks.enter_context(column.resident())
        return column.physical

    def count(self, keys: DeviceKeys) -> int:
        return keys[0].column.size()

    def pick(self, keys: DeviceKeys, rows: Vector) -> DeviceKeys:
        taken = compute.take([key.column for key in keys], compute.to_column(rows))
        return [Key(column, key.order) for column, key in zip(taken, keys, strict=True)]

    def argsort(self, keys: DeviceKeys) -> Vector:
        return DeviceRows(compute.argsort(keys))

    def runs(self, keys: DeviceKeys) -> tuple[Vector, Vector]:
        """On the host, since this engine must work without a CUDA build of torch."""
        order = self.argsort(keys)
        rows = compute.table(self.pick(keys, order))
        directions, nulls = compute.libcudf_order([key.order for key in keys])
        starts = vectors.to_numpy(DeviceRows(plc.search.lower_bound(rows, rows, directions, nulls)))
        return vectors.to_numpy(order), np.append(starts == np.arange(len(starts)), True)

    def is_sorted(self, keys: DeviceKeys) -> bool:
        directions, nulls = compute.libcudf_order([key.order for key in keys])
        return plc.sorting.is_sorted(compute.table(keys), directions, nulls)

    def rows_up_to(self, keys: DeviceKeys, pivot: int) -> Vector:
        # With the row number as a last key, the later rows that tie with the pivot follow it.
        keys = [*keys, Key(compute.row_numbers(self.count(keys)), Order())]
        directions, nulls = compute.libcudf_order([key.order for key in keys])
        rows = compute.table(keys)
        pivot_row = plc.Table([plc.copying.slice(c, [pivot, pivot + 1])[0] for c in rows.columns()])
        follows = plc.search.lower_bound(pivot_row, rows, directions, nulls)  # 1 or 0
        return _true_rows(plc.unary.unary_operation(follows, plc.unary.UnaryOperator.NOT))

    def unique_rows(self, keys: DeviceKeys, keep: End) -> Vector:
        options = plc.stream_compaction.DuplicateKeepOption
        unordered = plc.stream_compaction.distinct_indices(
            compute.table(keys),
            options.KEEP_FIRST if keep == "first" else options.KEEP_LAST,
            plc.types.NullEquality.EQUAL,
            plc.types.NanEquality.ALL_EQUAL,
        )
        directions, nulls = compute.libcudf_order([Order()])
        return DeviceRows(plc.sorting.sort(plc.Table([unordered]), directions, nulls).columns()[0])

    def true_rows(self, mask: Vector) -> Vector:
        return _true_rows(compute.to_column(mask))


def _true_rows(mask: plc.Column) -> DeviceRows:
    # cuDF 26.10 renamed this function, and warns of its old name.
    functions = plc.stream_compaction
    keep = getattr(functions, "apply_retention_mask", None) or functions.apply_boolean_mask
    return DeviceRows(keep(plc.Table([compute.row_numbers(mask.size())]), mask).columns()[0])
