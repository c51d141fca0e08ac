"""Divide a tie that is too large for the cache into groups, between words drawn from a sample.

Each block of the tie is grouped within itself. A group is then a slice of each block.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from strcol._core import sampling, tuning
from strcol._core.threads import blocks_of, parallel_map
from strcol._interop.arrow import buffers
from strcol._kernels.cpu.interface import Kernels, Rows, Words
from strcol._kernels.cpu.words import Source

_MAX_BOUNDS = 255  # so that a group's number fits one byte
_SAMPLED_PER_GROUP = 16
_PROBED_ROWS = 64
# Fewer bytes are not worth a pass over every row.
_LEAST_SKIPPED = 3


class Group(NamedTuple):
    number: int
    start: int  # within the tie, once that is in order
    stop: int
    word: Words | None  # the word of all its rows, if the group has room for only one


class Groups(NamedTuple):
    depth: int  # at which the words were read
    words: Words
    rows: Rows
    bounds: Words
    cuts: Rows  # [groups + 1, blocks]: where each group starts in each block

    def by_size(self) -> Sequence[Group]:
        """Those that have rows, the largest first, so that threads end together."""
        edges = (self.cuts - self.cuts[0]).sum(axis=1).tolist()
        lows, highs = [0, *self.bounds.tolist()], [*self.bounds.tolist(), 2**64]
        groups = [
            Group(
                n, edges[n], edges[n + 1], np.array([low], np.uint64) if high == low + 1 else None
            )
            for n, (low, high) in enumerate(zip(lows, highs, strict=True))
            if edges[n] < edges[n + 1]
        ]
        return sorted(groups, key=lambda group: group.start - group.stop)

    def collect_rows(self, group: Group, out: Rows | None = None) -> Rows:
        return self._collect(self.rows, group, out)

    def collect_words(self, group: Group) -> Words:
        return self._collect(self.words, group, None)

    def _collect(self, array: NDArray[Any], group: Group, out: Rows | None) -> NDArray[Any]:
        starts, stops = self.cuts[group.number : group.number + 2].tolist()
        return np.concatenate([array[a:b] for a, b in zip(starts, stops, strict=True)], out=out)


def split(kernels: Kernels, source: Source, rows: Rows, depth: int, threads: int) -> Groups:
    blocks = blocks_of(len(rows))
    depth += shared_bytes(source, rows, depth, blocks, threads)
    bounds = _bounds(source, rows, depth)
    tree = _search_tree(bounds)
    words, spread = buffers.empty(len(rows), np.uint64), buffers.empty(len(rows), np.int64)

    def group(block: slice) -> Rows:
        words[block], spread[block] = source.words(rows[block], depth), rows[block]
        return block.start + np.append(0, kernels.spread(words[block], spread[block], tree))

    return Groups(
        depth, words, spread, bounds, np.column_stack(parallel_map(group, blocks, threads))
    )


def shared_bytes(
    source: Source, rows: Rows, depth: int, blocks: Sequence[slice], threads: int
) -> int:
    """Each block is read with the row before it, so what they all share, the whole tie does."""
    if (
        source.shared_bytes(rows[sampling.sample_rows(len(rows), _PROBED_ROWS)], depth)
        < _LEAST_SKIPPED
    ):
        return 0
    parts = [rows[max(block.start - 1, 0) : block.stop] for block in blocks]
    return min(parallel_map(lambda part: source.shared_bytes(part, depth), parts, threads))


def _bounds(source: Source, rows: Rows, depth: int) -> Words:
    """Quantiles of a sample. A word that is two of them is frequent, and gets a group to itself."""
    wanted = min(_MAX_BOUNDS, 2 + len(rows) // tuning.CPU_BATCH_ROWS)
    sample = np.sort(
        source.words(rows[sampling.sample_rows(len(rows), wanted * _SAMPLED_PER_GROUP)], depth)
    )
    quantiles = sample[np.arange(1, wanted + 1) * len(sample) // (wanted + 1)]
    frequent = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    bounds = np.union1d(quantiles, frequent + np.uint64(1))
    # A full tree needs one less than a power of two. Repeats of the last make empty groups.
    return bounds.take(np.arange((1 << len(bounds).bit_length()) - 1), mode="clip")


def _search_tree(bounds: Words) -> Words:
    """The median, then the quartiles, and so on, from index 1."""
    steps = [(len(bounds) + 1) >> level for level in range(len(bounds).bit_length())]
    return np.concatenate([bounds[:1], *(bounds[step // 2 - 1 :: step] for step in steps)])
