"""The view of a column or table that the verbs work with."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from strcol._adapters import naming
from strcol._core import tuning
from strcol._core.options import Options, check_flag, per_key
from strcol._core.order import Key, Need, Order
from strcol._engines.base import Engine
from strcol._interop.arrow import buffers, keys
from strcol._interop.arrow.collation import check_collation
from strcol._interop.columns import Column
from strcol._interop.vectors import Vector
from strcol._kernels.cpu import ordering
from strcol._kernels.cpu.vectorized import NumpyKernels


def comparable(column: pa.ChunkedArray, collation: str, need: Need) -> pa.ChunkedArray:
    return keys.comparable(column, collation, rank=None if need is Need.TIES else _rank)


def _rank(categories: pa.Array) -> NDArray[Any]:
    if len(categories) < tuning.DICTIONARY_MIN_ROWS or not buffers.has_offsets(categories.type):
        return keys.rank_by_arrow(categories)
    return ordering.ranks_of(NumpyKernels(), categories, Order())


class Frame(ABC):
    """A container, taken apart into columns and rebuilt as the same kind.

    A column's number is its position. That of an index level is `~position`.
    """

    rows: int
    labels: Sequence[Hashable] | None = None  # of a table's columns; None for a lone column
    name: Hashable = None  # of a lone column
    on_gpu = False

    @abstractmethod
    def holds_strings(self, number: int) -> bool:
        """Whether this column is a key by default."""

    @abstractmethod
    def values(self, number: int) -> Column:
        """This column, in a form that can be compared with the values of another."""

    @abstractmethod
    def take(self, positions: Vector, engine: Engine[Any]) -> Any:
        """A container like this one, with the rows at `positions`."""

    @abstractmethod
    def take_keys(self, numbers: Sequence[int], positions: Vector, engine: Engine[Any]) -> Any:
        """As `take`, but with these columns alone, and without row labels."""

    @abstractmethod
    def wrap_positions(self, positions: Vector) -> Any:
        """`positions` as an int64 column of this container's library."""

    def wrap_per_row(self, integers: Vector) -> Any:
        """As `wrap_positions`, with the rows' labels, so that it can be assigned as a column."""
        return self.wrap_positions(integers)

    def level_names(self) -> Sequence[Hashable]:
        return ()

    def comparable(self, number: int, collation: str, need: Need) -> Column:
        """This column as plain bytes or numbers that order, or at least tie, as it should."""
        return comparable(self.values(number), collation, need)

    def converter(self, number: int, rows_each: float) -> Callable[[NDArray[Any]], Column] | None:
        """`values` of some rows alone, if that pays with this many for each value sought."""
        return None

    def head(self, rows: int) -> "Frame | None":
        """The first rows, with no copy; None where they alone might be ordered differently."""
        return None

    def map_lone_key(self, key: Key[Column], find: Callable[[Key[Column]], Column | None]) -> Any:
        """A container of `find(key)`, if `key` is this one's only column as it is. Else None."""
        return None

    def label(self, number: int) -> Hashable:
        if number < 0:
            return self.level_names()[~number]
        return self.name if self.labels is None else self.labels[number]

    def key_numbers(self, by: Any, argument: str = "by") -> list[int]:
        """The columns and index levels that `by` names."""
        labels = self.labels
        if labels is None:
            if by is None:
                return [0]
            if all(name is None for name in self.level_names()):
                raise ValueError(
                    f"{argument}={reprlib.repr(by)} was given for a single column; leave it out, "
                    "give any other option by its keyword, or make a table and name its columns"
                )
            labels = [] if self.name is None else [self.name]
        if by is not None:
            return naming.find(argument, by, labels, self.level_names)
        if numbers := [n for n in range(len(labels)) if self.holds_strings(n)]:
            return numbers
        listed = naming.describe(labels, self.level_names())
        raise ValueError(f"there is no string column; name a key with by= ({listed})")

    def orders(self, options: Options) -> list[tuple[int, Order, str]]:
        """Check the ordering options. Returns each key's number, order and collation."""
        numbers = self.key_numbers(options.by)
        names = list(map(self.label, numbers))
        directions, null_sides = (
            [check_flag(name, it) for it in per_key(name, getattr(options, name), names)]
            for name in ("descending", "nulls_last")
        )
        collations = per_key("collation", options.collation, names)
        for collation in collations:
            check_collation(collation)
        return list(zip(numbers, map(Order, directions, null_sides), collations, strict=True))

    def keys(self, options: Options, need: Need = Need.ORDER) -> list[Key[Column]]:
        need = Need.LENGTHS if need is Need.ORDER and options.device is not None else need
        return [self._key(*each, need) for each in self.orders(options)]

    def group_keys(self, per: Any) -> list[Key[Column]]:
        numbers = self.key_numbers(per, "per")
        return [self._key(number, Order(), "bytes", Need.TIES) for number in numbers]

    def list_non_string_columns(self) -> str | None:
        """The columns that `by=None` leaves out, for a message; None if there are none."""
        labels = self.labels or []
        others = [label for number, label in enumerate(labels) if not self.holds_strings(number)]
        return naming.describe(others) if others else None

    @contextmanager
    def blaming(self, number: int, fault: str = "cannot be a key") -> Iterator[None]:
        """Name this column in any error about its type or its values."""
        try:
            yield
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            label = self.label(number)
            column = "the column" if label is None else f"column {label!r}"
            raise kind(f"{column} {fault}: {error}") from None

    def _key(self, number: int, order: Order, collation: str, need: Need) -> Key[Column]:
        with self.blaming(number):
            return Key(self.comparable(number, collation, need), order)
