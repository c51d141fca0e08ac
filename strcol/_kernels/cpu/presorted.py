"""The order of rows, with shortcuts for those that are sorted, reversed, appended to or null."""

import numpy as np

from strcol._core import tuning
from strcol._core.order import Key, Order
from strcol._interop.arrow import buffers
from strcol._kernels.cpu import bisecting, comparing, ordering
from strcol._kernels.cpu.comparing import ArrowKeys
from strcol._kernels.cpu.interface import Batch, Kernels, Rows


def argsort(kernels: Kernels, keys: ArrowKeys) -> Rows:
    rows = by_shortcut(kernels, keys)
    return ordering.argsort(kernels, keys) if rows is None else rows


def runs(kernels: Kernels, keys: ArrowKeys) -> Batch:
    rows, threads = len(keys[0].column), kernels.threads
    if rows >= tuning.CPU_SORTED_CHECK_ROWS:
        if comparing.sorted_rows(keys, threads) == rows:
            return Batch(np.arange(rows), comparing.run_begins(keys, threads))
        if reversal := _if_reversed(keys, threads):
            return reversal
    return ordering.runs(kernels, keys)


def by_shortcut(kernels: Kernels, keys: ArrowKeys) -> Rows | None:
    """None for any other input, which nearly always shows that within its first rows."""
    rows = len(keys[0].column)
    if rows < tuning.CPU_SORTED_CHECK_ROWS:
        return None
    if (done := comparing.sorted_rows(keys, kernels.threads)) == rows:
        return np.arange(rows)
    is_text = buffers.has_offsets(keys[0].column.type)
    share = tuning.CPU_SKIPPED_NULL_STRINGS_SHARE if is_text else tuning.CPU_SKIPPED_NULLS_SHARE
    if comparing.is_often_null(keys, share):
        return _around_nulls(kernels, keys)
    if rows - done <= rows * tuning.CPU_APPENDED_SHARE:
        start, rest = (comparing.sliced(keys, it) for it in (slice(done), slice(done, rows)))
        added = runs(kernels, rest)
        places = bisecting.of_runs(start, rest, added, "right", kernels.threads)
        return np.insert(np.arange(done), places, added.rows + done)
    reversal = _if_reversed(keys, kernels.threads)
    return reversal.rows if reversal else None


def _around_nulls(kernels: Kernels, keys: ArrowKeys) -> Rows:
    """A lone key's nulls all tie, so they stay in input order. Some row must have a value."""
    ((column, order),) = keys
    is_valid = buffers.flags_of(buffers.contiguous(column.is_valid()))
    values, nulls = is_valid.nonzero()[0], (~is_valid).nonzero()[0]
    values = values.take(argsort(kernels, comparing.pick(keys, values)))
    return np.concatenate([values, nulls] if order.nulls_last else [nulls, values])


def _if_reversed(keys: ArrowKeys, threads: int) -> Batch | None:
    """The runs of equal rows change places, and each keeps its own order."""
    opposite = [Key(it, Order(not order.descending, not order.nulls_last)) for it, order in keys]
    if comparing.sorted_rows(opposite, threads) < (rows := len(keys[0].column)):
        return None
    begins = comparing.run_begins(keys, threads)[::-1].copy()
    if begins.all():
        return Batch(np.arange(rows - 1, -1, -1), begins)
    edges = begins.nonzero()[0]
    starts, stops = edges[:-1], edges[1:]
    return Batch((rows - starts - stops).repeat(stops - starts) + np.arange(rows), begins)
