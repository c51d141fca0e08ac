"""Keep a pandas index with its rows, and pandas' metadata true of the output.

pandas stores a RangeIndex as three numbers in the metadata. Those cannot follow rows that move,
so the index becomes a column, as pandas stores any other.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from strcol._etl import json_tags, schemas
from strcol._etl.job import Labels, Loss, Source
from strcol._etl.json_tags import PANDAS

_UNNAMED = "__index_level_0__"


def as_columns(inputs: Sequence[Source]) -> tuple[Source, ...]:
    """Give the inputs a column for their RangeIndex, unless all of them only count their rows."""
    indexes = [_indexes(source.schema) for source in inputs]
    if not any(_is_telling(index) or index == _UNNAMED for each in indexes for index in each):
        return tuple(inputs)
    labelled = tuple(map(_labelled, inputs))
    if len({frozenset(schemas.whole(source).names) for source in labelled}) == 1:
        return labelled
    return tuple(map(_unlabelled, inputs))


def merged(inputs: Sequence[Source], schema: pa.Schema, columns: Sequence[str]) -> pa.Schema:
    """Make the first input's metadata true of the `columns` that are written, in their types."""
    tag = json_tags.read(schema, PANDAS)
    if not tag:
        return schema
    indexes = [
        index
        for index in _indexes(schema)
        if (index in columns if isinstance(index, str) else not _is_telling(index))
    ]
    entries = [_entry_for(inputs, schema, entry) for entry in tag["columns"]]
    return json_tags.replaced(schema, PANDAS, tag | {"index_columns": indexes, "columns": entries})


def losses(inputs: Sequence[Source], schema: pa.Schema, columns: Sequence[str]) -> Iterator[Loss]:
    """The indexes that an output with the metadata of `schema` no longer has."""
    kept = _indexes(schema)
    for source in inputs:
        for index in _indexes(source.schema):
            if (
                isinstance(index, str)
                and index not in kept
                and index in schemas.whole(source).names
            ):
                fate = "becomes a plain column" if index in columns else "is not among --columns"
                yield Loss(f"the pandas index {index!r} {fate}", is_grave=True)


def _indexes(schema: pa.Schema) -> list[Any]:
    """Each level is the name of a column, or a range."""
    return json_tags.read(schema, PANDAS).get("index_columns") or []


def _is_telling(index: Any) -> bool:
    """Whether `index` is a range that says more than where each row stands."""
    if not isinstance(index, dict):
        return False
    return (index["start"], index["step"], index["name"]) != (0, 1, None)


def _range_of(source: Source) -> tuple[Any, range] | None:
    """A range of the wrong length is left over from an earlier table. pandas ignores it too."""
    for index in _indexes(source.schema):
        if isinstance(index, dict):
            values = range(index["start"], index["stop"], index["step"])
            return (index, values) if len(values) == source.rows else None
    return None


def _labelled(source: Source) -> Source:
    if not (found := _range_of(source)):
        return source
    index, values = found
    name = index["name"]
    column = _UNNAMED if name is None or str(name) in schemas.whole(source).names else str(name)
    entry = {"name": name, "field_name": column, "pandas_type": "int64", "numpy_type": "int64"}
    tag = json_tags.read(source.schema, PANDAS)
    tag |= {"index_columns": [column], "columns": [*tag["columns"], entry | {"metadata": None}]}
    schema = json_tags.replaced(source.schema, PANDAS, tag)
    return dataclasses.replace(source, schema=schema, labels=Labels(column, values))


def _unlabelled(source: Source) -> Source:
    found = _range_of(source)
    if not found or not _is_telling(found[0]):
        return source
    what = f"the pandas index of {source.label} is not kept, since another input has none like it"
    return dataclasses.replace(source, losses=(*source.losses, Loss(what, is_grave=True)))


def _entry_for(
    inputs: Sequence[Source], schema: pa.Schema, entry: dict[str, Any]
) -> dict[str, Any]:
    """pandas would force a column that has widened back into the dtype of the first input."""
    name = entry.get("field_name")
    if name is None or schema.get_field_index(name) < 0:
        return entry
    for source in inputs:
        if source.schema.get_field_index(name) < 0:
            return entry
        if source.schema.field(name).type == schema.field(name).type:
            if source is inputs[0]:
                return entry
            for other in json_tags.read(source.schema, PANDAS).get("columns", []):
                if other.get("field_name") == name:
                    return other | {"name": entry["name"]}
    return entry | {"numpy_type": "object"}  # pandas then goes by the Arrow type.
