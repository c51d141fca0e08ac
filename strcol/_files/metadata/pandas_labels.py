"""The labels of a pandas frame's columns. Files hold them as text, and pandas parses them back."""

import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from strcol._files import json_tags
from strcol._files.model import Loss

LEVELS = "column_indexes"
_TEXT = ("unicode", "string", "bytes", "categorical", "mixed", "mixed-integer", "object", "empty")


def parsed_as(schema: pa.Schema) -> list[str]:
    """The kind of each level, whatever its width or unit. Empty if any text will do."""
    types = (str(level.get("pandas_type")) for level in _levels(schema))
    kinds = ["text" if it in _TEXT else re.sub(r"\d.*", "", it) for it in types]
    return [] if kinds == ["text"] else kinds


def losses(stored: pa.Schema, written: pa.Schema) -> Iterator[Loss]:
    if parsed_as(stored) not in ([], parsed_as(written)):
        kind = "a MultiIndex" if len(_levels(stored)) > 1 else parsed_as(stored)[0]
        fate = "text with no name for their axis" if _names(stored) else "text"
        yield Loss(f"pandas' column labels of {kind} become {fate}, to stand beside unlike ones")
    elif _names(stored) not in ([], _names(written)):
        yield Loss("the name of pandas' axis of columns is not kept, since the inputs differ there")


def _levels(schema: pa.Schema) -> list[dict[str, Any]]:
    return json_tags.read(schema, json_tags.PANDAS).get(LEVELS) or []


def _names(schema: pa.Schema) -> list[Any]:
    return [level["name"] for level in _levels(schema) if level.get("name")]
