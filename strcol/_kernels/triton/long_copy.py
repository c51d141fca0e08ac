"""Copying rows of any length: the work is shared out by bytes, not by rows."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from strcol._kernels.triton.access import any_of, lanes
from strcol._kernels.triton.launching import Kernel, blocks

# A search that probes this many rows at once finds one among 100 million in four steps.
_PROBES = tl.constexpr(128)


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


@Kernel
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
    words = data.new_empty(blocks(capacity, 8), dtype=torch.int64)
    _copy_kernel.launch_over(len(words), data, starts, offsets, len(starts), words)
    return words.view(torch.uint8)[:capacity]
