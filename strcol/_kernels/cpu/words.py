"""A key, as 64-bit words that ascend in its order, whatever its direction."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from strcol._kernels.cpu.interface import (
    Batch,
    Flags,
    Kernels,
    Rows,
    StringKey,
    Words,
    goes_on,
)


class Source(Protocol):
    """A depth is how many of the key's bytes a tie is known to share."""

    def shared_bytes(self, rows: Rows, depth: int) -> int:
        """How many more these rows share, or fewer."""

    def words(self, rows: Rows, depth: int) -> Words: ...

    def goes_on(self, words: Words) -> Flags:
        """Whether rows that tie on these words may yet differ."""

    def sort(self, batch: Batch, depths: Rows | int) -> None:
        """Sort each tie completely."""


class IntegerWords:
    """Counted from the least value, so that the high bytes are zero and cost no pass."""

    def __init__(self, kernels: Kernels, values: NDArray[Any]) -> None:
        self._kernels, self._values, self._least = kernels, values, values.min()

    def shared_bytes(self, rows: Rows, depth: int) -> int:
        return 0

    def words(self, rows: Rows, depth: int) -> Words:
        return np.subtract(self._values.take(rows), self._least, dtype=np.uint64, casting="unsafe")

    def goes_on(self, words: Words) -> Flags:
        return np.zeros(len(words), np.bool_)

    def sort(self, batch: Batch, depths: Rows | int) -> None:
        self._kernels.sort_words(self.words(batch.rows, 0), batch)


class StringWords:
    def __init__(self, kernels: Kernels, key: StringKey) -> None:
        self._kernels, self._key = kernels, key

    def shared_bytes(self, rows: Rows, depth: int) -> int:
        return self._kernels.shared_bytes(self._kernels.spans(self._key.strings, rows, depth))

    def words(self, rows: Rows, depth: int) -> Words:
        words = self._kernels.read_words(self._kernels.spans(self._key.strings, rows, depth))
        return np.invert(words, out=words) if self._key.descending else words

    def goes_on(self, words: Words) -> Flags:
        return goes_on(words, self._key.descending)

    def sort(self, batch: Batch, depths: Rows | int) -> None:
        self._kernels.sort_strings(self._key, batch, depths)
