"""Find the columns and index levels that `by` or `per` names."""

import math
import reprlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any

_LISTED_COLUMNS = 50

Labels = Sequence[Hashable]


def find(argument: str, names: Any, labels: Labels, levels: Callable[[], Labels]) -> list[int]:
    """A column's number is its position, and a level's is `~position`. A column wins."""
    places = _places(labels)

    def matches(name: Any) -> list[int]:
        try:
            found = places.get(_hashable(name))
        except TypeError:
            raise TypeError(
                f"{argument} must be a column name or a list of names, not {reprlib.repr(names)}"
            ) from None
        if found or name is None:  # A level without a name is not called None.
            return found or []
        in_index = [~number for number in _places(levels()).get(_hashable(name), [])]
        return in_index or _places(list(map(unpadded, labels))).get(name, [])

    is_several = isinstance(names, list) or (
        isinstance(names, tuple) and not matches(names) and any(map(matches, names))
    )
    wanted = names if is_several else [names]
    if not wanted:
        way_out = "for the string columns" if argument == "by" else "for no groups"
        raise ValueError(f"{argument} is empty; name a column, or pass None {way_out}")
    numbers: dict[int, None] = {}
    for name in wanted:
        if not (found := matches(name)):
            purpose = "" if argument == "by" else f" for {argument}="
            problem = f"there is no column {name!r}{purpose} ({describe(labels, levels())})"
            if isinstance(name, tuple) and name[1:] in (("ascending",), ("descending",)):
                problem += "; give each key's direction apart, as in descending=[True, False]"
            elif tuple(wanted) in places:
                problem += f"; a list names several keys, so write the tuple {tuple(wanted)!r}"
            elif len(wanted) > 1 and not numbers:
                problem += f"; {argument} takes the names of columns, not their values"
            raise KeyError(problem)
        if len(found) > 1:
            raise ValueError(
                f"{len(found)} columns have the duplicate name {name!r}; rename all but the key"
            )
        if found[0] in numbers:
            raise ValueError(f"{argument} has the duplicate key {name!r}; name each key once")
        numbers[found[0]] = None
    return list(numbers)


def describe(labels: Labels, levels: Labels = ()) -> str:
    shown = ", ".join(map(repr, labels[:_LISTED_COLUMNS])) or "none"
    hidden = len(labels) - _LISTED_COLUMNS
    text = f"columns: {shown}" + (f" and {hidden} more" if hidden > 0 else "")
    named = ", ".join(repr(level) for level in levels if level is not None)
    return f"{text}; index levels: {named}" if named else text


def _places(labels: Labels) -> dict[Hashable, list[int]]:
    places: dict[Hashable, list[int]] = {}
    for number, label in enumerate(labels):
        places.setdefault(_hashable(label), []).append(number)
    return places


def unpadded(label: Hashable) -> Hashable:
    """Beside columns of several levels, pandas makes ("k", "") of a plain "k", and finds it so."""
    return label[0] if isinstance(label, tuple) and set(label[1:]) == {""} else label


def _hashable(label: Hashable) -> Hashable:
    """A dictionary compares labels as pandas does, but for NaN, which equals only itself."""
    return math.nan if isinstance(label, float) and math.isnan(label) else label
