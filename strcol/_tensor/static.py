"""The static algorithms. They read nothing back, so they compile, export and can be captured."""

from __future__ import annotations

import torch
from torch import Tensor

from strcol import _tuning
from strcol._keys import Order
from strcol._native.strings import Strings
from strcol._tensor import dispatch, host

KEY_DTYPES = (torch.int8, torch.int16, torch.int32, torch.int64)


def key_layout(max_bytes: int) -> tuple[int, torch.dtype]:
    """The fewest words, and the narrowest last one, that hold `max_bytes` bytes and a length.

    Only comparisons touch the bound, so under torch.compile bounds with one layout share a graph.
    """
    for words in range(1, _tuning.STATIC_MAX_BYTES // 8 + 2):
        for dtype in KEY_DTYPES:
            if max_bytes < 8 * (words - 1) + dtype.itemsize:
                return words, dtype
    raise ValueError(f"the static sort takes at most {_tuning.STATIC_MAX_BYTES} bytes")


def argsort(strings: Strings[Tensor], order: Order) -> Tensor:
    """One stable sort a key word, least significant first; for a small CUDA column, none."""
    if strings.rows == 0:
        return strings.offsets.new_empty(0, dtype=torch.int64)
    primitives = dispatch.primitives(strings.data)
    words, last_dtype = key_layout(strings.max_bytes)
    if dispatch.uses_triton(strings.data) and strings.rows <= _tuning.GPU_TILE_SORT_MAX_ROWS:
        tile_rows = _tuning.GPU_TILE_ROWS
        keys = primitives.pack(strings, None, 0, words, torch.int64, True, order)
        keys, rows = primitives.sort_tiles(keys, tile_rows)
        return rows if strings.rows <= tile_rows else primitives.merge_tiles(keys, rows, tile_rows)

    keys = primitives.pack(strings, None, words - 1, 1, last_dtype, True, order)
    positions = torch.argsort(keys[0], stable=True)
    for word in reversed(range(words - 1)):
        keys = primitives.pack(strings, positions, word, 1, torch.int64, False, order)
        positions = positions[torch.argsort(keys[0], stable=True)]
    return positions


def gather(
    strings: Strings[Tensor],
    indices: Tensor,
    capacity: int,
    dtype: torch.dtype,
    count: Tensor | None = None,
) -> Strings[Tensor]:
    """Copy rows into `capacity` bytes, with `dtype` offsets. Rows from `count` on become null."""
    if indices.shape[0] == 0:
        offsets, data = strings.offsets.new_zeros(1, dtype=dtype), strings.data.new_zeros(capacity)
        return Strings(offsets, data, None, 0, strings.max_bytes)
    primitives = dispatch.primitives(strings.data)
    starts, offsets, mask = primitives.plan_gather(strings, indices, count, dtype)
    if dispatch.uses_numba(strings.data) and capacity >= _tuning.CPU_NUMBA_MIN_BYTES:
        data = host.copy_bytes(strings.data, starts, offsets, capacity)
    else:
        data = primitives.copy_bytes(strings.data, starts, offsets, capacity)
    return Strings(offsets, data, mask, 0, strings.max_bytes)
