"""Choose rows and copy them: number, partition, measure, then move the bytes."""

from __future__ import annotations

import numpy as np

from strcol._native.cpu.compiling import kernel
from strcol._native.cpu.memory import AHEAD, Bytes, Integers, copy, is_valid, prefetch, span

_MOVE = 32
_CACHE_LINE = 64


@kernel
def measure(
    offsets: Integers,
    mask: Bytes,
    mask_offset: int,
    rows: Integers,
    starts: Integers,
    sizes: Integers,
    taken_mask: Bytes,
) -> int:
    """Find each selected row's start and size, and set its bit. Returns the total size."""
    total = 0
    for at in range(len(rows)):
        if at + 2 * AHEAD < len(rows):
            prefetch(offsets, rows[at + 2 * AHEAD])
        start, stop = span(offsets, rows[at])
        size = stop - start
        if len(mask):
            valid = int(is_valid(mask, mask_offset, rows[at]))
            taken_mask[at >> 3] |= valid << (at & 7)
            size *= valid
        starts[at], sizes[at] = start, size
        total += size
    return total


@kernel
def copy_rows(data: Bytes, starts: Integers, sizes: Integers, target: Bytes, base: int) -> None:
    """Fill `target` with the rows, and turn `sizes` into their end offsets, counted from `base`."""
    to = 0
    for at in range(len(starts)):
        if at + AHEAD < len(starts):
            upcoming, its_size = int(starts[at + AHEAD]), int(sizes[at + AHEAD])
            prefetch(data, upcoming)
            prefetch(data, upcoming + max(its_size, _MOVE) - 1)
            if its_size > _CACHE_LINE:
                prefetch(data, upcoming + _CACHE_LINE)
        start, size = int(starts[at]), int(sizes[at])
        # A fixed-size move is far cheaper than a call. The next rows overwrite its excess.
        if size <= _MOVE <= min(len(data) - start, len(target) - to):
            copy(target, to, data, start, _MOVE)
        elif _MOVE < size <= 2 * _MOVE:
            copy(target, to, data, start, _MOVE)
            copy(target, to + size - _MOVE, data, start + size - _MOVE, _MOVE)
        else:
            copy(target, to, data, start, size)
        to += size
        sizes[at] = base + to


@kernel
def count_up(numbers: Integers, first: int) -> None:
    for at in range(len(numbers)):
        numbers[at] = first + at


@kernel
def partition(first: Bytes, second: Bytes, positions: Integers, sizes: Integers) -> None:
    one = two = 0
    for row in range(len(first)):
        one += first[row] != 0
        two += (second[row] != 0) & (first[row] == 0)
    sizes[0], sizes[1] = one, two
    next_one, next_two, next_rest = 0, one, one + two
    for row in range(len(first)):
        in_one = int(first[row] != 0)
        in_two = int(second[row] != 0) & (1 - in_one)
        in_rest = 1 - in_one - in_two
        positions[np.uint64(in_one * next_one + in_two * next_two + in_rest * next_rest)] = row
        next_one += in_one
        next_two += in_two
        next_rest += in_rest
