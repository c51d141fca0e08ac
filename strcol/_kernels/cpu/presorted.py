"""The order of rows, with shortcuts for those that are sorted, or nearly so, reversed or null."""

from typing import get_args

import numpy as np

from strcol._core import sampling, tuning
from strcol._core.options import Side
from strcol._core.order import Key, Order
from strcol._interop.arrow import buffers
from strcol._interop.arrow.take import take
from strcol._kernels.cpu import bisecting, comparing, ordering, stretches
from strcol._kernels.cpu.comparing import ArrowKeys
from strcol._kernels.cpu.interface import Batch, Kernels, Rows

_STRAYS_IN_A_ROW = 4  # Of neighbours that ascend, each hides the one before it.
_SAMPLED_ROWS, _NEIGHBOURS = 32, 4


def argsort(kernels: Kernels, keys: ArrowKeys) -> Rows:
    rows = by_shortcut(kernels, keys)
    return ordering.argsort(kernels, keys) if rows is None else rows


def runs(kernels: Kernels, keys: ArrowKeys) -> Batch:
    rows, threads = len(keys[0].column), kernels.threads
    if rows < tuning.CPU_SORTED_CHECK_ROWS:
        return ordering.runs(kernels, keys)
    if (done := comparing.sorted_rows(keys, threads)) == rows:
        return Batch(np.arange(rows), comparing.run_begins(keys, threads))
    if _is_often_null(keys):
        return _runs_around_nulls(kernels, keys)
    if reversal := _if_reversed(keys, threads):
        return reversal
    # A merge does not show the runs, and copying strings to find them can cost more than a sort.
    has_text = any(buffers.has_offsets(key.column.type) for key in keys)
    if not has_text and (merged := _by_merging(kernels, keys, done)) is not None:
        return Batch(merged, comparing.run_begins(comparing.pick(keys, merged), threads))
    if _may_be_sorted_around_nulls(keys):
        return _runs_around_nulls(kernels, keys)
    return ordering.runs(kernels, keys)


def by_shortcut(kernels: Kernels, keys: ArrowKeys) -> Rows | None:
    """None for any other input, which nearly always shows that within its first rows."""
    rows = len(keys[0].column)
    if rows < tuning.CPU_SORTED_CHECK_ROWS:
        return None
    if (done := comparing.sorted_rows(keys, kernels.threads)) == rows:
        return np.arange(rows)
    if _is_often_null(keys):
        return _around_nulls(kernels, keys)
    if (merged := _by_merging(kernels, keys, done)) is not None:
        return merged
    if reversal := _if_reversed(keys, kernels.threads):
        return reversal.rows
    return _around_nulls(kernels, keys) if _may_be_sorted_around_nulls(keys) else None


def _by_merging(kernels: Kernels, keys: ArrowKeys, done: int) -> Rows | None:
    """The order of rows that are mostly in it, as the first `done` are. None for any others."""
    rows, is_text = len(keys[0].column), buffers.has_offsets(keys[0].column.type)
    if not is_text and (merged := stretches.argsort_if_few(keys)) is not None:
        return merged
    if rows - done <= rows * tuning.CPU_APPENDED_SHARE:
        start, rest = (comparing.sliced(keys, it) for it in (slice(done), slice(done, rows)))
        added = runs(kernels, rest)
        places = bisecting.of_runs(start, rest, added, "right", kernels.threads)
        return np.insert(np.arange(done), places, added.rows + done)
    if _may_have_strays(keys, done) and (strays := _strays(keys, kernels.threads)):
        return _around_strays(kernels, keys, *strays)
    return None


def _may_have_strays(keys: ArrowKeys, done: int) -> bool:
    """Whether the order goes on after its first break, at `done`, and holds between neighbours."""
    if done < 2 + tuning.CPU_ROWS_PER_STRAY // 8 or done + 1 == (rows := len(keys[0].column)):
        return False
    if comparing.is_often_null(keys, share=0):  # Nulls are quicker to set aside than to merge in.
        return False
    sample = sampling.sample_rows(rows - 1, tuning.CPU_ROWS_PER_STRAY)
    probed = np.append([done - 2, done + 1], np.column_stack([sample, sample + 1]))
    breaks = comparing.descents(comparing.pick(keys, probed), threads=1)
    return 0 not in breaks and len(breaks[breaks % 2 == 0]) <= 2


