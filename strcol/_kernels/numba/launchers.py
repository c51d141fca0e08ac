"""The CPU's kernel interface in numba: allocate, and launch."""

import itertools
import sys
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._core import tuning
from strcol._core.strings import INT32_MAX, Strings
from strcol._core.threads import parallel_map, split_range, threads_for
from strcol._interop.arrow import buffers
from strcol._interop.arrow.take import take_flat
from strcol._kernels.cpu.interface import GOES_ON, Batch, Flags, Rows, Spans, StringKey, Words
from strcol._kernels.numba import comparing, dictionary, gather, hashing, radix, reading
from strcol._kernels.numba.memory import NO_MASK, Bytes

_NO_SPANS = Spans(np.empty(0, np.uint8), np.empty(0, np.int64), np.empty(0, np.int64))


class NumbaKernels:
    @property
    def threads(self) -> int:
        return thread_limit()

    def spans(self, strings: Strings[NDArray[Any]], rows: Rows, depths: Rows | int) -> Spans:
        starts, stops = np.empty((2, len(rows)), np.int64)
        starts[:] = depths
        reading.locate(strings.offsets, _read_only(rows), starts, stops)
        return Spans(_padded(strings.data), starts, stops)

    def shared_bytes(self, spans: Spans) -> int:
        size = len(spans.starts)
        return reading.shared_bytes(spans, np.arange(size), 0, size)

    def read_words(self, spans: Spans) -> Words:
        words = np.empty(len(spans.starts), np.uint64)
        reading.read_words(spans, np.arange(len(words)), 0, len(words), 0, 0, words)
        return words

    def sort_words(self, words: Words, batch: Batch) -> None:
        _sort_ties(_NO_SPANS, 0, words, batch)

    def sort_strings(self, key: StringKey, batch: Batch, depths: Rows | int) -> None:
        size, flip = len(batch.rows), -1 if key.descending else 0
        spans = self.spans(key.strings, batch.rows, depths)
        # As if each tie had just agreed on a whole word.
        words, order = np.full(size, GOES_ON ^ flip).view(np.uint64), np.arange(size)
        _sort_ties(spans, flip, words, Batch(order, batch.begins))
        batch.rows[:] = batch.rows.take(order)

    def prefers_comparison(self, rows: int) -> bool:
        return False

    @property
    def rows_per_value(self) -> int:
        return tuning.ROWS_PER_VALUE

    def may_sort_by_dictionary(self, rows: int) -> bool:
        return rows >= tuning.CPU_RADIX_ONLY_ROWS

    def prefers_dictionary(self, strings: pa.ChunkedArray) -> bool:
        return False

    def spread(self, words: Words, rows: Rows, tree: Words) -> Rows:
        _, ends, *_ = scratch = radix.scratch(len(words))
        radix.spread(words, rows, tree, scratch)
        return ends[: len(tree)].astype(np.int64)

    def hashes(self, strings: Strings[NDArray[Any]]) -> Words:
        hashes = np.empty(strings.rows, np.uint64)
        hashing.hash_strings(strings.offsets, _padded(strings.data), hashes)
        return hashes

    def first_alike(self, hashes: Words, rows: Rows, firsts: Rows) -> None:
        table = buffers.empty(2 << (3 * len(rows) // 4).bit_length(), np.uint64)
        table[:] = 0
        if not hashing.first_alike(hashes, rows, len(hashes).bit_length(), table, firsts):
            firsts[rows] = rows[0]

    def are_equal(self, array: pa.Array, rows: Rows, others: Rows) -> Flags:
        strings, equal = buffers.to_strings(array), np.empty(len(rows), np.bool_)
        comparing.are_equal(strings.offsets, _padded(strings.data), rows, others, equal)
        return equal

    def compare_to_row(self, column: pa.ChunkedArray, pivot: int) -> NDArray[np.int8]:
        """-1, 0 or 1 as each string is less than that in row `pivot`, equal to it or greater."""
        value = buffers.own_bytes(column.slice(pivot, 1).chunk(0)).data
        theirs = _padded(value), len(value)
        signs, spans = np.empty(len(column), np.int8), row_spans(len(column))

        def compare(span: tuple[int, int]) -> None:
            start = span[0]
            for strings in map(buffers.to_strings, column[slice(*span)].chunks):
                found = signs[start : (start := start + strings.rows)]
                comparing.compare_to(strings.offsets, _padded(strings.data), *theirs, found)

        parallel_map(compare, spans, len(spans))
        return signs

    def encode(self, array: pa.Array) -> tuple[NDArray[np.int32], pa.Array] | None:
        offsets, data, mask, mask_offset, _ = buffers.to_strings(array)
        limit = min(max(len(array) // 4, tuning.SAMPLE_ROWS), tuning.CPU_DICTIONARY_VALUES)
        codes, examples = buffers.empty(len(array), np.int32), buffers.empty(limit, np.int64)
        source = offsets, _padded(data), NO_MASK if mask is None else mask, mask_offset
        count = dictionary.encode(*source, codes, examples, dictionary.scratch(limit))
        return (
            None if count < 0 else (codes, take_flat(array, buffers.from_numpy(examples[:count])))
        )

    def gather(self, array: pa.Array, rows: Rows) -> pa.Array:
        """Copy rows into an exact buffer. Offsets widen if they must, and nulls span no bytes."""
        strings = buffers.to_strings(array)
        valid = buffers.are_valid(array, rows) if array.null_count else None
        rows, spans = _read_only(rows), row_spans(len(rows))
        starts = buffers.empty(len(rows), strings.offsets.dtype)
        offsets = buffers.empty(len(rows) + 1, strings.offsets.dtype)

        def measure(span: tuple[int, int]) -> int:
            part = slice(*span)
            sizes = offsets[1:][part]
            total = gather.measure(strings.offsets, rows[part], starts[part], sizes)
            return total if valid is None else int(np.multiply(sizes, valid[part], out=sizes).sum())

        bases = list(itertools.accumulate(parallel_map(measure, spans, len(spans)), initial=0))
        if bases[-1] > INT32_MAX:
            starts, offsets = (array.astype(np.int64, copy=False) for array in (starts, offsets))
        data = buffers.empty(bases[-1], np.uint8)
        offsets[0] = 0

        def copy(number: int) -> None:
            (start, stop), base = spans[number], bases[number]
            sizes, target = offsets[start + 1 : stop + 1], data[base : bases[number + 1]]
            gather.copy_rows(strings.data, starts[start:stop], sizes, target, base)

        parallel_map(copy, range(len(spans)), len(spans))
        mask = None if valid is None else np.packbits(valid, bitorder="little")
        taken = Strings(offsets, data, mask, 0, len(data))
        return buffers.from_strings(taken, text=buffers.is_text(array.type))

    def gather_numbers(self, array: pa.Array, rows: Rows) -> pa.Array:
        """From an array with no nulls."""
        cells = _read_only(buffers.values_of(array, f"u{array.type.byte_width}"))
        rows, target = _read_only(rows), buffers.empty(len(rows), cells.dtype)
        parts = [slice(*span) for span in row_spans(len(rows))]
        parallel_map(lambda it: gather.copy_cells(cells, rows[it], target[it]), parts, len(parts))
        return pa.Array.from_buffers(array.type, len(rows), [None, pa.py_buffer(target)])


def thread_limit() -> int:
    """torch's setting. Until torch is imported, Arrow's, which has the same default."""
    return getattr(sys.modules.get("torch"), "get_num_threads", pa.cpu_count)()


def row_spans(rows: int) -> list[tuple[int, int]]:
    """One span for each thread."""
    return split_range(rows, threads_for(rows, thread_limit()))


def _sort_ties(spans: Spans, flip: int, words: Words, batch: Batch) -> None:
    """Where threads are idle, divide the large ties first, and then share out the rest."""

    def sort(span: tuple[int, int], spared: int = 1) -> None:
        start, stop = span
        part = words[start:stop], batch.rows[start:stop], batch.begins[start : stop + 1]
        radix.sort_ties(spans, flip, *part, spared, radix.scratch(stop - start))

    size = len(words)
    threads = threads_for(size, thread_limit(), tuning.CPU_TIED_ROWS_PER_THREAD)
    if threads == 1:
        sort((0, size))
        return
    shares = split_range(size, 2 * threads)
    sort((0, size), spared=shares[0][1])
    cuts = sorted({start + int(batch.begins[start:].argmax()) for start, _ in shares} | {size})
    parallel_map(sort, list(itertools.pairwise(cuts)), threads)


def _padded(data: Bytes) -> Bytes:
    """Kernels load eight bytes at a time."""
    return data if len(data) >= 8 else np.resize(data, 8)


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Mark every input read-only, as some are, so that numba compiles one variant and not two."""
    view = array.view()
    view.flags.writeable = False
    return view
