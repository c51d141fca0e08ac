"""For each row, the first that equals it, on keys of any kind."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._core import tuning
from strcol._core.threads import blocks_of, parallel_map, split_range, threads_for
from strcol._interop.arrow import buffers
from strcol._kernels.cpu import ordering
from strcol._kernels.cpu.comparing import ArrowKeys, pick
from strcol._kernels.cpu.interface import Flags, Kernels, Rows, Words, mix


def by_sorting(kernels: Kernels, keys: ArrowKeys) -> Rows:
    """A stable sort puts the first of equal rows at the start of their run."""
    rows, begins = ordering.runs(kernels, keys)
    edges, firsts = begins.nonzero()[0], np.empty_like(rows)
    firsts[rows] = rows[edges[:-1]].repeat(edges[1:] - edges[:-1])
    return firsts


def by_hashing(kernels: Kernels, keys: ArrowKeys) -> Rows:
    """Rows that differ from the first with their hash are sorted: a collision costs only time."""
    arrays = [buffers.contiguous(key.column) for key in keys]
    blocks, threads = blocks_of(len(arrays[0])), _threads(kernels, arrays)
    firsts = _first_alike(kernels, hashes_of(kernels, arrays), threads)

    def find_collisions(block: slice) -> Rows:
        repeats = np.flatnonzero(firsts[block] != np.arange(block.start, block.stop)) + block.start
        equal = repeats
        for array in arrays:
            if len(equal):
                equal = equal[_are_equal(kernels, array, equal, firsts.take(equal))]
        return (
            np.delete(repeats, repeats.searchsorted(equal))
            if len(equal) < len(repeats)
            else equal[:0]
        )

    collided = np.concatenate(parallel_map(find_collisions, blocks, threads))
    if len(collided):
        firsts[collided] = collided[by_sorting(kernels, pick(keys, collided))]
    return firsts


def hashes_of(kernels: Kernels, arrays: Sequence[pa.Array]) -> Words:
    """Equal rows get equal hashes, in any arrays of these types."""
    hashes, hashed = buffers.empty(len(arrays[0]), np.uint64), arrays[: tuning.CPU_HASHED_KEYS]

    def hash_rows(block: slice) -> None:
        hashes[block] = _hashes(kernels, [array[block] for array in hashed])

    parallel_map(hash_rows, blocks_of(len(hashes)), _threads(kernels, arrays))
    return hashes


def _threads(kernels: Kernels, arrays: Sequence[pa.Array]) -> int:
    return threads_for(2 * len(arrays[0]), kernels.threads)  # Each row is read twice.


def _first_alike(kernels: Kernels, hashes: Words, threads: int) -> Rows:
    """Past what the cache holds, each range of the hashes has a table, and a thread, to itself."""
    firsts, tops = buffers.empty(len(hashes), np.int64), hashes.view(np.uint8)[7::8].copy()

    def enter(span: tuple[int, int]) -> None:
        rows = np.flatnonzero((tops >= span[0]) & (tops < span[1]))
        if len(rows):
            kernels.first_alike(hashes, rows, firsts)

    ranges = max(threads, 4) if len(hashes) > tuning.CPU_LARGE_TIE_ROWS else 1
    parallel_map(enter, split_range(256, ranges), threads)
    return firsts


def _hashes(kernels: Kernels, arrays: Sequence[pa.Array]) -> Words:
    state = np.zeros(len(arrays[0]), np.uint64)
    for array in arrays:
        is_strings = buffers.has_offsets(array.type)
        more = kernels.hashes(buffers.to_strings(array)) if is_strings else _bits(array)
        mix(state, more * buffers.valid_flags(array) if array.null_count else more)
    return state


def _are_equal(kernels: Kernels, array: pa.Array, rows: Rows, others: Rows) -> Flags:
    if buffers.has_offsets(array.type):
        equal = kernels.are_equal(array, rows, others)
    else:
        equal = _bits(array).take(rows) == _bits(array).take(others)
    if array.null_count:
        ours, theirs = (buffers.are_valid(array, it) for it in (rows, others))
        equal = np.where(ours & theirs, equal, ours == theirs)
    return equal


def _bits(numbers: pa.Array) -> NDArray[Any]:
    return buffers.values_of(numbers, f"u{numbers.type.byte_width}")
