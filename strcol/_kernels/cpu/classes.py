"""Sets of equal rows: where each begins and ends, and its number."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from strcol._core import tuning
from strcol._core.threads import blocks_of, parallel_map, threads_for
from strcol._interop.arrow import buffers
from strcol._kernels.cpu.interface import Rows


class Classes(NamedTuple):
    """Rows share a code if, and only if, they are equal."""

    codes: NDArray[Any]
    size: int  # every code is less
    are_first_rows: bool = False  # whether each code is the first row that has it
    are_counted: bool = False  # whether the codes first appear as 0, 1, 2 and so on
    known_firsts: Rows | None = None

    def first_rows(self) -> Rows:
        """Of each class, in input order."""
        if self.known_firsts is not None:
            return self.known_firsts
        if self.are_first_rows:
            return np.flatnonzero(self.codes == np.arange(len(self.codes), dtype=self.codes.dtype))
        if self.are_counted and self.size == len(self.codes):
            return np.arange(self.size)
        if self.are_counted:
            return _record_highs(self.codes, self.size)
        return self._ends(1)

    def last_rows(self) -> Rows:
        return self._ends(-1)

    def counted(self, threads: int) -> "Classes":
        """The same classes, under narrow codes that count them."""
        if self.are_counted:
            return self
        codes, firsts = self.numbered(threads)
        narrow = codes.astype(np.min_scalar_type(len(firsts)))
        return Classes(narrow, len(firsts), are_counted=True, known_firsts=firsts)

    def numbered(self, threads: int) -> tuple[Rows, Rows]:
        """Codes that count the classes as they first appear, and the rows where they do."""
        firsts, codes = self.first_rows(), buffers.empty(len(self.codes), np.int64)
        if self.are_counted:
            codes[:] = self.codes
            return codes, firsts
        numbers = buffers.empty(self.size, np.int64)
        numbers[self.codes.take(firsts)] = np.arange(len(firsts))
        parallel_map(
            lambda block: numbers.take(self.codes[block], out=codes[block], mode="clip"),
            blocks_of(len(codes)),
            threads_for(len(codes), threads),
        )
        return codes, firsts

    def _ends(self, step: int) -> Rows:
        """The row of each class that is met first, going forwards or backwards."""
        kept = np.zeros(len(self.codes), np.bool_)
        kept[::step][_first_places(self.codes[::step], self.size)] = True
        return np.flatnonzero(kept)


def _record_highs(codes: NDArray[Any], size: int) -> Rows:
    """Where each code first occurs, given that they do so in increasing order."""
    places, seen = np.full(size, len(codes)), 0
    for block in blocks_of(len(codes)):
        unseen = np.flatnonzero(codes[block] >= seen) + block.start
        np.minimum.at(places, codes.take(unseen), unseen)
        if (seen := max(seen, int(codes[block].max()) + 1)) == size:
            break
    return places


def _first_places(codes: NDArray[Any], size: int) -> Rows:
    """Where each code that occurs first does, in no order."""
    places = np.full(size, len(codes))
    for block in blocks_of(len(codes)):
        np.minimum.at(places, codes[block], np.arange(block.start, block.stop))
        if size <= tuning.CPU_BLOCK_ROWS and places.max() < len(codes):
            break
    return places[places < len(codes)]
