"""The kernel interface on NumPy arrays: allocate, share between threads, and launch."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from strcol._core import tuning
from strcol._core.order import Order
from strcol._core.strings import INT32_MAX, Strings, padded_mask_bytes
from strcol._interop import vectors
from strcol._interop.arrow import buffers
from strcol._kernels.interface import ABSENT, ALL_EQUAL, Dictionary, Ties
from strcol._kernels.numba import compare, dictionary, finish, gather, integers, rounds, sharing
from strcol._kernels.numba.memory import Bytes, HostStrings, HostTies, Integers
from strcol._kernels.numba.sharing import Share, run_all, run_spans

_NO_MASK = np.empty(0, np.uint8)


class CpuKernels:
    @property
    def small_tie_rows(self) -> int:
        return tuning.CPU_SMALL_TIE_ROWS

    def spare_threads(self, rows: int) -> int:
        runs_alone = rows >= tuning.ARROW_THREADED_TAKE_ROWS and sharing.threads_for(rows) == 1
        return sharing.thread_limit() if runs_alone else 1

    def asarray(self, vector: Any) -> Integers:
        return np.ascontiguousarray(vectors.to_numpy(vector))

    def adopt(self, strings: HostStrings) -> HostStrings:
        return strings

    def arange(self, size: int) -> Integers:
        numbers = _empty(size, np.int64)
        run_spans(lambda start, stop: gather.count_up(numbers[start:stop], start), size)
        return numbers

    def nonzero(self, flags: Integers) -> Integers:
        return np.flatnonzero(flags)

    def gather(self, strings: HostStrings, rows: Integers) -> HostStrings:
        source, rows, spans = _with_mask(strings), _read_only(rows), sharing.row_spans(len(rows))
        starts = _empty(len(rows), strings.offsets.dtype)
        offsets = _empty(len(rows) + 1, strings.offsets.dtype)
        mask = np.zeros(0 if strings.mask is None else padded_mask_bytes(len(rows)), np.uint8)

        def measure(start: int, stop: int) -> int:
            part, bits = slice(start, stop), mask[start // 8 :]
            return gather.measure(source, rows[part], starts[part], offsets[1:][part], bits)

        bases = np.cumsum([0, *run_spans(measure, len(rows))]).tolist()
        if bases[-1] > INT32_MAX:
            starts, offsets = (array.astype(np.int64, copy=False) for array in (starts, offsets))
        data = _empty(bases[-1], np.uint8)
        offsets[0] = 0

        def copy(number: int) -> None:
            (start, stop), base = spans[number], bases[number]
            sizes, target = offsets[start + 1 : stop + 1], data[base : bases[number + 1]]
            gather.copy_rows(strings.data, starts[start:stop], sizes, target, base)

        run_all(copy, range(len(spans)))
        return Strings(offsets, data, mask if len(mask) else None, 0, strings.max_bytes)

    def copy_padded(self, data: Bytes, starts: Integers, offsets: Integers, capacity: int) -> Bytes:
        """Copy rows from `starts` to `offsets` in a buffer of zeros."""
        sizes, target = np.diff(offsets), np.zeros(capacity, np.uint8)

        def copy(start: int, stop: int) -> None:
            first, last = offsets[start], offsets[stop]
            gather.copy_rows(data, starts[start:stop], sizes[start:stop], target[first:last], 0)

        run_spans(copy, len(sizes))
        return target

    def compare_neighbours(self, strings: HostStrings, rows: Integers, order: Order) -> Integers:
        signs, strings = np.empty(len(rows) - 1, np.int8), _with_mask(strings)
        sides = order.direction, order.null_side

        def run(start: int, stop: int) -> None:
            compare.compare_neighbours(strings, rows[start:], sides, signs[start:stop])

        run_spans(run, len(signs))
        return signs

    def compare_to_row(self, strings: HostStrings, row: int, order: Order) -> Integers:
        signs, strings = np.empty(strings.rows, np.int8), _with_mask(strings)
        sides = order.direction, order.null_side

        def run(start: int, stop: int) -> None:
            compare.compare_to_row(strings, start, row, sides, signs[start:stop])

        run_spans(run, len(signs))
        return signs

    def argsort_integers(self, values: Integers) -> Integers:
        return integers.argsort(values)

    def first_places(self, codes: Integers, size: int, *, backwards: bool) -> Integers:
        places = np.full(size, ABSENT)
        dictionary.first_places(codes, backwards, places)
        return places

    def sample_codes(self, strings: HostStrings, rows: Integers) -> Integers:
        encoded = self.encode(self.gather(strings, rows), least_room=len(rows))
        return rows if encoded is None else encoded.codes

    def encode(self, strings: HostStrings, least_room: int = 0) -> Dictionary[Integers] | None:
        """Each thread keeps a dictionary of its own, with its own range of codes."""
        spans = sharing.row_spans(strings.rows)
        rows_each = strings.rows // len(spans)
        limit = min(max(rows_each // 8, tuning.SAMPLE_ROWS), tuning.CPU_DICTIONARY_VALUES)
        limit = max(limit, least_room)
        codes, examples = _empty(strings.rows, np.int32), _empty(len(spans) * limit, np.int64)

        def encode(number: int) -> int:
            (start, stop), first_code = spans[number], number * limit
            part, found = _with_mask(strings.slice(start, stop)), examples[first_code:][:limit]
            table, entries = dictionary.scratch(limit)
            count = dictionary.encode(part, codes[start:stop], first_code, found, table, entries)
            found[: max(count, 0)] += start
            return count

        counts = run_all(encode, range(len(spans)))
        if min(counts) < 0:
            return None
        used = np.concatenate([n * limit + np.arange(count) for n, count in enumerate(counts)])
        return Dictionary(codes, used, examples[used], len(examples))

    def sort_codes(self, encoded: Dictionary[Integers], ranks: Integers) -> Integers:
        codes, spans = encoded.codes, sharing.row_spans(len(encoded.codes))
        rank_of = np.empty(encoded.size, np.uint32)
        rank_of[encoded.used] = ranks
        # The spare columns keep two threads' counters off one cache line.
        counts = np.zeros((len(spans), ranks.max() + 17), np.int64)
        threads, parts = range(len(spans)), [codes[start:stop] for start, stop in spans]
        run_all(lambda n: dictionary.count_ranks(parts[n], rank_of, counts[n]), threads)
        places = (np.cumsum(counts.T).reshape(counts.T.shape).T - counts).copy()
        positions = _empty(len(codes), np.int64)

        def scatter(number: int) -> None:
            dictionary.scatter(parts[number], rank_of, places[number], spans[number][0], positions)

        run_all(scatter, threads)
        return positions

    def is_valid(self, strings: HostStrings) -> Integers | None:
        return buffers.valid_rows(strings)

    def common_prefixes(
        self, strings: HostStrings, positions: Integers, ties: HostTies
    ) -> Integers:
        def measure(share: Share) -> Integers:
            found = np.empty_like(share.ties.depths)
            compare.common_prefixes(source, positions, share, found)
            return found

        source, shares = _with_mask(strings), sharing.shares(ties, sharing.even_cuts(ties))
        depths = np.full(ties.total, ALL_EQUAL)
        for share, found in zip(shares, run_all(measure, shares), strict=True):
            known = depths[share.first_tie :][: len(found)]
            np.minimum(known, found, out=known)
        return depths

    def sort_leading_bytes(
        self, strings: HostStrings, positions: Integers, ties: HostTies, descending: bool
    ) -> HostTies:
        row_bits, keyed = strings.rows.bit_length(), positions.view(np.uint64)
        cuts = sharing.even_cuts(ties)
        shares = sharing.shares(ties, cuts)
        places = _attach_keys(_with_mask(strings), positions, shares, row_bits, descending)
        sharing.sort_arrays([keyed[span] for span in map(slice, ties.starts, ties.stops)])
        return _detach_keys(keyed, ties._replace(depths=ties.depths + places), cuts, row_bits)

    def sort_by_comparison(
        self, strings: HostStrings, positions: Integers, ties: HostTies, descending: bool
    ) -> None:
        largest = int((ties.stops - ties.starts).max())
        if largest == 0:  # Every row is null.
            return
        source, direction = _with_mask(strings), Order(descending).direction

        def sort(part: HostTies) -> None:
            scratch = finish.scratch(largest)
            finish.sort_ties(source, positions, part, direction, tuning.MAX_ROUNDS, scratch)

        run_all(sort, sharing.whole_ties(ties, sharing.even_cuts(ties)))


def _attach_keys(
    strings: HostStrings, positions: Integers, shares: list[Share], row_bits: int, descending: bool
) -> int:
    """Put a key above each tied row's number. Returns how many bytes the keys cover in full."""
    words, keyed = _empty(len(positions), np.uint64), positions.view(np.uint64)

    def load(share: Share) -> Bytes:
        seen = np.zeros((8, 256), np.uint8)
        rounds.load_words(strings, positions, share, descending, words, seen)
        return seen

    table, places = rounds.squeezing(np.maximum.reduce(run_all(load, shares)), row_bits)
    run_all(lambda share: rounds.attach_keys(words, table, share, keyed), shares)
    return places


