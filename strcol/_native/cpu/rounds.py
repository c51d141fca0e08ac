"""One round of the byte sort, done in place on the permutation.

NumPy's vector sort is fast only on bare integers, so each row number takes its key on board:

    | the next bytes, squeezed | row number |

The row number makes the sort stable. Squeezing spells each byte as its rank among the values seen
in its place, so that eight letters or digits fit where only five raw bytes would.
"""

from __future__ import annotations

import numpy as np

from strcol._native.cpu.memory import Bytes, Integers, fetch_ahead, inlined, kernel, span, word_at

_RUN_ROWS = 16


@inlined
def _byte(word: np.uint64, place: int) -> np.uint64:
    return (word >> np.uint64(56 - 8 * place)) & np.uint64(255)


@kernel
def load_words(
    offsets: Integers,
    data: Bytes,
    positions: Integers,
    starts: Integers,
    stops: Integers,
    depths: Integers,
    low: int,
    high: int,
    descending: bool,
    words: Integers,
) -> Bytes:
    """Read eight bytes of each tied row. Returns which values occur in each of the eight places."""
    flip = np.uint64(-1 if descending else 0)
    seen = np.zeros((8, 256), np.uint8)
    for tie in range(len(starts)):
        depth = depths[tie]
        for at in range(max(starts[tie], low, 0), min(stops[tie], high)):
            fetch_ahead(offsets, data, positions, at, depth)
            start, stop = span(offsets, positions[at])
            word = words[at] = word_at(data, start + depth, stop) ^ flip
            for place in range(8):
                seen[place, _byte(word, place)] = 1
    return seen


def squeezing(seen: Bytes, row_bits: int) -> tuple[Integers, int]:
    """Return what each byte in each place adds to a key, and how many places fit in whole."""
    digits = np.cumsum(seen, axis=1, dtype=np.uint64) - seen
    table = np.zeros((8, 256), np.uint64)
    room, whole = 1 << (64 - row_bits), 0
    for place, values in enumerate(seen.sum(axis=1).tolist()):
        if values > room:
            table[place] = digits[place] * room // values
            break
        room //= values
        table[place] = digits[place] * room
        whole += 1
    return table << row_bits, whole


@kernel
def attach_keys(
    words: Integers,
    table: Integers,
    starts: Integers,
    stops: Integers,
    low: int,
    high: int,
    keyed: Integers,
) -> None:
    for tie in range(len(starts)):
        for at in range(max(starts[tie], low, 0), min(stops[tie], high)):
            word, key = words[at], keyed[at]
            for place in range(8):
                key += table[place, _byte(word, place)]
            keyed[at] = key


@kernel
def sort_short_spans(keyed: Integers, starts: Integers, stops: Integers, limit: int) -> None:
    """Merge-sort each span of under `limit` distinct integers, with no branch on their values."""
    buffers = np.empty((2, limit + 1), np.uint64)
    for tie in range(len(starts)):
        base, size = starts[tie], stops[tie] - starts[tie]
        if size >= limit:
            continue
        for low in range(0, size, _RUN_ROWS):
            high = min(low + _RUN_ROWS, size)
            for at in range(low, high):
                value, rank = keyed[np.uint64(base + at)], low
                for other in range(low, high):
                    rank += keyed[np.uint64(base + other)] < value
                buffers[0, np.uint64(rank)] = value
        side, run = 0, _RUN_ROWS
        while run < size:
            for low in range(0, size, 2 * run):
                middle, high = min(low + run, size), min(low + 2 * run, size)
                left, right = low, middle
                for to in range(low, high):
                    ours, theirs = buffers[side, np.uint64(left)], buffers[side, np.uint64(right)]
                    from_left = (right >= high) | ((left < middle) & (ours < theirs))
                    buffers[1 - side, np.uint64(to)] = ours if from_left else theirs
                    left += from_left
                    right += 1 - from_left
            side, run = 1 - side, 2 * run
        for at in range(size):
            keyed[base + at] = buffers[side, at]


@kernel
def detach_keys(
    keyed: Integers,
    row_bits: int,
    starts: Integers,
    stops: Integers,
    depths: Integers,
    low: int,
    high: int,
    found: Integers,
) -> int:
    """Leave bare row numbers, and list runs of equal keys in `found`. Returns how many."""
    shift = np.uint64(row_bits)
    row_mask = (np.uint64(1) << shift) - np.uint64(1)
    count = 0
    for tie in range(len(starts)):
        first, stop = max(starts[tie], low, 0), min(stops[tie], high)
        run_start = first
        for at in range(first, stop):
            value = keyed[at]
            keyed[at] = value & row_mask
            run_ends = at + 1 == stop or (value ^ keyed[at + 1]) >> shift != 0
            # Always written and only sometimes kept, since a branch here is a coin toss.
            found[0, count], found[1, count], found[2, count] = run_start, at + 1, depths[tie]
            count += run_ends & (at > run_start)
            run_start = at + 1 if run_ends else run_start
    return count
