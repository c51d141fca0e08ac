"""Stable ordering of host keys with pyarrow's kernels."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol import _sampling, _tuning
from strcol._arrow import buffers, prefixes
from strcol._arrow.take import take, take_flat
from strcol._keys import HostKey, Order
from strcol._threads import parallel_map, split_range

# `is_sorted` looks at this many rows first, and then at ever larger blocks.
_FIRST_BLOCK_ROWS = 256


def argsort(keys: Sequence[HostKey]) -> NDArray[np.int64]:
    rows = len(keys[0].column)
    if rows >= _tuning.DICTIONARY_MIN_ROWS and is_sorted(keys):
        return np.arange(rows)
    if len(keys) == 1:
        return _argsort_one(keys[0])

    columns, directions = [], []
    for key in keys:
        array, order = buffers.contiguous(key.column), key.order
        if _shows_few_values(_sample(array)):
            array = _ranks(array)
        if array.null_count and not order.nulls_last:
            columns.append(array.is_valid())
            directions.append("ascending")
        columns.append(array)
        directions.append(direction(order))
    names = [f"key{number}" for number in range(len(columns))]
    batch = pa.RecordBatch.from_arrays(columns, names)
    indices = pc.sort_indices(batch, sort_keys=list(zip(names, directions, strict=True)))
    return buffers.values_of(indices, np.int64)


def sort_by_counting(key: HostKey) -> pa.ChunkedArray | None:
    """Sort strings that have few values by repeating each value; None if they have many.

    A lone column needs no positions, because its equal strings cannot be told apart.
    """
    if not _shows_few_values(_sample(key.column)):
        return None
    array = buffers.contiguous(key.column)
    if array.type != key.column.type:  # Its offsets were widened.
        return None
    tallies = _in_parts(pc.value_counts, array)
    values = pa.concat_arrays([tally.field(0) for tally in tallies])
    counts = np.concatenate([buffers.values_of(tally.field(1), np.int64) for tally in tallies])
    order = _sort_indices(values, key.order)
    return take(buffers.chunked(values), order.repeat(counts[order]))


def is_sorted(keys: Sequence[HostKey]) -> bool:
    pairs = len(keys[0].column) - 1
    start, size = 0, _FIRST_BLOCK_ROWS
    while start < pairs:
        size = min(size, pairs - start)
        later = [key.column.slice(start + 1, size) for key in keys]
        earlier = [key.column.slice(start, size) for key in keys]
        if pc.any(precedes(later, earlier, keys, or_ties=False)).as_py():
            return False
        start, size = start + size, size * 8
    return True


def direction(order: Order) -> str:
    return "descending" if order.descending else "ascending"


def _argsort_one(key: HostKey) -> NDArray[np.int64]:
    array = buffers.contiguous(key.column)
    sample = _sample(array)
    if _shows_few_values(sample):
        return _sort_indices(_ranks(array), key.order)
    if sample is None or not _differ_early(sample, len(array)):
        return _sort_indices(array, key.order)
    positions, tied = prefixes.presort(array, key.order)
    # The ties are in order among themselves, so one sort of them all keeps each in its places.
    rows = positions[tied]
    positions[tied] = rows[_sort_indices(take_flat(array, buffers.from_numpy(rows)), key.order)]
    return positions


def _sort_indices(array: pa.Array, order: Order) -> NDArray[np.int64]:
    indices = pc.array_sort_indices(array, order=direction(order))
    positions = buffers.values_of(indices, np.int64)
    return positions if order.nulls_last else np.roll(positions, array.null_count)


def _sample(column: pa.Array | pa.ChunkedArray) -> pa.Array | None:
    """A sample of the valid strings; None for other types, or where the rows are too few."""
    rows = len(column)
    if rows < _tuning.DICTIONARY_MIN_ROWS or not buffers.has_offsets(column.type):
        return None
    positions = _sampling.sample_rows(rows, min(_tuning.SAMPLE_ROWS, rows // 128))
    sample = buffers.contiguous(take(buffers.chunked(column), positions))
    # Nulls cost a sort nothing, so they are no reason to build a dictionary.
    return sample.drop_null() if sample.null_count else sample


def _shows_few_values(sample: pa.Array | None) -> bool:
    return sample is not None and _sampling.shows_few_values(len(sample.unique()), len(sample))


def _differ_early(sample: pa.Array, rows: int) -> bool:
    strings = sample.cast(pa.large_binary())
    return not _shows_few_values(pc.binary_slice(strings, 0, prefixes.width_for(rows)))


def _in_parts(kernel: Callable[[pa.Array], pa.Array], array: pa.Array) -> list[pa.Array]:
    """Run a hashing kernel on a stretch of the rows for each thread."""
    threads = max(1, min(pa.cpu_count(), len(array) // _tuning.ARROW_ROWS_PER_THREAD))
    parts = [array[start:stop] for start, stop in split_range(len(array), threads)]
    return parallel_map(kernel, parts, threads)


def _ranks(array: pa.Array) -> pa.Array:
    """Swap strings that have few values for their ranks, which Arrow sorts by counting."""
    parts = _in_parts(pc.dictionary_encode, array)
    values = pa.concat_arrays([part.dictionary for part in parts])
    ranks = buffers.values_of(pc.rank(values, tiebreaker="dense"), np.int64)
    ranks = ranks.astype(np.min_scalar_type(ranks.max(initial=0)))
    starts = itertools.accumulate([len(part.dictionary) for part in parts[:-1]], initial=0)
    ranked = [
        take_flat(buffers.from_numpy(ranks[start:]), part.indices)
        for start, part in zip(starts, parts, strict=True)
    ]
    return pa.concat_arrays(ranked)


def precedes(
    left: Sequence[pa.ChunkedArray],
    right: Sequence[pa.ChunkedArray | pa.Scalar],
    keys: Sequence[HostKey],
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
    left: pa.ChunkedArray, right: pa.ChunkedArray | pa.Scalar, key: HostKey, *, or_ties: bool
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
