"""A gather in two launches: measure the rows, and then place them and copy their bytes."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from strcol._core import tuning
from strcol._core.strings import INT32_MAX, Strings, padded_mask_bytes
from strcol._kernels import checks
from strcol._kernels.triton import scan
from strcol._kernels.triton.access import checked_sizes, lanes, load_spans
from strcol._kernels.triton.launching import asserting_kernel, blocks
from strcol._kernels.triton.long_copy import copy_bytes
from strcol._kernels.triton.scan import sum_before

_BAD_INDEX = tl.constexpr(checks.BAD_INDEX)
_BAD_LAYOUT = tl.constexpr(checks.BAD_LAYOUT)
# The lanes that share each row in the copy.
_WIDTH = 8
_ROWS_PER_WARP = 32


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
    spans_ptr: tl.tensor,
    totals_ptr: tl.tensor,
    new_mask_ptr: tl.tensor,
    mask_bytes: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
    """Store each selected row's start and then its size, each block's total, and the mask."""
    places = lanes(BLOCK)
    live = places < count
    indices = tl.load(indices_ptr + places * stride, live, other=0).to(tl.int64)
    rows = tl.where(indices < 0, indices + source_rows, indices)
    in_range = (rows >= 0) & (rows < source_rows)
    tl.device_assert(in_range, _BAD_INDEX)

    starts, sizes, valid = load_spans(offsets_ptr, mask_ptr, mask_offset, rows, live & in_range)
    if kept_ptr is not None:
        valid &= places < tl.load(kept_ptr)
    sizes = checked_sizes(starts, tl.where(valid, sizes, 0), capacity, max_bytes)
    tl.store(spans_ptr + places, starts.to(spans_ptr.dtype.element_ty), live)
    tl.store(spans_ptr + count + places, sizes.to(spans_ptr.dtype.element_ty), live)
    tl.store(totals_ptr + tl.program_id(0), tl.sum(sizes.to(totals_ptr.dtype.element_ty), 0))

    if new_mask_ptr is not None:
        bits = tl.reshape(valid.to(tl.int32), (BLOCK // 8, 8)) << tl.arange(0, 8)[None, :]
        at = lanes(BLOCK // 8)
        tl.store(new_mask_ptr + at, tl.sum(bits, 1).to(tl.uint8), at < mask_bytes)


@triton.jit
def _copy_rows(
    data_ptr: tl.tensor,
    starts: tl.tensor,
    sizes: tl.tensor,
    block_ptr: tl.tensor,
    targets: tl.tensor,
    WIDTH: tl.constexpr,
) -> None:
    """Neighbouring lanes move neighbouring bytes. `targets` count from `block_ptr`."""
    depth, longest = 0, tl.max(sizes, 0)
    while depth < longest:
        at = depth + tl.arange(0, WIDTH)[None, :]
        sources, copies = data_ptr + (starts[:, None] + at), block_ptr + (targets[:, None] + at)
        left = sizes[:, None] - at
        # Two bytes a lane, at a constant distance, halve the work on addresses.
        found, more = tl.load(sources, left > 0), tl.load(sources + WIDTH, left > WIDTH)
        tl.store(copies, found, left > 0)
        tl.store(copies + WIDTH, more, left > WIDTH)
        depth += 2 * WIDTH


@triton.jit
def _clear_share(
    data_ptr: tl.tensor, start: tl.tensor, stop: tl.tensor, BLOCK: tl.constexpr
) -> None:
    """Zero this program's part of the bytes from `start` to `stop`."""
    at = start + tl.program_id(0).to(tl.int64) * BLOCK
    while at < stop:
        tl.store(data_ptr + at + tl.arange(0, BLOCK), 0, tl.arange(0, BLOCK) < stop - at)
        at += tl.num_programs(0).to(tl.int64) * BLOCK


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
    """Store the new offsets and, if there is a buffer for them, the bytes."""
    places = lanes(BLOCK)
    live = places < count
    sizes = tl.load(spans_ptr + count + places, live, other=0)
    base = sum_before(totals_ptr, tl.program_id(0), DIRECT)
    total = sum_before(totals_ptr, tl.num_programs(0), DIRECT)
    # Rows can add up to more than their buffer if the offsets decrease under a null.
    tl.device_assert(total <= capacity, _BAD_LAYOUT)
    # Short rows are summed in 32 bits, which halves the registers that the copy needs.
    sizes = sizes.to(tl.int64 if new_data_ptr is None else tl.int32)
    ends = tl.cumsum(sizes, 0)
    tl.store(offsets_ptr + 1 + places, (base + ends).to(offsets_ptr.dtype.element_ty), live)
    tl.store(offsets_ptr + places, 0, places == 0)

    if new_data_ptr is not None:
        starts = tl.load(spans_ptr + places, live, other=0)
        sizes = tl.where(total <= capacity, sizes, 0)
        _copy_rows(data_ptr, starts, sizes, new_data_ptr + base, ends - sizes, WIDTH)
        _clear_share(new_data_ptr, total.to(tl.int64), capacity, BLOCK * 4)


def gather(
    strings: Strings[Tensor], indices: Tensor, capacity: int | None, count: Tensor | None = None
) -> Strings[Tensor]:
    source, data, source_mask, mask_offset, max_bytes = strings
    rows, block = indices.shape[0], tuning.GPU_BLOCK
    mask_bytes = padded_mask_bytes(rows)
    mask = None if source_mask is None and count is None else data.new_empty(mask_bytes)
    programs = blocks(8 * mask_bytes, block)  # Enough to clear the mask's padding as well.
    sums = torch.int32 if rows * max_bytes <= INT32_MAX else torch.int64  # Narrow sums cost half.
    spans, totals = source.new_empty((2, rows)), source.new_empty(programs, dtype=sums)
    _measure_kernel.launch(
        programs,
        source, source_mask, mask_offset, strings.rows, data.shape[0], max_bytes,
        indices, indices.stride(0), rows, count,
        spans, totals, mask, mask_bytes,
        BLOCK=block,
    )  # fmt: skip
    totals, direct = scan.prepare(totals)
    if capacity is None:
        capacity = int(totals.sum() if direct else totals[-1])

    # A program copies whole rows, so rows and padding must both be short for the work to be even.
    by_rows = max_bytes <= tuning.GPU_ROW_COPY_MAX_BYTES and capacity <= rows * max_bytes
    offsets = source.new_empty(rows + 1, dtype=checks.offset_dtype(strings, capacity))
    copied = data.new_empty(capacity) if by_rows else None
    _place_kernel.launch(
        blocks(rows, block),
        data, spans, rows, totals, offsets, copied, capacity,
        warps=blocks(block, _ROWS_PER_WARP),
        DIRECT=direct,
        WIDTH=_WIDTH,
        BLOCK=block,
    )  # fmt: skip
    if copied is None:
        copied = copy_bytes(data, spans[0], offsets, capacity)
    return Strings(offsets, copied, mask, 0, max_bytes)
