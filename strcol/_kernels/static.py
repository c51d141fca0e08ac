"""The static algorithms. They read nothing back, so they compile, export and can be captured."""

from types import ModuleType

import torch
from torch import Tensor

from strcol._core import tuning
from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._interop.torch import tensors
from strcol._kernels import checks, dispatch, reference
from strcol._kernels.on_arrays import cpu_kernels
from strcol._kernels.reference.gather import plan_gather
from strcol._kernels.reference.packing import KEY_DTYPES


def key_layout(max_bytes: int) -> tuple[int, torch.dtype]:
    """The fewest words, and the narrowest last one, that hold `max_bytes` bytes and a length.

    Only comparisons touch the bound, so under torch.compile bounds with one layout share a graph.
    """
    for words in range(1, tuning.STATIC_MAX_BYTES // 8 + 2):
        for dtype in KEY_DTYPES:
            if max_bytes < 8 * (words - 1) + dtype.itemsize:
                return words, dtype
    raise ValueError(f"the static sort takes at most {tuning.STATIC_MAX_BYTES} bytes")


def argsort(strings: Strings[Tensor], order: Order) -> Tensor:
    """One stable sort a key word, least significant first; for a small CUDA column, a merge."""
    if strings.rows == 0:
        return strings.offsets.new_empty(0, dtype=torch.int64)
    primitives = dispatch.primitives(strings.data)
    words, last_dtype = key_layout(strings.max_bytes)
    if primitives is not reference and strings.rows <= tuning.GPU_TILE_SORT_MAX_ROWS:
        return _merge_sort(primitives, strings, words, order)

    keys = primitives.pack(strings, None, words - 1, 1, last_dtype, True, order)
    positions = torch.argsort(keys[0], stable=True)
    for word in reversed(range(words - 1)):
        keys = primitives.pack(strings, positions, word, 1, torch.int64, False, order)
        positions = positions[torch.argsort(keys[0], stable=True)]
    return positions


def _merge_sort(
    primitives: ModuleType, strings: Strings[Tensor], words: int, order: Order
) -> Tensor:
    rows, tile_rows, ways = strings.rows, tuning.GPU_TILE_ROWS, tuning.GPU_MERGE_WAYS
    records = primitives.sort_tiles(strings, words, order, tile_rows)
    if rows <= tile_rows:
        return records[words]
    while tile_rows < rows:
        records = primitives.merge_tiles(records, tile_rows, ways)
        tile_rows *= ways
    return records


def gather(
    strings: Strings[Tensor], indices: Tensor, capacity: int, count: Tensor | None = None
) -> Strings[Tensor]:
    """Copy rows into `capacity` bytes. Rows from `count` on become null."""
    if indices.shape[0] == 0:
        return tensors.no_rows(strings, capacity)
    if dispatch.repays_numba(strings.data, capacity):
        return _gather_with_numba(strings, indices, capacity, count)
    return dispatch.primitives(strings.data).gather(strings, indices, capacity, count)


def _gather_with_numba(
    strings: Strings[Tensor], indices: Tensor, capacity: int, count: Tensor | None
) -> Strings[Tensor]:
    """Plain torch would build an eight-byte index for every byte."""
    starts, ends, mask = plan_gather(strings, indices, count)
    if ends[-1] > capacity:
        raise ValueError(checks.BAD_LAYOUT)
    data = cpu_kernels().copy_padded(strings.data.numpy(), starts.numpy(), ends.numpy(), capacity)
    offsets = ends.to(checks.offset_dtype(strings, capacity))
    return Strings(offsets, torch.from_numpy(data), mask, 0, strings.max_bytes)
