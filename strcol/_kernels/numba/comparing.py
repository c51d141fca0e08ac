"""Kernels that compare whole strings. They take no notice of nulls."""

import numpy as np

from strcol._kernels.cpu.interface import GOES_ON, WORD_BYTES, Flags, Rows
from strcol._kernels.numba.compiling import inlined, kernel
from strcol._kernels.numba.memory import AHEAD, Bytes, Integers, least, prefetch
from strcol._kernels.numba.reading import word_at


@inlined
def _span(offsets: Integers, row: int) -> tuple[np.int64, np.int64]:
    return np.int64(offsets[np.uint64(row)]), np.int64(offsets[np.uint64(row + 1)])


@inlined
def _compare(
    data: Bytes, ours: int, our_stop: int, other: Bytes, theirs: int, their_stop: int
) -> np.int64:
    while True:
        our_word, their_word = word_at(data, ours, our_stop), word_at(other, theirs, their_stop)
        if (our_word != their_word) | (our_word & 0xFF != GOES_ON):
            return np.int64(our_word > their_word) - np.int64(our_word < their_word)
        ours, theirs = ours + WORD_BYTES, theirs + WORD_BYTES


@kernel
def are_equal(offsets: Integers, data: Bytes, rows: Rows, others: Rows, equal: Flags) -> None:
    """`rows` rise, and `others` may be anywhere."""
    last = len(rows) - 1
    for at in range(len(rows)):
        # Two stages, since a row's bytes cannot be asked for until its offset has come.
        prefetch(offsets, others[least(at + 2 * AHEAD, last)])
        soon = others[least(at + AHEAD, last)]
        prefetch(data, offsets[soon])
        prefetch(data, offsets[soon + 1])
        ours, our_stop = _span(offsets, rows[at])
        theirs, their_stop = _span(offsets, others[at])
        equal[at] = _compare(data, ours, our_stop, data, theirs, their_stop) == 0


@kernel
def compare_to(offsets: Integers, data: Bytes, pivot: Bytes, size: int, signs: Integers) -> None:
    """-1, 0 or 1 as each row is less than `size` bytes of `pivot`, equal to them or greater."""
    their_word = word_at(pivot, np.int64(0), size)
    for at in range(len(signs)):
        start, stop = _span(offsets, at)
        word = word_at(data, start, stop)
        signs[at] = np.int64(word > their_word) - np.int64(word < their_word)
        if (word == their_word) & (word & 0xFF == GOES_ON):
            signs[at] = _compare(data, start, stop, pivot, np.int64(0), size)
