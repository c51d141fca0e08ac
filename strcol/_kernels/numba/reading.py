"""Read the spans of one tie, `rows[low:high]`: what they share, and their next words."""

import numpy as np

from strcol._core.strings import WORD_MASKS
from strcol._kernels.cpu.interface import GOES_ON, WORD_BYTES, Rows, Spans, Words
from strcol._kernels.numba.compiling import inlined, kernel
from strcol._kernels.numba.memory import (
    AHEAD,
    Bytes,
    Integers,
    leading_zeros,
    least,
    load,
    prefetch,
)

# A last row can undo the reading of all the others, so this bounds what is wasted.
_MOST_SHARED = 512
# Fewer bytes do not repay reading every row twice.
_LEAST_SHARED = 4
# As many as a byte can count, on either side of a pivot.
PIVOT_BYTES = 127
# Entry n keeps the bytes of a word whose count is n.
_COUNTED_MASKS = np.minimum(WORD_MASKS, WORD_MASKS[WORD_BYTES])


@inlined
def word_at(data: Bytes, start: int, stop: int) -> np.uint64:
    count = np.uint64(least(stop - start, GOES_ON))
    return load(data, start) & _COUNTED_MASKS[count] | count


@inlined
def _common_bytes(data: Bytes, start: int, other: int, most: int) -> int:
    for agreed in range(0, most, 8):
        difference = load(data, start + agreed) ^ load(data, other + agreed)
        if difference:
            return least(most, agreed + (leading_zeros(difference) >> 3))
    return most


@kernel
def locate(offsets: Integers, rows: Rows, starts: Rows, stops: Rows) -> None:
    """Add each row's offset to `starts`, and write its end to `stops`."""
    last = len(rows) - 1
    for at in range(len(rows)):
        prefetch(offsets, rows[least(at + 2 * AHEAD, last)])
        starts[at] += offsets[np.uint64(rows[at])]
        stops[at] = offsets[np.uint64(rows[at] + 1)]


@kernel
def shared_bytes(spans: Spans, rows: Rows, low: int, high: int) -> int:
    data, starts, stops = spans
    first = starts[rows[low]]
    shared = least(stops[rows[low]] - first, _MOST_SHARED)
    for at in range(low + 1, high):
        prefetch(data, starts[np.uint64(rows[np.uint64(least(at + AHEAD, high - 1))])])
        row = np.uint64(rows[np.uint64(at)])
        shared = _common_bytes(data, starts[row], first, least(shared, stops[row] - starts[row]))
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
        # The next cache line too, since the small ties that come of this one cannot run ahead.
        soon = np.uint64(rows[np.uint64(least(at + AHEAD, high - 1))])
        prefetch(data, starts[soon] + skipped)
        prefetch(data, least(starts[soon] + skipped + 63, stops[soon]))
        row = np.uint64(rows[np.uint64(at)])
        start = starts[row] + skipped
        words[np.uint64(at)] = word_at(data, start, stops[row]) ^ flip
        starts[row] = start + WORD_BYTES


@kernel
def read_beside_pivot(
    spans: Spans, rows: Rows, low: int, high: int, flip: int, words: Words
) -> None:
    """As `read_words`, but each row skips what it shares with one of them, the pivot.

    The word's first byte says how much that was. Of rows before the pivot, those that share more
    come later; of rows after it, earlier. So long rows are soon told apart wherever they differ.
    """
    data, starts, stops = spans
    pivot = rows[(low + high) >> 1]
    theirs, their_stop = starts[pivot], stops[pivot]
    for at in range(low, high):
        soon = starts[rows[least(at + AHEAD // 4, high - 1)]]
        for line in range(0, PIVOT_BYTES + 64, 64):
            prefetch(data, soon + line)
        start, stop = starts[rows[at]], stops[rows[at]]
        most = least(least(stop - start, their_stop - theirs), PIVOT_BYTES)
        shared = _common_bytes(data, start, theirs, most)
        start += shared
        word, their_word = word_at(data, start, stop), word_at(data, theirs + shared, their_stop)
        side = np.int64(word > their_word) - np.int64(word < their_word)
        place = np.uint64(PIVOT_BYTES + 1 + side * (PIVOT_BYTES - shared))
        count = np.uint64(stop - start if stop - start < WORD_BYTES else GOES_ON)
        words[at] = (place << 56 | word >> 16 << 8 | count) ^ flip
        starts[rows[at]] = start + WORD_BYTES - 1
