"""The native engine: strcol's own kernels, on a GPU. `numba` has its form for the CPU."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa
from torch import Tensor

from strcol._core.options import End
from strcol._core.order import Key, Order
from strcol._core.strings import Strings
from strcol._engines import gathering
from strcol._engines.base import Engine, Keys
from strcol._interop import columns, vectors
from strcol._interop.arrow import buffers, soundness
from strcol._interop.columns import Column
from strcol._interop.vectors import Vector
from strcol._kernels import comparing, several_keys
from strcol._kernels.integers import integer_keys
from strcol._kernels.on_tensors import TorchKernels

_BIT_WIDTHS = (8, 16, 32, 64)


class NativeEngine(Engine[Any]):
    def __init__(self, device: str, kernels: TorchKernels | None = None) -> None:
        self._kernels = kernels or TorchKernels(device)
        self._on_gpu = device != "cpu"
        # A key is usually taken as well, and should be checked, joined and uploaded only once.
        self._adopted: dict[int, tuple[pa.ChunkedArray, Strings[Any]]] = {}

    def load(self, keys: Keys[Column]) -> Keys[Any]:
        return [loaded for column, order in keys for loaded in self._load(column, order)]

    def count(self, keys: Keys[Any]) -> int:
        return comparing.count(keys[0])

    def pick(self, keys: Keys[Any], rows: Vector) -> Keys[Any]:
        rows = self._kernels.asarray(rows)
        return [comparing.pick(self._kernels, key, rows) for key in keys]

    def argsort(self, keys: Keys[Any]) -> Vector:
        return several_keys.argsort(self._kernels, keys)

    def runs(self, keys: Keys[Any]) -> tuple[Vector, Vector]:
        return several_keys.runs(self._kernels, keys)

    def is_sorted(self, keys: Keys[Any]) -> bool:
        return comparing.is_sorted(self._kernels, keys)

    def rows_up_to(self, keys: Keys[Any], pivot: int) -> Vector:
        by_key = (comparing.to_row(self._kernels, key, pivot) for key in keys)
        signs = comparing.first_difference(by_key)
        signs[: pivot + 1] -= 1  # Of the rows that tie with the pivot, the earlier ones precede it.
        return self._kernels.nonzero(signs < 0)

    def unique_rows(self, keys: Keys[Any], keep: End) -> Vector:
        return several_keys.unique_rows(self._kernels, keys, keep)

    def true_rows(self, mask: Vector) -> Vector:
        return self._kernels.nonzero(self._kernels.asarray(mask))

    def take(self, held: Sequence[Column], rows: Vector) -> list[Column]:
        if held and not columns.is_on_host(held[0]):
            return _take_from_cudf(held, rows)
        for column in held:
            if id(column) not in self._adopted:
                soundness.check_offsets(column)
        return gathering.take(held, rows, partial(self._gather, self._kernels.asarray(rows)))

    def _gather(self, positions: Tensor, column: pa.ChunkedArray) -> pa.Array | None:
        """Strings and plain numbers go through the GPU, unless few of their rows are wanted."""
        kind = column.type
        if not (id(column) in self._adopted or buffers.repays_joining(len(column), len(positions))):
            return None
        if buffers.has_offsets(kind):
            taken = self._kernels.gather(self._adopt(column, keep=False), positions)
            return buffers.from_strings(taken.map(vectors.to_numpy), text=buffers.is_text(kind))
        if pa.types.is_primitive(kind) and column.null_count == 0 and kind.bit_width in _BIT_WIDTHS:
            bits = buffers.values_of(buffers.contiguous(column), f"i{kind.byte_width}")
            moved = vectors.to_numpy(self._kernels.asarray(bits)[positions])
            return buffers.from_numpy(moved).view(kind)
        return None

    def _load(self, column: Column, order: Order) -> Keys[Any]:
        bits: Any
        if self._on_gpu and not columns.is_on_host(column):
            if column.is_string:
                return [Key(self._kernels.adopt(column.strings), order)]
            from strcol._interop.cudf.keys import plain

            bits, kind, valid = plain(column).numbers()
        elif buffers.has_offsets((column := columns.key_on_host(column)).type):
            soundness.check_offsets(column)
            return [Key(self._adopt(column, keep=True), order)]
        else:
            array = buffers.contiguous(column)
            dtype = buffers.numpy_dtype(array.type)
            bits, kind = buffers.values_of(array, f"i{dtype.itemsize}"), dtype.kind
            valid = array.is_valid() if array.null_count else None
        valid = None if valid is None else self._kernels.asarray(valid)
        return integer_keys(self._kernels.asarray(bits), kind, valid, order)

    def _adopt(self, column: pa.ChunkedArray, *, keep: bool) -> Strings[Any]:
        if id(column) in self._adopted:
            return self._adopted[id(column)][1]
        strings = self._kernels.adopt(buffers.to_strings(buffers.contiguous(column)))
        if keep:
            self._adopted[id(column)] = column, strings
        return strings


def _take_from_cudf(held: Sequence[Column], rows: Vector) -> list[Column]:
    """Take one string column under a RangeIndex with strcol's kernels; all else with libcudf.

    Lending one column to torch and back takes the host longer than libcudf needs to gather it.
    """
    from strcol._interop.cudf import layout
    from strcol._interop.cudf.column import RangeLabels

    labels, *others = held
    if not (isinstance(labels, RangeLabels) and len(others) == 1 and others[0].is_string):
        return columns.take(held, rows)
    taken_labels = columns.take([labels], rows)  # First, since it refuses too many rows.
    kernels = TorchKernels(others[0].strings.data.device)
    strings = kernels.gather(others[0].strings, kernels.asarray(rows).long())
    return [*taken_labels, others[0].like(layout.from_strings(strings))]
