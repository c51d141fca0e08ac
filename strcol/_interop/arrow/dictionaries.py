"""One dictionary for chunks that were encoded apart.

A dictionary's values may be of any type, dictionaries too, so callers pass in the general `take`.
"""

import graphlib
import heapq
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._core import sampling, tuning
from strcol._interop.arrow import buffers, nullable, soundness

Take = Callable[[pa.ChunkedArray, NDArray[np.int64]], pa.ChunkedArray]

_VALUE_COUNTS = pc.get_function("value_counts")


def would_suit(sample: pa.Array, rows: int, repeats: int = tuning.ROWS_PER_VALUE) -> bool:
    """Whether a column of `rows` rows has few values, judged by a sample that has no nulls."""
    counts = buffers.values_of(_VALUE_COUNTS.call([sample]).field(1), np.int64)
    return sampling.shows_few_values(counts, rows, repeats)


def are_same(values: pa.Array, others: pa.Array) -> bool:
    """Arrow's own test takes -0.0 for 0.0, and reads through two imports of the same memory."""
    if values.type != others.type:
        return False
    is_long = len(values) > tuning.DICTIONARY_MIN_ROWS and buffers.is_flat(values.type)
    if is_long and buffers.address(values) == buffers.address(others):
        return True
    if pa.types.is_floating(values.type):
        bits = pa.binary(values.type.byte_width)
        return values.view(bits).equals(others.view(bits))
    return values.equals(others)


def share_dictionary(chunks: Sequence[pa.DictionaryArray]) -> bool:
    first = chunks[0].dictionary
    return all(are_same(chunk.dictionary, first) for chunk in chunks[1:])


def outnumbers_rows(column: pa.ChunkedArray) -> bool:
    """Whether `column` has one long dictionary with more values than rows, as a slice may."""
    is_lone = pa.types.is_dictionary(column.type) and column.num_chunks == 1
    listed = len(column.chunk(0).dictionary) if is_lone else 0
    return listed > max(len(column), tuning.DICTIONARY_MIN_ROWS)


def unify(
    column: pa.ChunkedArray, take: Take, *, merges_orders: bool = True
) -> tuple[pa.Array, pa.Array]:
    """Return `(codes, values)` for a dictionary column.

    If the type is ordered, `values` follow the order that the chunks declare between them.
    Without `merges_orders`, they come as they are first listed.
    """
    chunks = column.chunks or [pa.nulls(0, column.type)]
    if share_dictionary(chunks):
        codes = pa.chunked_array([chunk.indices for chunk in chunks])
        return buffers.contiguous(codes), chunks[0].dictionary

    recodings, merged = number_values([chunk.dictionary for chunk in chunks], take)
    if column.type.ordered and merges_orders:
        declared = _merge_orders(recodings, merged)
        merged = buffers.contiguous(take(buffers.chunked(merged), declared))
        places = np.argsort(declared)
        recodings = [places[recoding] for recoding in recodings]
    narrow = np.min_scalar_type(-1 - len(merged))  # Signed, as Arrow's codes usually are.
    return pa.concat_arrays(recode(chunks, [it.astype(narrow) for it in recodings])), merged


def changes(dictionaries: Sequence[pa.Array]) -> list[bool]:
    """Whether each but the first differs from the one before it.

    The batches of a file often repeat one dictionary, and comparing is far quicker than hashing.
    """
    return [not are_same(*pair) for pair in itertools.pairwise(dictionaries)]


def number_values(
    dictionaries: Sequence[pa.Array], take: Take
) -> tuple[list[NDArray[Any]], pa.Array]:
    """For each dictionary, where its values stand among those of them all; and those values."""
    is_new = [True, *changes(dictionaries)]
    listed = list(itertools.compress(dictionaries, is_new))
    numbers, merged = deduplicate(pa.chunked_array(listed), take)
    recodings = np.split(numbers, np.cumsum(list(map(len, listed)))[:-1])
    return [recodings[number] for number in np.cumsum(is_new) - 1], merged


def recode(
    chunks: Sequence[pa.DictionaryArray], recodings: Sequence[NDArray[Any]]
) -> list[pa.Array]:
    """Each chunk's codes, looked up in its recoding."""
    pairs = zip(recodings, chunks, strict=True)
    return [nullable.look_up(buffers.from_numpy(new), chunk.indices) for new, chunk in pairs]


