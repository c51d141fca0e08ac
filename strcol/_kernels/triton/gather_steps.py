"""Device functions for the steps of a gather: measure rows, and place and copy them."""

import triton
import triton.language as tl

from strcol._kernels import checks
from strcol._kernels.triton.access import checked_sizes, lanes, load_spans

_BAD_INDEX = tl.constexpr(checks.BAD_INDEX)
_BAD_LAYOUT = tl.constexpr(checks.BAD_LAYOUT)


@triton.jit
def measure(source: tl.tuple, picks: tl.tuple, places: tl.tensor) -> tl.tuple:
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
def store_mask(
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
def place(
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
