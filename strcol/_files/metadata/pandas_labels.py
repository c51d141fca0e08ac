"""The labels of a pandas frame's columns. Files hold them as text, and pandas parses them back."""

import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from strcol._files import json_tags
from strcol._files.model import Loss

LEVELS = "column_indexes"
_TEXT = ("unicode", "string", "bytes", "categorical", "mixed", "mixed-integer", "object", "empty")


def are_text(schema: pa.Schema) -> bool:
    return _kinds(schema) in ([], ["text"])


def can_parse(reader: pa.Schema, other: pa.Schema) -> bool:
    """Whether the `other` frame's labels can be read as those of `reader` are."""
    ours, theirs = _kinds(reader), _kinds(other)
    return len(ours) == len(theirs) and all(
        mine in ("text", its) or (mine, its) == ("float", "int")
        for mine, its in zip(ours, theirs, strict=True)
    )


def losses(stored: pa.Schema, written: pa.Schema) -> Iterator[Loss]:
    if not are_text(stored) and (are_text(written) or not can_parse(written, stored)):
        kind = "a MultiIndex" if len(_levels(stored)) > 1 else _kinds(stored)[0]
        fate = "text" if are_text(written) else "the first input's kind"
        yield Loss(f"pandas' column labels of {kind} become {fate}, to stand beside unlike ones")
    if _names(stored) not in ([], _names(written)):
        yield Loss("the name that an input gives pandas' axis of columns is not kept")


def _kinds(schema: pa.Schema) -> list[str]:
    """Of each level, whatever its sign, width or unit."""
    types = (str(level.get("pandas_type")) for level in _levels(schema))
    return ["text" if it in _TEXT else re.sub(r"^u|\d.*", "", it) for it in types]


def _levels(schema: pa.Schema) -> list[dict[str, Any]]:
    return json_tags.read(schema, json_tags.PANDAS).get(LEVELS) or []


def _names(schema: pa.Schema) -> list[Any]:
    return [level["name"] for level in _levels(schema) if level.get("name")]
