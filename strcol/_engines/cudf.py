"""The cuDF engine: libcudf's kernels, for keys of any length on the device or the host."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pylibcudf as plc

from strcol import _sampling
from strcol._arrow import buffers
from strcol._cudf import compute
from strcol._engines.base import take_where_held
from strcol._keys import Column, Key, Order
from strcol._vectors import Vector

_BOOL = plc.DataType(plc.TypeId.BOOL8)
_Operator = plc.binaryop.BinaryOperator


class CudfEngine:
    def argsort(self, keys: Sequence[Key]) -> Vector:
        with _on_device(keys) as columns:
            return _argsort(columns, [key.order for key in keys])

    def top_k(self, keys: Sequence[Key], k: int) -> Vector:
        """Sort only the rows that do not follow a pivot: the `k`-th smallest of a sample."""
        rows = len(keys[0].column)
        orders = [key.order for key in keys]
        sample = _sampling.pivot_sample(rows, k)
        with _on_device(keys) as columns:
            if sample is None:
                return _slice(_argsort(columns, orders), 0, k)
            # With the row number as a last key, the pivot's later ties are not candidates.
            columns, orders = [*columns, compute.row_numbers(rows)], [*orders, Order()]
            sampled = compute.take(columns, compute.to_column(sample))
            pivot = compute.take(sampled, _slice(_argsort(sampled, orders), k - 1, k))
            # This is 1 for a row that follows the pivot, and 0 for any other.
            follows = plc.search.lower_bound(
                plc.Table(pivot), plc.Table(columns), *libcudf_order(orders)
            )
            candidates = compute.take(columns, compute.true_rows(_not(follows)))
        return compute.take(candidates[-1:], _slice(_argsort(candidates, orders), 0, k))[0]

    def is_sorted(self, keys: Sequence[Key]) -> bool:
        with _on_device(keys) as columns:
            order = libcudf_order([key.order for key in keys])
            return plc.sorting.is_sorted(plc.Table(columns), *order)

    def distinct(self, keys: Sequence[Key], keep: str) -> Vector:
        options = plc.stream_compaction.DuplicateKeepOption
        with _on_device(keys) as columns:
            unordered = plc.stream_compaction.distinct_indices(
                plc.Table(columns),
                options.KEEP_FIRST if keep == "first" else options.KEEP_LAST,
                plc.types.NullEquality.EQUAL,
                plc.types.NanEquality.ALL_EQUAL,
            )
        return plc.sorting.sort(plc.Table([unordered]), *libcudf_order([Order()])).columns()[0]

    def select(self, mask: Vector) -> Vector:
        return compute.true_rows(compute.to_column(mask))

    def partition(self, first: Vector, second: Vector) -> Sequence[Vector]:
        in_first, in_second = compute.to_column(first), compute.to_column(second)
        remaining = _not(in_first)
        runs = in_first, _and(remaining, in_second), _and(remaining, _not(in_second))
        return [compute.true_rows(run) for run in runs]

    def take(self, columns: Sequence[Column], positions: Vector) -> list[Column]:
        return take_where_held(columns, positions)


def libcudf_order(
    orders: Sequence[Order],
) -> tuple[list[plc.types.Order], list[plc.types.NullOrder]]:
    """libcudf ranks nulls as the least or greatest value, so their place flips with direction."""
    direction, nulls = plc.types.Order, plc.types.NullOrder
    return (
        [direction.DESCENDING if order.descending else direction.ASCENDING for order in orders],
        [nulls.AFTER if order.nulls_last != order.descending else nulls.BEFORE for order in orders],
    )


@contextmanager
def _on_device(keys: Sequence[Key]) -> Iterator[list[plc.Column]]:
    held = [key.column for key in keys if not isinstance(key.column, pa.ChunkedArray)]
    with compute.resident(held):
        yield [_comparable(key.column) for key in keys]


def _comparable(column: Column) -> plc.Column:
    """A column that libcudf orders as the other engines order `column`."""
    if isinstance(column, pa.ChunkedArray):
        return compute.upload(buffers.contiguous(column))
    if categories := column.unordered_categories:
        with compute.resident([categories]):
            order = _argsort([categories.physical], [Order()])
        ranks = _argsort([order], [Order()])
        return compute.lookup(ranks, column.physical)
    if plc.traits.is_floating_point(column.physical.type()):
        with_nulls = plc.transform.column_nans_to_nulls(column.physical)
        return plc.replace.normalize_nans_and_zeros(with_nulls)
    return column.physical


def _argsort(columns: Sequence[plc.Column], orders: Sequence[Order]) -> plc.Column:
    return plc.sorting.stable_sorted_order(plc.Table(columns), *libcudf_order(orders))


def _slice(column: plc.Column, start: int, stop: int) -> plc.Column:
    return plc.copying.slice(column, [start, stop])[0]


def _not(column: plc.Column) -> plc.Column:
    return plc.unary.unary_operation(column, plc.unary.UnaryOperator.NOT)


def _and(left: plc.Column, right: plc.Column) -> plc.Column:
    return plc.binaryop.binary_operation(left, right, _Operator.LOGICAL_AND, _BOOL)
