"""Packing the fixed-width keys that `reference.packing` draws."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from strcol._core import tuning
from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._kernels.triton.access import checked_sizes, load_rows, load_spans, load_word, to_signed
from strcol._kernels.triton.launching import asserting_kernel, blocks


@triton.jit
def load_key(
    data_ptr: tl.tensor,
    starts: tl.tensor,
    sizes: tl.tensor,
    valid: tl.tensor,
    depth: tl.tensor,
    tag_depth: tl.tensor,
    descending: tl.tensor,
    nulls_last: tl.tensor,
    WIDTH: tl.constexpr,
) -> tl.tensor:
    """`WIDTH` bytes of each key from `depth` on, as a uint64. Byte `tag_depth` is the length."""
    word = load_word(data_ptr, starts + depth, tl.minimum(sizes - depth, WIDTH)) >> 64 - 8 * WIDTH
    after_tag = depth + WIDTH - 1 - tag_depth
    if (after_tag >= 0) & (after_tag < WIDTH):
        word |= (sizes + 1).to(tl.uint64) << (8 * after_tag).to(tl.uint64)
    ones = tl.full((), 2 ** (8 * WIDTH) - 1, tl.uint64)
    is_flipped = tl.where(valid, descending != 0, nulls_last != 0)
    return tl.where(valid, word, 0) ^ tl.where(is_flipped, ones, 0)


@asserting_kernel
def _pack_kernel(
    offsets_ptr: tl.tensor,
    data_ptr: tl.tensor,
    mask_ptr: tl.tensor,
    mask_offset: tl.int64,
    capacity: tl.int64,
    max_bytes: tl.int64,
    rows_ptr: tl.tensor,
    count: tl.int64,
    first_word: tl.int64,
    tag_depth: tl.int64,
    descending: tl.int64,
    nulls_last: tl.int64,
    keys_ptr: tl.tensor,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    # Words share the grid's first axis with rows, since the second holds only 65,535 programs.
    per_word = tl.cdiv(count, BLOCK).to(tl.int32)
    word = (tl.program_id(0) // per_word).to(tl.int64)
    places = (tl.program_id(0) % per_word).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    live = places < count
    rows = load_rows(rows_ptr, places, live)
    starts, sizes, valid = load_spans(offsets_ptr, mask_ptr, mask_offset, rows, live)
    sizes = checked_sizes(starts, sizes, capacity, max_bytes)

    depth = 8 * (first_word + word)
    keys = load_key(data_ptr, starts, sizes, valid, depth, tag_depth, descending, nulls_last, WIDTH)
    keys = to_signed(keys, 8 * WIDTH).to(keys_ptr.dtype.element_ty)
    tl.store(keys_ptr + word * count + places, keys, live)


def pack(
    strings: Strings[Tensor],
    rows: Tensor | None,
    first_word: int,
    words: int,
    dtype: torch.dtype,
    tagged: bool,
    order: Order,
) -> Tensor:
    count, block = strings.rows if rows is None else rows.shape[0], tuning.GPU_BLOCK
    keys = strings.data.new_empty((words, count), dtype=dtype)
    last_byte = 8 * (first_word + words - 1) + dtype.itemsize - 1
    _pack_kernel.launch(
        words * blocks(count, block),
        strings.offsets, strings.data, strings.mask, strings.mask_offset,
        strings.data.shape[0], strings.max_bytes,
        rows, count, first_word, last_byte if tagged else -1,
        int(order.descending), int(order.nulls_last),
        keys,
        WIDTH=dtype.itemsize,
        BLOCK=block,
    )  # fmt: skip
    return keys
