"""What an engine does, and how columns reach it from wherever they are."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import pyarrow as pa

from strcol._arrow.buffers import from_numpy
from strcol._arrow.take import take_columns
from strcol._keys import Column, Key
from strcol._vectors import Vector, host_positions


class Engine(Protocol):
    """Keys have at least one row, and `k` is at least 1.

    Masks have no nulls, and positions are in range.
    """

    def argsort(self, keys: Sequence[Key]) -> Vector: ...

    def top_k(self, keys: Sequence[Key], k: int) -> Vector: ...

    def is_sorted(self, keys: Sequence[Key]) -> bool: ...

    def distinct(self, keys: Sequence[Key], keep: str) -> Vector: ...

    def select(self, mask: Vector) -> Vector: ...

    def partition(self, first: Vector, second: Vector) -> Sequence[Vector]: ...

    def take(self, columns: Sequence[Column], positions: Vector) -> list[Column]: ...


def on_host(column: Column) -> pa.ChunkedArray:
    """A key column as Arrow, copied from the GPU if that is where it is."""
    if isinstance(column, pa.ChunkedArray):
        return column
    from strcol._arrow.keys import comparable

    return comparable(column.to_arrow(), "bytes")


def take_where_held(columns: Sequence[Column], positions: Vector) -> list[Column]:
    """Take rows with the library that holds the columns: Arrow or cuDF."""
    if not columns:
        return []
    if isinstance(columns[0], pa.ChunkedArray):
        if not isinstance(positions, pa.Int64Array):
            positions = from_numpy(host_positions(positions))
        return list(take_columns(columns, positions))
    from strcol._cudf.compute import gather

    return list(gather(columns, positions))
