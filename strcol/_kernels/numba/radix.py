"""Stable sorts of 64-bit words, which move a row number with each."""

import numpy as np

from strcol._kernels.cpu.interface import GOES_ON, Flags, Rows, Spans, Words
from strcol._kernels.numba.compiling import inlined, kernel
from strcol._kernels.numba.memory import AHEAD, Integers, leading_zeros, least, prefetch
from strcol._kernels.numba.reading import read_words, shared_bytes

# Up to this many words, counting the lesser ones for each is quicker than a radix pass.
_COUNTED_WORDS = 48
_MAX_DIGIT_BITS = 12

Scratch = tuple[Integers, Integers, Words, Rows, Rows]


def scratch(size: int) -> Scratch:
    """For `size` words: a digit for each, where each digit's words end, and room to move them."""
    ends = np.empty(1 << _MAX_DIGIT_BITS, np.uint32)
    return (
        np.empty(size, np.uint16),
        ends,
        np.empty(size, np.uint64),
        np.empty(size, np.int64),
        np.empty(size + 2, np.int64),
    )


@inlined
def _distribute(
    words: Words, rows: Rows, low: int, size: int, kinds: int, scratch: Scratch
) -> None:
    """A counting sort of `size` words from `low` on, by digits that are less than `kinds`."""
    digits, ends, spare_words, spare_rows, _ = scratch
    for digit in range(kinds):
        ends[digit] = 0
    for at in range(size):
        ends[digits[at]] += 1
        spare_words[at], spare_rows[at] = words[np.uint64(low + at)], rows[np.uint64(low + at)]
    start = low
    for digit in range(kinds):
        ends[digit], start = start, start + ends[digit]
    for at in range(size):
        to = ends[digits[at]]
        ends[digits[at]] = to + 1
        words[to], rows[to] = spare_words[at], spare_rows[at]


@kernel
def sort_ties(
    spans: Spans, flip: int, words: Words, rows: Rows, begins: Flags, scratch: Scratch
) -> None:
    """Split each tie by the leading bits in which its words differ, and its parts in turn.

    Given `spans`, a part whose words are equal reads the next, while its bytes are in the cache.
    """
    digits, ends, stack = scratch[0], scratch[1], scratch[4]
    top = done = fetched = 0
    while top or done < len(words):
        if top:
            top -= 2
            low, high = stack[top], stack[top + 1]
        else:
            low, done = done, done + 1
            while not begins[done]:
                done += 1
            high = done
            # Most ties are too small to run ahead within, so this runs ahead of them.
            ahead = least(high + AHEAD, len(spans.starts))
            for row in range(fetched if high - low < AHEAD else high, ahead):
                prefetch(spans.data, spans.starts[row])
                prefetch(spans.data, least(spans.starts[row] + 63, spans.stops[row]))
            fetched = ahead

        size = high - low
        while True:
            varying = np.uint64(0)
            for at in range(size):
                varying |= words[np.uint64(low + at)] ^ words[low]
            if varying or len(spans.starts) == 0 or (words[low] ^ flip) & 0xFF != GOES_ON:
                break
            skipped = shared_bytes(spans, rows, low, high)
            read_words(spans, rows, low, high, skipped, flip, words)
        if not varying:
            continue

        if size <= _COUNTED_WORDS:
            kinds = size
            for at in range(size):
                word, lesser = words[np.uint64(low + at)], 0
                for other in range(size):
                    lesser += words[np.uint64(low + other)] < word
                digits[at] = lesser
        else:
            bits = least(65 - leading_zeros(size), _MAX_DIGIT_BITS)
            kinds, alike = 1 << bits, leading_zeros(varying)
            for at in range(size):
                digits[at] = words[np.uint64(low + at)] << alike >> 64 - bits
        _distribute(words, rows, low, size, kinds, scratch)

        start = np.uint32(low)
        for digit in range(kinds):
            # Always written and only sometimes kept, since the CPU could not predict a branch.
            stack[np.uint64(top)], stack[np.uint64(top + 1)] = start, ends[digit]
            top += 2 * (ends[digit] - start > 1)
            start = ends[digit]
            begins[start] = True


@kernel
def spread(words: Words, rows: Rows, tree: Words, scratch: Scratch) -> None:
    """Sort by the leaf of `tree` that each word descends to."""
    digits, leaves = scratch[0], np.uint64(len(tree))
    for at in range(len(words)):
        node = np.uint64(1)
        while node < leaves:
            node = node + node + np.uint64(words[at] >= tree[node])
        digits[at] = node - leaves
    _distribute(words, rows, np.int64(0), len(words), len(tree), scratch)
