"""Sort small ties completely, one at a time, while their rows are in the cache."""

import numpy as np

from strcol._kernels.interface import ALL_EQUAL
from strcol._kernels.numba.compare import common_prefix
from strcol._kernels.numba.compiling import inlined, kernel
from strcol._kernels.numba.memory import (
    Bytes,
    HostStrings,
    HostTies,
    Integers,
    compare,
    fetch_ahead,
    prefetch,
    span,
    word_at,
)

# The merge sorts start from runs of this many rows.
_RUN_ROWS = 16
_TIES_AHEAD = 6
# A split sorts on six bytes, above the row's place in the tie.
_SPLIT_BYTES = 6
_PLACE_BITS = np.uint64(64 - 8 * _SPLIT_BYTES)
_MAX_SPLIT_ROWS = 1 << 11

Scratch = tuple[Integers, Integers, Integers]


def scratch(largest: int) -> Scratch:
    """Working space for ties of up to `largest` rows: words, rows, and a stack of spans."""
    words = np.empty((2, _MAX_SPLIT_ROWS + 1), np.uint64)
    return words, np.empty(largest, np.int64), np.empty((_MAX_SPLIT_ROWS, 4), np.int64)


@kernel
def sort_ties(
    strings: HostStrings,
    positions: Integers,
    ties: HostTies,
    direction: int,
    max_splits: int,
    scratch: Scratch,
) -> None:
    """Split each tie by its next bytes, and sort the parts by comparison.

    A part is split until it has at most `_RUN_ROWS` rows, or has been split `max_splits` times.
    """
    offsets, data = strings.offsets, strings.data
    (starts, stops, depths), (words, spare, stack) = ties, scratch
    for tie in range(len(starts)):
        # Most ties are pairs, so these prefetches run ahead by ties rather than by rows.
        if tie + 2 * _TIES_AHEAD < len(starts):
            far, near = tie + 2 * _TIES_AHEAD, tie + _TIES_AHEAD
            for at in range(starts[far], min(stops[far], starts[far] + _RUN_ROWS)):
                prefetch(offsets, positions[at])
            for at in range(starts[near], min(stops[near], starts[near] + _RUN_ROWS)):
                prefetch(data, offsets[positions[at]] + depths[near])

        _push(stack, 0, starts[tie], stops[tie], depths[tie], 0)
        top = 1
        while top:
            top -= 1
            low, high, depth, splits = stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3]
            if high - low > 3:
                depth = common_prefix(offsets, data, positions, positions[low], low, high, depth)
            if depth == ALL_EQUAL:
                continue
            if not _RUN_ROWS < high - low <= _MAX_SPLIT_ROWS or splits >= max_splits:
                _sort_rows(offsets, data, positions[low:high], depth, direction, words[0], spare)
                continue
            side = _split(offsets, data, positions, low, high, depth, direction, words, spare)
            keys, first = words[side], 0
            for at in range(1, high - low + 1):
                if at == high - low or (keys[at] ^ keys[first]) >> _PLACE_BITS:
                    _push(stack, top, low + first, low + at, depth + _SPLIT_BYTES, splits + 1)
                    top += at - first > 1
                    first = at


@inlined
def _push(stack: Integers, top: int, low: int, high: int, depth: int, splits: int) -> None:
    stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3] = low, high, depth, splits


@inlined
def _word(offsets: Integers, data: Bytes, row: int, depth: int, direction: int) -> np.uint64:
    start, stop = span(offsets, row)
    return word_at(data, start + depth, stop) ^ np.uint64(direction >> 1)


@inlined
def _split(
    offsets: Integers,
    data: Bytes,
    positions: Integers,
    low: int,
    high: int,
    depth: int,
    direction: int,
    words: Integers,
    spare: Integers,
) -> int:
    """Sort `positions[low:high]` by the bytes at `depth`. Returns which of `words` has the keys."""
    for place in range(high - low):
        fetch_ahead(offsets, data, positions, low + place, depth)
        spare[place] = positions[low + place]
        word = _word(offsets, data, spare[place], depth, direction)
        words[0, place] = word >> _PLACE_BITS << _PLACE_BITS | np.uint64(place)
    side = _sort_integers(words, high - low)
    for place in range(high - low):
        positions[low + place] = spare[words[side, place] & ~(~np.uint64(0) << _PLACE_BITS)]
    return side


@inlined
def _sort_integers(words: Integers, size: int) -> int:
    """Merge-sort the distinct `words[0]` with no branches. Returns which of `words` has them."""
    source, target, side = words[0], words[1], 1
    for low in range(0, size, _RUN_ROWS):
        high = min(low + _RUN_ROWS, size)
        for at in range(low, high):
            value, rank = source[np.uint64(at)], low
            for other in range(low, high):
                rank += source[np.uint64(other)] < value
            target[np.uint64(rank)] = value
    run = _RUN_ROWS
    while run < size:
        source, target, side = target, source, 1 - side
        for low in range(0, size, 2 * run):
            middle, high = min(low + run, size), min(low + 2 * run, size)
            left, right = low, middle
            for to in range(low, high):
                ours, theirs = source[np.uint64(left)], source[np.uint64(right)]
                from_left = (right >= high) | ((left < middle) & (ours < theirs))
                target[np.uint64(to)] = ours if from_left else theirs
                left += from_left
                right += 1 - from_left
        run *= 2
    return side


@inlined
def _sort_rows(
    offsets: Integers,
    data: Bytes,
    rows: Integers,
    depth: int,
    direction: int,
    words: Integers,
    spare: Integers,
) -> None:
    """A stable merge sort by comparison. Its first runs are sorted on a cached word of each row."""
    for low in range(0, len(rows), _RUN_ROWS):
        for count in range(min(_RUN_ROWS, len(rows) - low)):
            row, at = rows[low + count], count
            word = _word(offsets, data, row, depth, direction)
            while at > 0 and word <= words[at - 1]:
                other = rows[low + at - 1]
                tied = word == words[at - 1]
                if tied and direction * compare(offsets, data, row, other, depth + 8) >= 0:
                    break
                words[at], rows[low + at] = words[at - 1], other
                at -= 1
            words[at], rows[low + at] = word, row

    run = _RUN_ROWS
    while run < len(rows):
        for low in range(0, len(rows) - run, 2 * run):
            for at in range(run):
                spare[at] = rows[low + at]
            left, right, high = 0, low + run, min(low + 2 * run, len(rows))
            while left < run:
                from_right = right < high and (
                    direction * compare(offsets, data, rows[right], spare[left], depth) < 0
                )
                rows[left + right - run] = rows[right] if from_right else spare[left]
                left += not from_right
                right += from_right
        run *= 2
