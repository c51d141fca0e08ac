"""An exact dictionary: claim slots, then match each row with its slot's owner."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from strcol._core.strings import Strings
from strcol._kernels.reference.dictionary import ABSENT, HASHED_BYTES, MULTIPLIER
from strcol._kernels.triton.access import (
    any_of,
    compare_spans,
    lanes,
    load_rows,
    load_spans,
    load_word,
)
from strcol._kernels.triton.launching import Kernel

_HASHED_BYTES = tl.constexpr(HASHED_BYTES)
_MULTIPLIER = tl.constexpr(MULTIPLIER)
_ABSENT = tl.constexpr(ABSENT)


@triton.jit
def _mix(state: tl.tensor, word: tl.tensor) -> tl.tensor:
    state = (state ^ word.to(tl.int64)) * _MULTIPLIER
    return state ^ (state >> 32)


@triton.jit
def _hash(
    data_ptr: tl.tensor,
    starts: tl.tensor,
    sizes: tl.tensor,
    valid: tl.tensor,
    slots: tl.tensor,
    seed: tl.tensor,
) -> tl.tensor:
    state = _mix(tl.where(valid, sizes, -1), seed.to(tl.int64) << 40)
    skipped = tl.maximum(sizes - 8, 0)
    state = _mix(state, load_word(data_ptr, starts + skipped, sizes - skipped))
    depth, limits = tl.zeros((), tl.int64), tl.minimum(skipped, _HASHED_BYTES)
    while any_of(depth < limits):
        word = load_word(data_ptr, starts + depth, sizes - depth)
        state = tl.where(depth < limits, _mix(state, word), state)
        depth += 8
    return (state * _MULTIPLIER >> 40) & (slots - 1)


@triton.jit
def _lower(pointers: tl.tensor, values: tl.tensor, live: tl.tensor) -> None:
    """Reading first spares nearly all the atomics, which would queue on a few addresses."""
    is_lower = live & (values < tl.load(pointers, volatile=True))
    tl.atomic_min(pointers, values, is_lower, sem="relaxed")


@Kernel
def _claim_kernel(
    offsets_ptr: tl.tensor,
    data_ptr: tl.tensor,
    mask_ptr: tl.tensor,
    mask_offset: tl.int64,
    rows_ptr: tl.tensor,
    owners_ptr: tl.tensor,
    slots: tl.int64,
    seed: tl.int64,
    count: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
    places = lanes(BLOCK)
    live = places < count
    rows = load_rows(rows_ptr, places, live)
    starts, sizes, valid = load_spans(offsets_ptr, mask_ptr, mask_offset, rows, live)
    _lower(owners_ptr + _hash(data_ptr, starts, sizes, valid, slots, seed), rows, live)


def claim_slots(strings: Strings[Tensor], rows: Tensor, slots: int, seed: int) -> Tensor:
    owners = rows.new_full((slots,), ABSENT)
    offsets, data, mask, mask_offset, _ = strings
    _claim_kernel.launch_over(
        len(rows), offsets, data, mask, mask_offset, rows, owners, slots, seed
    )
    return owners


@Kernel
def _match_kernel(
    offsets_ptr: tl.tensor,
    data_ptr: tl.tensor,
    mask_ptr: tl.tensor,
    mask_offset: tl.int64,
    rows_ptr: tl.tensor,
    owners_ptr: tl.tensor,
    slots: tl.int64,
    seed: tl.int64,
    codes_ptr: tl.tensor,
    count: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
    places = lanes(BLOCK)
    live = places < count
    rows = load_rows(rows_ptr, places, live)
    ours, sizes, valid = load_spans(offsets_ptr, mask_ptr, mask_offset, rows, live)
    slot = _hash(data_ptr, ours, sizes, valid, slots, seed)
    owners = tl.load(owners_ptr + slot)
    claimed = live & (owners != _ABSENT)
    owners = tl.where(claimed, owners, 0)
    theirs, their_sizes, their_valid = load_spans(
        offsets_ptr, mask_ptr, mask_offset, owners, claimed
    )
    _, signs = compare_spans(data_ptr, ours, sizes, theirs, their_sizes, tl.zeros_like(sizes))
    is_equal = claimed & (valid == their_valid) & (signs == 0)
    tl.store(codes_ptr + places, tl.where(is_equal, slot, -1).to(tl.int32), live)


def match_slots(strings: Strings[Tensor], rows: Tensor | None, owners: Tensor, seed: int) -> Tensor:
    codes = owners.new_empty(strings.rows if rows is None else len(rows), dtype=torch.int32)
    offsets, data, mask, mask_offset, _ = strings
    _match_kernel.launch_over(
        len(codes), offsets, data, mask, mask_offset, rows, owners, len(owners), seed, codes
    )
    return codes


@Kernel
def _first_places_kernel(
    codes_ptr: tl.tensor,
    backwards: tl.int64,
    places_ptr: tl.tensor,
    count: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
    places = lanes(BLOCK)
    live = places < count
    codes = tl.load(codes_ptr + tl.where(backwards != 0, count - 1 - places, places), live, other=0)
    _lower(places_ptr + codes, places, live)


def first_places(codes: Tensor, size: int, backwards: bool) -> Tensor:
    places = codes.new_full((size,), ABSENT, dtype=torch.int64)
    _first_places_kernel.launch_over(len(codes), codes, int(backwards), places)
    return places
