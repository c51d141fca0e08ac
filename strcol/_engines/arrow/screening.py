"""Shortcuts to the first `k` rows: rule most rows out by their leading bytes, or use a heap."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._core import sampling, tuning
from strcol._core.order import Key
from strcol._core.sparse import true_places
from strcol._core.threads import blocks_of, parallel_map, threads_for
from strcol._engines.arrow import prefixes
from strcol._engines.base import Groups, TopK
from strcol._interop.arrow import buffers
from strcol._kernels.cpu import leading
from strcol._kernels.cpu.comparing import ArrowKeys, pick
from strcol._kernels.cpu.interface import Kernels


def top_k(keys: ArrowKeys, k: int, general: TopK[pa.ChunkedArray]) -> NDArray[np.int64]:
    if buffers.has_short_chunks(keys[0].column):
        keys = [Key(buffers.chunked(buffers.contiguous(column)), order) for column, order in keys]
    rows = _screen_by_first_byte(keys[0], k)
    if rows is None:
        return _compare(keys, k, general)
    keys = pick(keys, rows)
    if len(keys) > 1 or keys[0].column.null_count:
        return rows[_compare(keys, k, general)]

    # Rows that pass the screen tend to be copies of one value, or to differ in a few bytes.
    array = buffers.contiguous(keys[0].column)
    if array[0] == array[-1] and pc.equal(array, array[0]).false_count == 0:
        return rows[:k]
    words = prefixes.leading_words(array, keys[0].order)
    best = (words <= np.partition(words, k - 1)[k - 1]).nonzero()[0]
    best = best[words[best].argsort(kind="stable")]
    if (words[best[1:]] != words[best[:-1]]).all():
        return rows[best]
    return rows[best[_compare(pick(keys, best), k, general)]]


def by_group(
    kernels: Kernels, key: Key[pa.ChunkedArray], groups: Groups, k: int
) -> NDArray[np.int64] | None:
    """Deal each group's rows into k buckets. The worst of their best rows bounds its first k.

    So does that of a sample, which is enough where the groups are large.
    """
    (codes, size), rows = groups, len(groups.codes)
    if rows < tuning.ARROW_SCREEN_MIN_ROWS or size * k > rows:
        return None
    words = leading.words_of(kernels, buffers.contiguous(key.column), key.order)
    limits, sampled = np.iinfo(words.dtype), 8 * math.isqrt(size * k * rows)
    sample = sampling.sample_rows(rows, sampled) if 8 * sampled < rows else slice(None)
    dealt_codes, dealt_words = codes[sample], words[sample]
    if k > 1:
        buckets = np.tile(np.arange(k) * size, len(dealt_codes) // k + 1)
        dealt_codes = dealt_codes + buckets[: len(dealt_codes)]
    best = np.full(k * size, limits.max, words.dtype)
    np.minimum.at(best, dealt_codes, dealt_words)
    bounds = best.reshape(k, size).max(0)

    def within_bounds(block: slice) -> NDArray[np.int64]:
        return np.flatnonzero(words[block] <= bounds.take(codes[block])) + block.start

    threads = threads_for(rows, kernels.threads)
    return np.concatenate(parallel_map(within_bounds, blocks_of(rows), threads))


def _compare(keys: ArrowKeys, k: int, general: TopK[pa.ChunkedArray]) -> NDArray[np.int64]:
    rows = len(keys[0].column)
    suits_heap = k * tuning.TOP_K_ROWS_PER_RESULT <= rows <= tuning.ARROW_HEAP_MAX_ROWS
    if suits_heap and not any(key.column.null_count for key in keys):
        return _by_heap(keys, k)
    return general(keys, k)


def _screen_by_first_byte(key: Key[pa.ChunkedArray], k: int) -> NDArray[np.int64] | None:
    """Rows that include the top `k`, or None if their first bytes rule out too few.

    Reading one byte a row is several times quicker than comparing strings.
    """
    column, rows = key.column, len(key.column)
    if rows < tuning.ARROW_SCREEN_MIN_ROWS or not buffers.has_offsets(column.type):
        return None
    parts = [prefixes.first_bytes(chunk, key.order) for chunk in column.chunks if len(chunk)]
    firsts = parts[0] if len(parts) == 1 else np.concatenate(parts)
    sample = firsts[:: rows // tuning.SAMPLE_ROWS | 1].copy()
    sample.sort(kind="stable")  # A radix sort, for bytes.
    limit = sample[min(sampling.likely_rank(k, len(sample), rows), len(sample) - 1)]
    if limit >= sample[int(len(sample) * tuning.ARROW_SCREEN_SHARE)]:
        return None
    passed = true_places(firsts <= limit)
    return passed if len(passed) >= k else None


def _by_heap(keys: ArrowKeys, k: int) -> NDArray[np.int64]:
    """Arrow's unstable selection, with the row number as a last key so that nothing ties."""
    columns = [buffers.contiguous(key.column) for key in keys]
    columns.append(buffers.from_numpy(np.arange(len(columns[0]), dtype=np.int32)))
    names = [f"key{number}" for number in range(len(columns))]
    directions = [*(key.order.name for key in keys), "ascending"]
    options = pc.SelectKOptions(k, list(zip(names, directions, strict=True)))
    batch = pa.RecordBatch.from_arrays(columns, names)
    return buffers.values_of(pc.call_function("select_k_unstable", [batch], options), np.int64)
