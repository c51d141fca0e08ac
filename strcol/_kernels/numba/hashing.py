"""Find, for each row, the first with the same hash."""

import numpy as np

from strcol._core.strings import WORD_MASKS
from strcol._kernels.cpu.interface import ODD, Rows, Words
from strcol._kernels.numba.compiling import kernel
from strcol._kernels.numba.memory import AHEAD, Bytes, Integers, least, load, prefetch

# A table at most half full has no chain this long by chance.
MAX_PROBES = 128


@kernel
def hash_strings(offsets: Integers, data: Bytes, hashes: Words) -> None:
    for row in range(len(hashes)):
        start, size = offsets[row], offsets[row + 1] - offsets[row]
        state = np.uint64(size)
        # Short rows all take two steps, which the CPU can predict.
        for at in range(0, size if size > 16 else 16, 8):
            kept = WORD_MASKS[np.uint64(least(size - least(at, size), 8))]
            state = (state ^ state >> 32 ^ load(data, start + at) & kept) * ODD
        hashes[row] = state


@kernel
def first_alike(hashes: Words, rows: Rows, row_bits: int, table: Words, firsts: Rows) -> bool:
    """Enter `rows` in `table`, whose slots hold 0, or a row plus one under the top of its hash.

    Gives up, and returns False, on a chain so long that its values were built to collide.
    """
    slot_mask, last = np.uint64(len(table) - 1), len(rows) - 1
    row_mask = np.uint64((1 << row_bits) - 1)
    for at in range(len(rows)):
        prefetch(table, hashes[rows[least(at + AHEAD, last)]] & slot_mask)
        row = np.uint64(rows[at])
        slot, tag = hashes[row] & slot_mask, hashes[row] & ~row_mask
        for _ in range(MAX_PROBES):
            if table[slot] == 0:
                table[slot] = tag | row + np.uint64(1)
            if table[slot] & ~row_mask == tag:
                break
            slot = (slot + np.uint64(1)) & slot_mask
        else:
            return False
        firsts[row] = (table[slot] & row_mask) - 1
    return True
