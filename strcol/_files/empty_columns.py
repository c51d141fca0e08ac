"""Let a column that one file leaves empty take the type that the other files give it.

Having seen no value, its writer made the type up: pandas says double, and Polars text.
"""

import dataclasses
from collections.abc import Collection

import pyarrow as pa

from strcol._files import parquet, reading, schemas
from strcol._files.model import Source, note


def common_schema(
    inputs: tuple[Source, ...], needed: Collection[str], typed: Collection[str]
) -> tuple[tuple[Source, ...], pa.Schema]:
    """As `schemas.common`, with the inputs less any empty column whose type stood in its way."""
    try:
        return inputs, schemas.common(inputs, needed, typed)
    except schemas.MismatchError as error:
        name = error.column
        holders = [source for source in inputs if name in source.schema.names]
        empty = {source.label for source in holders if _is_empty(source, name)}
        if not 0 < len(empty) < len({source.label for source in holders}):
            raise
        note(f"column {name!r} is all null in {min(empty)}, and takes the other inputs' type")
        rest = tuple(_without(it, name) if it.label in empty else it for it in inputs)
        return common_schema(rest, needed, typed)


def _is_empty(source: Source, name: str) -> bool:
    """The file must be one whose other columns can be read without it."""
    if source.format != "parquet" or source.repeated or len(source.schema) == 1:
        return False
    with reading.blaming(source.label):
        tables = parquet.stream(source, [name], [], reading.TABLE_BYTES)
        return all(table[name].null_count == len(table) for table in tables)


def _without(source: Source, name: str) -> Source:
    schema = source.schema.remove(source.schema.get_field_index(name))
    leaves = {column: each for column, each in source.leaves.items() if column != name}
    return dataclasses.replace(source, schema=schema, leaves=leaves)
