"""What the verbs ask of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Generic, TypeAlias

import pyarrow as pa

from strcol._core.options import Keep
from strcol._core.order import Key, Values
from strcol._interop import columns
from strcol._interop.columns import Column
from strcol._interop.vectors import Vector

Keys: TypeAlias = Sequence[Key[Values]]
TopK: TypeAlias = Callable[[Keys[Values], int], Vector]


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
    def is_sorted(self, keys: Keys[Values]) -> bool:
        """Whether no row precedes the one before it."""

    @abstractmethod
    def rows_up_to(self, keys: Keys[Values], pivot: int) -> Vector:
        """The rows that the stable order puts no later than row `pivot`, in input order."""

    @abstractmethod
    def unique_rows(self, keys: Keys[Values], keep: Keep) -> Vector:
        """The first or the last of each set of equal rows, in input order."""

    @abstractmethod
    def true_rows(self, mask: Vector) -> Vector:
        """The rows where `mask` is true, in any form that `take` accepts."""

    def take(self, held: Sequence[Column], rows: Vector) -> list[Column]:
        """Copy rows. Each result stays in its column's library."""
        return columns.take(held, rows)

    def close(self) -> None:
        """Let go of whatever `load` has held."""

    # An engine overrides these only where that pays; docs/design.md has the figures.

    def top_k(self, keys: Keys[Values], k: int, general: TopK[Values]) -> Vector:
        """The first `k` of `argsort`. `general` finds them on any keys."""
        return general(keys, k)

    def sorted_values(self, key: Key[Column]) -> pa.ChunkedArray | None:
        """Sort a single Arrow column directly, or return None to use `argsort` and `take`."""
        return None

    def unique_values(self, key: Key[Column]) -> pa.ChunkedArray | None:
        """A single Arrow column's values as they first appear, or None to use `unique_rows`."""
        return None
