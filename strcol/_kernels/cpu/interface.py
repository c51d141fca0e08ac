"""What the sort on the CPU asks of a set of kernels."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._core.strings import Strings

Flags: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = NDArray[np.int64]
Words: TypeAlias = NDArray[np.uint64]

# A string's word is its next seven bytes, padded with zeros, and a count of the bytes left, up to
# eight. So words order as strings do, and equal words that count fewer are of equal strings.
#
#     ""            00 00 00 00 00 00 00 | 0
#     "a"           61 00 00 00 00 00 00 | 1
#     "a\0"         61 00 00 00 00 00 00 | 2
#     "abcdefghi"   61 62 63 64 65 66 67 | 8    and then, if it still ties, 68 69 00 ... | 2
WORD_BYTES = 7
GOES_ON = 8
# The golden ratio, as a multiplier for hashes.
ODD = np.uint64(0x9E3779B97F4A7C15)


def mix(hashes: Words, numbers: NDArray[Any]) -> None:
    """Stir unsigned numbers into hashes, so that each bit sways the high bits and the low."""
    hashes += numbers
    hashes ^= hashes >> np.uint64(32)
    hashes *= ODD
    hashes ^= hashes >> np.uint64(32)


def reorder(order: Rows, *arrays: NDArray[Any]) -> None:
    for array in arrays:
        array[:] = array.take(order)


def goes_on(words: Words, descending: bool, full_count: int = GOES_ON) -> Flags:
    """Whether strings have bytes after these words, which are inverted if `descending`."""
    return words.astype(np.uint8) == full_count ^ 0xFF * descending


def one_tie(rows: int) -> Flags:
    """As `Batch.begins`."""
    begins = np.zeros(rows + 1, np.bool_)
    begins[0] = begins[-1] = True
    return begins


def is_one_tie(begins: Flags) -> bool:
    return not begins[1:-1].any()


class Spans(NamedTuple):
    """The bytes that some rows have yet to be sorted by: `data[starts[i] : stops[i]]`."""

    data: NDArray[np.uint8]
    starts: Rows
    stops: Rows


class StringKey(NamedTuple):
    array: pa.Array
    strings: Strings[NDArray[Any]]  # the same buffers
    descending: bool
    needs_runs: bool  # If not, `Batch.begins` need not show all the rows that it tells apart.


class Batch(NamedTuple):
    """Ties laid end to end, each with its rows in input order. Sorting one changes both arrays."""

    rows: Rows
    begins: Flags  # [rows + 1]: whether a tie begins here; true at both ends

    @classmethod
    def of_one_tie(cls, rows: Rows) -> "Batch":
        return cls(rows, one_tie(len(rows)))

    def tie_numbers(self) -> NDArray[np.uint32]:
        return self.begins[:-1].cumsum(dtype=np.uint32)

    @contextmanager
    def part(self, places: Rows) -> Iterator["Batch"]:
        """Copy some whole ties out, and back once they are sorted."""
        part = Batch(self.rows.take(places), np.append(self.begins.take(places), True))
        yield part
        self.rows[places], self.begins[places] = part.rows, part.begins[:-1]

    def still_tied(self, goes_on: Flags) -> AbstractContextManager["Batch"]:
        """The part whose rows have a tie, and may yet differ from it."""
        return self.part((goes_on > (self.begins[:-1] & self.begins[1:])).nonzero()[0])


class Kernels(Protocol):
    @property
    def threads(self) -> int: ...

    def spans(self, strings: Strings[NDArray[Any]], rows: Rows, depths: Rows | int) -> Spans:
        """Of these rows, from `depths` bytes into each."""

    def shared_bytes(self, spans: Spans) -> int:
        """The length of a prefix that all the spans share. It need not be the longest."""

    def read_words(self, spans: Spans) -> Words:
        """The first word of each span. It may move their starts."""

    def sort_words(self, words: Words, batch: Batch) -> None:
        """Sort each tie by its rows' words, stably, and the words with it."""

    def sort_strings(self, key: StringKey, batch: Batch, depths: Rows | int) -> None:
        """Sort each tie completely and stably. Its rows share `depths` bytes, and are not null."""

    def prefers_comparison(self, rows: int) -> bool:
        """Whether Arrow's own sort would be the quicker on so few rows."""

    @property
    def rows_per_value(self) -> int:
        """How many repay a dictionary, if the values are about equally frequent."""

    def may_sort_by_dictionary(self, rows: int) -> bool:
        """Whether that would be the quicker on this many rows, if they had few values."""

    def prefers_dictionary(self, strings: pa.ChunkedArray) -> bool:
        """Whether that would be the quickest way to find equal rows, even if there were none."""

    def spread(self, words: Words, rows: Rows, tree: Words) -> Rows:
        """Group words, and rows with them, stably and in place. Returns where each group ends.

        From node 1 of `tree`, a word goes to node 2n + 1 if it is at least `tree[n]`, and else to
        2n. Its group is the leaf that it ends at. There are a power of two of them, up to 256.
        """

    def hashes(self, strings: Strings[NDArray[Any]]) -> Words:
        """Equal strings have equal hashes. Others may too."""

    def first_alike(self, hashes: Words, rows: Rows, firsts: Rows) -> None:
        """Put `rows` in classes, and write each one's first row to `firsts`.

        Rows with equal hashes share a class, and others seldom do.
        """

    def are_equal(self, array: pa.Array, rows: Rows, others: Rows) -> Flags:
        """Compare pairs of strings. The answer for a null is arbitrary."""

    def encode(self, array: pa.Array) -> tuple[NDArray[np.int32], pa.Array] | None:
        """Codes, and their values as they first appear, null among them. None if they are many."""
