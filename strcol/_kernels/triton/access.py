"""Device functions that read rows and bytes. `live` marks the lanes that hold a row."""

import triton
import triton.language as tl
from triton.language.extra import libdevice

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
def load_word(data_ptr: tl.tensor, starts: tl.tensor, sizes: tl.tensor) -> tl.tensor:
    """The first eight bytes of each span as a big-endian uint64, padded with zeros.

    Scattered loads cost the same at any width, so this makes two aligned ones, not eight of a byte.
    Each holds a byte of the span, so it cannot leave that byte's page.
    """
    sizes = tl.maximum(tl.minimum(sizes, 8), 0).to(tl.int32)
    skews = (data_ptr.to(tl.int64) + starts).to(tl.int32) & 7
    words_ptr = (data_ptr + (starts - skews)).to(tl.pointer_type(tl.uint64))
    first = tl.load(words_ptr, sizes > 0, other=0)
    second = tl.load(words_ptr + 1, skews + sizes > 8, other=0)
    # Each pair of shifts stands for one that may be by 64, which is undefined.
    word = first >> (8 * skews).to(tl.uint64) | second << 1 << (63 - 8 * skews).to(tl.uint64)
    half_kept = (4 * sizes).to(tl.uint64)
    return _reverse_bytes(word & (tl.full((), 1, tl.uint64) << half_kept << half_kept) - 1)


@triton.jit
def _reverse_bytes(word: tl.tensor) -> tl.tensor:
    reverse = tl.zeros_like(word)
    for place in tl.static_range(8):
        reverse |= (word >> 8 * place & 0xFF) << 56 - 8 * place
    return reverse


@triton.jit
def to_signed(word: tl.tensor, BITS: tl.constexpr) -> tl.tensor:
    """Flip the top one of `BITS` bits, so that signed order is the word's unsigned order."""
    return (word ^ tl.full((), 1 << (BITS - 1), tl.uint64)).to(tl.int64)


@triton.jit
def compare_spans(
    data_ptr: tl.tensor,
    starts: tl.tensor,
    sizes: tl.tensor,
    their_starts: tl.tensor,
    their_sizes: tl.tensor,
    depths: tl.tensor,
) -> tl.tuple:
    """How many bytes two spans share, given that they share `depths`; and the first one's sign."""
    limits = tl.minimum(sizes, their_sizes)
    agreed = tl.where(starts == their_starts, limits, depths)
    signs = (sizes > their_sizes).to(tl.int32) - (sizes < their_sizes).to(tl.int32)
    while any_of(agreed < limits):
        ours = load_word(data_ptr, starts + agreed, limits - agreed)
        theirs = load_word(data_ptr, their_starts + agreed, limits - agreed)
        agreed += libdevice.clz((ours ^ theirs).to(tl.int64)) >> 3
        signs = tl.where(ours == theirs, signs, tl.where(ours < theirs, -1, 1))
        limits = tl.where(ours == theirs, limits, agreed)
    return limits, signs
