"""Kernels that compare whole strings. They take no notice of nulls."""

import numpy as np

from strcol._kernels.cpu.interface import GOES_ON, WORD_BYTES, Flags, Rows
from strcol._kernels.numba.compiling import inlined, kernel
from strcol._kernels.numba.memory import AHEAD, Bytes, Integers, least, prefetch
from strcol._kernels.numba.reading import word_at


@inlined
def _compare(offsets: Integers, data: Bytes, row: int, other: int) -> np.int64:
    ours, our_stop = np.int64(offsets[np.uint64(row)]), offsets[np.uint64(row + 1)]
    theirs, their_stop = np.int64(offsets[np.uint64(other)]), offsets[np.uint64(other + 1)]
    while True:
        our_word, their_word = word_at(data, ours, our_stop), word_at(data, theirs, their_stop)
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
        equal[at] = _compare(offsets, data, rows[at], others[at]) == 0


@kernel
def compare_to_row(offsets: Integers, data: Bytes, first: int, pivot: int, signs: Integers) -> None:
    """-1, 0 or 1 as each row from `first` on is less than row `pivot`, equal to it or greater."""
    their_word = word_at(data, np.int64(offsets[pivot]), offsets[pivot + 1])
    for at in range(len(signs)):
        row = first + at
        word = word_at(data, np.int64(offsets[np.uint64(row)]), offsets[np.uint64(row + 1)])
        signs[at] = np.int64(word > their_word) - np.int64(word < their_word)
        if (word == their_word) & (word & 0xFF == GOES_ON):
            signs[at] = _compare(offsets, data, row, pivot)
