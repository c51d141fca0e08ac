"""Collations, as transforms to keys whose byte order is the order asked for."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._arrow import buffers
from strcol._native.strings import Strings

# The transforms hold several index arrays per byte, so they work on a slice at a time.
_SLICE_BYTES = 1 << 20
_ZERO, _NINE = b"09"


def collate(column: pa.ChunkedArray, collation: str) -> pa.ChunkedArray:
    """Return the sort keys of a string or binary column under `collation`."""
    if collation == "bytes":
        return column
    keys = []
    for start, stop in itertools.pairwise(_cuts(column)):
        key = buffers.contiguous(column[start:stop]).cast(pa.large_binary())
        if collation in ("casefold", "natural_casefold"):
            key = _casefold(key)
        if collation in ("natural", "natural_casefold"):
            key = buffers.from_strings(_natural(buffers.to_strings(key)), text=False)
        keys.append(key)
    return pa.chunked_array(keys, pa.large_binary())


def _cuts(column: pa.ChunkedArray) -> list[int]:
    """The first row of each slice, and then the end."""
    lengths = [np.diff(buffers.offsets_of(chunk)) for chunk in column.chunks if len(chunk)]
    if not lengths:
        return []
    slices = np.cumsum(np.concatenate(lengths), dtype=np.int64) // _SLICE_BYTES
    return [0, *(np.flatnonzero(np.diff(slices)) + 1).tolist(), len(column)]


def _casefold(array: pa.Array) -> pa.Array:
    """Fold case in full. Arrow only lowers it, which leaves "ß" apart from "ss"."""
    text = array.view(pa.large_string())
    lowered = buffers.from_strings(_ascii_lower(buffers.to_strings(array)), text=False)
    foreign = pc.and_kleene(pc.invert(pc.string_is_ascii(text)), text.is_valid())
    if foreign.true_count == 0:
        return lowered
    folded = [
        value.decode(errors="surrogateescape").casefold().encode(errors="surrogateescape")
        for value in array.filter(foreign).to_pylist()
    ]
    return pc.replace_with_mask(lowered, foreign, buffers.from_bytes(folded))


def _ascii_lower(strings: Strings[NDArray[Any]]) -> Strings[NDArray[Any]]:
    """pyarrow 27's kernel returns zeros for some arrays whose first offset is not zero."""
    data = strings.data[strings.offsets[0] : strings.offsets[-1]]
    lowered = np.frombuffer(data.tobytes().lower(), np.uint8)
    return strings._replace(offsets=strings.offsets - strings.offsets[0], data=lowered)


def _natural(strings: Strings[NDArray[Any]]) -> Strings[NDArray[Any]]:
    """Replace the leading zeros of each run of ASCII digits with the count of its other digits.

    The count n is spelled as n // 9 nines and then the digit n % 9. That orders numbers of any
    length, and leaves them where digits stand among other characters:

        a7 -> a17      a007 -> a17      a10 -> a210      a0 -> a0      123456789 -> 90123456789
    """
    offsets = strings.offsets - strings.offsets[0]
    data = strings.data[strings.offsets[0] : strings.offsets[-1]]

    digit = np.zeros(len(data) + 2, np.bool_)
    digit[1:-1] = (data >= _ZERO) & (data <= _NINE)
    joined = digit[:-1] & digit[1:]  # joined[i]: bytes i - 1 and i belong to one run
    joined[offsets] = False
    starts = np.flatnonzero(digit[1:] & ~joined)
    stops = np.flatnonzero(digit[:-1] & ~joined)

    not_zero = np.flatnonzero(np.append(data != _ZERO, True))
    significant = np.minimum(not_zero[np.searchsorted(not_zero, starts)], stops)
    nines, last_digit = np.divmod(stops - significant, 9)

    # Each byte is written `copies` times. A run's first byte makes room for its count.
    zero_edges = np.zeros(len(data) + 1, np.int8)
    padded = significant > starts
    zero_edges[starts[padded]] += 1
    zero_edges[significant[padded]] -= 1
    copies = 1 - np.cumsum(zero_edges[:-1], dtype=np.int64)
    copies[starts] += nines + 1
    places = np.concatenate([[0], np.cumsum(copies)])

    marked = data.copy()
    marked[starts] = _NINE
    keys = np.repeat(marked, copies)
    keys[places[starts] + nines] = _ZERO + last_digit
    keys[(places[starts] + nines + 1)[~padded]] = data[starts[~padded]]
    return strings._replace(offsets=places[offsets], data=keys, max_bytes=len(keys))
