"""The native engine's take from Arrow columns: strings by its kernels, and the rest by Arrow's."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from strcol._interop import columns
from strcol._interop.arrow import buffers
from strcol._interop.vectors import Vector


def take(
    held: Sequence[pa.ChunkedArray], rows: Vector, gather: Callable[[pa.ChunkedArray], pa.Array]
) -> list[pa.ChunkedArray]:
    ours = [_is_worth_gathering(column, len(rows)) for column in held]
    taken = iter(
        columns.take([it for it, native in zip(held, ours, strict=True) if not native], rows)
    )
    return [
        buffers.cast_strings(gather(column), column.type) if native else next(taken)
        for column, native in zip(held, ours, strict=True)
    ]


def _is_worth_gathering(column: pa.ChunkedArray, rows: int) -> bool:
    """The kernels need one chunk, and joining several for a few rows would copy all the rest."""
    repays_joining = buffers.repays_joining(len(column), rows)
    return buffers.has_offsets(column.type) and (column.num_chunks == 1 or repays_joining)
