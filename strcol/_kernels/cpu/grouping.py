"""Which rows are equal. Few values are numbered; many are hashed, and each match is checked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._core import tuning
from strcol._core.order import Key, Order
from strcol._core.threads import blocks_of, parallel_map, split_range, threads_for
from strcol._interop.arrow import buffers
from strcol._interop.arrow.take import take
from strcol._kernels.cpu import ordering
from strcol._kernels.cpu.classes import Classes
from strcol._kernels.cpu.comparing import ArrowKeys
from strcol._kernels.cpu.encoding import encode_if_few
from strcol._kernels.cpu.interface import Flags, Kernels, Rows, Words, mix


def classes(kernels: Kernels, keys: ArrowKeys) -> Classes:
    rows = len(keys[0].column)
    if rows < tuning.DICTIONARY_MIN_ROWS:
        return _unsampled(kernels, keys)
    numbered = _number(kernels, buffers.contiguous(keys[0].column))
    while numbered and len(keys) > 1:
        more = _number(kernels, buffers.contiguous(keys[1].column))
        if more is None or numbered.size * more.size > rows:
            keys = [Key(buffers.chunked(buffers.from_numpy(numbered.codes)), Order()), *keys[1:]]
            numbered = None
        else:
            numbered, keys = _combine(numbered, more), keys[1:]
    return numbered or _unsampled(kernels, keys)


def _unsampled(kernels: Kernels, keys: ArrowKeys) -> Classes:
    """The classes of few rows, or of rows that have many values."""
    column = keys[0].column
    if len(column) >= tuning.DICTIONARY_MIN_ROWS:
        return Classes(_firsts_by_hashing(kernels, keys), len(column), are_first_rows=True)
    is_lone_text = len(keys) == 1 and buffers.has_offsets(column.type)
    if is_lone_text and (encoded := kernels.encode(buffers.contiguous(column))):
        return Classes(encoded[0], len(encoded[1]), are_counted=True)
    return Classes(_firsts_by_sorting(kernels, keys), len(column), are_first_rows=True)


def _number(kernels: Kernels, array: pa.Array) -> Classes | None:
    """Number strings that have few values, or integers that span no more than there are rows."""
    if buffers.has_offsets(array.type):
        if (encoded := encode_if_few(kernels, array)) is None:
            return None
        if len(encoded.codes) == 1:
            return Classes(encoded.codes[0], len(encoded.values), are_counted=True)
        listed = [Key(buffers.chunked(encoded.values), Order())]
        numbers, firsts = _unsampled(kernels, listed).numbered(kernels.threads)
        narrow = numbers.astype(np.min_scalar_type(len(firsts)))
        return Classes(encoded.look_up(narrow), len(firsts), are_counted=True)
    values, *apart = ordering.as_integers(array, Order())
    least = values.min()
    size = int(values.max()) - int(least) + 1
    if apart or size > len(array):
        return None
    return Classes(
        np.subtract(values, least, dtype=np.min_scalar_type(size), casting="unsafe"), size
    )


def _combine(first: Classes, second: Classes) -> Classes:
    size = first.size * second.size
    codes = np.multiply(first.codes, second.size, dtype=np.min_scalar_type(size), casting="unsafe")
    return Classes(np.add(codes, second.codes, out=codes, casting="unsafe"), size)


def _firsts_by_sorting(kernels: Kernels, keys: ArrowKeys) -> Rows:
    """For each row, the first that equals it: a stable sort puts that at the start of its run."""
    rows, begins = ordering.runs(kernels, keys)
    edges, firsts = begins.nonzero()[0], np.empty_like(rows)
    firsts[rows] = rows[edges[:-1]].repeat(edges[1:] - edges[:-1])
    return firsts


def _firsts_by_hashing(kernels: Kernels, keys: ArrowKeys) -> Rows:
    """Rows that differ from the first with their hash are sorted: a collision costs only time."""
    arrays = [buffers.contiguous(key.column) for key in keys]
    hashes = buffers.empty(len(arrays[0]), np.uint64)
    # Each row is read twice.
    blocks, threads = blocks_of(len(hashes)), threads_for(2 * len(hashes), kernels.threads)

    def hash_rows(block: slice) -> None:
        hashes[block] = _hashes(
            kernels, [array[block] for array in arrays[: tuning.CPU_HASHED_KEYS]]
        )

    parallel_map(hash_rows, blocks, threads)
    firsts = _first_alike(kernels, hashes, threads)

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
        picked = [Key(take(column, collided), order) for column, order in keys]
        firsts[collided] = collided[_firsts_by_sorting(kernels, picked)]
    return firsts


def _first_alike(kernels: Kernels, hashes: Words, threads: int) -> Rows:
    """Each range of the hashes has a table to itself, so that threads share nothing."""
    firsts, tops = buffers.empty(len(hashes), np.int64), hashes.view(np.uint8)[7::8].copy()

    def enter(span: tuple[int, int]) -> None:
        rows = np.flatnonzero((tops >= span[0]) & (tops < span[1]))
        if len(rows):
            kernels.first_alike(hashes, rows, firsts)

    parallel_map(enter, split_range(256, max(threads, 4)), threads)
    return firsts


def _hashes(kernels: Kernels, arrays: Sequence[pa.Array]) -> Words:
    state = np.zeros(len(arrays[0]), np.uint64)
    for array in arrays:
        is_strings = buffers.has_offsets(array.type)
        more = kernels.hashes(buffers.to_strings(array)) if is_strings else _bits(array)
        mix(state, more * buffers.flags_of(array.is_valid()) if array.null_count else more)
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
