"""What the verbs ask of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeAlias

import pyarrow as pa

from strcol._core.options import End, Side
from strcol._core.order import Key, Values
from strcol._interop import columns, vectors
from strcol._interop.columns import Column
from strcol._interop.vectors import Vector

Keys: TypeAlias = Sequence[Key[Values]]
TopK: TypeAlias = Callable[[Keys[Values], int], Vector]


class Codes(NamedTuple):
    """Equal rows, numbered in the order in which they first appear. Tensors or NumPy arrays."""

    codes: Any  # int64 [rows]
    first_rows: Any  # int64 [codes]


class Groups(NamedTuple):
    """Equal rows, numbered in any order."""

    codes: Any  # integers [rows]
    size: int  # how many differ


class Engine(ABC, Generic[Values]):
    """Serves one call. `Values` is the form in which it holds a key's column.

    Keys have at least one row, masks have no nulls, and positions are in range.
    """

    @abstractmethod
    def load(self, keys: Keys[Column]) -> Keys[Values]:
        """Bring keys to this engine, from Arrow or cuDF."""

    @abstractmethod
    def count(self, keys: Keys[Values]) -> int:
        """The number of rows."""

    @abstractmethod
    def pick(self, keys: Keys[Values], rows: Vector) -> Keys[Values]:
        """The keys of these rows alone."""

    @abstractmethod
    def argsort(self, keys: Keys[Values]) -> Vector:
        """The stable order."""

    @abstractmethod
    def runs(self, keys: Keys[Values]) -> tuple[Any, Any]:
        """The stable order, and flags [rows + 1] that are true where a run of equal rows begins or
        ends. Both are tensors, or both NumPy arrays."""

    @abstractmethod
    def is_sorted(self, keys: Keys[Values]) -> bool:
        """Whether no row precedes the one before it."""

    @abstractmethod
    def rows_up_to(self, keys: Keys[Values], pivot: int) -> Vector:
        """The rows that the stable order puts no later than row `pivot`, in input order."""

    @abstractmethod
    def unique_rows(self, keys: Keys[Values], keep: End) -> Vector:
        """The first or the last of each set of equal rows, in input order."""

    @abstractmethod
    def true_rows(self, mask: Vector) -> Vector:
        """The rows where `mask` is true, in any form that `take` accepts."""

    def take(self, held: Sequence[Column], rows: Vector) -> list[Column]:
        """Copy rows. Each result stays in its column's library."""
        return columns.take(held, rows)

    def close(self) -> None:
        """Let go of whatever `load` has held."""

    # An engine overrides these only where that pays; docs/design.md says how.

    def top_k(self, keys: Keys[Values], k: int, general: TopK[Values]) -> Vector:
        """The first `k` of `argsort`. `general` finds them on any keys."""
        return general(keys, k)

    def factorize(self, keys: Keys[Values]) -> Codes:
        rows, begins = self.runs(keys)
        leaders = rows[begins[:-1]]  # The sort is stable, so these are the first rows.
        appearance = self.argsort_integers(leaders)
        run_codes = vectors.scatter(vectors.places_in(leaders), appearance)
        codes = vectors.scatter(run_codes[begins[:-1].cumsum(0) - 1], rows)
        return Codes(codes, leaders[appearance])

    def group(self, keys: Keys[Values]) -> Groups:
        codes, first_rows = self.factorize(keys)
        return Groups(codes, len(first_rows))

    def argsort_integers(self, integers: Any) -> Any:
        """The stable order of a tensor or a NumPy array, as one of the same."""
        return vectors.library_of(integers).argsort(integers, stable=True)

    def search(self, keys: Keys[Values], sought: slice, side: Side) -> Any:
        """Where the rows in `sought` belong among the others, which are sorted.

        They stand before the others for the side "left" and after them for "right", so that a
        stable sort puts each in its place.
        """
        order = vectors.to_array(self.argsort(keys))
        places = vectors.nonzero((order >= sought.start) & (order < sought.stop))
        return vectors.scatter(places - vectors.places_in(places), order[places] - sought.start)

    def screen_groups(self, key: Key[Values], groups: Groups, k: int) -> Vector | None:
        """Rows that include each group's first `k` by this leading key, or None for all rows."""
        return None

    def sorted_values(self, key: Key[Column]) -> pa.ChunkedArray | None:
        """Sort a single Arrow column directly, or return None to use `argsort` and `take`."""
        return None

    def unique_values(self, key: Key[Column]) -> pa.ChunkedArray | None:
        """A single Arrow column's values as they first appear, or None to use `unique_rows`."""
        return None
