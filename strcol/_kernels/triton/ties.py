"""The three steps of a round. A lane holds one tied row, and finds its tie by search."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from strcol._core import tuning
from strcol._core.strings import INT32_MAX, Strings
from strcol._kernels.ties import KeyLayout, Ties
from strcol._kernels.triton.access import (
    any_of,
    compare_spans,
    lanes,
    load_rows,
    load_spans,
    load_word,
)
from strcol._kernels.triton.launching import Kernel

_INT32_MAX = tl.constexpr(INT32_MAX)


@triton.jit
def _locate(table_ptr: tl.tensor, ties: tl.tensor, numbers: tl.tensor) -> tl.tuple:
    """Each row's tie, and the numbers at which it starts and ends. Idle lanes get the last tie."""
    numbers = tl.minimum(numbers, _INT32_MAX).to(tl.int32)
    tie, span = tl.zeros_like(numbers), ties.to(tl.int32)
    while span > 1:
        half = span // 2
        tie += tl.where(_entry(table_ptr, tie + half - 1, 0) <= numbers, half, 0)
        span -= half
    first = tl.where(tie > 0, _entry(table_ptr, tl.maximum(tie - 1, 0), 0), 0)
    return tie, first, _entry(table_ptr, tie, 0)


@triton.jit
def _entry(table_ptr: tl.tensor, tie: tl.tensor, FIELD: tl.constexpr) -> tl.tensor:
    return tl.load(table_ptr + 3 * tie.to(tl.int64) + FIELD)


@triton.jit
def _low_bits(values: tl.tensor, bits: tl.tensor) -> tl.tensor:
    return values & (tl.full((), 1, tl.int64) << bits) - 1


