"""The kernels in plain NumPy and Arrow, which need no compiler."""

import bisect
import itertools
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._core import tuning
from strcol._core.sampling import sample_rows
from strcol._core.strings import Strings
from strcol._interop.arrow import buffers
from strcol._interop.arrow.dictionaries import deduplicate
from strcol._interop.arrow.take import take, take_flat
from strcol._kernels.cpu import cells, comparison_sort
from strcol._kernels.cpu.interface import (
    ODD,
    Batch,
    Flags,
    Rows,
    Spans,
    StringKey,
    Words,
    goes_on,
    mix,
    reorder,
)

# Each table settles most of the rows that are left.
_TABLES = 16


class NumpyKernels:
    @property
    def threads(self) -> int:
        return pa.cpu_count()

    def spans(self, strings: Strings[NDArray[Any]], rows: Rows, depths: Rows | int) -> Spans:
        starts = np.add(strings.offsets.take(rows), depths, dtype=np.int64)
        stops = strings.offsets[1:].take(rows).astype(np.int64, copy=False)
        return Spans(strings.data, starts, stops)

    def shared_bytes(self, spans: Spans) -> int:
        width = min(cells.MAX_WIDTH - 1, int((spans.stops - spans.starts).min()))
        words = width // 8 + 1
        columns = cells.read(spans.data, spans.starts, 8 * words).view((np.uint64, words)).T
        for word, column in enumerate(columns):
            if bits := _varying_bits(column):
                lowest = (bits & -bits).bit_length() - 1
                return min(width, 8 * word + lowest // 8)
        return width

    def read_words(self, spans: Spans) -> Words:
        return cells.counted_words(spans, 8)[0]

    def sort_words(self, words: Words, batch: Batch) -> None:
        _sort_ties(words[np.newaxis], batch)

    def sort_strings(self, key: StringKey, batch: Batch, depths: Rows | int) -> None:
        """Sort by as many bytes as leave the ties small, and compare the rows that still tie."""
        shared, width = self._plan(key, batch, depths)
        if width == 0:
            comparison_sort.sort(key, batch, self.threads)
            return
        spans = self.spans(key.strings, batch.rows, depths)
        if shared:
            np.add(spans.starts, self.shared_bytes(spans), out=spans.starts)
        words = cells.counted_words(spans, width)
        _sort_ties(np.invert(words, out=words) if key.descending else words, batch)
        with batch.still_tied(goes_on(words[-1], key.descending, width)) as rest:
            comparison_sort.sort(key, rest, self.threads)

    def _plan(self, key: StringKey, batch: Batch, depths: Rows | int) -> tuple[int, int]:
        """From a sample: the bytes that all rows share, and how many more are worth sorting by."""
        rows, ties = len(batch.rows), int(np.count_nonzero(batch.begins)) - 1
        if self.prefers_comparison(rows) or rows < tuning.ARROW_COMPARED_TIE_ROWS * ties:
            return 0, 0
        places = sample_rows(rows, 1 + rows // tuning.ARROW_PROBE_STRIDE)
        depths = depths if isinstance(depths, int) else depths.take(places)
        probe = self.spans(key.strings, batch.rows.take(places), depths)
        np.add(probe.starts, shared := self.shared_bytes(probe), out=probe.starts)
        kinds = cells.count_prefixes(probe, batch.tie_numbers().take(places) if ties > 1 else 0)
        words = bisect.bisect_left(kinds, kinds[-1] * tuning.ARROW_TOLD_APART_SHARE)
        most = tuning.ARROW_SORTED_WORDS // comparison_sort.threads_used(rows, self.threads)
        is_quicker = len(set(kinds[: words + 1])) - 1 <= most
        return shared, 8 * words if is_quicker else 0

    def prefers_comparison(self, rows: int) -> bool:
        return rows < tuning.DICTIONARY_MIN_ROWS

    @property
    def rows_per_value(self) -> int:
        return tuning.ARROW_ROWS_PER_VALUE

    def may_sort_by_dictionary(self, rows: int) -> bool:
        return True

    def prefers_dictionary(self, strings: pa.ChunkedArray) -> bool:
        rows = len(strings)
        return (
            rows < tuning.ARROW_ENCODED_ROWS and strings.nbytes < rows * tuning.ARROW_ENCODED_BYTES
        )

    def spread(self, words: Words, rows: Rows, tree: Words) -> Rows:
        """All words take each step together: `searchsorted` would mispredict a branch a step."""
        groups = (words >= tree[1]).view(np.uint8)
        for level in range(1, len(tree).bit_length() - 1):
            reached = words >= tree[1 << level :].take(groups)
            groups += groups
            groups += reached.view(np.uint8)
        reorder(groups.argsort(kind="stable"), words, rows)
        return np.bincount(groups, minlength=len(tree)).cumsum()

    def hashes(self, strings: Strings[NDArray[Any]]) -> Words:
        """Of the length and the first cell, and of a longer row's last cell too."""
        offsets = strings.offsets.astype(np.int64, copy=False)
        starts, sizes = offsets[:-1], np.diff(offsets)
        hashes = cells.hashes(strings.data, starts, sizes)
        if len(long := np.flatnonzero(sizes > cells.MAX_WIDTH)):
            lasts = offsets[1:].take(long) - cells.MAX_WIDTH
            ends = cells.hashes(strings.data, lasts, sizes.take(long))
            mix(ends, hashes.take(long))
            hashes[long] = ends
        return hashes + sizes.view(np.uint64)

    def first_alike(self, hashes: Words, rows: Rows, firsts: Rows) -> None:
        """The least row claims each slot of a table. Those with another hash try a new table."""
        ours, narrow = hashes.take(rows), np.min_scalar_type(len(hashes))
        for attempt in range(_TABLES):
            bits = len(rows).bit_length()
            slots = ours * np.uint64(pow(int(ODD), attempt + 1, 2**64))
            slots >>= np.uint64(64 - bits)
            table = np.full(1 << bits, len(hashes), narrow)
            np.minimum.at(table, slots.view(np.int64), rows.astype(narrow))
            firsts[rows] = owners = table.take(slots.view(np.int64))
            missed = np.flatnonzero(hashes.take(owners) != ours)
            if len(missed) == 0:
                return
            rows, ours = rows.take(missed), ours.take(missed)

    def are_equal(self, array: pa.Array, rows: Rows, others: Rows) -> Flags:
        strings = buffers.to_strings(array)
        ours, theirs = (self.spans(strings, it, 0) for it in (rows, others))
        sizes = ours.stops - ours.starts
        if sizes.max() > cells.MAX_WIDTH:
            sides = (take_flat(array, buffers.from_numpy(it)) for it in (rows, others))
            return buffers.flags_of(pc.equal(*sides))
        equal = cells.are_equal(strings.data, ours.starts, theirs.starts, sizes)
        return equal & (sizes == theirs.stops - theirs.starts)

    def encode(self, array: pa.Array) -> tuple[NDArray[np.int32], pa.Array]:
        return deduplicate(buffers.chunked(array), take)


def _sort_ties(words: Words, batch: Batch) -> None:
    """Sort each tie stably by `words` [words a row, rows], and the words with it.

    `lexsort` sorts 16-bit digits by radix. `np.sort` is unstable, and slow on Zen 4.
    """
    is_tied = ~batch.begins[1:-1]
    changes = np.bitwise_or.reduce((words[:, 1:] ^ words[:, :-1]) * is_tied, axis=1)
    if digits := [*itertools.chain(*map(_digits, words[::-1], changes[::-1]))]:
        if not is_tied.all():
            ties = batch.tie_numbers()
            digits += _digits(ties, _varying_bits(ties))
        reorder(np.lexsort(digits), *words, batch.rows)
        for column in words:
            batch.begins[1:-1] |= column[1:] != column[:-1]


def _varying_bits(numbers: NDArray[Any]) -> int:
    return int(np.bitwise_or.reduce(numbers ^ numbers[0]))


def _digits(numbers: NDArray[Any], bits: int) -> list[NDArray[np.uint16]]:
    """The 16-bit digits that hold any of these bits, least significant first."""
    digits = numbers.view(np.uint16).reshape(len(numbers), -1).T
    return [digit for place, digit in enumerate(digits) if int(bits) >> 16 * place & 0xFFFF]
