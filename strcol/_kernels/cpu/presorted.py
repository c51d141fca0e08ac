"""The order of rows, with shortcuts for those that are sorted, reversed or appended to."""

import numpy as np

from strcol._core import tuning
from strcol._core.order import Key, Order
from strcol._interop.arrow import buffers
from strcol._kernels.cpu import comparing, ordering, searching
from strcol._kernels.cpu.comparing import ArrowKeys
from strcol._kernels.cpu.interface import Kernels, Rows


def argsort(kernels: Kernels, keys: ArrowKeys, *, has_many_values: bool = False) -> Rows:
    if (rows := _by_shortcut(kernels, keys)) is not None:
        return rows
    return ordering.argsort(kernels, keys, has_many_values=has_many_values)


def _by_shortcut(kernels: Kernels, keys: ArrowKeys) -> Rows | None:
    """None for any other input, which nearly always shows that within its first rows."""
    rows = len(keys[0].column)
    if rows < tuning.CPU_SORTED_CHECK_ROWS:
        return None
    if (done := comparing.sorted_rows(keys, kernels.threads)) == rows:
        return np.arange(rows)
    if rows - done <= rows * tuning.CPU_APPENDED_SHARE:
        start, rest = (comparing.sliced(keys, it) for it in (slice(done), slice(done, rows)))
        added, places = searching.bisect(kernels, start, rest, "right")
        return np.insert(np.arange(done), places, added + done)
    opposite = [Key(it, Order(not order.descending, not order.nulls_last)) for it, order in keys]
    return _reversed(keys) if comparing.sorted_rows(opposite, kernels.threads) == rows else None


def _reversed(keys: ArrowKeys) -> Rows:
    """The runs of equal rows change places, and each keeps its own order."""
    rows = len(keys[0].column)
    differs = buffers.contiguous(comparing.descents(keys, 0, rows - 1))
    if differs.false_count == 0:
        return np.arange(rows - 1, -1, -1)
    edges = np.concatenate([[0], np.flatnonzero(buffers.flags_of(differs)) + 1, [rows]])[::-1]
    starts, stops = edges[1:], edges[:-1]
    return (starts + stops - rows).repeat(stops - starts) + np.arange(rows)
