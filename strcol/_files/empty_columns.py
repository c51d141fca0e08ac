"""Let a column that one file leaves empty take the type that the other files give it.

Having seen no value, its writer made the type up: pandas says double, and Polars text.
"""

import dataclasses
from collections.abc import Collection

from strcol._files import parquet, reading, schemas
from strcol._files.metadata import pandas_index
from strcol._files.model import Source, note


def set_aside(inputs: tuple[Source, ...], needed: Collection[str]) -> tuple[Source, ...]:
    """Where a column's types are not of one family, a file with only nulls counts as lacking it."""
    for name in schemas.of_mixed_families(inputs, needed):
        holders = [source for source in inputs if name in source.schema.names]
        empty = {source.label for source in holders if _is_empty(source, name)}
        if all(source.label in empty for source in holders):
            empty.remove(holders[0].label)
        if empty:
            note(f"column {name!r} is all null in {min(empty)}, and takes the other inputs' type")
            inputs = tuple(_without(it, name) if it.label in empty else it for it in inputs)
    return inputs


def _is_empty(source: Source, name: str) -> bool:
    """The file must be one that can be read without this column."""
    is_needed = len(source.schema) == 1 or name in pandas_index.levels(source.schema)
    if source.format != "parquet" or source.repeated or is_needed:
        return False
    with reading.blaming(source.label):
        tables = parquet.stream(source, [name], [], reading.TABLE_BYTES)
        return all(table[name].null_count == len(table) for table in tables)


def _without(source: Source, name: str) -> Source:
    schema = source.schema.remove(source.schema.get_field_index(name))
    leaves = {column: each for column, each in source.leaves.items() if column != name}
    return dataclasses.replace(source, schema=pandas_index.forgetting(schema, name), leaves=leaves)
