"""The Arrow engine: pyarrow's kernels on the host, without torch or numba."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol import _vectors
from strcol._arrow import buffers, ordering
from strcol._arrow.top_k import top_k
from strcol._engines.base import on_host, take_where_held
from strcol._keys import Column, Key
from strcol._vectors import Vector

_FILTER = pc.get_function("filter")


class ArrowEngine:
    def argsort(self, keys: Sequence[Key]) -> Vector:
        return ordering.argsort(_on_host(keys))

    def top_k(self, keys: Sequence[Key], k: int) -> Vector:
        return top_k(_on_host(keys), k)

    def is_sorted(self, keys: Sequence[Key]) -> bool:
        return ordering.is_sorted(_on_host(keys))

    def distinct(self, keys: Sequence[Key], keep: str) -> Vector:
        codes, count = _encode(on_host(keys[0].column))
        for key in keys[1:]:
            more_codes, more = _encode(on_host(key.column))
            pairs = codes.astype(np.int64) * more + more_codes
            codes, count = _encode(buffers.chunked(buffers.from_numpy(pairs)))
        kept = np.full(count, len(codes) if keep == "first" else 0)
        (np.minimum if keep == "first" else np.maximum).at(kept, codes, np.arange(len(codes)))
        return np.sort(kept)

    def select(self, mask: Vector) -> Vector:
        # The mask stands in for its positions, since Arrow filters faster than it takes.
        return _vectors.to_arrow(mask)

    def partition(self, first: Vector, second: Vector) -> Sequence[Vector]:
        first, second = _vectors.to_arrow(first), _vectors.to_arrow(second)
        return first, pc.and_not(second, first), pc.invert(pc.or_(first, second))

    def take(self, columns: Sequence[Column], positions: Vector) -> list[Column]:
        if not isinstance(positions, pa.BooleanArray):
            return take_where_held(columns, positions)
        if len(columns) == 1 and _filters_directly(columns[0]):
            return [_FILTER.call([columns[0], positions])]
        return take_where_held(columns, _vectors.host_positions(positions))


def _on_host(keys: Sequence[Key]) -> list[Key]:
    return [Key(on_host(key.column), key.order) for key in keys]


def _filters_directly(column: Column) -> bool:
    return isinstance(column, pa.ChunkedArray) and buffers.is_flat(column.type)


def _encode(column: pa.ChunkedArray) -> tuple[NDArray[np.int32], int]:
    """Number the distinct values, null among them. Returns each row's number, and the count."""
    encoded = pc.dictionary_encode(buffers.contiguous(column), null_encoding="encode")
    return buffers.values_of(encoded.indices, np.int32), len(encoded.dictionary)
