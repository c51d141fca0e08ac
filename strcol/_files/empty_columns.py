"""Let a column that one file leaves empty take the type that the other files give it.

Having seen no value, its writer made the type up: pandas says double, and Polars text.
"""

import dataclasses
from collections.abc import Iterable

from strcol._files import reading
from strcol._files.metadata import pandas_index
from strcol._files.model import Source, note


def set_aside(inputs: tuple[Source, ...], names: Iterable[str]) -> tuple[Source, ...]:
    """A file that has only nulls in one of these columns counts as lacking it."""
    for name in names:
        holders = [source for source in inputs if name in source.schema.names]
        empty = {source.label for source in holders if _is_empty(source, name)}
        if all(source.label in empty for source in holders):
            empty.remove(holders[0].label)
        if empty:
            note(f"column {name!r} is all null in {min(empty)}, and takes the other inputs' type")
            inputs = tuple(_without(it, name) if it.label in empty else it for it in inputs)
    return inputs


def _is_empty(source: Source, name: str) -> bool:
    """The file must be one that can be read without this column. No writer makes up an order."""
    counts_rows = len(source.schema) == 1 and source.rows
    is_ordered = getattr(source.schema.field(name).type, "ordered", False)
    is_needed = counts_rows or is_ordered or name in pandas_index.levels(source.schema)
    if source.format == "csv" or source.repeated or is_needed:
        return False
    return all(piece.null_count == len(piece) for piece in reading.one_column(source, name))


def _without(source: Source, name: str) -> Source:
    schema = source.schema.remove(source.schema.get_field_index(name))
    leaves = {column: each for column, each in source.leaves.items() if column != name}
    return dataclasses.replace(source, schema=pandas_index.forgetting(schema, name), leaves=leaves)