def _strays(keys: ArrowKeys, threads: int) -> tuple[Rows, Rows] | None:
    """The rows that are in order, and the few that are not, as after an update. Else None."""
    rows, descents = len(keys[0].column), comparing.descents(keys, threads)
    if len(descents) * tuning.CPU_ROWS_PER_STRAY > rows:
        return None
    is_kept = np.ones(rows, np.bool_)
    suspects = np.append(descents, descents + 1)  # Either may be the one out of place.
    for _ in range(_STRAYS_IN_A_ROW):
        is_kept[suspects] = False
        strays = (~is_kept).nonzero()[0]
        around = np.append(strays - 1, strays + 1).clip(0, rows - 1)
        around = np.sort(around[is_kept[around]])
        if not len(descents := comparing.descents(comparing.pick(keys, around), threads)):
            return is_kept.nonzero()[0], strays
        suspects = around[np.append(descents, descents + 1)]
    return None


def _around_strays(kernels: Kernels, keys: ArrowKeys, kept: Rows, strays: Rows) -> Rows:
    """Among the rows that it ties with, a stray goes where it stood, or as near as it can."""
    held, added = comparing.pick(keys, kept), comparing.pick(keys, strays)
    ordered = runs(kernels, added)
    ties = (bisecting.of_runs(held, added, ordered, it, kernels.threads) for it in get_args(Side))
    moved = strays[ordered.rows]
    return np.insert(kept, (moved - ordered.rows).clip(*ties), moved)


def _is_often_null(keys: ArrowKeys) -> bool:
    is_text = buffers.has_offsets(keys[0].column.type)
    share = tuning.CPU_SKIPPED_NULL_STRINGS_SHARE if is_text else tuning.CPU_SKIPPED_NULLS_SHARE
    return comparing.is_often_null(keys, share)


def _may_be_sorted_around_nulls(keys: ArrowKeys) -> bool:
    """Whether a sample of a lone key goes one way, up or down, with too many values to count."""
    column = keys[0].column
    if len(keys) > 1 or not column.null_count:
        return False
    firsts = sampling.sample_rows(len(column) - _NEIGHBOURS, _SAMPLED_ROWS)
    sample = take(column, np.add.outer(firsts, range(_NEIGHBOURS)).ravel()).drop_null()
    ways = [[Key(sample, Order(descending))] for descending in (False, True)]
    if len(sample) == 0 or all(comparing.sorted_rows(it, threads=1) < len(sample) for it in ways):
        return False
    return int(comparing.run_begins(ways[0], threads=1)[:-1].sum()) > _SAMPLED_ROWS


def _around_nulls(kernels: Kernels, keys: ArrowKeys) -> Rows:
    """A lone key's nulls all tie, so they stay in input order. Some row must have a value."""
    values, nulls = _values_and_nulls(keys)
    present = comparing.pick(keys, values)
    if comparing.sorted_rows(present, kernels.threads) < len(values):
        values = values.take(argsort(kernels, present))
    return np.concatenate([values, nulls] if keys[0].order.nulls_last else [nulls, values])


def _runs_around_nulls(kernels: Kernels, keys: ArrowKeys) -> Batch:
    values, nulls = _values_and_nulls(keys)
    rows, begins = runs(kernels, comparing.pick(keys, values))
    parts = Batch(values.take(rows), begins), Batch.of_one_tie(nulls)
    first, last = parts if keys[0].order.nulls_last else parts[::-1]
    return Batch(np.append(first.rows, last.rows), np.append(first.begins[:-1], last.begins))


def _values_and_nulls(keys: ArrowKeys) -> tuple[Rows, Rows]:
    is_valid = buffers.valid_flags_across(keys[0].column)
    return is_valid.nonzero()[0], (~is_valid).nonzero()[0]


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
