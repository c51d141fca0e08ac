"""The JSON objects that other programs keep in a schema's metadata."""

import functools
import json
from typing import Any

import pyarrow as pa

PANDAS, GEO = b"pandas", b"geo"
_COLUMNS: dict[bytes, type[list[Any] | dict[str, Any]]] = {PANDAS: list, GEO: dict}


def read(schema: pa.Schema, key: bytes) -> dict[str, Any]:
    """The object under `key`, if it describes columns. Anything else there is just a tag.

    Do not change it: the files of a data set that have the same tag share one object.
    """
    return _parsed(key, (schema.metadata or {}).get(key, b""))


@functools.lru_cache
def _parsed(key: bytes, text: bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    columns = value.get("columns") if isinstance(value, dict) else None
    if not isinstance(columns, _COLUMNS[key]):
        return {}
    entries = columns.values() if isinstance(columns, dict) else columns
    return value if all(isinstance(entry, dict) for entry in entries) else {}


def replaced(schema: pa.Schema, key: bytes, value: dict[str, Any]) -> pa.Schema:
    """Put `value` under `key`, or remove the key if it is empty. An equal one keeps its bytes."""
    if value == read(schema, key):
        return schema
    tags = (schema.metadata or {}) | {key: json.dumps(value)}
    if not value:
        del tags[key]
    return schema.with_metadata(tags)
