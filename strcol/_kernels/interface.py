"""The kernel interface: all that the adaptive sort and the native engine ask of a device."""

from __future__ import annotations

from typing import Any, Generic, NamedTuple, Protocol

from strcol._core.order import Order
from strcol._core.strings import Array, Strings

# The depth of a tie whose rows are all equal: they never differ.
ALL_EQUAL = 2**63 - 1
# In a table of least row numbers, an entry that no row has claimed.
ABSENT = 2**63 - 1


class Ties(NamedTuple, Generic[Array]):
    """Disjoint spans of a permutation, in increasing order, that are not yet sorted within.

    A span lists its rows in input order. No row is null, and all agree on their first `depth`
    bytes, if those past a row's end are read as zero.
    """

    starts: Array  # int64 [ties]
    stops: Array
    depths: Array

    @property
    def total(self) -> int:
        return self.starts.shape[0]

    def select(self, which: Any) -> Ties[Array]:
        return Ties(self.starts[which], self.stops[which], self.depths[which])


class Dictionary(NamedTuple, Generic[Array]):
    """Rows that share a code are equal, or all null. One value may have several codes."""

    codes: Array  # int32 [rows]
    used: Array  # int64 [entries]: each code that occurs
    examples: Array  # int64 [entries]: a row that holds it
    size: int  # every code is less


class Kernels(Protocol[Array]):
    @property
    def small_tie_rows(self) -> int:
        """Ties of up to this many rows are sorted by comparison, not by another round."""

    def asarray(self, vector: Any) -> Array:
        """Bring positions or a mask to this device."""

    def adopt(self, strings: Strings[Any]) -> Strings[Array]:
        """Bring strings to this device."""

    def arange(self, size: int) -> Array: ...

    def nonzero(self, flags: Array) -> Array: ...

    def gather(self, strings: Strings[Array], rows: Array) -> Strings[Array]:
        """Copy rows into an exact buffer. Offsets start at 0, and nulls span no bytes."""

    def compare_neighbours(self, strings: Strings[Array], rows: Array, order: Order) -> Array:
        """int8 [len(rows) - 1]: -1, 0 or 1 as `rows[i]` precedes, ties or follows `rows[i + 1]`."""

    def compare_to_row(self, strings: Strings[Array], row: int, order: Order) -> Array:
        """int8 [rows]: -1, 0 or 1 as each row precedes, ties or follows `row`."""

    def argsort_integers(self, values: Array) -> Array:
        """The stable order of signed integers."""

    def first_places(self, codes: Array, size: int, *, backwards: bool) -> Array:
        """int64 [size]: how far from the start, or the end, each code first is; or `ABSENT`."""

    def sample_codes(self, strings: Strings[Array], rows: Array) -> Array:
        """Codes for a few rows, good enough to count their values by."""

    def encode(self, strings: Strings[Array]) -> Dictionary[Array] | None:
        """Give each row a code, or give up as soon as there prove to be too many values."""

    def sort_codes(self, dictionary: Dictionary[Array], ranks: Array) -> Array:
        """The stable order of the rows, where code `used[i]` has rank `ranks[i]`."""

    def is_valid(self, strings: Strings[Array]) -> Array | None:
        """One boolean a row, or None if there is no mask."""

    def common_prefixes(
        self, strings: Strings[Array], positions: Array, ties: Ties[Array]
    ) -> Array:
        """For each tie, the first byte from its depth on where rows differ, or `ALL_EQUAL`."""

    def sort_leading_bytes(
        self, strings: Strings[Array], positions: Array, ties: Ties[Array], descending: bool
    ) -> Ties[Array]:
        """Sort each tie in place by the few bytes at its depth, and return what still ties."""

    def sort_by_comparison(
        self, strings: Strings[Array], positions: Array, ties: Ties[Array], descending: bool
    ) -> None:
        """Sort each tie in place, completely."""
