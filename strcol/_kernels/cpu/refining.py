"""Sort tied rows by one more key: split the large ties, and finish the rest in batches."""

import itertools
from typing import NamedTuple

import numpy as np

from strcol._core import tuning
from strcol._core.threads import parallel_map, threads_for
from strcol._kernels.cpu import splitting
from strcol._kernels.cpu.interface import WORD_BYTES, Batch, Flags, Kernels, Rows
from strcol._kernels.cpu.words import Source

_Tie = tuple[int, int, int]  # start, stop and depth


class Ties(NamedTuple):
    """Spans of a permutation, in increasing order, whose rows share their first `depth` bytes."""

    starts: Rows
    stops: Rows
    depths: Rows

    @property
    def total(self) -> int:
        return len(self.starts)

    def select(self, which: Flags | slice) -> "Ties":
        return Ties(self.starts[which], self.stops[which], self.depths[which])


def ties_of(runs: Batch) -> Ties:
    """The runs of more than one row."""
    edges = (runs.begins[1:] != runs.begins[:-1]).nonzero()[0]
    return Ties(edges[0::2], edges[1::2] + 1, np.zeros(len(edges) // 2, np.int64))


def refine(kernels: Kernels, source: Source, runs: Batch, ties: Ties) -> None:
    """Sort `ties` of `runs` in place, and mark where the key divides them."""
    for rounds in itertools.count():
        if ties.total == 0:
            return
        sizes = ties.stops - ties.starts
        total = int(sizes.sum())
        threads = threads_for(2 * total, kernels.threads)
        # Too large for the cache, or for one thread's share of the work.
        is_large = sizes > min(tuning.CPU_LARGE_TIE_ROWS, total // threads)
        if rounds == tuning.MAX_ROUNDS or not is_large.any():
            _finish(source, runs, ties, threads)
            return
        _finish(source, runs, ties.select(~is_large), threads)

        def split(tie: _Tie, threads: int = threads) -> list[_Tie]:
            return _split(kernels, source, runs, tie, threads)

        # Ties that are each a small share of the work get a thread each; others get them all.
        large, sizes = np.column_stack(ties.select(is_large)), sizes[is_large]
        is_shared = 4 * threads * sizes > sizes.sum()
        left = [*map(split, large[is_shared].tolist())]
        left += parallel_map(split, large[~is_shared].tolist(), threads)
        ties = Ties._make(np.array([*itertools.chain(*left)], np.int64).reshape(-1, 3).T)


def _split(kernels: Kernels, source: Source, runs: Batch, tie: _Tie, threads: int) -> list[_Tie]:
    """Divide a large tie into groups, and finish them. Returns those that tie on a whole word."""
    start, stop, depth = tie
    groups = splitting.split(kernels, source, runs.rows[start:stop], depth, threads)
    depth = groups.depth + WORD_BYTES

    def settle(group: splitting.Group) -> _Tie | None:
        low, high = start + group.start, start + group.stop
        groups.collect_rows(group, out=runs.rows[low:high])
        if group.word is not None:
            runs.begins[low] = True
            return (low, high, depth) if high - low > 1 and source.goes_on(group.word)[0] else None
        batch, words = Batch.of_one_tie(runs.rows[low:high]), groups.collect_words(group)
        kernels.sort_words(words, batch)
        with batch.still_tied(source.goes_on(words)) as rest:
            if len(rest.rows):
                source.sort(rest, depth)
        runs.begins[low:high] = batch.begins[:-1]
        return None

    return list(filter(None, parallel_map(settle, groups.by_size(), threads)))


def _finish(source: Source, runs: Batch, ties: Ties, threads: int) -> None:
    if ties.total == 0:
        return

    def finish(span: tuple[int, int]) -> None:
        starts, stops, depths = ties.select(slice(*span))
        if len(starts) == 1:  # It can be sorted where it lies.
            batch = Batch.of_one_tie(runs.rows[starts[0] : stops[0]])
            source.sort(batch, int(depths[0]))
            runs.begins[starts[0] : stops[0]] = batch.begins[:-1]
            return
        sizes = stops - starts
        places = (stops - sizes.cumsum()).repeat(sizes)
        places += np.arange(len(places))
        with runs.part(places) as batch:
            source.sort(batch, depths.repeat(sizes))

    batches = (ties.stops - ties.starts).cumsum() // tuning.CPU_BATCH_ROWS
    cuts = [last + 1 for last in (batches[1:] != batches[:-1]).nonzero()[0].tolist()]
    parallel_map(finish, list(itertools.pairwise([0, *cuts, ties.total])), threads)
