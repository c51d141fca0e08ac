"""Measure the chosen rows, and copy their bytes; or copy cells of one width."""

import numpy as np

from strcol._kernels.cpu.interface import Rows
from strcol._kernels.numba.compiling import kernel
from strcol._kernels.numba.memory import FAR_AHEAD, Bytes, Integers, copy, least, prefetch

_MOVE = 32
_CACHE_LINE = 64


@kernel
def measure(offsets: Integers, rows: Rows, starts: Integers, sizes: Integers) -> int:
    """Find each selected row's start and size. Returns the total size."""
    total, last = 0, len(rows) - 1
    for at in range(len(rows)):
        prefetch(offsets, rows[least(at + 2 * FAR_AHEAD, last)])
        starts[at] = offsets[rows[at]]
        sizes[at] = offsets[rows[at] + 1] - starts[at]
        total += sizes[at]
    return total


@kernel
def copy_rows(data: Bytes, starts: Integers, sizes: Integers, target: Bytes, base: int) -> None:
    """Fill `target` with the rows, and turn `sizes` into their end offsets, counted from `base`."""
    to, last = 0, len(starts) - 1
    for at in range(len(starts)):
        soon = least(at + FAR_AHEAD, last)
        prefetch(data, starts[soon])
        prefetch(data, starts[soon] + max(sizes[soon], _MOVE) - 1)  # A move reads that far.
        if sizes[soon] > _CACHE_LINE:
            prefetch(data, starts[soon] + _CACHE_LINE)
        start, size = starts[at], sizes[at]
        # A fixed-size move is far cheaper than a call. The next rows overwrite its excess.
        if size <= _MOVE <= least(len(data) - start, len(target) - to):
            copy(target, to, data, start, _MOVE)
        elif _MOVE < size <= 2 * _MOVE:
            copy(target, to, data, start, _MOVE)
            copy(target, to + size - _MOVE, data, start + size - _MOVE, _MOVE)
        else:
            copy(target, to, data, start, size)
        to += size
        sizes[at] = base + to


@kernel
def copy_cells(cells: Integers, rows: Rows, target: Integers) -> None:
    last = len(rows) - 1
    for at in range(len(rows)):
        prefetch(cells, rows[least(at + 2 * FAR_AHEAD, last)])
        target[at] = cells[np.uint64(rows[at])]
