"""Comparing strings of any length, and refining ties. Each lane finds its own tie by search."""

from functools import partial

import torch
import triton
import triton.language as tl
from torch import Tensor

from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._kernels.interface import ALL_EQUAL
from strcol._kernels.triton.access import (
    any_of,
    compare_spans,
    difference,
    lanes,
    load_spans,
    load_word,
    to_signed,
)
from strcol._kernels.triton.launching import Kernel


@Kernel
def _compare_kernel(
    offsets_ptr: tl.tensor,
    data_ptr: tl.tensor,
    mask_ptr: tl.tensor,
    mask_offset: tl.int64,
    left_ptr: tl.tensor,
    left_stride: tl.int64,
    right_ptr: tl.tensor,
    right_stride: tl.int64,
    direction: tl.int64,
    null_side: tl.int64,
    signs_ptr: tl.tensor,
    count: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
    places = lanes(BLOCK)
    live = places < count
    left = tl.load(left_ptr + places * left_stride, live, other=0)
    right = tl.load(right_ptr + places * right_stride, live, other=0)
    ours, our_sizes, our_valid = load_spans(offsets_ptr, mask_ptr, mask_offset, left, live)
    theirs, their_sizes, their_valid = load_spans(offsets_ptr, mask_ptr, mask_offset, right, live)
    signs = compare_spans(data_ptr, ours, our_sizes, theirs, their_sizes, tl.zeros_like(places))
    by_nulls = (their_valid.to(tl.int64) - our_valid.to(tl.int64)) * null_side
    signs = tl.where(our_valid & their_valid, signs * direction, by_nulls)
    tl.store(signs_ptr + places, signs.to(tl.int8), live)


def compare(strings: Strings[Tensor], left: Tensor, right: Tensor, order: Order) -> Tensor:
    signs = left.new_empty(len(left), dtype=torch.int8)
    offsets, data, mask, mask_offset, _ = strings
    _compare_kernel.launch_over(
        len(signs),
        offsets, data, mask, mask_offset,
        left, left.stride(0), right, right.stride(0),
        order.direction, order.null_side, signs,
    )  # fmt: skip
    return signs


@triton.jit
def _locate(ends_ptr: tl.tensor, ties: tl.tensor, places: tl.tensor) -> tl.tuple:
    """The tie that each place belongs to, and where it starts. Places past the end get the last."""
    tie = tl.zeros_like(places)
    span = ties.to(tl.int64)
    while span > 1:
        half = span // 2
        tie += tl.where(tl.load(ends_ptr + tie + half - 1) <= places, half, 0)
        span -= half
    return tie, tl.load(ends_ptr + tie - 1, tie > 0, other=0)


@triton.jit
def _spans_at(
    offsets_ptr: tl.tensor, rows_ptr: tl.tensor, places: tl.tensor, live: tl.tensor
) -> tl.tuple:
    rows = tl.load(rows_ptr + places, live, other=0)
    starts, sizes, _ = load_spans(offsets_ptr, None, 0, rows, live)
    return starts, sizes


@Kernel
def _common_prefixes_kernel(
    offsets_ptr: tl.tensor,
    data_ptr: tl.tensor,
    rows_ptr: tl.tensor,
    ends_ptr: tl.tensor,
    depths_ptr: tl.tensor,
    ties: tl.int64,
    shared_ptr: tl.tensor,
    count: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
    places = lanes(BLOCK)
    tie, first = _locate(ends_ptr, ties, places)
    depths = tl.load(depths_ptr + tie)
    # The minimum so far only spares work: a row cannot lower it by agreeing for longer.
    best = tl.load(shared_ptr + tie, volatile=True)
    live = (places < count) & (best > depths)
    ours, our_sizes = _spans_at(offsets_ptr, rows_ptr, places, live)
    theirs, their_sizes = _spans_at(offsets_ptr, rows_ptr, first, live)
    limits = tl.minimum(tl.minimum(our_sizes, their_sizes), best)
    agreed, signs = difference(data_ptr, ours, theirs, depths, limits)
    agreed = tl.where(signs != 0, agreed, tl.maximum(limits, depths))
    differs = (signs != 0) | (our_sizes != their_sizes)
    tl.atomic_min(shared_ptr + tie, agreed, live & differs & (agreed < best), sem="relaxed")


def common_prefixes(strings: Strings[Tensor], rows: Tensor, ends: Tensor, depths: Tensor) -> Tensor:
    shared = torch.full_like(depths, ALL_EQUAL)
    _common_prefixes_kernel.launch_over(
        len(rows), strings.offsets, strings.data, rows, ends, depths, len(ends), shared
    )
    return shared


@Kernel
def _pack_ties_kernel(
    offsets_ptr: tl.tensor,
    data_ptr: tl.tensor,
    rows_ptr: tl.tensor,
    ends_ptr: tl.tensor,
    depths_ptr: tl.tensor,
    ties: tl.int64,
    tie_bits: tl.int64,
    descending: tl.int64,
    keys_ptr: tl.tensor,
    count: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
    places = lanes(BLOCK)
    live = places < count
    tie, _ = _locate(ends_ptr, ties, places)
    depths = tl.load(depths_ptr + tie)
    starts, sizes = _spans_at(offsets_ptr, rows_ptr, places, live)
    word = load_word(data_ptr, starts + depths, sizes - depths, 8)
    word = tl.where(descending != 0, ~word.to(tl.int64), word.to(tl.int64)).to(tl.uint64)
    # Two shifts, because one by 64 is undefined.
    word = (tie << 1 << (63 - tie_bits)).to(tl.uint64) | (word >> tie_bits.to(tl.uint64))
    dtype = keys_ptr.dtype.element_ty
    keys = to_signed(word, 64) >> (64 - dtype.primitive_bitwidth)
    tl.store(keys_ptr + places, keys.to(dtype), live)


def pack_ties(
    strings: Strings[Tensor],
    rows: Tensor,
    ends: Tensor,
    depths: Tensor,
    tie_bits: int,
    dtype: torch.dtype,
    descending: bool,
) -> Tensor:
    keys = rows.new_empty(len(rows), dtype=dtype)
    offsets, data, ties = strings.offsets, strings.data, len(ends)
    _pack_ties_kernel.launch_over(
        len(rows), offsets, data, rows, ends, depths, ties, tie_bits, int(descending), keys
    )
    return keys


@Kernel
def _mark_runs_kernel(
    keys_ptr: tl.tensor, marks_ptr: tl.tensor, count: tl.int64, BLOCK: tl.constexpr
) -> None:
    places = lanes(BLOCK)
    live = places < count
    has_previous, has_next = live & (places > 0), places + 1 < count
    keys = tl.load(keys_ptr + places, live, other=0)
    as_previous = has_previous & (tl.load(keys_ptr + places - 1, has_previous, other=0) == keys)
    as_next = has_next & (tl.load(keys_ptr + places + 1, has_next, other=0) == keys)
    tl.store(marks_ptr + places, (as_previous ^ as_next).to(tl.uint8), live)


def mark_runs(keys: Tensor) -> Tensor:
    marks = keys.new_empty(len(keys), dtype=torch.uint8)
    _mark_runs_kernel.launch_over(len(keys), keys, marks)
    return marks.view(torch.bool)


@Kernel
def _sort_runs_kernel(
    offsets_ptr: tl.tensor,
    data_ptr: tl.tensor,
    rows_ptr: tl.tensor,
    ends_ptr: tl.tensor,
    depths_ptr: tl.tensor,
    ties: tl.int64,
    run: tl.int64,
    direction: tl.int64,
    sorted_ptr: tl.tensor,
    count: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
    """A row's place in its run is the number of rows there that precede it."""
    places = lanes(BLOCK)
    live = places < count
    tie, first = _locate(ends_ptr, ties, places)
    depths = tl.load(depths_ptr + tie)
    ours, our_sizes = _spans_at(offsets_ptr, rows_ptr, places, live)
    rivals = first + ((places - first) & -run)
    stops = tl.where(live, tl.minimum(rivals + run, tl.load(ends_ptr + tie)), 0)
    targets = rivals
    while any_of(rivals < stops):
        theirs, their_sizes = _spans_at(offsets_ptr, rows_ptr, rivals, rivals < stops)
        signs = compare_spans(data_ptr, theirs, their_sizes, ours, our_sizes, depths)
        is_earlier = (rivals < places).to(tl.int64)  # The earlier of two equal rows precedes.
        targets += ((rivals < stops) & (signs * direction < is_earlier)).to(tl.int64)
        rivals += 1
    tl.store(sorted_ptr + targets, tl.load(rows_ptr + places, live, other=0), live)


@Kernel
def _merge_runs_kernel(
    offsets_ptr: tl.tensor,
    data_ptr: tl.tensor,
    rows_ptr: tl.tensor,
    ends_ptr: tl.tensor,
    depths_ptr: tl.tensor,
    ties: tl.int64,
    run: tl.int64,
    direction: tl.int64,
    merged_ptr: tl.tensor,
    count: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
    """Each row searches the other run of its pair for the number of rows that precede it."""
    places = lanes(BLOCK)
    live = places < count
    tie, first = _locate(ends_ptr, ties, places)
    depths, end = tl.load(depths_ptr + tie), tl.load(ends_ptr + tie)
    ours, our_sizes = _spans_at(offsets_ptr, rows_ptr, places, live)
    run_start = (places - first) & -run  # `run` is a power of two.
    in_second = (run_start & run != 0).to(tl.int64)
    other = tl.minimum(first + (run_start ^ run), end)
    low, high = other, tl.where(live, tl.minimum(other + run, end), other)
    while any_of(low < high):
        searching, middle = low < high, (low + high) >> 1
        theirs, their_sizes = _spans_at(offsets_ptr, rows_ptr, middle, searching)
        signs = compare_spans(data_ptr, theirs, their_sizes, ours, our_sizes, depths)
        precedes = searching & (signs * direction < in_second)  # The first run wins ties.
        low, high = tl.where(precedes, middle + 1, low), tl.where(precedes, high, middle)
    rows = tl.load(rows_ptr + places, live, other=0)
    tl.store(merged_ptr + places - run * in_second + low - other, rows, live)


def _reorder_runs(
    kernel: Kernel,
    strings: Strings[Tensor],
    rows: Tensor,
    ends: Tensor,
    depths: Tensor,
    run: int,
    descending: bool,
) -> Tensor:
    reordered = torch.empty_like(rows)
    offsets, data, ties = strings.offsets, strings.data, len(ends)
    direction = Order(descending).direction
    kernel.launch_over(
        len(rows), offsets, data, rows, ends, depths, ties, run, direction, reordered
    )
    return reordered


sort_runs = partial(_reorder_runs, _sort_runs_kernel)
merge_runs = partial(_reorder_runs, _merge_runs_kernel)
