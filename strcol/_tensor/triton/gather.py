"""A gather in three launches: measure the rows, finish their offsets, and copy their bytes."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from strcol import _tuning
from strcol._native.strings import Strings, padded_mask_bytes
from strcol._tensor import checks
from strcol._tensor.triton import scan
from strcol._tensor.triton.access import any_of, checked_sizes, lanes, load_spans
from strcol._tensor.triton.launching import asserting_kernel, blocks, kernel, launch
from strcol._tensor.triton.scan import sum_before

_BAD_INDEX = tl.constexpr(checks.BAD_INDEX)
# A search that probes this many rows at once finds one among 100 million in four steps.
_PROBES = tl.constexpr(128)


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
    starts_ptr: tl.tensor,
    new_offsets_ptr: tl.tensor,
    totals_ptr: tl.tensor,
    new_mask_ptr: tl.tensor,
    mask_bytes: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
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
    tl.store(starts_ptr + places, starts, live)
    ends = tl.cumsum(sizes, 0).to(new_offsets_ptr.dtype.element_ty)
    tl.store(new_offsets_ptr + 1 + places, ends, live)
    tl.store(totals_ptr + tl.program_id(0), tl.sum(sizes, 0))

    if new_mask_ptr is not None:
        bits = tl.reshape(valid.to(tl.int32), (BLOCK // 8, 8)) << tl.arange(0, 8)[None, :]
        at = lanes(BLOCK // 8)
        tl.store(new_mask_ptr + at, tl.sum(bits, 1).to(tl.uint8), at < mask_bytes)


@kernel
def _finish_offsets_kernel(
    offsets_ptr: tl.tensor,
    count: tl.int64,
    totals_ptr: tl.tensor,
    DIRECT: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    places = lanes(BLOCK)
    live = places < count
    ends = tl.load(offsets_ptr + 1 + places, live, other=0)
    base = sum_before(totals_ptr, tl.program_id(0), DIRECT)
    tl.store(offsets_ptr + 1 + places, (ends + base).to(ends.dtype), live)
    tl.store(offsets_ptr + places, 0, places == 0)


def plan_gather(
    strings: Strings[Tensor], indices: Tensor, count: Tensor | None, dtype: torch.dtype
) -> tuple[Tensor, Tensor, Tensor | None]:
    rows, block, new = len(indices), _tuning.GPU_BLOCK, strings.data.new_empty
    mask_bytes = padded_mask_bytes(rows)
    mask = new(mask_bytes) if strings.mask is not None or count is not None else None
    programs = blocks(8 * mask_bytes, block)  # Enough to clear the mask's padding as well.
    starts, offsets = new(rows, dtype=torch.int64), new(rows + 1, dtype=dtype)
    totals = new(programs, dtype=torch.int64)
    launch(
        _measure_kernel,
        (programs,),
        *(strings.offsets, strings.mask, strings.mask_offset),
        *(strings.rows, len(strings.data), strings.max_bytes),
        *(indices, indices.stride(0), rows, count),
        *(starts, offsets, totals, mask, mask_bytes),
        BLOCK=block,
    )
    totals, direct = scan.prepare(totals)
    grid = (blocks(rows, block),)
    launch(_finish_offsets_kernel, grid, offsets, rows, totals, DIRECT=direct, BLOCK=block)
    return starts, offsets, mask


@triton.jit
def _row_holding(offsets_ptr: tl.tensor, rows: tl.tensor, byte: tl.tensor) -> tl.tensor:
    """The last row that starts at or before one output byte."""
    low = tl.zeros((), tl.int64)
    high = low + rows
    while high - low > 1:
        step = (high - low + _PROBES - 1) // _PROBES
        probes = low + tl.arange(0, _PROBES) * step
        begun = (probes < high) & (tl.load(offsets_ptr + probes, probes < high, other=0) <= byte)
        low = tl.max(tl.where(begun, probes, low), 0)
        high = tl.minimum(high, low + step)
    return low


@kernel
def _copy_kernel(
    data_ptr: tl.tensor,
    starts_ptr: tl.tensor,
    offsets_ptr: tl.tensor,
    rows: tl.int64,
    words_ptr: tl.tensor,
    words: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
    """Each lane builds one aligned output word, so the work is even whatever the rows' lengths."""
    places = lanes(BLOCK)
    total = tl.load(offsets_ptr + rows).to(tl.int64)
    block_start = tl.program_id(0).to(tl.int64) * BLOCK * 8
    built = tl.zeros((BLOCK,), tl.uint64)
    if block_start < total:
        first_row = _row_holding(offsets_ptr, rows, block_start)
        last_row = _row_holding(offsets_ptr, rows, tl.minimum(block_start + BLOCK * 8, total) - 1)
        at, stop = places * 8, tl.minimum(places * 8 + 8, total)
        while any_of(at < stop):
            owners = first_row + tl.zeros((BLOCK,), tl.int64)
            span = last_row - first_row + 1
            while span > 1:
                half = span // 2
                owners += tl.where(tl.load(offsets_ptr + owners + half) <= at, half, 0)
                span -= half
            source = tl.load(starts_ptr + owners) + at - tl.load(offsets_ptr + owners)
            size = tl.maximum(tl.minimum(tl.load(offsets_ptr + owners + 1), stop) - at, 0)
            piece = tl.zeros((BLOCK,), tl.uint64)
            for byte in tl.static_range(8):
                found = tl.load(data_ptr + source + byte, byte < size, other=0)
                piece |= found.to(tl.uint64) << (8 * byte)
            built |= piece << (8 * (at & 7)).to(tl.uint64)
            at += tl.maximum(size, 1)
    tl.store(words_ptr + places, built.to(tl.int64), places < words)


def copy_bytes(data: Tensor, starts: Tensor, offsets: Tensor, capacity: int) -> Tensor:
    words, block = data.new_empty(blocks(capacity, 8), dtype=torch.int64), _tuning.GPU_BLOCK
    grid = (blocks(len(words), block),)
    launch(_copy_kernel, grid, data, starts, offsets, len(starts), words, len(words), BLOCK=block)
    return words.view(torch.uint8)[:capacity]
