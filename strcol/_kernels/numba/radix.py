"""Stable sorts of 64-bit words, which move a row number with each."""

import numpy as np

from strcol._kernels.cpu.interface import GOES_ON, Flags, Rows, Spans, Words
from strcol._kernels.numba.compiling import inlined, kernel
from strcol._kernels.numba.digits import COUNTED_WORDS, MAX_BITS, by_leading_bits, by_rank
from strcol._kernels.numba.memory import AHEAD, LANES, Integers, count_lesser, least, prefetch
from strcol._kernels.numba.reading import PIVOT_BYTES, read_beside_pivot, read_words, shared_bytes

Scratch = tuple[Integers, Integers, Words, Rows, Rows]


def scratch(size: int) -> Scratch:
    """For `size` words: a digit for each, where each digit's words end, and room to move them."""
    ends = np.empty(1 << MAX_BITS, np.uint32)
    return (
        np.empty(size, np.uint16),
        ends,
        np.empty(size + LANES, np.uint64),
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


@inlined
def _count_out(
    words: Words, rows: Rows, begins: Flags, low: int, size: int, top: int, scratch: Scratch
) -> int:
    """Put each word behind the lesser ones, and stack the ties. Returns the stack's new top."""
    placed, lesser, spare_words, spare_rows, stack = scratch
    for at in range(size):
        spare_words[at], spare_rows[at] = words[np.uint64(low + at)], rows[np.uint64(low + at)]
        placed[at] = 0
    count_lesser(spare_words, size, lesser)
    bottom = top
    for at in range(size):
        start, earlier = low + lesser[at], placed[lesser[at]]
        placed[lesser[at]] = earlier + 1
        to = np.uint64(start + earlier)
        words[to], rows[to] = spare_words[at], spare_rows[at]
        begins[np.uint64(start)] = True
        stack[np.uint64(top)] = start
        top += 2 * (earlier == 1)
    for at in range(bottom, top, 2):
        start = stack[np.uint64(at)]
        stack[np.uint64(at + 1)] = start + placed[np.uint64(start - low)]
    return top


@kernel
def sort_ties(
    spans: Spans, flip: int, words: Words, rows: Rows, begins: Flags, spared: int, scratch: Scratch
) -> None:
    """Split each tie by a digit of its words, and its parts in turn.

    Given `spans`, a part whose words are equal reads the next, while its bytes are in the cache.
    Ties of up to `spared` rows are left as they are, and a later call can go on with them.
    """
    digits, ends, spare_words, _, stack = scratch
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
            ahead = least(high + AHEAD, least(len(rows), len(spans.starts)))
            for at in range(fetched if high - low < AHEAD else high, ahead):
                row = np.uint64(rows[at])
                prefetch(spans.data, spans.starts[row])
                prefetch(spans.data, least(spans.starts[row] + 63, spans.stops[row]))
            fetched = ahead

        size = high - low
        if size <= spared:
            continue
        has_read = False
        while True:
            varying = np.uint64(0)
            for at in range(size):
                varying |= words[np.uint64(low + at)] ^ words[low]
            if varying or len(spans.starts) == 0 or (words[low] ^ flip) & 0xFF != GOES_ON:
                break
            middle = rows[(low + high) >> 1]
            if spans.stops[middle] - spans.starts[middle] > PIVOT_BYTES:
                read_beside_pivot(spans, rows, low, high, flip, words)
            else:
                # Most ties part at the next word, so only those that did not look further.
                skipped = shared_bytes(spans, rows, low, high) if has_read else 0
                read_words(spans, rows, low, high, skipped, flip, words)
            has_read = True
        if not varying:
            continue

        if size <= COUNTED_WORDS:
            top = _count_out(words, rows, begins, low, size, top, scratch)
            continue
        kinds = by_rank(words, low, size, digits, ends, spare_words)
        kinds = kinds or by_leading_bits(words, low, size, varying, digits)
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
    digits, width = scratch[0], 1
    for at in range(len(words)):
        digits[at] = 0
    # All words take each step together, so that none waits for its own last step.
    while width < len(tree):
        for at in range(len(words)):
            digits[at] = 2 * digits[at] + (words[at] >= tree[np.uint64(width + digits[at])])
        width *= 2
    _distribute(words, rows, np.int64(0), len(words), len(tree), scratch)
