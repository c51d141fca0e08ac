"""The kernel interface on NumPy arrays: allocate, share between threads, and launch."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from strcol import _tuning, _vectors
from strcol._keys import Order
from strcol._native import adaptive
from strcol._native.cpu import compare, dictionary, finish, gather, rounds, sharing
from strcol._native.cpu.memory import Bytes, Integers
from strcol._native.cpu.sharing import Share, run_all
from strcol._native.kernels import ALL_EQUAL, Dictionary, Ties
from strcol._native.strings import INT32_MAX, Strings, padded_mask_bytes

HostStrings: TypeAlias = Strings[NDArray[Any]]

_NO_MASK = np.empty(0, np.uint8)


class CpuKernels:
    @property
    def small_tie_rows(self) -> int:
        return _tuning.CPU_SMALL_TIE_ROWS

    def spare_threads(self, rows: int) -> int:
        too_small_to_share = (
            rows >= _tuning.ARROW_THREADED_TAKE_ROWS and sharing.threads_for(rows) == 1
        )
        return sharing.thread_limit() if too_small_to_share else 1

    def asarray(self, vector: Any) -> Integers:
        return np.ascontiguousarray(_vectors.to_numpy(vector))

    def to_numpy(self, array: Integers) -> Integers:
        return array

    def adopt(self, strings: HostStrings) -> HostStrings:
        return strings

    def arange(self, size: int) -> Integers:
        numbers = _empty(size, np.int64)
        run_all(lambda at: gather.count_up(numbers[at[0] : at[1]], at[0]), sharing.row_spans(size))
        return numbers

    def nonzero(self, flags: Integers) -> Integers:
        return np.flatnonzero(flags)

    def partition(self, first: Integers, second: Integers) -> tuple[Integers, Integers]:
        positions, sizes = _empty(len(first), np.int64), np.empty(2, np.int64)
        masks = [_read_only(mask.view(np.uint8)) for mask in (first, second)]
        gather.partition(*masks, positions, sizes)
        return positions, sizes

    def gather(self, strings: HostStrings, rows: Integers) -> HostStrings:
        rows, spans = _read_only(rows), sharing.row_spans(len(rows))
        starts = _empty(len(rows), strings.offsets.dtype)
        offsets = _empty(len(rows) + 1, strings.offsets.dtype)
        mask = np.zeros(0 if strings.mask is None else padded_mask_bytes(len(rows)), np.uint8)

        def measure(span: tuple[int, int]) -> int:
            part = slice(*span)
            outputs = starts[part], offsets[1:][part], mask[span[0] // 8 :]
            return gather.measure(strings.offsets, *_mask(strings), rows[part], *outputs)

        bases = np.cumsum([0, *run_all(measure, spans)]).tolist()
        if bases[-1] > INT32_MAX:
            starts, offsets = (array.astype(np.int64, copy=False) for array in (starts, offsets))
        data = _empty(bases[-1], np.uint8)
        offsets[0] = 0

        def copy(number: int) -> None:
            part, target = slice(*spans[number]), data[bases[number] : bases[number + 1]]
            gather.copy_rows(strings.data, starts[part], offsets[1:][part], target, bases[number])

        run_all(copy, range(len(spans)))
        return Strings(offsets, data, mask if len(mask) else None, 0, strings.max_bytes)

    def copy_padded(self, data: Bytes, starts: Integers, offsets: Integers, capacity: int) -> Bytes:
        """Copy rows from `starts` to `offsets` in a buffer of zeros."""
        sizes, target = np.diff(offsets), np.zeros(capacity, np.uint8)

        def copy(span: tuple[int, int]) -> None:
            part, first, last = slice(*span), offsets[span[0]], offsets[span[1]]
            gather.copy_rows(data, starts[part], sizes[part], target[first:last], 0)

        run_all(copy, sharing.row_spans(len(sizes)))
        return target

    def argsort(self, strings: HostStrings, order: Order) -> Integers:
        return adaptive.argsort(self, strings, order)

    def compare_neighbours(self, strings: HostStrings, rows: Integers, order: Order) -> Integers:
        signs, column = np.empty(len(rows) - 1, np.int8), (*strings[:2], *_mask(strings))

        def run(span: tuple[int, int]) -> None:
            compare.compare_neighbours(
                *column, rows[span[0] :], *_sides(order), signs[slice(*span)]
            )

        run_all(run, sharing.row_spans(len(signs)))
        return signs

    def compare_to_row(self, strings: HostStrings, row: int, order: Order) -> Integers:
        signs, column = np.empty(strings.rows, np.int8), (*strings[:2], *_mask(strings))

        def run(span: tuple[int, int]) -> None:
            compare.compare_to_row(*column, span[0], row, *_sides(order), signs[slice(*span)])

        run_all(run, sharing.row_spans(len(signs)))
        return signs

    def encode(self, strings: HostStrings) -> Dictionary[Integers] | None:
        """Each thread keeps a dictionary of its own, with its own range of codes."""
        spans = sharing.row_spans(strings.rows)
        rows_each = strings.rows // len(spans)
        limit = min(max(rows_each // 8, _tuning.SAMPLE_ROWS), _tuning.CPU_DICTIONARY_VALUES)
        codes, examples = _empty(strings.rows, np.int32), _empty(len(spans) * limit, np.int64)

        def encode(number: int) -> int:
            part, first = strings.slice(*spans[number]), number * limit
            outputs = codes[slice(*spans[number])], first, examples[first : first + limit]
            count = dictionary.encode(*part[:2], *_mask(part), *outputs, *dictionary.scratch(limit))
            examples[first : first + max(count, 0)] += spans[number][0]
            return count

        counts = run_all(encode, range(len(spans)))
        if min(counts) < 0:
            return None
        used = np.concatenate([n * limit + np.arange(count) for n, count in enumerate(counts)])
        return Dictionary(codes, used, examples[used])

    def sort_codes(self, encoded: Dictionary[Integers], ranks: Integers) -> Integers:
        codes, spans = encoded.codes, sharing.row_spans(len(encoded.codes))
        rank_of = np.empty(encoded.used[-1] + 1, np.uint32)
        rank_of[encoded.used] = ranks
        # The spare columns keep two threads' counters off one cache line.
        counts = np.zeros((len(spans), ranks.max() + 17), np.int64)
        threads = range(len(spans))
        run_all(
            lambda n: dictionary.count_ranks(codes[slice(*spans[n])], rank_of, counts[n]), threads
        )
        places = (np.cumsum(counts.T).reshape(counts.T.shape).T - counts).copy()
        positions = _empty(len(codes), np.int64)

        def scatter(number: int) -> None:
            start, stop = spans[number]
            dictionary.scatter(codes[start:stop], rank_of, places[number], start, positions)

        run_all(scatter, threads)
        return positions

    def split_nulls(
        self, strings: HostStrings, nulls_last: bool
    ) -> tuple[Integers, Ties[Integers]]:
        start, stop = 0, strings.rows
        if strings.mask is None:
            positions = self.arange(stop)
        else:
            bits = np.unpackbits(strings.mask, count=strings.mask_offset + stop, bitorder="little")
            leading = bits[strings.mask_offset :] == nulls_last
            positions, (count, _) = self.partition(leading, leading)
            start, stop = (0, count) if nulls_last else (count, stop)
        return positions, Ties(np.array([start]), np.array([stop]), np.array([0]))

    def common_prefixes(
        self, strings: HostStrings, positions: Integers, ties: Ties[Integers]
    ) -> Integers:
        def measure(share: Share) -> Integers:
            part = sharing.part(ties, share.ties)
            found = np.empty_like(part.depths)
            compare.common_prefixes(*strings[:2], positions, *part, share.low, share.high, found)
            return found

        shares = sharing.shares(ties, sharing.even_cuts(ties))
        depths = np.full(ties.total, ALL_EQUAL)
        for share, found in zip(shares, run_all(measure, shares), strict=True):
            depths[share.ties] = np.minimum(depths[share.ties], found)
        return depths

    def sort_leading_bytes(
        self, strings: HostStrings, positions: Integers, ties: Ties[Integers], descending: bool
    ) -> Ties[Integers]:
        row_bits, keyed = strings.rows.bit_length(), positions.view(np.uint64)
        cuts = sharing.even_cuts(ties)
        places = _attach_keys(strings, positions, ties, cuts, row_bits, descending)
        sharing.sort_arrays([keyed[start:stop] for start, stop in zip(*ties[:2], strict=True)])
        return _detach_keys(keyed, ties._replace(depths=ties.depths + places), cuts, row_bits)

    def sort_by_comparison(
        self, strings: HostStrings, positions: Integers, ties: Ties[Integers], descending: bool
    ) -> None:
        largest = int((ties.stops - ties.starts).max())
        if largest == 0:  # Every row is null.
            return

        def sort(part: Ties[Integers]) -> None:
            limits = -1 if descending else 1, _tuning.MAX_ROUNDS
            finish.sort_ties(*strings[:2], positions, *part, *limits, *finish.scratch(largest))

        run_all(sort, sharing.whole_ties(ties, sharing.even_cuts(ties)))


def _attach_keys(
    strings: HostStrings,
    positions: Integers,
    ties: Ties[Integers],
    cuts: list[int],
    row_bits: int,
    descending: bool,
) -> int:
    """Put a key above each tied row's number. Returns how many bytes the keys cover in full."""
    words, shares = _empty(len(positions), np.uint64), sharing.shares(ties, cuts)

    def load(share: Share) -> Bytes:
        work = *sharing.part(ties, share.ties), share.low, share.high
        seen = np.zeros((8, 256), np.uint8)
        rounds.load_words(*strings[:2], positions, *work, descending, words, seen)
        return seen

    table, places = rounds.squeezing(np.maximum.reduce(run_all(load, shares)), row_bits)

    def attach(share: Share) -> None:
        work = *sharing.part(ties, share.ties)[:2], share.low, share.high
        rounds.attach_keys(words, table, *work, positions.view(np.uint64))

    run_all(attach, shares)
    return places


