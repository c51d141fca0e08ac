"""Sort ties with Arrow's comparison sort. It uses one thread, so many rows are sorted in halves."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strcol._core import tuning
from strcol._core.order import Order
from strcol._core.sampling import sample_rows
from strcol._core.threads import parallel_map, threads_for
from strcol._interop.arrow import buffers
from strcol._interop.arrow.take import take_flat
from strcol._kernels.cpu.interface import Batch, StringKey, is_one_tie, reorder

_PIVOT_SAMPLE_ROWS = 128


def threads_used(rows: int, limit: int) -> int:
    """Two at most, since each further pivot would cost a pass on one thread."""
    return threads_for(rows, min(limit, 2), tuning.ARROW_COMPARED_ROWS_PER_THREAD)


def sort(key: StringKey, batch: Batch, threads: int) -> None:
    threads = threads_used(len(batch.rows), threads)
    parts = [batch] if threads == 1 else _halves(key, batch)
    parallel_map(partial(_sort_part, key), [part for part in parts if len(part.rows)], threads)


def _halves(key: StringKey, batch: Batch) -> list[Batch]:
    """Views of whole ties, as even in size as the ties allow."""
    if is_one_tie(batch.begins):
        _divide(key, batch)
    rows, begins = batch
    edges = begins.nonzero()[0]
    cut = edges[np.abs(edges - len(rows) // 2).argmin()]
    return [Batch(rows[:cut], begins[: cut + 1]), Batch(rows[cut:], begins[cut:])]


def _divide(key: StringKey, tie: Batch) -> None:
    """Make two ties of one, at the median of a sample. Equal rows stay together, and in order."""
    values = _values(key, tie)
    sample = take_flat(values, buffers.from_numpy(sample_rows(len(values), _PIVOT_SAMPLE_ROWS)))
    pivot = sample[pc.array_sort_indices(sample)[len(sample) // 2].as_py()]
    reaches = pc.less_equal if key.descending else pc.greater_equal
    is_later = buffers.flags_of(reaches(values, pivot))
    reorder(is_later.argsort(kind="stable"), tie.rows)
    tie.begins[len(values) - np.count_nonzero(is_later)] = True


def _sort_part(key: StringKey, batch: Batch) -> None:
    values, direction = _values(key, batch), Order(key.descending).name
    if is_one_tie(batch.begins):
        order = pc.array_sort_indices(values, order=direction)
    else:
        ties = buffers.from_numpy(batch.tie_numbers())
        keys = pa.RecordBatch.from_arrays([ties, values], ["tie", "row"])
        order = pc.sort_indices(keys, [("tie", "ascending"), ("row", direction)])
    reorder(buffers.values_of(order, np.int64), batch.rows)
    if key.needs_runs:
        values = take_flat(values, order)
        batch.begins[1:-1] |= buffers.flags_of(pc.not_equal(values[1:], values[:-1]))


def _values(key: StringKey, batch: Batch) -> pa.Array:
    """A compact copy, which fits the cache where the column may not."""
    if len(batch.rows) == len(key.array) and is_one_tie(batch.begins):
        return key.array  # A tie keeps its rows in input order.
    return take_flat(key.array, buffers.from_numpy(batch.rows))
