"""The options of a call, and the checks on them."""

import operator
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias

EngineName: TypeAlias = Literal["auto", "arrow", "native", "cudf"]
End: TypeAlias = Literal["first", "last"]
Keep: TypeAlias = Literal[End, "none"]
Method: TypeAlias = Literal["min", "max", "dense", "first"]
Side: TypeAlias = Literal["left", "right"]
COLLATIONS = ("bytes", "casefold", "natural", "natural_casefold")
LOCALE = "locale:"  # Any other collation is this, and an ICU locale.


class TorchDevice(Protocol):
    """Matches `torch.device`, without importing torch."""

    @property
    def type(self) -> str: ...


By: TypeAlias = Hashable | Iterable[Any]
Flags: TypeAlias = bool | Sequence[bool]
Collations: TypeAlias = str | Sequence[str]
Device: TypeAlias = str | TorchDevice | None


@dataclass(frozen=True)
class Options:
    """What the caller passed, not yet checked. `strcol.sort` documents each field."""

    by: By = None
    descending: Flags = False
    nulls_last: Flags = True
    collation: Collations = "bytes"
    engine: EngineName = "auto"
    device: Device = None
    per: By = None

    def __post_init__(self) -> None:
        # They are read more than once, and a generator could not be.
        object.__setattr__(self, "by", listed("by", self.by))
        object.__setattr__(self, "per", listed("per", self.per))


def listed(name: str, labels: Any) -> Any:
    """Turn a list-like into a list. A tuple stays, since it may be one label."""
    if labels is None or isinstance(labels, (str, bytes, tuple, list)):
        return labels
    if name == "by" and _is_unordered(labels):
        raise TypeError("by is a set, which does not say which key comes first; pass a list")
    is_lazy = hasattr(type(labels), "compute")  # Listing it would compute a whole column.
    if is_lazy or getattr(labels, "ndim", 1) > 1 or isinstance(labels, Mapping):
        raise TypeError(
            f"{name} must be a column name or a list of names, not {type(labels).__name__}"
        )
    return _plain(labels)


def _plain(items: Any) -> Any:
    """Any library's column as a list of Python's values. A single value stays as it is."""
    if hasattr(items, "to_arrow"):
        items = items.to_arrow()
    for method in ("to_pylist", "tolist"):
        if hasattr(items, method) and isinstance(items, Iterable):
            return getattr(items, method)()
    return list(items) if isinstance(items, Iterable) else items


def check_ordered(values: Any) -> None:
    if _is_unordered(values):
        raise TypeError("values is a set, so its places would be in no order; pass a list")


def _is_unordered(items: Any) -> bool:
    return isinstance(items, (set, frozenset)) and len(items) > 1


def is_one_value(option: Any) -> bool:
    has_length = hasattr(option, "__len__") and getattr(option, "ndim", 1) > 0
    return isinstance(option, str) or not has_length


def per_key(name: str, option: Any, keys: list[Hashable]) -> list[Any]:
    """Spread an option that is given once, or once per key, over the keys of these names."""
    if is_one_value(option):
        return [option] * len(keys)
    if isinstance(option, Mapping) or _is_unordered(option):
        raise TypeError(
            f"{name} is a {type(option).__name__}; give one value, or a list in the keys' order"
        )
    if len(option) != len(keys):
        raise ValueError(
            f"{name} has {len(option)} value(s) for {len(keys)} key(s); give one value, or one "
            "per key"
        )
    if hasattr(option, "keys") and _are_shuffled(labels := _plain(option.keys()), keys):
        raise ValueError(
            f"{name} applies by position, but is labelled {labels}; pass {name}[{keys}]"
        )
    return _plain(option)


def _are_shuffled(labels: list[Any], keys: list[Hashable]) -> bool:
    """Whether a Series' labels are the keys in another order, and not its mere positions."""
    # As text, since a label may have no hash, no order, or no answer to `==`.
    given, names, positions = (list(map(str, it)) for it in (labels, keys, range(len(keys))))
    return given not in (names, positions) and sorted(given) == sorted(names)


def check_flag(name: str, value: Any) -> bool:
    """Accept only true booleans: a string such as "desc" would otherwise pass as True."""
    if not isinstance(value, bool) and getattr(value, "dtype", None) != "bool":
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def check_count(name: str, value: SupportsIndex, kind: str, way_out: str = "") -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be {kind}, not {value!r}")
    if (count := operator.index(value)) < 0:
        raise ValueError(f"{name} must not be negative, got {count}{way_out}")
    return count
