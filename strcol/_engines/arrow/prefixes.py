"""The leading bytes of strings, which settle most of an order without comparing any two."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._core.order import Order
from strcol._core.strings import WORD_MASKS
from strcol._interop.arrow import buffers
from strcol._interop.arrow.take import take_flat


def first_bytes(array: pa.Array, order: Order) -> NDArray[np.uint8]:
    """The first byte of each row, or zero if it has none, recoded so that `order` is ascending.

    A null gets the least or the greatest byte, so it may tie with a string but is never misplaced.
    """
    offsets, codes = buffers.offsets_of(array), np.zeros(len(array), np.uint8)
    # The last rows may be empty, and start where the buffer ends.
    if readable := int(offsets.searchsorted(size := offsets[-1])):
        starts, stops = offsets[:readable], offsets[1 : readable + 1]
        data = pa.Array.from_buffers(pa.uint8(), size, [None, array.buffers()[2]])
        found = buffers.values_of(take_flat(data, buffers.from_numpy(starts)), np.uint8)
        np.multiply(found, (stops > starts).view(np.uint8), out=codes[:readable])
    if order.descending:
        np.invert(codes, out=codes)
    if array.null_count:
        valid = buffers.valid_flags(array).view(np.uint8)
        codes = codes | (valid - 1) if order.nulls_last else codes * valid
    return codes


def leading_words(array: pa.Array, order: Order) -> NDArray[np.uint64]:
    """The first eight bytes of each row, padded with zeros, so that `order` is ascending."""
    offsets = buffers.offsets_of(array)
    padded = np.zeros(offsets[-1] + 8, np.uint8)
    padded[:-8] = np.frombuffer(array.buffers()[2] or b"", np.uint8, offsets[-1])
    at_every_byte = np.ndarray(offsets[-1] + 1, ">u8", padded, strides=(1,))
    words = at_every_byte[offsets[:-1]] & WORD_MASKS.take(offsets[1:] - offsets[:-1], mode="clip")
    return ~words if order.descending else words
