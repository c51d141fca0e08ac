"""The static algorithms. They read nothing back, so they compile, export and can be captured."""

from collections.abc import Sequence
from types import ModuleType

import torch
from torch import Tensor

from strcol._core import tuning
from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._interop.torch import masks, tensors
from strcol._kernels import checks, dispatch, reference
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


def is_quicker(strings: Strings[Tensor]) -> bool:
    """Whether sorting every word of every row costs less than the adaptive sort's read-backs."""
    is_short = strings.max_bytes <= tuning.STATIC_MAX_BYTES
    return is_short and strings.rows * (strings.max_bytes // 8 + 1) < tuning.GPU_ADAPTIVE_MIN_WORDS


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
    strings: Strings[Tensor], indices: Tensor, capacity: int | None, count: Tensor | None = None
) -> Strings[Tensor]:
    """Copy rows into `capacity` bytes, or read the size back. Rows from `count` on become null."""
    if indices.shape[0] == 0:
        return tensors.no_rows(strings, capacity or 0)
    return dispatch.primitives(strings.data).gather(strings, indices, capacity, count)


def concatenate(columns: Sequence[Strings[Tensor]], capacities: Sequence[int]) -> Strings[Tensor]:
    """Lay copies of the columns end to end, with each one's padding as a row; gather the others."""
    offsets, data, rows = [], [], []
    first_byte = first_row = 0
    for column, capacity in zip(columns, capacities, strict=True):
        numbers = torch.arange(column.rows, device=column.data.device)
        copy = gather(column, numbers, capacity)  # A slice may sit in a buffer of any size.
        offsets.append(copy.offsets.long() + first_byte)
        data.append(copy.data)
        rows.append(numbers + first_row)
        first_byte, first_row = first_byte + capacity, first_row + column.rows + 1

    mask = None
    if any(column.mask is not None for column in columns):
        pad = torch.nn.functional.pad
        mask = masks.pack(torch.cat([pad(tensors.valid_flags(each), (0, 1)) for each in columns]))
    is_wide = any(checks.offset_dtype(column, first_byte) == torch.int64 for column in columns)
    joined = torch.cat(offsets).to(torch.int64 if is_wide else torch.int32)
    max_bytes = max([column.max_bytes for column in columns])
    return gather(Strings(joined, torch.cat(data), mask, 0, max_bytes), torch.cat(rows), first_byte)
