"""The string layout that every kernel reads: Arrow's and cuDF's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

INT32_MAX = 2**31 - 1
# Entry n keeps the top n bytes of a word.
WORD_MASKS = np.array([2**64 - 2 ** (64 - 8 * size) for size in range(9)], np.uint64)

# A NumPy array or a torch tensor. The algorithms use only what the two have in common.
Array = TypeVar("Array", bound=Any)


class Strings(NamedTuple, Generic[Array]):
    """Row i is `data[offsets[i] : offsets[i + 1]]`, or null if bit `mask_offset + i` is clear."""

    offsets: Array  # int32 or int64 [rows + 1], contiguous
    data: Array  # uint8 [capacity], contiguous
    mask: Array | None  # uint8, least significant bit first, contiguous
    mask_offset: int  # 0 to 7
    max_bytes: int  # no valid row is longer

    @property
    def rows(self) -> int:
        return self.offsets.shape[0] - 1

    def slice(self, start: int, stop: int) -> Strings[Array]:
        """View the rows from `start` to `stop`, where `0 <= start <= stop <= rows`."""
        offsets = self.offsets[start : stop + 1]
        if self.mask is None:
            return Strings(offsets, self.data, None, 0, self.max_bytes)
        bit = self.mask_offset + start
        return Strings(offsets, self.data, self.mask[bit // 8 :], bit % 8, self.max_bytes)

    def map(self, convert: Callable[[Array], Any]) -> Strings[Any]:
        """The same strings, with `convert` applied to each of the three buffers."""
        offsets, data = convert(self.offsets), convert(self.data)
        mask = None if self.mask is None else convert(self.mask)
        return Strings(offsets, data, mask, self.mask_offset, self.max_bytes)


def padded_mask_bytes(rows: int) -> int:
    """The size of a new mask. cuDF reads masks in words, and pads them to 64 bytes."""
    return (rows + 511) // 512 * 64
