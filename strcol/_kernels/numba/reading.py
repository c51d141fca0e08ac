"""Read the spans of one tie, `rows[low:high]`: what they share, and their next words."""

import numpy as np

from strcol._kernels.cpu.interface import COUNTED_MASKS, GOES_ON, WORD_BYTES, Rows, Spans, Words
from strcol._kernels.numba.compiling import inlined, kernel
from strcol._kernels.numba.memory import AHEAD, Bytes, leading_zeros, least, load, prefetch

# A last row can undo the reading of all the others, so this bounds what is wasted.
_MOST_SHARED = 512
# Fewer bytes do not repay reading every row twice.
_LEAST_SHARED = 4


@inlined
def word_at(data: Bytes, start: int, stop: int) -> np.uint64:
    count = np.uint64(least(stop - start, GOES_ON))
    return load(data, start) & COUNTED_MASKS[count] | count


@kernel
def shared_bytes(spans: Spans, rows: Rows, low: int, high: int) -> int:
    data, starts, stops = spans
    first = starts[rows[low]]
    shared = least(stops[rows[low]] - first, _MOST_SHARED)
    for at in range(low + 1, high):
        prefetch(data, starts[np.uint64(rows[np.uint64(least(at + AHEAD, high - 1))])])
        row = np.uint64(rows[np.uint64(at)])
        shared = least(shared, stops[row] - starts[row])
        for agreed in range(0, shared, 8):
            difference = load(data, starts[row] + agreed) ^ load(data, first + agreed)
            if difference:
                shared = least(shared, agreed + (leading_zeros(difference) >> 3))
                break
        if shared < _LEAST_SHARED:
            return 0
    return shared


@kernel
def read_words(
    spans: Spans, rows: Rows, low: int, high: int, skipped: int, flip: int, words: Words
) -> None:
    """Read a word from `skipped` bytes into each span, and move the span's start past it."""
    data, starts, stops = spans
    for at in range(low, high):
        prefetch(data, starts[np.uint64(rows[np.uint64(least(at + AHEAD, high - 1))])] + skipped)
        row = np.uint64(rows[np.uint64(at)])
        start = starts[row] + skipped
        words[np.uint64(at)] = word_at(data, start, stops[row]) ^ flip
        starts[row] = start + WORD_BYTES
