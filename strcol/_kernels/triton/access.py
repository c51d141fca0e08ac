"""Device functions that read rows and bytes. `live` marks the lanes that hold a row."""

import triton
import triton.language as tl

from strcol._kernels import checks

_BAD_LAYOUT = tl.constexpr(checks.BAD_LAYOUT)


@triton.jit
def lanes(BLOCK: tl.constexpr) -> tl.tensor:
    return tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)


@triton.jit
def any_of(flags: tl.tensor) -> tl.tensor:
    return tl.max(flags.to(tl.int32), 0) != 0


@triton.jit
def load_rows(rows_ptr: tl.tensor, places: tl.tensor, live: tl.tensor) -> tl.tensor:
    """The rows at `places`, or `places` themselves if there is no list of rows."""
    rows = places
    if rows_ptr is not None:
        rows = tl.load(rows_ptr + places, live, other=0)
    return rows


@triton.jit
def load_spans(
    offsets_ptr: tl.tensor,
    mask_ptr: tl.tensor,
    mask_offset: tl.tensor,
    rows: tl.tensor,
    live: tl.tensor,
) -> tl.tuple:
    """Each row's start and size, and whether it is live and valid. If not, its size is 0."""
    valid = live
    if mask_ptr is not None:
        bits = rows + mask_offset
        valid = (tl.load(mask_ptr + (bits >> 3), live, other=0).to(tl.int64) >> (bits & 7)) & 1 != 0
    starts = tl.load(offsets_ptr + rows, live, other=0).to(tl.int64)
    stops = tl.load(offsets_ptr + rows + 1, live, other=0).to(tl.int64)
    return starts, tl.where(valid, stops - starts, 0), valid


@triton.jit
def checked_sizes(
    starts: tl.tensor, sizes: tl.tensor, capacity: tl.tensor, max_bytes: tl.tensor
) -> tl.tensor:
    """Assert that rows lie within the buffer and the bound. Those that do not get size 0."""
    sound = (starts >= 0) & (starts + sizes <= capacity) & (sizes >= 0) & (sizes <= max_bytes)
    tl.device_assert(sound, _BAD_LAYOUT)
    return tl.where(sound, sizes, 0)


@triton.jit
def load_word(
    data_ptr: tl.tensor, starts: tl.tensor, sizes: tl.tensor, WIDTH: tl.constexpr
) -> tl.tensor:
    """The first `WIDTH` bytes of each span as a big-endian uint64, padded with zeros."""
    word = tl.zeros(starts.shape, tl.uint64)
    for place in tl.static_range(WIDTH):
        word = (word << 8) | tl.load(data_ptr + starts + place, place < sizes, other=0).to(
            tl.uint64
        )
    return word


@triton.jit
def to_signed(word: tl.tensor, BITS: tl.constexpr) -> tl.tensor:
    """Flip the top one of `BITS` bits, so that signed order is the word's unsigned order."""
    return (word ^ tl.full((), 1 << (BITS - 1), tl.uint64)).to(tl.int64)


@triton.jit
def difference(
    data_ptr: tl.tensor,
    left_starts: tl.tensor,
    right_starts: tl.tensor,
    depths: tl.tensor,
    limits: tl.tensor,
) -> tl.tuple:
    """Scan two spans from `depths` to `limits`, for the first byte that differs and the sign.

    Where none differs, the sign is 0 and the place means nothing.
    """
    places, signs = depths, tl.zeros(depths.shape, tl.int64)
    active = (places < limits) & (left_starts != right_starts)
    while any_of(active):
        remaining = tl.where(active, limits - places, 0)
        ours = load_word(data_ptr, left_starts + places, remaining, 8)
        theirs = load_word(data_ptr, right_starts + places, remaining, 8)
        signs += (ours > theirs).to(tl.int64) - (ours < theirs).to(tl.int64)
        for place in tl.static_range(8):
            places += (active & ((ours ^ theirs) >> (56 - 8 * place) == 0)).to(tl.int64)
        active &= (ours == theirs) & (places < limits)
    return places, signs


@triton.jit
def compare_spans(
    data_ptr: tl.tensor,
    left_starts: tl.tensor,
    left_sizes: tl.tensor,
    right_starts: tl.tensor,
    right_sizes: tl.tensor,
    depths: tl.tensor,
) -> tl.tensor:
    """-1, 0 or 1 as each left span precedes, ties or follows its right one, from `depths` on."""
    limits = tl.minimum(left_sizes, right_sizes)
    _, signs = difference(data_ptr, left_starts, right_starts, depths, limits)
    by_size = (left_sizes > right_sizes).to(tl.int64) - (left_sizes < right_sizes).to(tl.int64)
    return tl.where(signs != 0, signs, by_size)
