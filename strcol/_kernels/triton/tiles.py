"""A merge sort of packed keys, in fewer launches than one device-wide sort of one word takes."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._core.tuning import STATIC_MAX_BYTES
from strcol._kernels.triton.access import any_of, checked_sizes, load_spans, to_signed
from strcol._kernels.triton.launching import Kernel, asserting_kernel, blocks
from strcol._kernels.triton.packing import load_key

# The network sorts one uint64 a row: its tie's number, five bytes of its key, and its row number.
_ROUND_BYTES = tl.constexpr(5)
_ROW_BITS = tl.constexpr(12)  # So a tile has at most 4,096 rows.
_MAX_WORDS = tl.constexpr(STATIC_MAX_BYTES // 8 + 1)
_ROWS_PER_WARP = 64
_MAX_WARPS = 32
_WARP = 32


@triton.jit
def _previous(values: tl.tensor, TILE: tl.constexpr) -> tl.tensor:
    """Each lane's left neighbour. The first lane gets its own value."""
    return tl.gather(values, tl.maximum(tl.arange(0, TILE) - 1, 0), 0)


@asserting_kernel
def _sort_tiles_kernel(
    offsets_ptr: tl.tensor,
    data_ptr: tl.tensor,
    mask_ptr: tl.tensor,
    mask_offset: tl.int64,
    capacity: tl.int64,
    max_bytes: tl.int64,
    count: tl.int64,
    words: tl.int64,
    descending: tl.int64,
    nulls_last: tl.int64,
    records_ptr: tl.tensor,
    TILE: tl.constexpr,
) -> None:
    """Sort a tile by a few bytes at a time, first bytes first, for as long as any rows tie."""
    first, lanes = tl.program_id(0).to(tl.int64) * TILE, tl.arange(0, TILE)
    live = first + lanes < count
    starts, sizes, valid = load_spans(offsets_ptr, mask_ptr, mask_offset, first + lanes, live)
    sizes = checked_sizes(starts, sizes, capacity, max_bytes)

    rows, ties, depth = lanes, tl.zeros((TILE,), tl.int32), tl.zeros((), tl.int64)
    while depth <= max_bytes:
        digits = load_key(
            data_ptr, starts, sizes, valid, depth, max_bytes, descending, nulls_last, _ROUND_BYTES
        )
        keys = (ties.to(tl.uint64) << 8 * _ROUND_BYTES | digits) << _ROW_BITS | rows.to(tl.uint64)
        keys = tl.where(live, keys, tl.full((), 2**64 - 1, tl.uint64))
        previous = _previous(keys, TILE)
        if any_of(keys < previous):  # Not so within a shared prefix, or once ties are all equal.
            keys = tl.sort(keys)
            previous = _previous(keys, TILE)
            rows = (keys & TILE - 1).to(tl.int32)
            starts, sizes, valid = load_spans(
                offsets_ptr, mask_ptr, mask_offset, first + rows, live
            )
            sizes = checked_sizes(starts, sizes, capacity, max_bytes)
        begins_tie = keys >> _ROW_BITS != previous >> _ROW_BITS
        ties = tl.cumsum(begins_tie.to(tl.int32), 0)
        is_settled = not any_of(live & (lanes > 0) & ~begins_tie)
        depth = tl.where(is_settled, max_bytes + 1, depth + _ROUND_BYTES)

    word = tl.zeros((), tl.int64)
    while word < words:
        keys = load_key(
            data_ptr, starts, sizes, valid, 8 * word, 8 * words - 1, descending, nulls_last, 8
        )
        tl.store(records_ptr + word * count + first + lanes, to_signed(keys, 64), live)
        word += 1
    tl.store(records_ptr + words * count + first + lanes, first + rows, live)


def sort_tiles(strings: Strings[Tensor], words: int, order: Order, tile_rows: int) -> Tensor:
    count = strings.rows
    records = strings.data.new_empty((words + 1, count), dtype=torch.int64)
    _sort_tiles_kernel.launch(
        blocks(count, tile_rows),
        strings.offsets, strings.data, strings.mask, strings.mask_offset,
        strings.data.shape[0], strings.max_bytes, count, words,
        int(order.descending), int(order.nulls_last),
        records,
        warps=min(blocks(tile_rows, _ROWS_PER_WARP), _MAX_WARPS),
        TILE=tile_rows,
    )  # fmt: skip
    return records


