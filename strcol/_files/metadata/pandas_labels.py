"""The labels of a pandas frame's columns. Files hold them as text, and pandas parses them back."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from strcol._files import json_tags
from strcol._files.model import Loss

LEVELS = "column_indexes"
_TEXT = ("unicode", "string", "bytes", "categorical", "mixed", "mixed-integer", "object", "empty")


class Labels(NamedTuple):
    kinds: list[str]  # of each level, whatever its sign, width or unit
    names: list[Any]  # of the levels that have one

    @property
    def are_text(self) -> bool:
        return self.kinds in ([], ["text"])

    def can_parse(self, other: "Labels") -> bool:
        """Whether the `other` frame's labels can be read as these are."""
        return len(self.kinds) == len(other.kinds) and all(
            mine in ("text", its) or (mine, its) == ("float", "int")
            for mine, its in zip(self.kinds, other.kinds, strict=True)
        )


def of(schema: pa.Schema) -> Labels:
    levels = json_tags.read(schema, json_tags.PANDAS).get(LEVELS) or []
    types = (str(level.get("pandas_type")) for level in levels)
    kinds = ["text" if it in _TEXT else re.sub(r"^u|\d.*", "", it) for it in types]
    return Labels(kinds, [level["name"] for level in levels if level.get("name")])


def losses(stored: Labels, written: Labels) -> Iterator[Loss]:
    if not stored.are_text and (written.are_text or not written.can_parse(stored)):
        kind = "a MultiIndex" if len(stored.kinds) > 1 else stored.kinds[0]
        fate = "text" if written.are_text else "the first input's kind"
        yield Loss(f"pandas' column labels of {kind} become {fate}, to stand beside unlike ones")
    if stored.names not in ([], written.names):
        yield Loss("the name that an input gives pandas' axis of columns is not kept")