@Kernel
def _pack_ties_kernel(
    offsets_ptr: tl.tensor,
    data_ptr: tl.tensor,
    positions_ptr: tl.tensor,
    table_ptr: tl.tensor,
    ties: tl.int64,
    shared_bits: tl.int64,
    byte_bits: tl.int64,
    whole_bytes: tl.int64,
    flipped: tl.int64,
    pivot: tl.int64,
    keys_ptr: tl.tensor,
    rows_ptr: tl.tensor,
    count: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
    numbers = lanes(BLOCK)
    live = numbers < count
    tie, first, end = _locate(table_ptr, ties, numbers)
    shift = _entry(table_ptr, tie, 1)
    rows = load_rows(positions_ptr, numbers + shift, live)
    starts, sizes, _ = load_spans(offsets_ptr, None, 0, rows, live)
    pivots = load_rows(positions_ptr, first + ((end - first) * pivot >> 32) + shift, live)
    pivot_starts, pivot_sizes, _ = load_spans(offsets_ptr, None, 0, pivots, live)
    depths = _entry(table_ptr, tie, 2).to(tl.int64)
    shared, signs = compare_spans(data_ptr, starts, sizes, pivot_starts, pivot_sizes, depths)

    head = _low_bits(tl.where(signs > 0, ~shared, shared), shared_bits + 1)
    word = load_word(data_ptr, starts + shared, sizes - shared)
    word = (word >> (64 - byte_bits).to(tl.uint64)).to(tl.int64)
    tail = _low_bits(word, byte_bits - 8 * whole_bytes)
    word += tl.maximum(tail, tl.minimum(sizes - shared, whole_bytes + 1)) - tail
    number = tie.to(tl.int64) << shared_bits + 1 + byte_bits & 2**63 - 1
    tl.store(keys_ptr + numbers, (number | head << byte_bits | word) ^ flipped, live)
    if rows_ptr is not None:
        tl.store(rows_ptr + numbers, rows.to(tl.int32), live)


def pack_ties(
    strings: Strings[Tensor], positions: Tensor | None, ties: Ties, layout: KeyLayout, pivot: int
) -> tuple[Tensor, Tensor | None]:
    table, total, count = ties
    keys = table.new_empty(count, dtype=torch.int64)
    rows = None if positions is None else table.new_empty(count)
    _pack_ties_kernel.launch_over(
        count, strings.offsets, strings.data, positions, table, total, *layout, pivot, keys, rows
    )
    return keys, rows


@Kernel
def _sort_small_ties_kernel(
    keys_ptr: tl.tensor,
    table_ptr: tl.tensor,
    ties: tl.int64,
    sorted_ptr: tl.tensor,
    moves_ptr: tl.tensor,
    count: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
    """A row's place in its tie is the number of rows there that precede it."""
    numbers = lanes(BLOCK)
    live = numbers < count
    _, first, end = _locate(table_ptr, ties, numbers)
    keys, rivals_ptr = tl.load(keys_ptr + numbers, live, other=0), keys_ptr + first
    target, tied, earlier = first, end - first, numbers.to(tl.int32) - first
    for rival in tl.range(tl.max(tied, 0), loop_unroll_factor=4):
        theirs = tl.load(rivals_ptr + rival, rival < tied, other=2**63 - 1)
        target += (theirs - (rival < earlier).to(tl.int64) < keys).to(tl.int32)
    tl.store(sorted_ptr + target, keys, live)
    tl.store(moves_ptr + target, numbers, live)


def sort_small_ties(keys: Tensor, ties: Ties) -> tuple[Tensor, Tensor]:
    in_order, moves = torch.empty_like(keys), torch.empty_like(keys)
    _sort_small_ties_kernel.launch_over(ties.rows, keys, ties.table, ties.total, in_order, moves)
    return in_order, moves


@triton.jit
def _run_sizes(
    keys_ptr: tl.tensor, keys: tl.tensor, numbers: tl.tensor, end: tl.tensor, begins: tl.tensor
) -> tl.tensor:
    """From each row that `begins` a run of equal keys, gallop past its end and then bisect."""
    last, step, is_galloping = numbers, begins.to(tl.int64), begins
    while any_of(step > 0):
        inside = (step > 0) & (last + step < end)
        is_equal = inside & (tl.load(keys_ptr + last + step, inside) == keys)
        last += tl.where(is_equal, step, 0)
        is_galloping &= is_equal
        step = tl.where(is_galloping, step << 1, step >> 1)
    return last + 1 - numbers


@triton.jit
def _add_ties(
    table_ptr: tl.tensor,
    added_ptr: tl.tensor,
    listed: tl.tensor,
    places: tl.tensor,
    sizes: tl.tensor,
    depths: tl.tensor,
    begins: tl.tensor,
) -> None:
    """Ties are counted in the top half of an int64 and rows below, so one atomic claims both."""
    claims = tl.where(begins, (1 << 32) + sizes, 0)
    claimed = tl.sum(claims, 0)
    if claimed > 0:
        through = listed + tl.atomic_add(added_ptr, claimed, sem="relaxed") + tl.cumsum(claims, 0)
        entry_ptr, ends = table_ptr + 3 * ((through >> 32) - 1), through.to(tl.int32)
        tl.store(entry_ptr, ends, begins)
        tl.store(entry_ptr + 1, (places + sizes - ends).to(tl.int32), begins)
        tl.store(entry_ptr + 2, depths, begins)


@Kernel
def _split_ties_kernel(
    keys_ptr: tl.tensor,
    moves_ptr: tl.tensor,
    rows_ptr: tl.tensor,
    table_ptr: tl.tensor,
    ties: tl.int64,
    shared_bits: tl.int64,
    byte_bits: tl.int64,
    whole_bytes: tl.int64,
    flipped: tl.int64,
    positions_ptr: tl.tensor,
    large_ptr: tl.tensor,
    small_ptr: tl.tensor,
    small_listed: tl.int64,
    small_rows: tl.int64,
    added_ptr: tl.tensor,
    count: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
    numbers = lanes(BLOCK)
    live = numbers < count
    tie, first, end = _locate(table_ptr, ties, numbers)
    places = numbers + _entry(table_ptr, tie, 1)
    rows = load_rows(rows_ptr, tl.load(moves_ptr + numbers, live, other=0), live)
    tl.store(positions_ptr + places, rows.to(tl.int64), live)

    keys = tl.load(keys_ptr + numbers, live, other=0)
    before = tl.load(keys_ptr + numbers - 1, live & (numbers > first), other=-1)
    after = tl.load(keys_ptr + numbers + 1, numbers + 1 < end, other=-1)
    goes_on = _low_bits(keys ^ flipped, byte_bits - 8 * whole_bytes) > whole_bytes
    begins = (before != keys) & (after == keys) & goes_on
    if any_of(begins):
        sizes = _run_sizes(keys_ptr, keys, numbers, end, begins)
        head = (keys ^ flipped) >> byte_bits
        shared = _low_bits(tl.where(head >> shared_bits & 1 != 0, ~head, head), shared_bits)
        depths = tl.minimum(shared + whole_bytes, _INT32_MAX).to(tl.int32)
        is_large = sizes > small_rows
        _add_ties(large_ptr, added_ptr, 0, places, sizes, depths, begins & is_large)
        _add_ties(small_ptr, added_ptr + 1, small_listed, places, sizes, depths, begins & ~is_large)


def split_ties(
    keys: Tensor,
    moves: Tensor,
    rows: Tensor | None,
    ties: Ties,
    layout: KeyLayout,
    positions: Tensor,
    small: Ties,
) -> tuple[Ties, Ties]:
    limit, listed = tuning.GPU_SMALL_TIE_ROWS, small.total << 32 | small.rows
    large, added = ties.room_for_parts(limit + 1), keys.new_zeros(2)
    _split_ties_kernel.launch_over(
        ties.rows,
        keys, moves, rows, ties.table, ties.total, *layout, positions,
        large.table, small.table, listed, limit, added,
    )  # fmt: skip
    more_large, more_small = added.tolist()
    return (
        Ties(large.table, *divmod(more_large, 2**32)),
        Ties(small.table, *divmod(listed + more_small, 2**32)),
    )