@triton.jit
def _count_preceding(
    records_ptr: tl.tensor,
    count: tl.tensor,
    words: tl.tensor,
    tile: tl.tensor,
    ours: tl.tensor,
    low: tl.tensor,
) -> tl.tensor:
    """Binary-search the tile that starts at `low`, for the records that precede record `ours`."""
    high, our_heads = tl.minimum(low + tile, count.to(tl.int32)), tl.load(records_ptr + ours)
    last, step = low - 1, tile  # `last` is the last record that is known to precede ours.
    while step > 0:
        probes = last + step
        inside = probes < high
        heads = tl.load(records_ptr + probes, inside, other=0)
        precedes, tied = inside & (heads < our_heads), inside & (heads == our_heads)
        undecided, word = tied & (probes != ours), tl.full((), 1, tl.int64)
        while (word < words) & any_of(undecided):
            their_words = tl.load(records_ptr + word * count + probes, undecided, other=0)
            our_words = tl.load(records_ptr + word * count + ours, undecided, other=0)
            precedes |= their_words < our_words
            undecided &= their_words == our_words
            word += 1
        last = tl.where(precedes | (undecided & (probes < ours)), probes, last)
        step //= 2
    return last + 1 - low


@Kernel
def _merge_tiles_kernel(
    records_ptr: tl.tensor,
    count: tl.int64,
    words: tl.int64,
    tile_rows: tl.int64,
    first_kept: tl.int64,
    merged_ptr: tl.tensor,
    WAYS: tl.constexpr,
    ROWS: tl.constexpr,
) -> None:
    """A row's new place is the sum of what a binary search finds before it in each tile.

    Lanes run along rows, which are sorted, so that the probes of a warp fall close together.
    """
    first, tile = tl.program_id(0) * ROWS, tile_rows.to(tl.int32)
    last = tl.minimum(first + ROWS, count.to(tl.int32)) - 1
    planes = records_ptr + tl.minimum(tl.arange(0, _MAX_WORDS), words - 1) * count
    if (first // tile == last // tile) & ~any_of(tl.load(planes + first) != tl.load(planes + last)):
        # The rows all hold one value, as most do in a column of few, so one search serves them all.
        starts = (first // tile // WAYS * WAYS + tl.arange(0, WAYS)) * tile
        found = _count_preceding(records_ptr, count, words, tile, first + 0 * starts, starts)
        ahead = tl.sum(found, 0) + tl.arange(0, ROWS)
    else:
        searches = tl.arange(0, WAYS * ROWS)
        ours = tl.minimum(first + searches % ROWS, last)
        lows = (ours // tile // WAYS * WAYS + searches // ROWS) * tile
        counted = _count_preceding(records_ptr, count, words, tile, ours, lows)
        ahead = tl.sum(tl.reshape(counted, (WAYS, ROWS)), 0)

    sources = first + tl.arange(0, ROWS)
    places, live = sources // tile // WAYS * WAYS * tile + ahead, sources < count
    word = first_kept
    while word <= words:
        moved = tl.load(records_ptr + word * count + sources, live, other=0)
        tl.store(merged_ptr + (word - first_kept) * count + places, moved, live)
        word += 1


def merge_tiles(records: Tensor, tile_rows: int, ways: int) -> Tensor:
    planes, count = records.shape
    is_last = tile_rows * ways >= count
    merged = records.new_empty(count if is_last else (planes, count))
    words = planes - 1
    _merge_tiles_kernel.launch(
        blocks(count, _WARP),
        records, count, words, tile_rows, words if is_last else 0, merged,
        warps=1,  # Within one warp, asking whether any lane still ties needs no barrier.
        WAYS=ways,
        ROWS=_WARP,
    )  # fmt: skip
    return merged