def _detach_keys(keyed: Integers, ties: HostTies, cuts: list[int], row_bits: int) -> HostTies:
    def end_of_run(cut: int) -> int:
        """Move a cut past the run of equal keys that it falls in."""
        rest = keyed[cut : ties.stops[np.searchsorted(ties.stops, cut, side="right")]]
        return cut + int(np.searchsorted(rest, rest[0] | np.uint64(2**row_bits - 1), side="right"))

    def detach(share: Share) -> Integers:
        found = _empty(3 * ((share.high - share.low) // 2 + 1), np.int64).reshape(3, -1)
        return found[:, : rounds.detach_keys(keyed, row_bits, share, found)]

    shares = sharing.shares(ties, [cuts[0], *map(end_of_run, cuts[1:-1]), cuts[-1]])
    return Ties._make(np.concatenate(run_all(detach, shares), axis=1))


def _empty(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Allocate from Arrow's pool, which reuses pages that NumPy would fault in afresh."""
    return np.frombuffer(pa.allocate_buffer(size * np.dtype(dtype).itemsize), dtype)


def _with_mask(strings: HostStrings) -> HostStrings:
    """An empty mask stands for none, so that one compiled kernel serves both."""
    return strings._replace(mask=_NO_MASK) if strings.mask is None else strings


def _read_only(array: Integers) -> Integers:
    """Mark every input read-only, as some are, so that numba compiles one variant and not two."""
    view = array.view()
    view.flags.writeable = False
    return view
