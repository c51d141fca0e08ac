"""Kernels that compare whole strings."""

from __future__ import annotations

import numpy as np

from strcol._native.cpu.memory import (
    Bytes,
    Integers,
    compare,
    fetch_ahead,
    inlined,
    is_valid,
    kernel,
    load,
    memcmp,
    prefetch,
    span,
    word_at,
)
from strcol._native.kernels import ALL_EQUAL

_RUN_ROWS = 32
_TIES_AHEAD = 6


@kernel
def compare_rows(
    offsets: Integers,
    data: Bytes,
    mask: Bytes,
    mask_offset: int,
    rows: Integers,
    first_row: int,
    pivot: int,
    direction: int,
    null_side: int,
    signs: Integers,
) -> None:
    """Compare each of `rows` with the next; with no `rows`, consecutive rows with `pivot`."""
    for at in range(len(signs)):
        left, right = first_row + at, pivot
        if len(rows):
            fetch_ahead(offsets, data, rows, at, 0)
            left, right = rows[at], rows[at + 1]
        left_valid, right_valid = (
            is_valid(mask, mask_offset, left),
            is_valid(mask, mask_offset, right),
        )
        if left_valid and right_valid:
            signs[at] = direction * compare(offsets, data, left, right, 0)
        else:
            signs[at] = null_side * (int(right_valid) - int(left_valid))


@inlined
def _first_difference(data: Bytes, left: int, right: int, depth: int, limit: int) -> int:
    while depth + 8 <= limit and load(data, left + depth) == load(data, right + depth):
        depth += 8
    while depth < limit and data[left + depth] == data[right + depth]:
        depth += 1
    return depth


@kernel
def common_prefixes(
    offsets: Integers,
    data: Bytes,
    positions: Integers,
    starts: Integers,
    stops: Integers,
    depths: Integers,
    low: int,
    high: int,
    shared: Integers,
) -> None:
    """Compare the rows at `positions[low:high]` with the first row of their tie."""
    for tie in range(len(starts)):
        depth, best = depths[tie], ALL_EQUAL
        first, first_stop = span(offsets, positions[starts[tie]])
        for at in range(max(starts[tie] + 1, low), min(stops[tie], high)):
            fetch_ahead(offsets, data, positions, at, depth)
            start, stop = span(offsets, positions[at])
            limit = min(stop - start, first_stop - first, best)
            if (
                limit - depth > 64
                and memcmp(data, first + depth, start + depth, limit - depth) == 0
            ):
                agreed = limit
            else:
                agreed = _first_difference(data, first, start, depth, limit)
            if agreed < limit or stop - start != first_stop - first:
                best = min(best, agreed)
                if best == depth:
                    break
        shared[tie] = best


@kernel
def _merge_runs(offsets: Integers, data: Bytes, rows: Integers, depth: int, direction: int) -> None:
    spare = np.empty(len(rows), np.int64)
    run = _RUN_ROWS
    while run < len(rows):
        for low in range(0, len(rows) - run, 2 * run):
            for at in range(run):
                spare[at] = rows[low + at]
            left, right, high = 0, low + run, min(low + 2 * run, len(rows))
            while left < run:
                to = left + right - run
                if (
                    right < high
                    and direction * compare(offsets, data, rows[right], spare[left], depth) < 0
                ):
                    rows[to] = rows[right]
                    right += 1
                else:
                    rows[to] = spare[left]
                    left += 1
        run *= 2


@kernel
def sort_ties(
    offsets: Integers,
    data: Bytes,
    positions: Integers,
    starts: Integers,
    stops: Integers,
    depths: Integers,
    direction: int,
) -> None:
    """A stable merge sort of each tie. Its first runs are sorted on a cached word of each row."""
    flip = np.uint64(0 if direction > 0 else -1)
    words = np.empty(_RUN_ROWS, np.uint64)
    for tie in range(len(starts)):
        # Most ties are pairs, so the prefetches run ahead by ties rather than by rows.
        if tie + 2 * _TIES_AHEAD < len(starts):
            far, near = tie + 2 * _TIES_AHEAD, tie + _TIES_AHEAD
            for at in range(starts[far], min(stops[far], starts[far] + _RUN_ROWS)):
                prefetch(offsets, positions[at])
            for at in range(starts[near], min(stops[near], starts[near] + _RUN_ROWS)):
                prefetch(data, offsets[positions[at]] + depths[near])

        depth = depths[tie]
        for low in range(starts[tie], stops[tie], _RUN_ROWS):
            for count in range(min(_RUN_ROWS, stops[tie] - low)):
                row = positions[low + count]
                start, stop = span(offsets, row)
                word = word_at(data, start + depth, stop) ^ flip
                at = count
                while at > 0 and word <= words[at - 1]:
                    other = positions[low + at - 1]
                    if (
                        word == words[at - 1]
                        and direction * compare(offsets, data, row, other, depth + 8) >= 0
                    ):
                        break
                    words[at], positions[low + at] = words[at - 1], other
                    at -= 1
                words[at], positions[low + at] = word, row
        if stops[tie] - starts[tie] > _RUN_ROWS:
            _merge_runs(offsets, data, positions[starts[tie] : stops[tie]], depth, direction)
