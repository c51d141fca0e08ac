"""Sort keys: which column, in which direction, with nulls where."""

from enum import Enum, auto
from typing import Generic, Literal, NamedTuple, TypeVar

Values = TypeVar("Values")


class Order(NamedTuple):
    """The direction of one key. `nulls_last` holds in both directions."""

    descending: bool = False
    nulls_last: bool = True

    @property
    def name(self) -> Literal["ascending", "descending"]:
        return "descending" if self.descending else "ascending"

    @property
    def direction(self) -> int:
        """The sign of comparing a greater value with a lesser one."""
        return -1 if self.descending else 1

    @property
    def null_side(self) -> int:
        """The sign of comparing a null with a value."""
        return 1 if self.nulls_last else -1


class Need(Enum):
    """What a key must show of its column. The less that is, the more often codes will do."""

    TIES = auto()
    ORDER = auto()
    LENGTHS = auto()  # and the order: `explain` reports them, and they decide a route to the GPU

    def reads_values(self, collation: str) -> bool:
        """Whether the codes of unordered categories are too little."""
        return self is not Need.TIES or collation != "bytes"


class Key(NamedTuple, Generic[Values]):
    """A column reduced to plain bytes or numbers, whose own order is the one asked for."""

    column: Values
    order: Order
