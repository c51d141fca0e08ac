"""Sort keys: which columns, in which direction, with nulls where."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

if TYPE_CHECKING:
    import pyarrow as pa

    from strcol._cudf.column import DeviceColumn

Column: TypeAlias = "pa.ChunkedArray | DeviceColumn"

COLLATIONS = ("bytes", "casefold", "natural", "natural_casefold")


class Order(NamedTuple):
    """The direction of one key. `nulls_last` holds in both directions."""

    descending: bool = False
    nulls_last: bool = True


@dataclass(frozen=True)
class Key:
    """A column reduced to plain bytes or numbers, whose own order is the one asked for."""

    column: Column
    order: Order


class HostKey(Protocol):
    """A key whose column is held by Arrow."""

    @property
    def column(self) -> pa.ChunkedArray: ...

    @property
    def order(self) -> Order: ...


def per_key(name: str, value: Any, keys: int) -> list[Any]:
    """Spread an option that is given once, or once per key, over `keys` keys."""
    if isinstance(value, str) or not hasattr(value, "__len__"):
        return [value] * keys
    if len(value) != keys:
        raise ValueError(
            f"{name} has {len(value)} value(s) for {keys} key(s); give one value, or one per key"
        )
    return list(value)


def check_flag(name: str, value: Any) -> bool:
    """Accept only true booleans: a string such as "desc" would otherwise pass as True."""
    if not isinstance(value, bool) and getattr(value, "dtype", None) != "bool":
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value
