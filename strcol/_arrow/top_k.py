"""The first rows of a stable sort, found by discarding rows that cannot be among them."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol import _sampling, _tuning
from strcol._arrow import buffers, prefixes
from strcol._arrow.ordering import argsort, direction, precedes
from strcol._arrow.take import take
from strcol._keys import HostKey, Key, Order
from strcol._threads import parallel_map, split_range
from strcol._vectors import host_positions


def top_k(keys: Sequence[HostKey], k: int) -> NDArray[np.int64]:
    rows = _screen_by_first_byte(keys[0], k)
    if rows is None:
        return _compare(keys, k)
    if len(keys) > 1 or keys[0].column.null_count:
        return rows[_compare(_subset(keys, rows), k)]
    return rows[_of_screened(take(keys[0].column, rows), keys[0].order, k)]


def _of_screened(column: pa.ChunkedArray, order: Order, k: int) -> NDArray[np.int64]:
    """Rows that pass the screen tend to be copies of one value, or to differ in a few bytes."""
    array = buffers.contiguous(column)
    first = array[0]
    if first == array[-1] and pc.equal(array, first).false_count == 0:
        return np.arange(k)
    words = prefixes.leading_words(array, order)
    rows = (words <= np.partition(words, k - 1)[k - 1]).nonzero()[0]
    rows = rows[words[rows].argsort(kind="stable")]
    if (words[rows[1:]] != words[rows[:-1]]).all():
        return rows
    return rows[_compare([Key(take(buffers.chunked(array), rows), order)], k)]


def _compare(keys: Sequence[HostKey], k: int) -> NDArray[np.int64]:
    rows = len(keys[0].column)
    if k * _tuning.ARROW_TOP_K_ROWS_PER_RESULT > rows:
        return argsort(keys)[:k]
    if rows <= _tuning.ARROW_HEAP_MAX_ROWS and not any(key.column.null_count for key in keys):
        return _by_heap(keys, k)
    return _by_pivot(keys, k)


def _subset(keys: Sequence[HostKey], positions: NDArray[np.int64]) -> list[HostKey]:
    return [Key(take(key.column, positions), key.order) for key in keys]


def _screen_by_first_byte(key: HostKey, k: int) -> NDArray[np.int64] | None:
    """Rows that include the top `k`, or None if their first bytes rule out too few.

    Reading one byte a row is several times quicker than comparing strings.
    """
    column, rows = key.column, len(key.column)
    if rows < _tuning.ARROW_SCREEN_MIN_ROWS or not buffers.has_offsets(column.type):
        return None
    if rows < _tuning.ARROW_JOINED_ROWS_PER_CHUNK * column.num_chunks:
        column = buffers.chunked(buffers.contiguous(column))
    parts = [prefixes.byte_at(chunk, 0, key.order) for chunk in column.chunks if len(chunk)]
    firsts = parts[0] if len(parts) == 1 else np.concatenate(parts)
    sample = firsts[:: rows // _tuning.SAMPLE_ROWS | 1].copy()
    sample.sort(kind="stable")  # A radix sort, for bytes.
    limit = sample[min(_sampling.hopeful_rank(k, len(sample), rows), len(sample) - 1)]
    if limit >= sample[int(len(sample) * _tuning.ARROW_SCREEN_SHARE)]:
        return None
    passed = (firsts <= limit).nonzero()[0]
    return passed if len(passed) >= k else None


def _by_heap(keys: Sequence[HostKey], k: int) -> NDArray[np.int64]:
    """Arrow's unstable selection, with the row number as a last key so that nothing ties."""
    columns = [buffers.contiguous(key.column) for key in keys]
    columns.append(buffers.from_numpy(np.arange(len(columns[0]), dtype=np.int32)))
    names = [f"key{number}" for number in range(len(columns))]
    directions = [*(direction(key.order) for key in keys), "ascending"]
    options = pc.SelectKOptions(k, list(zip(names, directions, strict=True)))
    batch = pa.RecordBatch.from_arrays(columns, names)
    return buffers.values_of(pc.call_function("select_k_unstable", [batch], options), np.int64)


def _by_pivot(keys: Sequence[HostKey], k: int) -> NDArray[np.int64]:
    """Sort only the rows that do not follow a pivot, which is drawn from a sample."""
    rows = len(keys[0].column)
    sample = _sampling.sample_rows(rows, min(max(rows // 256, 64), 4096))
    ranked = sample[argsort(_subset(keys, sample))]
    rank = _sampling.hopeful_rank(k, len(sample), rows)
    while rank < len(ranked):
        candidates = _rows_up_to(keys, int(ranked[rank]))
        if len(candidates) >= k:
            return candidates[argsort(_subset(keys, candidates))[:k]]
        rank *= 4
    return argsort(keys)[:k]


def _rows_up_to(keys: Sequence[HostKey], pivot: int) -> NDArray[np.int64]:
    """The rows that a stable sort puts no later than row `pivot`, in input order."""
    rows = len(keys[0].column)
    values = [key.column[pivot] for key in keys]

    def find(span: tuple[int, int]) -> NDArray[np.int64]:
        start, stop = span
        columns = [key.column[start:stop] for key in keys]
        found = precedes(columns, values, keys, or_ties=start <= pivot)
        return host_positions(buffers.contiguous(found)) + start

    threads = max(1, min(pa.cpu_count(), rows // _tuning.ARROW_ROWS_PER_THREAD))
    cuts = sorted({pivot + 1, rows, *(start for start, _ in split_range(rows, threads))})
    return np.concatenate(parallel_map(find, list(itertools.pairwise(cuts)), threads))
