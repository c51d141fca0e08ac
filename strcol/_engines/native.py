"""The native engine: strcol's own algorithms, on numba for the CPU and on torch for CUDA."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from strcol import _tuning, _vectors
from strcol._arrow import buffers
from strcol._arrow.keys import sortable_bytes
from strcol._engines.base import on_host, take_where_held
from strcol._keys import Column, Key, Order
from strcol._native import adaptive, verbs
from strcol._native.cpu.loading import cpu_kernels
from strcol._native.kernels import Kernels
from strcol._native.strings import Strings
from strcol._threads import parallel_map
from strcol._vectors import Vector


class NativeEngine:
    def __init__(self, device: str, kernels: Kernels[Any] | None = None) -> None:
        self._kernels = kernels or _kernels_for(device)
        self._uses_torch = kernels is not None or device != "cpu"
        # A key is usually taken as well, and should be joined and uploaded only once.
        self._adopted: list[tuple[pa.ChunkedArray, Strings[Any]]] = []

    def argsort(self, keys: Sequence[Key]) -> Vector:
        return verbs.argsort(self._kernels, self._load(keys))

    def top_k(self, keys: Sequence[Key], k: int) -> Vector:
        return verbs.top_k(self._kernels, self._load(keys), k)

    def is_sorted(self, keys: Sequence[Key]) -> bool:
        return adaptive.is_sorted(self._kernels, self._load(keys))

    def distinct(self, keys: Sequence[Key], keep: str) -> Vector:
        return verbs.distinct(self._kernels, self._load(keys), keep)

    def select(self, mask: Vector) -> Vector:
        return self.partition(mask, mask)[0]

    def partition(self, first: Vector, second: Vector) -> Sequence[Vector]:
        kernels = self._kernels
        positions, sizes = kernels.partition(kernels.asarray(first), kernels.asarray(second))
        one, two = sizes.tolist()
        return positions[:one], positions[one : one + two], positions[one + two :]

    def take(self, columns: Sequence[Column], positions: Vector) -> list[Column]:
        if columns and not isinstance(columns[0], pa.ChunkedArray):
            from strcol._cudf.column import take_natively

            return list(take_natively(columns, positions))
        rows = self._kernels.asarray(positions)
        ours = [_is_worth_gathering(column, len(rows)) for column in columns]
        others = [column for column, native in zip(columns, ours, strict=True) if not native]
        strings = [column for column, native in zip(columns, ours, strict=True) if native]
        threads = self._kernels.spare_threads(len(rows))
        gathered = iter(parallel_map(lambda column: self._gather(column, rows), strings, threads))
        taken = iter(take_where_held(others, positions))
        return [next(gathered if native else taken) for native in ours]

    def _gather(self, column: pa.ChunkedArray, rows: Any) -> pa.ChunkedArray:
        taken = self._kernels.gather(self._adopt(column), rows)
        offsets, data = _vectors.to_numpy(taken.offsets), _vectors.to_numpy(taken.data)
        mask = None if taken.mask is None else _vectors.to_numpy(taken.mask)
        home = Strings(offsets, data, mask, 0, taken.max_bytes)
        array = buffers.from_strings(home, text=buffers.is_text(column.type))
        return buffers.cast_strings(array, column.type)

    def _load(self, keys: Sequence[Key]) -> list[tuple[Strings[Any], Order]]:
        return [(self._key_strings(key.column), key.order) for key in keys]

    def _key_strings(self, column: Column) -> Strings[Any]:
        if self._uses_torch and not isinstance(column, pa.ChunkedArray):
            return self._kernels.adopt(column.key_strings())
        column = on_host(column)
        if not buffers.has_offsets(column.type):
            spelled = sortable_bytes(buffers.contiguous(column))
            return self._kernels.adopt(buffers.to_strings(spelled))
        self._adopted.append((column, self._adopt(column)))
        return self._adopted[-1][1]

    def _adopt(self, column: pa.ChunkedArray) -> Strings[Any]:
        for known, strings in self._adopted:
            if known is column:
                return strings
        buffers.check_offsets(column)
        return self._kernels.adopt(buffers.to_strings(buffers.contiguous(column)))


def _kernels_for(device: str) -> Kernels[Any]:
    if device == "cpu":
        return cpu_kernels()
    from strcol._tensor.kernels import TorchKernels

    return TorchKernels(device)


def _is_worth_gathering(column: Any, rows: int) -> bool:
    """The kernels need one chunk, and joining several for a few rows would copy all the rest."""
    repays_joining = len(column) <= _tuning.ARROW_JOINED_ROWS_PER_INDEX * rows
    return buffers.has_offsets(column.type) and (column.num_chunks == 1 or repays_joining)
