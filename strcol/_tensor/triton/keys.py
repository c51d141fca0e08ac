"""Packing keys, and sorting a small column by counting rather than by a device-wide sort."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from strcol import _tuning
from strcol._keys import Order
from strcol._native.strings import Strings
from strcol._tensor.triton.access import (
    checked_sizes,
    lanes,
    load_rows,
    load_spans,
    load_word,
    to_signed,
)
from strcol._tensor.triton.launching import asserting_kernel, blocks, column, kernel, launch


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
    tagged_word: tl.int64,
    descending: tl.int64,
    null_key: tl.int64,
    keys_ptr: tl.tensor,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    places = lanes(BLOCK)
    live = places < count
    rows = load_rows(rows_ptr, places, live)
    starts, sizes, valid = load_spans(offsets_ptr, mask_ptr, mask_offset, rows, live)
    sizes = checked_sizes(starts, sizes, capacity, max_bytes)

    plane = tl.program_id(1).to(tl.int64)
    depth = 8 * (first_word + plane)
    word = load_word(data_ptr, starts + depth, sizes - depth, WIDTH)
    word |= tl.where(first_word + plane == tagged_word, sizes + 1, 0).to(tl.uint64)
    keys = to_signed(word, 8 * WIDTH)
    keys = tl.where(valid, tl.where(descending != 0, ~keys, keys), null_key)
    tl.store(keys_ptr + plane * count + places, keys.to(keys_ptr.dtype.element_ty), live)


def pack(
    strings: Strings[Tensor],
    rows: Tensor | None,
    first_word: int,
    words: int,
    dtype: torch.dtype,
    tagged: bool,
    order: Order,
) -> Tensor:
    count, block = strings.rows if rows is None else len(rows), _tuning.GPU_BLOCK
    keys = strings.data.new_empty((words, count), dtype=dtype)
    null_key = torch.iinfo(dtype).max if order.nulls_last else torch.iinfo(dtype).min
    launch(
        _pack_kernel,
        (blocks(count, block), words),
        *column(strings),
        len(strings.data),
        strings.max_bytes,
        rows,
        count,
        first_word,
        first_word + words - 1 if tagged else -1,
        int(order.descending),
        null_key,
        keys,
        WIDTH=dtype.itemsize,
        BLOCK=block,
    )
    return keys


@triton.jit
def _precedes(
    keys_ptr: tl.tensor,
    count: tl.tensor,
    words: tl.tensor,
    theirs: tl.tensor,
    their_live: tl.tensor,
    ours: tl.tensor,
) -> tl.tensor:
    """Whether the keys at `theirs` precede those at `ours`, with ties settled by place."""
    before = theirs < ours
    plane = words.to(tl.int64) * count
    while plane > 0:
        plane -= count
        their_words = tl.load(keys_ptr + plane + theirs, their_live, other=0)
        our_words = tl.load(keys_ptr + plane + ours, ours < count, other=0)
        before = (their_words < our_words) | ((their_words == our_words) & before)
    return before & their_live


@kernel
def _sort_tiles_kernel(
    keys_ptr: tl.tensor,
    count: tl.int64,
    words: tl.int64,
    sorted_ptr: tl.tensor,
    rows_ptr: tl.tensor,
    TILE: tl.constexpr,
    ROWS: tl.constexpr,
    RIVALS: tl.constexpr,
) -> None:
    """A row's place in its tile is the number of rows there that precede it."""
    rows = lanes(ROWS)
    tile_start = tl.program_id(0).to(tl.int64) * ROWS // TILE * TILE
    tile_stop = tl.minimum(tile_start + TILE, count)
    ahead = tl.zeros((RIVALS, ROWS), tl.int32)
    first = tile_start
    while first < tile_stop:
        rivals = (first + tl.arange(0, RIVALS))[:, None]
        before = _precedes(keys_ptr, count, words, rivals, rivals < tile_stop, rows[None, :])
        ahead += before.to(tl.int32)
        first += RIVALS

    live = rows < count
    places = tile_start + tl.sum(ahead, 0)
    tl.store(rows_ptr + places, rows, live)
    plane = words.to(tl.int64) * count
    while plane > 0:
        plane -= count
        tl.store(sorted_ptr + plane + places, tl.load(keys_ptr + plane + rows, live, other=0), live)


def sort_tiles(keys: Tensor, tile_rows: int) -> tuple[Tensor, Tensor]:
    words, count = keys.shape
    in_order, rows = torch.empty_like(keys), keys.new_empty(count)
    # Few rows a program, so that even a small column gives every multiprocessor work.
    each = min(_tuning.GPU_BLOCK // 8, tile_rows)
    shape = {"TILE": tile_rows, "ROWS": each, "RIVALS": min(_tuning.GPU_BLOCK // 8, tile_rows)}
    launch(_sort_tiles_kernel, (blocks(count, each),), keys, count, words, in_order, rows, **shape)
    return in_order, rows


@kernel
def _merge_tiles_kernel(
    keys_ptr: tl.tensor,
    count: tl.int64,
    words: tl.int64,
    rows_ptr: tl.tensor,
    positions_ptr: tl.tensor,
    TILE: tl.constexpr,
    ROWS: tl.constexpr,
    TILES: tl.constexpr,
) -> None:
    """A row's final place is the sum, over all tiles, of what a binary search finds before it."""
    places = lanes(ROWS)
    ranks = tl.zeros((ROWS,), tl.int64)
    first = tl.zeros((), tl.int64)
    while first < count:
        tile_starts = (first + tl.arange(0, TILES) * TILE)[:, None]
        ahead = tl.zeros((TILES, ROWS), tl.int32)
        step = tl.full((), TILE, tl.int32)
        while step > 0:
            probes = tile_starts + (ahead + step - 1)
            inside = (ahead + step <= TILE) & (probes < count)
            before = _precedes(keys_ptr, count, words, probes, inside, places[None, :])
            ahead += tl.where(before, step, 0)
            step //= 2
        ranks += tl.sum(ahead, 0)
        first += TILES * TILE
    live = places < count
    tl.store(positions_ptr + ranks, tl.load(rows_ptr + places, live, other=0), live)


def merge_tiles(keys: Tensor, rows: Tensor, tile_rows: int) -> Tensor:
    words, count = keys.shape
    positions, each = torch.empty_like(rows), _tuning.GPU_BLOCK // 8
    shape = {"TILE": tile_rows, "ROWS": each, "TILES": 16}
    launch(
        _merge_tiles_kernel, (blocks(count, each),), keys, count, words, rows, positions, **shape
    )
    return positions
