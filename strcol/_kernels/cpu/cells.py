"""Strings as NumPy can work on them: one fixed-width cell of bytes for each row.

A row that is far away in memory costs about the same to read, be it 8 bytes or 64.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from strcol._kernels.cpu.interface import ODD, Flags, Rows, Spans, Words

Bytes = NDArray[np.uint8]

MAX_WIDTH = 64
# Row n keeps the first n bytes of a cell.
_MASKS = np.tri(MAX_WIDTH + 1, MAX_WIDTH, -1, np.uint8) * np.uint8(0xFF)
_MULTIPLIERS = np.full(MAX_WIDTH // 8, ODD).cumprod()


def read(data: Bytes, starts: Rows, width: int) -> NDArray[np.void]:
    """The `width` bytes from each start on, with zeros past the end of `data`."""
    last = len(data) - width
    if starts.max() <= last:
        windows = np.ndarray(last + 1, f"V{width}", data, strides=(1,))
        return windows[starts]
    tail = max(last, 0)
    padded = np.append(data[tail:], np.zeros(width, np.uint8))
    if tail == 0:
        return read(padded, starts, width)
    found, late = read(data, np.minimum(starts, last), width), np.flatnonzero(starts > last)
    found[late] = read(padded, starts[late] - tail, width)
    return found


def counted_words(spans: Spans, width: int) -> Words:
    """[width / 8, rows]: each span's first `width - 1` bytes, and then a count of those left."""
    sizes = spans.stops - spans.starts
    cells = _masked(read(spans.data, spans.starts, width), sizes)
    cells.view(np.uint8)[:, -1] = np.minimum(sizes, width)
    return cells.view(">u8").T.astype(np.uint64, order="C")


def count_prefixes(spans: Spans, ties: NDArray[np.uint32] | int) -> list[int]:
    """Entry n is about how many kinds of row there are, going by their ties and first n words."""
    words = _masked(read(spans.data, spans.starts, MAX_WIDTH), spans.stops - spans.starts)
    hashes = np.empty((1 + len(_MULTIPLIERS), len(words)), np.uint64)
    hashes[0], hashes[1:] = ties, (words * _MULTIPLIERS).T
    hashes.cumsum(axis=0, out=hashes).sort()
    return [1 + int(np.count_nonzero(steps)) for steps in hashes[:, 1:] != hashes[:, :-1]]


def hashes(data: Bytes, starts: Rows, sizes: Rows) -> Words:
    """Of up to `MAX_WIDTH` bytes of each row. Padding adds nothing, so the width does not count."""
    width, used = _widths(sizes)
    words = _masked(read(data, starts, width), sizes)
    words ^= words >> np.uint64(32)  # A product carries its bits only upwards.
    total = np.zeros(len(words), np.uint64)
    for column, multiplier in zip(words.T[:used], _MULTIPLIERS, strict=False):
        total += column * multiplier
    return total


def are_equal(data: Bytes, starts: Rows, others: Rows, sizes: Rows) -> Flags:
    """Whether pairs of rows agree on their first `sizes` bytes, or `MAX_WIDTH` if that is fewer."""
    width, _ = _widths(sizes)
    differences = read(data, starts, width).view(np.uint64)
    differences ^= read(data, others, width).view(np.uint64)
    # The flags of one row's words, read as one integer.
    return (_masked(differences, sizes) != 0).view(f"u{width // 8}").ravel() == 0


def _widths(sizes: Rows) -> tuple[int, int]:
    """A cell's bytes, and its words in use. NumPy moves cells fastest if that is a power of two."""
    used = max(1, -(-min(int(sizes.max()), MAX_WIDTH) // 8))
    return 8 << (used - 1).bit_length(), used


def _masked(cells: NDArray[Any], sizes: Rows) -> Words:
    """Clear each cell past its row's size, in place. Returns [rows, words]."""
    words = cells.view(np.uint64).reshape(len(sizes), -1)
    words &= _MASKS.view(np.uint64)[:, : words.shape[1]].take(sizes, axis=0, mode="clip")
    return words
