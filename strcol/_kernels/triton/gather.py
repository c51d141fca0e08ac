"""A gather: measure the rows, and then place them and copy their bytes.

That is two launches, since a row's place depends on all before it. For few rows it is one, in which
every program measures them all.
"""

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
# Rows that one program measures at a time, when it measures them all.
_STRETCH = tl.constexpr(2048)


@triton.jit
def _measure(source: tl.tuple, picks: tl.tuple, places: tl.tensor) -> tl.tuple:
    """The start and size of the rows picked for `places`, and whether they are valid."""
    offsets_ptr, mask_ptr, mask_offset, source_rows, capacity, max_bytes = source
    indices_ptr, stride, count, kept_ptr = picks
    live = places < count
    indices = tl.load(indices_ptr + places * stride, live, other=0).to(tl.int64)
    rows = tl.where(indices < 0, indices + source_rows, indices)
    in_range = (rows >= 0) & (rows < source_rows)
    tl.device_assert(in_range, _BAD_INDEX)

    starts, sizes, valid = load_spans(offsets_ptr, mask_ptr, mask_offset, rows, live & in_range)
    if kept_ptr is not None:
        valid &= places < tl.load(kept_ptr)
    return starts, checked_sizes(starts, tl.where(valid, sizes, 0), capacity, max_bytes), valid


@triton.jit
def _store_mask(
    mask_ptr: tl.tensor, mask_bytes: tl.tensor, valid: tl.tensor, BLOCK: tl.constexpr
) -> None:
    if mask_ptr is not None:
        bits = tl.reshape(valid.to(tl.int32), (BLOCK // 8, 8)) << tl.arange(0, 8)[None, :]
        at = lanes(BLOCK // 8)
        tl.store(mask_ptr + at, tl.sum(bits, 1).to(tl.uint8), at < mask_bytes)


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


@triton.jit
def _place(
    data_ptr: tl.tensor,
    starts: tl.tensor,
    sizes: tl.tensor,
    count: tl.tensor,
    base: tl.tensor,
    total: tl.tensor,
    offsets_ptr: tl.tensor,
    new_data_ptr: tl.tensor,
    capacity: tl.tensor,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """Store a block's new offsets, from `base` on, and its bytes if there is a buffer for them."""
    places = lanes(BLOCK)
    # Rows can add up to more than their buffer if the offsets decrease under a null.
    tl.device_assert(total <= capacity, _BAD_LAYOUT)
    # Short rows are summed in 32 bits, which halves the registers that the copy needs.
    sizes = sizes.to(tl.int64 if new_data_ptr is None else tl.int32)
    ends = tl.cumsum(sizes, 0)
    new_ends = (base + ends).to(offsets_ptr.dtype.element_ty)
    tl.store(offsets_ptr + 1 + places, new_ends, places < count)
    tl.store(offsets_ptr + places, 0, places == 0)

    if new_data_ptr is not None:
        sizes = tl.where(total <= capacity, sizes, 0)
        _copy_rows(data_ptr, starts, sizes, new_data_ptr + base, ends - sizes, WIDTH)
        _clear_share(new_data_ptr, total.to(tl.int64), capacity, BLOCK * 4)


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
    starts, sizes, valid = _measure(source, (indices_ptr, stride, count, kept_ptr), places)
    tl.store(spans_ptr + places, starts.to(spans_ptr.dtype.element_ty), places < count)
    tl.store(spans_ptr + count + places, sizes.to(spans_ptr.dtype.element_ty), places < count)
    tl.store(totals_ptr + tl.program_id(0), tl.sum(sizes.to(totals_ptr.dtype.element_ty), 0))
    _store_mask(new_mask_ptr, mask_bytes, valid, BLOCK)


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
    _place(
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
        found = _measure(source, picks, stretch)[1].to(tl.int32)
        base += tl.sum(tl.where(stretch < tl.program_id(0) * BLOCK, found, 0), 0)
        total += tl.sum(found, 0)
    starts, sizes, valid = _measure(source, picks, lanes(BLOCK))
    _store_mask(new_mask_ptr, mask_bytes, valid, BLOCK)
    _place(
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
            warps=warps, WIDTH=_WIDTH, BLOCK=block,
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
        warps=warps, DIRECT=direct, WIDTH=_WIDTH, BLOCK=block,
    )  # fmt: skip
    copied = copy_bytes(data, spans[0], offsets, capacity) if by_rows is None else by_rows
    return Strings(offsets, copied, mask, 0, max_bytes)


def _suits_rows(rows: int, max_bytes: int, capacity: int) -> bool:
    """A program copies whole rows, so rows and padding must both be short for even work."""
    return max_bytes <= tuning.GPU_ROW_COPY_MAX_BYTES and capacity <= rows * max_bytes
