"""Stable ordering of host keys with pyarrow's kernels."""

import functools
import itertools
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._core import tuning
from strcol._core.order import Key, Order
from strcol._core.strings import INT32_MAX
from strcol._core.threads import parallel_map, split_range
from strcol._engines.arrow import prefixes
from strcol._engines.arrow.comparing import ArrowKeys, is_sorted
from strcol._engines.arrow.survey import Survey, survey
from strcol._interop.arrow import buffers
from strcol._interop.arrow.take import take, take_flat

_ARROW_COUNTS = 4096


def argsort(keys: ArrowKeys) -> NDArray[np.int64]:
    rows = len(keys[0].column)
    if len(keys) == 1:
        return _argsort_one(keys[0], survey(keys[0].column))
    if rows >= tuning.DICTIONARY_MIN_ROWS and is_sorted(keys):
        return np.arange(rows)

    columns, directions = [], []
    for key in keys:
        array, order = buffers.contiguous(key.column), key.order
        if (seen := survey(array)) and seen.has_few_values:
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


def sort_column(key: Key[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Sort a column that is its own key.

    Few values are counted and repeated, with no positions: equal strings cannot be told apart.
    """
    seen = survey(key.column)
    # Joining chunks past 2 GiB would change the type.
    if not (seen and seen.has_few_values) or key.column.nbytes > INT32_MAX:
        return take(key.column, _argsort_one(key, seen))
    array = buffers.contiguous(key.column)
    tallies = _in_parts(pc.value_counts, array)
    values = pa.concat_arrays([tally.field(0) for tally in tallies])
    counts = np.concatenate([buffers.values_of(tally.field(1), np.int64) for tally in tallies])
    order = _sort_indices(values, key.order)
    return take(buffers.chunked(values), order.repeat(counts[order]))


def threads_for(rows: int) -> int:
    """How many threads to use to hash or compare this many rows."""
    return max(1, min(pa.cpu_count(), rows // tuning.ARROW_ROWS_PER_THREAD))


def direction(order: Order) -> str:
    return "descending" if order.descending else "ascending"


def _argsort_one(key: Key[pa.ChunkedArray], seen: Survey | None) -> NDArray[np.int64]:
    if seen and seen.may_be_sorted(key.order.descending) and is_sorted([key]):
        return np.arange(len(key.column))
    array = buffers.contiguous(key.column)
    if seen is None:
        return _sort_indices(array, key.order)
    if seen.has_few_values:
        return _sort_ranks(_ranks(array), key.order)
    if not seen.differs_early:
        return _sort_in_ranges(array, key.order)
    positions, tied = prefixes.presort(array, key.order)
    # The ties are already in order, so sorting all tied rows moves each only within its own tie.
    rows = positions[tied]
    positions[tied] = rows[_sort_in_ranges(take_flat(array, buffers.from_numpy(rows)), key.order)]
    return positions


def _sort_in_ranges(array: pa.Array, order: Order) -> NDArray[np.int64]:
    """Give each thread a range of the values, since Arrow's sort uses only one."""
    valid = len(array) - array.null_count
    threads = min(pa.cpu_count(), valid // tuning.ARROW_SORTED_ROWS_PER_THREAD)
    seen = survey(array) if threads > 1 else None
    if not (seen and seen.values):
        return _sort_indices(array, order)
    array = buffers.as_binary(array)
    pivots = buffers.from_bytes(seen.quantiles(threads)).cast(array.type)

    def sort(bounds: tuple[pa.Scalar | None, pa.Scalar | None]) -> NDArray[np.int64]:
        tests = zip((pc.greater_equal, pc.less), bounds, strict=True)
        masks = [test(array, bound) for test, bound in tests if bound is not None]
        rows = pc.indices_nonzero(functools.reduce(pc.and_, masks))
        return buffers.values_of(rows, np.int64)[_sort_indices(take_flat(array, rows), order)]

    runs = parallel_map(sort, list(itertools.pairwise([None, *pivots, None])), threads)
    runs = runs[::-1] if order.descending else runs
    nulls = [buffers.values_of(pc.indices_nonzero(array.is_null()), np.int64)]
    return np.concatenate(runs + nulls if order.nulls_last else nulls + runs)


def _sort_indices(array: pa.Array, order: Order) -> NDArray[np.int64]:
    indices = pc.array_sort_indices(array, order=direction(order))
    positions = buffers.values_of(indices, np.int64)
    return positions if order.nulls_last else np.roll(positions, array.null_count)


def _sort_ranks(ranks: pa.Array, order: Order) -> NDArray[np.int64]:
    """Past the ranks that Arrow sorts by counting, NumPy's radix sort takes any 16 bits."""
    if ranks.type != pa.uint16() or pc.max(ranks).as_py() <= _ARROW_COUNTS:
        return _sort_indices(ranks, order)
    values = buffers.values_of(ranks, np.uint16)
    positions = np.argsort(~values if order.descending else values, kind="stable")
    if ranks.null_count == 0:
        return positions
    valid = buffers.flags_of(ranks.is_valid())
    runs = [positions[valid[positions]], np.flatnonzero(~valid)]
    return np.concatenate(runs if order.nulls_last else runs[::-1])


def _in_parts(kernel: Callable[[pa.Array], pa.Array], array: pa.Array) -> list[pa.Array]:
    """Run a hashing kernel on a stretch of the rows for each thread."""
    threads = threads_for(len(array))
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
