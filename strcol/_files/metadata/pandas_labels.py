"""The labels of a pandas frame's columns. Files hold them as text, and pandas parses them back."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from strcol._files import json_tags
from strcol._files.model import Loss

LEVELS = "column_indexes"
_TEXT = ("unicode", "string", "bytes", "categorical", "mixed", "mixed-integer", "object", "empty")


def parsed_as(schema: pa.Schema) -> list[str]:
    """The type of each level. Empty if any text will do for a label."""
    kinds = [str(level.get("pandas_type")) for level in _levels(schema)]
    return [] if len(kinds) == 1 and kinds[0] in _TEXT else kinds


def losses(stored: pa.Schema, written: pa.Schema) -> Iterator[Loss]:
    if parsed_as(stored) not in ([], parsed_as(written)):
        kind = "a MultiIndex" if len(_levels(stored)) > 1 else parsed_as(stored)[0]
        yield Loss(f"pandas' column labels of {kind} become text, to stand beside unlike ones")
    elif _names(stored) not in ([], _names(written)):
        yield Loss("the name of pandas' axis of columns is not kept, since the inputs differ there")


def _levels(schema: pa.Schema) -> list[dict[str, Any]]:
    return json_tags.read(schema, json_tags.PANDAS).get(LEVELS) or []


def _names(schema: pa.Schema) -> list[Any]:
    return [level["name"] for level in _levels(schema) if level.get("name")]
