"""A gather: measure the rows, and then place them and copy their bytes.

That is two launches, since a row's place depends on all before it. For few rows it is one, in which
every program measures them all.
"""

import torch
import triton.language as tl
from torch import Tensor

from strcol._core import tuning
from strcol._core.strings import INT32_MAX, Strings, padded_mask_bytes
from strcol._kernels import checks
from strcol._kernels.triton import scan
from strcol._kernels.triton.access import lanes
from strcol._kernels.triton.gather_steps import measure, place, store_mask
from strcol._kernels.triton.launching import asserting_kernel, blocks
from strcol._kernels.triton.long_copy import copy_bytes
from strcol._kernels.triton.scan import sum_before

_ROWS_PER_WARP = 32
# Rows that one program measures at a time, when it measures them all.
_STRETCH = tl.constexpr(2048)


@asserting_kernel
def _measure_kernel(
    offsets_ptr: tl.tensor,
    mask_ptr: tl.tensor,
    mask_offset: tl.int64,
    source_rows: tl.int64,
    capacity: tl.int64,
    max_bytes: tl.int64,
    indices_ptr: tl.tensor,
    stride: tl.int64,
    count: tl.int64,
    kept_ptr: tl.tensor,
    new_mask_ptr: tl.tensor,
    mask_bytes: tl.int64,
    spans_ptr: tl.tensor,
    totals_ptr: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    """Store each selected row's start and then its size, each block's total, and the mask."""
    source = offsets_ptr, mask_ptr, mask_offset, source_rows, capacity, max_bytes
    places = lanes(BLOCK)
    starts, sizes, valid = measure(source, (indices_ptr, stride, count, kept_ptr), places)
    tl.store(spans_ptr + places, starts.to(spans_ptr.dtype.element_ty), places < count)
    tl.store(spans_ptr + count + places, sizes.to(spans_ptr.dtype.element_ty), places < count)
    tl.store(totals_ptr + tl.program_id(0), tl.sum(sizes.to(totals_ptr.dtype.element_ty), 0))
    store_mask(new_mask_ptr, mask_bytes, valid, BLOCK)


@asserting_kernel
def _place_kernel(
    data_ptr: tl.tensor,
    spans_ptr: tl.tensor,
    count: tl.int64,
    totals_ptr: tl.tensor,
    offsets_ptr: tl.tensor,
    new_data_ptr: tl.tensor,
    capacity: tl.int64,
    DIRECT: tl.constexpr,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    places = lanes(BLOCK)
    starts = tl.load(spans_ptr + places, places < count, other=0)
    sizes = tl.load(spans_ptr + count + places, places < count, other=0)
    base = sum_before(totals_ptr, tl.program_id(0), DIRECT)
    total = sum_before(totals_ptr, tl.num_programs(0), DIRECT)
    place(
        data_ptr, starts, sizes, count, base, total,
        offsets_ptr, new_data_ptr, capacity, WIDTH, BLOCK,
    )  # fmt: skip


@asserting_kernel
def _gather_few_kernel(
    offsets_ptr: tl.tensor,
    mask_ptr: tl.tensor,
    mask_offset: tl.int64,
    source_rows: tl.int64,
    capacity: tl.int64,
    max_bytes: tl.int64,
    indices_ptr: tl.tensor,
    stride: tl.int64,
    count: tl.int64,
    kept_ptr: tl.tensor,
    new_mask_ptr: tl.tensor,
    mask_bytes: tl.int64,
    data_ptr: tl.tensor,
    new_offsets_ptr: tl.tensor,
    new_data_ptr: tl.tensor,
    new_capacity: tl.int64,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    source = offsets_ptr, mask_ptr, mask_offset, source_rows, capacity, max_bytes
    picks = indices_ptr, stride, count, kept_ptr
    base, total = tl.zeros((), tl.int64), tl.zeros((), tl.int64)
    for first in range(0, count, _STRETCH):
        stretch = first + tl.arange(0, _STRETCH)
        found = measure(source, picks, stretch)[1].to(tl.int32)
        base += tl.sum(tl.where(stretch < tl.program_id(0) * BLOCK, found, 0), 0)
        total += tl.sum(found, 0)
    starts, sizes, valid = measure(source, picks, lanes(BLOCK))
    store_mask(new_mask_ptr, mask_bytes, valid, BLOCK)
    place(
        data_ptr, starts, sizes, count, base, total,
        new_offsets_ptr, new_data_ptr, new_capacity, WIDTH, BLOCK,
    )  # fmt: skip


def gather(
    strings: Strings[Tensor], indices: Tensor, capacity: int | None, count: Tensor | None = None
) -> Strings[Tensor]:
    source, data, source_mask, mask_offset, max_bytes = strings
    rows, block = indices.shape[0], tuning.GPU_BLOCK
    mask_bytes = padded_mask_bytes(rows)
    mask = None if source_mask is None and count is None else data.new_empty(mask_bytes)
    programs = blocks(8 * mask_bytes, block)  # Enough to clear the mask's padding as well.
    warps = blocks(block, _ROWS_PER_WARP)
    measured = (
        source, source_mask, mask_offset, strings.rows, data.shape[0], max_bytes,
        indices, indices.stride(0), rows, count, mask, mask_bytes,
    )  # fmt: skip
    is_few = rows <= tuning.GPU_ONE_LAUNCH_ROWS
    if is_few and capacity is not None and _suits_rows(rows, max_bytes, capacity):
        offsets, copied = source.new_empty(rows + 1), data.new_empty(capacity)
        _gather_few_kernel.launch(
            programs, *measured, data, offsets, copied, capacity,
            warps=warps, WIDTH=_lanes_per_row(rows, capacity), BLOCK=block,
        )  # fmt: skip
        return Strings(offsets, copied, mask, 0, max_bytes)

    sums = torch.int32 if rows * max_bytes <= INT32_MAX else torch.int64  # Narrow sums cost half.
    spans, totals = source.new_empty((2, rows)), source.new_empty(programs, dtype=sums)
    _measure_kernel.launch(programs, *measured, spans, totals, BLOCK=block)
    totals, direct = scan.prepare(totals)
    if capacity is None:
        capacity = int(totals.sum() if direct else totals[-1])

    offsets = source.new_empty(rows + 1, dtype=checks.offset_dtype(strings, capacity))
    by_rows = data.new_empty(capacity) if _suits_rows(rows, max_bytes, capacity) else None
    _place_kernel.launch(
        blocks(rows, block), data, spans, rows, totals, offsets, by_rows, capacity,
        warps=warps, DIRECT=direct, WIDTH=_lanes_per_row(rows, capacity), BLOCK=block,
    )  # fmt: skip
    copied = copy_bytes(data, spans[0], offsets, capacity) if by_rows is None else by_rows
    return Strings(offsets, copied, mask, 0, max_bytes)


def _lanes_per_row(rows: int, capacity: int) -> int:
    return 16 if capacity > rows * tuning.GPU_WIDE_COPY_MIN_BYTES else 8


def _suits_rows(rows: int, max_bytes: int, capacity: int) -> bool:
    """A program copies whole rows, so rows and padding must both be short for even work."""
    return max_bytes <= tuning.GPU_ROW_COPY_MAX_BYTES and capacity <= rows * max_bytes
