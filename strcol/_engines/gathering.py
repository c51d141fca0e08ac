"""The native engine's take from Arrow columns: some by its kernels, and the rest by Arrow's."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from strcol._interop import columns
from strcol._interop.arrow import layouts
from strcol._interop.vectors import Vector


def take(
    held: Sequence[pa.ChunkedArray],
    rows: Vector,
    gather: Callable[[pa.ChunkedArray], pa.Array | None],
) -> list[pa.ChunkedArray]:
    """`gather` gives None for a column that it leaves to Arrow."""
    ours = [gather(column) for column in held]
    left = [column for column, array in zip(held, ours, strict=True) if array is None]
    taken = iter(columns.take(left, rows))
    return [
        next(taken) if array is None else layouts.cast_strings(array, column.type)
        for column, array in zip(held, ours, strict=True)
    ]
