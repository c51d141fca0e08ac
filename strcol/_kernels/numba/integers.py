"""A stable order of integers, from NumPy's vector sort, which is neither stable nor an argsort."""

import numpy as np

from strcol._kernels.numba import sharing
from strcol._kernels.numba.memory import Integers


def argsort(values: Integers) -> Integers:
    """Sort each value's leading bits above its row number, and then any rows that those tie."""
    if len(values) < 2 or not (values[1:] < values[:-1]).any():
        return np.arange(len(values))
    steps = (values - values.min()).view(f"u{values.itemsize}")
    value_bits, row_bits = int(steps.max()).bit_length(), len(values).bit_length()
    if value_bits <= 8:
        return np.argsort(steps.astype(np.uint8), kind="stable")  # One pass of a radix sort.

    dropped = max(0, value_bits + row_bits - 64)
    words = np.right_shift(steps, np.uint64(dropped), dtype=np.uint64)
    words <<= np.uint64(row_bits)
    words |= np.arange(len(values), dtype=np.uint64)
    sharing.sort_arrays([words])
    if dropped:
        heads = words >> np.uint64(row_bits)
        ties_next = heads[1:] == heads[:-1]
    words &= np.uint64(2**row_bits - 1)
    positions = words.view(np.int64)
    if dropped:
        places = np.flatnonzero(np.append(ties_next, False) | np.append(False, ties_next))
        positions[places] = _sort_ties(positions[places], steps, dropped)
    return positions


def _sort_ties(rows: Integers, steps: Integers, dropped: int) -> Integers:
    """The dropped bits, and the rest, each fit beside a row number."""
    tied = steps[rows]
    if not (tied[1:] < tied[:-1]).any():  # They are repeats of whole values.
        return rows
    by_tail = argsort((tied & np.uint64(2**dropped - 1)).view(np.int64))
    return rows[by_tail[argsort((tied[by_tail] >> np.uint64(dropped)).view(np.int64))]]
