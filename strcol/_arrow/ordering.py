"""Stable ordering of host keys with pyarrow's kernels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol import _sampling, _tuning
from strcol._arrow import buffers
from strcol._arrow.take import take
from strcol._keys import Key, Order
from strcol._threads import parallel_map, split_range
from strcol._vectors import host_positions

# `is_sorted` looks at this many rows first, and then at ever larger blocks.
_FIRST_BLOCK_ROWS = 4096


def argsort(keys: Sequence[Key]) -> NDArray[np.int64]:
    arrays = [_rank_if_few(buffers.contiguous(key.column), key.order) for key in keys]
    if len(arrays) == 1:
        array, order = arrays[0]
        indices = pc.array_sort_indices(array, order=_direction(order))
        positions = buffers.values_of(indices, np.int64)
        return positions if order.nulls_last else np.roll(positions, array.null_count)

    columns, directions = [], []
    for array, order in arrays:
        if array.null_count and not order.nulls_last:
            columns.append(array.is_valid())
            directions.append("ascending")
        columns.append(array)
        directions.append(_direction(order))
    names = [f"key{number}" for number in range(len(columns))]
    batch = pa.RecordBatch.from_arrays(columns, names)
    indices = pc.sort_indices(batch, sort_keys=list(zip(names, directions, strict=True)))
    return buffers.values_of(indices, np.int64)


def top_k(keys: Sequence[Key], k: int) -> NDArray[np.int64]:
    """Sort only the rows that do not follow a pivot, which is drawn from a sample."""
    rows = len(keys[0].column)
    if k == 0:
        return np.empty(0, np.int64)
    if 16 * k > rows:
        return argsort(keys)[:k]
    # A small sample and a hopeful rank nearly always find k rows. The rank grows until they do.
    sample = _sampling.sample_rows(rows, min(max(rows // 256, 64), 4096))
    ranked = sample[argsort(_subset(keys, sample))]
    rank = 3 * k * len(sample) // (2 * rows) + 2
    while rank < len(ranked):
        candidates = _rows_up_to(keys, int(ranked[rank]))
        if len(candidates) >= k:
            return candidates[argsort(_subset(keys, candidates))[:k]]
        rank *= 4
    return argsort(keys)[:k]


def is_sorted(keys: Sequence[Key]) -> bool:
    pairs = len(keys[0].column) - 1
    start, size = 0, _FIRST_BLOCK_ROWS
    while start < pairs:
        size = min(size, pairs - start)
        later = [key.column.slice(start + 1, size) for key in keys]
        earlier = [key.column.slice(start, size) for key in keys]
        if pc.any(_precedes(later, earlier, keys, or_ties=False)).as_py():
            return False
        start, size = start + size, size * 8
    return True


def _direction(order: Order) -> str:
    return "descending" if order.descending else "ascending"


def _subset(keys: Sequence[Key], positions: NDArray[np.int64]) -> list[Key]:
    return [Key(take(key.column, positions), key.order) for key in keys]


def _rank_if_few(array: pa.Array, order: Order) -> tuple[pa.Array, Order]:
    """Swap strings that have few values for their ranks, which Arrow sorts by counting."""
    if len(array) < _tuning.DICTIONARY_MIN_ROWS or not buffers.has_offsets(array.type):
        return array, order
    sample = _sampling.sample_rows(len(array), min(_tuning.SAMPLE_ROWS, len(array) // 64))
    seen = pc.unique(array.take(buffers.from_numpy(sample)))
    # Nulls cost a sort nothing, so they are no reason to build a dictionary.
    valid = len(sample) * (1 - array.null_count / len(array))
    if not _sampling.shows_few_values(len(seen), int(valid)):
        return array, order

    def encode(span: tuple[int, int]) -> pa.DictionaryArray:
        return pc.dictionary_encode(array[span[0] : span[1]])

    threads = max(1, min(pa.cpu_count(), len(array) // _tuning.CPU_ROWS_PER_THREAD))
    parts = parallel_map(encode, split_range(len(array), threads), threads)
    values = pa.concat_arrays([part.dictionary for part in parts])
    ranks = buffers.values_of(pc.rank(values, tiebreaker="dense"), np.int64)
    ranks = ranks.astype(np.min_scalar_type(ranks.max(initial=0)))
    tables = np.split(ranks, np.cumsum([len(part.dictionary) for part in parts])[:-1])
    ranked = [
        buffers.from_numpy(table).take(part.indices)
        for table, part in zip(tables, parts, strict=True)
    ]
    return pa.concat_arrays(ranked), order


def _rows_up_to(keys: Sequence[Key], pivot: int) -> NDArray[np.int64]:
    """The rows that a stable sort puts no later than row `pivot`, in input order."""
    rows = len(keys[0].column)
    values = [key.column[pivot] for key in keys]

    def find(span: tuple[int, int]) -> NDArray[np.int64]:
        start, stop = span
        columns = [key.column[start:stop] for key in keys]
        found = _precedes(columns, values, keys, or_ties=start <= pivot)
        return host_positions(buffers.contiguous(found)) + start

    threads = max(1, min(pa.cpu_count(), rows // (8 * _tuning.CPU_ROWS_PER_THREAD)))
    cuts = sorted({pivot + 1, rows, *(start for start, _ in split_range(rows, threads))})
    return np.concatenate(parallel_map(find, list(zip(cuts, cuts[1:], strict=False)), threads))


def _precedes(
    left: Sequence[pa.ChunkedArray],
    right: Sequence[pa.ChunkedArray | pa.Scalar],
    keys: Sequence[Key],
    *,
    or_ties: bool,
) -> pa.ChunkedArray:
    """Compare rows with rows, or with one row, key by key. The result has no nulls."""
    result = _precedes_on_key(left[-1], right[-1], keys[-1], or_ties=or_ties)
    for ours, theirs, key in reversed(list(zip(left, right, keys, strict=True))[:-1]):
        before = _precedes_on_key(ours, theirs, key, or_ties=False)
        not_after = _precedes_on_key(ours, theirs, key, or_ties=True)
        result = pc.or_(before, pc.and_(not_after, result))
    return result


def _precedes_on_key(
    left: pa.ChunkedArray, right: pa.ChunkedArray | pa.Scalar, key: Key, *, or_ties: bool
) -> pa.ChunkedArray:
    suffix = "_equal" if or_ties else ""
    by_value = pc.call_function(
        ("greater" if key.order.descending else "less") + suffix, [left, right]
    )
    if by_value.null_count == 0:
        return by_value
    placed_late = pc.is_null if key.order.nulls_last else pc.is_valid
    by_nulls = pc.call_function("less" + suffix, [placed_late(left), placed_late(right)])
    return pc.coalesce(by_value, by_nulls)
