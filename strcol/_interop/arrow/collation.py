"""Collations, as transforms to keys whose byte order is the order asked for."""

import itertools
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._core import sampling, tuning
from strcol._core.options import COLLATIONS, LOCALE, check_choice
from strcol._core.strings import Strings
from strcol._core.threads import parallel_map, threads_for
from strcol._interop.arrow import buffers, dictionaries, folding, layouts, locales, soundness
from strcol._interop.arrow.take import take

# The transforms need several times their input's size, so they work on a slice at a time.
_SLICE_BYTES = 1 << 20
# Respelling numbers holds some twenty integers for each, so it works on less still.
_WINDOW_BYTES = 1 << 17
_MAX_THREADS = 4  # Each holds a slice's arrays, and part of the work needs the GIL.
_ZERO, _NINE = b"09"
_DIGITS = re.compile(rb"[0-9]*")


def check_collation(collation: Any) -> None:
    if isinstance(collation, str) and collation.startswith(LOCALE):
        locales.collator(collation.removeprefix(LOCALE))
    else:
        check_choice("collation", collation, (*COLLATIONS, f"{LOCALE}NAME"))


def collate(column: pa.ChunkedArray, collation: str) -> pa.ChunkedArray:
    """Return the sort keys of a string or binary column under `collation`."""
    if collation == "bytes":
        return column
    soundness.check_offsets(column)
    if not _repays_encoding(column, collation):
        return _transformed(column, collation)
    coded = pc.dictionary_encode(buffers.contiguous(column))
    keys = _transformed(buffers.chunked(coded.dictionary), collation)
    places = buffers.values_of(coded.indices, np.int32).astype(np.int64)
    if coded.null_count:
        places[~buffers.valid_flags(coded.indices)] = len(keys)
        keys = pa.chunked_array([*keys.chunks, pa.nulls(1, keys.type)])
    return take(buffers.chunked(buffers.contiguous(keys)), places)


def _repays_encoding(column: pa.ChunkedArray, collation: str) -> bool:
    """Hashing a row is far quicker than a call to ICU, and no quicker than folding ASCII."""
    if collation.startswith(LOCALE):
        return True
    if len(column) < tuning.DICTIONARY_MIN_ROWS:
        return False
    sample = buffers.contiguous(take(column, sampling.cpu_sample(len(column)))).drop_null()
    if collation == "casefold" and buffers.own_bytes(sample).data.tobytes().isascii():
        return False
    return dictionaries.would_suit(sample, len(column))


def _transformed(column: pa.ChunkedArray, collation: str) -> pa.ChunkedArray:
    if collation.startswith(LOCALE):
        return locales.sort_keys(column, collation.removeprefix(LOCALE))

    def transform(span: tuple[int, int]) -> pa.Array:
        key = layouts.rebased(buffers.contiguous(column[slice(*span)])).cast(pa.large_binary())
        if collation in ("casefold", "natural_casefold"):
            key = folding.casefold(key)
        if collation in ("natural", "natural_casefold"):
            key = buffers.from_strings(_natural(buffers.to_strings(key)), text=False)
        return key

    spans = list(itertools.pairwise(_cuts(column)))
    threads = threads_for(len(column), min(pa.cpu_count(), _MAX_THREADS))
    return pa.chunked_array(parallel_map(transform, spans, threads), pa.large_binary())


def _cuts(column: pa.ChunkedArray) -> list[int]:
    """The first row of each slice, and then the end."""
    lengths = [np.diff(buffers.offsets_of(chunk)) for chunk in column.chunks if len(chunk)]
    if not lengths:
        return []
    slices = np.cumsum(np.concatenate(lengths), dtype=np.int64) // _SLICE_BYTES
    return [0, *(np.flatnonzero(np.diff(slices)) + 1).tolist(), len(column)]


def _natural(strings: Strings[NDArray[Any]]) -> Strings[NDArray[Any]]:
    """Respell numbers a window of bytes at a time, since one row may be longer than a slice."""
    offsets, data = strings.offsets, strings.data[: strings.offsets[-1]]
    key_offsets, keys, start = np.zeros_like(offsets), bytearray(), int(offsets[0])
    while start < len(data):
        stop = _DIGITS.match(data.data, min(start + _WINDOW_BYTES, len(data))).end()  # type: ignore[union-attr]
        rows = slice(np.searchsorted(offsets, start), np.searchsorted(offsets, stop, "right"))
        pieces, places = _respell_numbers(data[start:stop], offsets[rows] - start)
        key_offsets[rows] = len(keys) + places
        for piece in pieces:
            keys += piece.data
        start = stop
    spelled = np.frombuffer(keys, np.uint8)
    return strings._replace(offsets=key_offsets, data=spelled, max_bytes=len(keys))


def _respell_numbers(
    data: NDArray[np.uint8], row_edges: NDArray[Any]
) -> tuple[list[NDArray[np.uint8]], NDArray[Any]]:
    """Replace the leading zeros of each run of ASCII digits with the count of its other digits.

    The count n is spelled as n // 9 nines and then the digit n % 9. That orders numbers of any
    length, and leaves them where digits stand among other characters:

        a7 -> a17      a007 -> a17      a10 -> a210      a0 -> a0      123456789 -> 90123456789

    Returns the new bytes, in pieces, and where `row_edges` have moved to.
    """
    starts, stops = _digit_runs(data, row_edges)
    if len(starts) == 0:
        return [data], row_edges
    # Text and numbers alternate, and some of the texts are empty.
    parts = _texts(np.append(0, np.column_stack([starts, stops])), data)
    texts = np.arange(0, len(parts), 2)
    numbers = pc.ascii_ltrim(parts.take(buffers.from_numpy(texts + 1)), "0")
    digits = np.diff(buffers.offsets_of(numbers))

    nines, last_digit = np.divmod(digits, 9)
    count_ends = np.cumsum(nines + 1)
    spelled = np.full(count_ends[-1], _NINE, np.uint8)
    spelled[count_ends - 1] = _ZERO + last_digit
    counts, no_separator = _texts(np.append(0, count_ends), spelled), _texts(np.zeros(2), data)[0]
    columns = parts.take(buffers.from_numpy(texts)), counts, numbers
    joined = buffers.to_strings(pc.binary_join_element_wise(*columns, no_separator))

    growth = joined.offsets - np.append(0, stops)
    places = row_edges + growth[np.searchsorted(stops, row_edges, "right")]
    return [joined.data[: joined.offsets[-1]], data[stops[-1] :]], places


def _digit_runs(
    data: NDArray[np.uint8], row_edges: NDArray[Any]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each run of digits starts and stops. None crosses the edge of a row."""
    digit = np.zeros(len(data) + 2, np.bool_)
    digit[1:-1] = data - np.uint8(_ZERO) <= 9
    joined = digit[:-1] & digit[1:]  # joined[i]: bytes i - 1 and i belong to one run
    joined[row_edges] = False
    return np.flatnonzero(digit[1:] > joined), np.flatnonzero(digit[:-1] > joined)


def _texts(offsets: NDArray[Any], data: NDArray[np.uint8]) -> pa.Array:
    return buffers.from_strings(Strings(offsets.astype(np.int64), data, None, 0, 0), text=True)
