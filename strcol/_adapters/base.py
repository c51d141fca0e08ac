"""The view of a column or table that the verbs work with."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from strcol._core.options import COLLATIONS, Options, check_choice, check_flag, per_key
from strcol._core.order import Key, Order
from strcol._engines.base import Engine
from strcol._interop.columns import Column
from strcol._interop.vectors import Vector

_LISTED_COLUMNS = 50


class Frame(ABC):
    """A container, taken apart into columns and rebuilt as the same kind."""

    rows: int
    labels: Sequence[Hashable] | None = None  # of a table's columns; None for a lone column
    name: Hashable = None  # of a lone column
    on_gpu = False

    @abstractmethod
    def holds_strings(self, number: int) -> bool:
        """Whether this column is a key by default."""

    @abstractmethod
    def comparable(self, number: int, collation: str) -> Column:
        """This column as plain bytes or numbers that order as it should."""

    @abstractmethod
    def take(self, positions: Vector, engine: Engine[Any]) -> Any:
        """A container like this one, with the rows at `positions`."""

    @abstractmethod
    def wrap_positions(self, positions: Vector) -> Any:
        """`positions` as an int64 column of this container's library."""

    def head(self, rows: int) -> "Frame | None":
        """The first rows, with no copy; None where they alone might be ordered differently."""
        return None

    def map_lone_key(self, key: Key[Column], find: Callable[[Key[Column]], Column | None]) -> Any:
        """A container of `find(key)`, if `key` is this one's only column as it is. Else None."""
        return None

    def key_numbers(self, by: Any) -> list[int]:
        """The positions of the columns that `by` names."""
        labels = self.labels
        if labels is None:
            if by is not None:
                raise ValueError(f"by={by!r} was given for a single column; leave it out")
            return [0]
        if by is None:
            if numbers := [n for n in range(len(labels)) if self.holds_strings(n)]:
                return numbers
            raise ValueError(f"there is no string column; name a key with by= ({_list(labels)})")
        names = by if isinstance(by, list) else [by]
        if not names:
            raise ValueError("by is empty; name a column, or pass None for the string columns")
        places: dict[Hashable, list[int]] = {}
        for number, label in enumerate(labels):
            places.setdefault(_hashable(label), []).append(number)
        found: dict[int, None] = {}
        for name in names:
            if (number := _find(labels, places, name)) in found:
                raise ValueError(f"by has the duplicate key {name!r}; name each key once")
            found[number] = None
        return list(found)

    def keys(self, options: Options) -> list[Key[Column]]:
        """Check the ordering options, and pair each with its column."""
        numbers = self.key_numbers(options.by)
        directions = per_key("descending", options.descending, len(numbers))
        null_sides = per_key("nulls_last", options.nulls_last, len(numbers))
        collations = per_key("collation", options.collation, len(numbers))
        return list(map(self._key, numbers, directions, null_sides, collations))

    def list_non_string_columns(self) -> str | None:
        """The columns that `by=None` leaves out, for a message; None if there are none."""
        labels = self.labels or []
        others = [label for number, label in enumerate(labels) if not self.holds_strings(number)]
        return _list(others) if others else None

    def _key(self, number: int, descending: Any, nulls_last: Any, collation: Any) -> Key[Column]:
        order = Order(check_flag("descending", descending), check_flag("nulls_last", nulls_last))
        check_choice("collation", collation, COLLATIONS)
        try:
            return Key(self.comparable(number, collation), order)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            label = self.name if self.labels is None else self.labels[number]
            column = "the column" if label is None else f"column {label!r}"
            raise kind(f"{column} cannot be a key: {error}") from None


def _hashable(label: Hashable) -> Hashable:
    """A dictionary compares labels as pandas does, but for NaN, which equals only itself."""
    return math.nan if isinstance(label, float) and math.isnan(label) else label


def _find(labels: Sequence[Hashable], places: dict[Hashable, list[int]], name: Any) -> int:
    if not isinstance(name, Hashable):
        raise TypeError(f"by must be a column name or a list of names, not {type(name).__name__}")
    if not (matches := places.get(_hashable(name))):
        hint = "; several keys go in a list" if isinstance(name, tuple) else ""
        raise KeyError(f"there is no column {name!r} ({_list(labels)}){hint}")
    if len(matches) > 1:
        raise ValueError(
            f"{len(matches)} columns have the duplicate name {name!r}; rename all but the key"
        )
    return matches[0]


def _list(labels: Sequence[Hashable]) -> str:
    shown = ", ".join(map(repr, labels[:_LISTED_COLUMNS])) or "none"
    hidden = len(labels) - _LISTED_COLUMNS
    return f"columns: {shown}" + (f" and {hidden} more" if hidden > 0 else "")
