"""Fold case in full, as Python does. Arrow only lowers it, which leaves "ß" apart from "ss"."""

import functools
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._core.strings import Strings
from strcol._interop.arrow import buffers

_FIRST_LEAD = 0xC0  # From here up, a byte opens a character of several.
_NEEDS_PYTHON = 0
_PROBED_ROWS = 32
# Code points that share their first two bytes. Past these, none has a case.
_BLOCKS = (range(0x80, 0x800), range(0x800, 0x10000, 64), range(0x10000, 0x20000, 4096))


def casefold(array: pa.Array) -> pa.Array:
    """Most characters fold where they lie. Python folds the rows that have any other."""
    strings = buffers.own_bytes(array)
    if _mostly_needs_python(strings):
        return buffers.from_strings(_fold_as_one_text(strings), text=False)
    # pyarrow 27's `ascii_lower` returns zeros for some arrays whose first offset is not zero.
    data = np.frombuffer(bytearray(strings.data).lower(), np.uint8)
    is_left = _rows_holding(_fold_pairs(data, strings.offsets), strings.offsets)
    folded = buffers.from_strings(strings._replace(data=data), text=False)
    if not is_left.any():
        return folded
    mask = buffers.from_numpy(is_left)
    rest = _fold_as_one_text(buffers.own_bytes(array.filter(mask)))
    return pc.replace_with_mask(folded, mask, buffers.from_strings(rest, text=False))


def _mostly_needs_python(strings: Strings[NDArray[Any]]) -> bool:
    """Judged by its start. Picking out such rows would then only add to the work."""
    if strings.rows < 8 * _PROBED_ROWS:
        return False
    offsets = strings.offsets[: _PROBED_ROWS + 1]
    unfolded = _fold_pairs(strings.data[: offsets[-1]].copy(), offsets)
    return 2 * int(_rows_holding(unfolded, offsets).sum()) > _PROBED_ROWS


def _rows_holding(places: NDArray[np.intp], offsets: NDArray[Any]) -> NDArray[np.bool_]:
    holds = np.zeros(len(offsets) - 1, np.bool_)
    holds[offsets[1:].searchsorted(places, "right")] = True
    return holds


def _fold_pairs(data: NDArray[np.uint8], offsets: NDArray[Any]) -> NDArray[np.intp]:
    """Fold the characters that have two bytes, and keep two. Returns where Python is needed."""
    leads = np.flatnonzero(data[:-1] >= _FIRST_LEAD)
    if len(leads) == 0 or (data.take(offsets[offsets < len(data)]) >> 6 == 0b10).any():
        return leads  # If a row opens in mid-character, a pair could span two rows.
    pairs = np.ndarray(len(data) - 1, "<u2", data, strides=(1,))
    before = pairs[leads]
    after = _pair_table().take(before)
    changed = np.flatnonzero(before != after)
    leads, after = leads.take(changed), after.take(changed)
    pairs[leads] = after
    return leads[after == _NEEDS_PYTHON]


@functools.cache
def _pair_table() -> NDArray[np.uint16]:
    """What the first two bytes of a character become."""
    table = np.arange(1 << 16, dtype=np.uint16)
    characters = np.arange(_BLOCKS[-1].stop, dtype="<u4").tobytes().decode("utf-32-le", "replace")
    for blocks in _BLOCKS:
        for block in (characters[first : first + blocks.step] for first in blocks):
            if (folded := block.casefold()) != block:
                old, new = block.encode(), folded.encode()
                pair = int.from_bytes(new, "little") if len(old) == len(new) == 2 else _NEEDS_PYTHON
                table[int.from_bytes(old[:2], "little")] = pair
    return table


def _fold_as_one_text(strings: Strings[NDArray[Any]]) -> Strings[NDArray[Any]]:
    """Folding neither makes nor drops a NUL, so one after each row shows where that row ends."""
    ends = strings.offsets[1:] + np.arange(strings.rows)
    marked = np.insert(strings.data, strings.offsets[1:], 0)
    text = marked.tobytes().decode(errors="surrogateescape").casefold()
    folded = np.frombuffer(text.encode(errors="surrogateescape"), np.uint8)
    ends = np.flatnonzero(folded == 0)[np.flatnonzero(marked == 0).searchsorted(ends)]
    offsets = np.append(0, ends - np.arange(strings.rows))
    return strings._replace(offsets=offsets, data=np.delete(folded, ends), max_bytes=len(folded))