def _detach_keys(
    keyed: Integers, ties: Ties[Integers], cuts: list[int], row_bits: int
) -> Ties[Integers]:
    def end_of_run(cut: int) -> int:
        """Move a cut past the run of equal keys that it falls in."""
        rest = keyed[cut : ties.stops[np.searchsorted(ties.stops, cut, side="right")]]
        return cut + int(np.searchsorted(rest, rest[0] | np.uint64(2**row_bits - 1), side="right"))

    def detach(share: Share) -> Integers:
        found = _empty(3 * ((share.high - share.low) // 2 + 1), np.int64).reshape(3, -1)
        work = *sharing.part(ties, share.ties), share.low, share.high
        return found[:, : rounds.detach_keys(keyed, row_bits, *work, found)]

    shares = sharing.shares(ties, [cuts[0], *map(end_of_run, cuts[1:-1]), cuts[-1]])
    return Ties(*np.concatenate(run_all(detach, shares), axis=1))


def _sides(order: Order) -> tuple[int, int]:
    """The sign that a greater value gets, and the sign that a null gets."""
    return -1 if order.descending else 1, 1 if order.nulls_last else -1


def _empty(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Allocate from Arrow's pool, which reuses pages that NumPy would fault in afresh."""
    return np.frombuffer(pa.allocate_buffer(size * np.dtype(dtype).itemsize), dtype)


def _mask(strings: HostStrings) -> tuple[Bytes, int]:
    return _NO_MASK if strings.mask is None else strings.mask, strings.mask_offset


def _read_only(array: Integers) -> Integers:
    """Some callers' arrays are read-only. If all are, numba compiles a kernel only once."""
    view = array.view()
    view.flags.writeable = False
    return view