def join(column: pa.ChunkedArray, take: Take) -> pa.DictionaryArray:
    """Join the chunks of a dictionary column. Raises OverflowError if the codes cannot fit."""
    return fitted(column.type, *unify(column, take), take)


def fitted(
    kind: pa.DictionaryType, codes: pa.Array, values: pa.Array, take: Take
) -> pa.DictionaryArray:
    """An array of `kind`. If its codes cannot count all the values, it lists those in use."""
    capacity = np.iinfo(buffers.numpy_dtype(kind.index_type)).max + 1
    if len(values) > capacity:
        return of_used_values(kind, codes, values, take)
    return encoded(kind, codes.cast(kind.index_type), values.cast(kind.value_type))


def of_used_values(
    kind: pa.DictionaryType, codes: pa.Array, values: pa.Array, take: Take
) -> pa.DictionaryArray:
    used = pc.unique(codes).drop_null().sort()
    if len(used) > np.iinfo(buffers.numpy_dtype(kind.index_type)).max + 1:
        raise OverflowError(f"{len(used)} values do not fit codes of type {kind.index_type}")
    kept = take(buffers.chunked(values), buffers.values_of(used.cast(pa.int64()), np.int64))
    codes, values = pc.index_in(codes, used), buffers.contiguous(kept)
    return encoded(kind, codes.cast(kind.index_type), values.cast(kind.value_type))


def decode(column: pa.ChunkedArray, take: Take) -> pa.ChunkedArray:
    """The values that the codes stand for. Arrow's own kernel covers only some value types."""
    pieces = []
    for chunk in column.chunks:
        codes = chunk.indices.drop_null() if chunk.indices.null_count else chunk.indices
        rows = buffers.numbers_of(codes).astype(np.int64)
        soundness.check_rows(chunk.dictionary, rows)
        values = take(buffers.chunked(chunk.dictionary), rows)
        if len(codes) < len(chunk):
            valid = buffers.valid_flags(chunk.indices)
            padded = pa.chunked_array([pa.nulls(1, values.type), *values.chunks])
            values = take(padded, valid.cumsum() * valid)
        pieces += values.chunks
    return pa.chunked_array(pieces, column.type.value_type)


def encoded(kind: pa.DictionaryType, codes: pa.Array, values: pa.Array) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(codes, values, ordered=kind.ordered, safe=False)


def deduplicate(values: pa.ChunkedArray, take: Take) -> tuple[NDArray[Any], pa.Array]:
    """Number the distinct values, null among them, in the order in which they appear."""
    if buffers.is_view(values.type):
        values = values.cast(buffers.large_type(values.type))
    kind = values.type
    if buffers.is_flat(kind) and not (pa.types.is_null(kind) or buffers.is_narrow_decimal(kind)):
        hashed = pc.dictionary_encode(buffers.contiguous(values), null_encoding="encode")
        return buffers.values_of(hashed.indices, np.int32), hashed.dictionary
    # Arrow has no kernel that hashes the other types.
    seen: dict[pa.Scalar, int] = {}
    numbers = np.array([seen.setdefault(value, len(seen)) for value in values], np.int64)
    return numbers, buffers.contiguous(take(values, np.unique(numbers, return_index=True)[1]))


def _merge_orders(orders: Sequence[NDArray[np.int64]], values: pa.Array) -> NDArray[np.int64]:
    """Find an order that agrees with each chunk's. Where they leave a choice, first seen wins."""
    graph = graphlib.TopologicalSorter[int](dict.fromkeys(range(len(values)), ()))
    is_placed = buffers.flags_of(values.is_valid())  # A null sorts as one, wherever it is listed.
    for order in orders:
        for earlier, later in itertools.pairwise(dict.fromkeys(order[is_placed[order]].tolist())):
            graph.add(later, earlier)
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        cycle = " < ".join(repr(values[code].as_py()) for code in error.args[1])
        raise ValueError(
            f"the chunks of an ordered dictionary declare conflicting orders ({cycle}); "
            "encode them with one dictionary, or cast the column to its value type"
        ) from None
    merged: list[int] = []
    ready: list[int] = []
    while graph.is_active():
        for code in graph.get_ready():
            heapq.heappush(ready, code)
        merged.append(heapq.heappop(ready))
        graph.done(merged[-1])
    return np.array(merged, np.int64)
