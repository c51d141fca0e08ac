"""The native engine: strcol's own kernels, on numba for the CPU and on torch for CUDA."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from strcol._core import tuning
from strcol._core.options import Keep
from strcol._core.order import Key, Order
from strcol._core.strings import Strings
from strcol._core.threads import parallel_map
from strcol._engines.base import Engine, Keys
from strcol._interop import columns, vectors
from strcol._interop.arrow import buffers
from strcol._interop.columns import Column
from strcol._interop.vectors import Vector
from strcol._kernels import comparing, several_keys
from strcol._kernels.interface import Kernels
from strcol._kernels.on_arrays import cpu_kernels


class NativeEngine(Engine[Any]):
    def __init__(self, device: str, kernels: Kernels[Any] | None = None) -> None:
        self._kernels = kernels or _kernels_for(device)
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

    def is_sorted(self, keys: Keys[Any]) -> bool:
        return comparing.is_sorted(self._kernels, keys)

    def rows_up_to(self, keys: Keys[Any], pivot: int) -> Vector:
        by_key = (comparing.to_row(self._kernels, key, pivot) for key in keys)
        signs = comparing.first_difference(by_key)
        signs[: pivot + 1] -= 1  # Of the rows that tie with the pivot, the earlier ones precede it.
        return self._kernels.nonzero(signs < 0)

    def unique_rows(self, keys: Keys[Any], keep: Keep) -> Vector:
        return several_keys.unique_rows(self._kernels, keys, keep)

    def true_rows(self, mask: Vector) -> Vector:
        return self._kernels.nonzero(self._kernels.asarray(mask))

    def take(self, held: Sequence[Column], rows: Vector) -> list[Column]:
        if held and not columns.is_on_host(held[0]):
            return _take_from_cudf(held, rows)
        positions = self._kernels.asarray(rows)
        ours = [_is_worth_gathering(column, len(positions)) for column in held]
        others = [column for column, native in zip(held, ours, strict=True) if not native]
        strings = [column for column, native in zip(held, ours, strict=True) if native]
        for column in others:
            buffers.check_offsets(column)
        threads = self._kernels.spare_threads(len(positions))
        gathered = iter(parallel_map(lambda each: self._gather(each, positions), strings, threads))
        taken = iter(columns.take(others, rows))
        return [next(gathered if native else taken) for native in ours]

    def _gather(self, column: pa.ChunkedArray, rows: Vector) -> pa.ChunkedArray:
        is_shared = column.num_chunks == 1 and not self._on_gpu  # So keeping it costs no memory.
        taken = self._kernels.gather(self._adopt(column, keep=is_shared), rows).map(
            vectors.to_numpy
        )
        array = buffers.from_strings(taken, text=buffers.is_text(column.type))
        return buffers.cast_strings(array, column.type)

    def _load(self, column: Column, order: Order) -> Keys[Any]:
        bits: Any
        if self._on_gpu and not columns.is_on_host(column):
            if column.is_string:
                return [Key(self._kernels.adopt(column.strings), order)]
            from strcol._interop.cudf.keys import plain

            bits, kind, valid = plain(column).numbers()
        elif buffers.has_offsets((column := columns.key_on_host(column)).type):
            return [Key(self._adopt(column, keep=True), order)]
        else:
            array = buffers.contiguous(column)
            dtype = buffers.numpy_dtype(array.type)
            bits, kind = buffers.values_of(array, f"i{dtype.itemsize}"), dtype.kind
            valid = array.is_valid() if array.null_count else None
        valid = None if valid is None else self._kernels.asarray(valid)
        return comparing.integer_keys(self._kernels.asarray(bits), kind, valid, order)

    def _adopt(self, column: pa.ChunkedArray, *, keep: bool) -> Strings[Any]:
        if id(column) in self._adopted:
            return self._adopted[id(column)][1]
        buffers.check_offsets(column)
        strings = self._kernels.adopt(buffers.to_strings(buffers.contiguous(column)))
        if keep:
            self._adopted[id(column)] = column, strings
        return strings


def _kernels_for(device: Any) -> Kernels[Any]:
    if device == "cpu":
        return cpu_kernels()
    from strcol._kernels.on_tensors import TorchKernels

    return TorchKernels(device)


def _is_worth_gathering(column: Any, rows: int) -> bool:
    """The kernels need one chunk, and joining several for a few rows would copy all the rest."""
    repays_joining = len(column) <= tuning.ARROW_JOINED_ROWS_PER_INDEX * rows
    return buffers.has_offsets(column.type) and (column.num_chunks == 1 or repays_joining)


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
    kernels = _kernels_for(others[0].strings.data.device)
    strings = kernels.gather(others[0].strings, kernels.asarray(rows).long())
    return [*taken_labels, others[0].like(layout.from_strings(strings))]
