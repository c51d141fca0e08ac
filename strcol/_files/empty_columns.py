"""Let a column that one file leaves empty take the type that the other files give it.

Having seen no value, its writer made the type up: pandas says double, and Polars text.
"""

import dataclasses
from collections.abc import Collection

from strcol._files import lookahead
from strcol._files.metadata import pandas_index
from strcol._files.model import Source, note


def set_aside(inputs: tuple[Source, ...], names: Collection[str]) -> tuple[Source, ...]:
    """A file that has only nulls in one of these columns counts as lacking it."""
    all_null = {source.label: _all_null(source, {*names}) for source in inputs if names}
    for name in names:
        holders = [source for source in inputs if source.schema.get_field_index(name) >= 0]
        empty = {it.label for it in holders if name in all_null[it.label] and _can_lack(it, name)}
        if all(source.label in empty for source in holders):
            empty.remove(holders[0].label)
        if empty:
            note(f"column {name!r} is all null in {min(empty)}, and takes the other inputs' type")
            inputs = tuple(_without(it, name) if it.label in empty else it for it in inputs)
    return inputs


def _all_null(source: Source, names: set[str]) -> set[str]:
    if source.format == "csv" or source.repeated:
        return set()
    names = names.intersection(source.schema.names)
    for together in lookahead.together([source], sorted(names)):
        for table in lookahead.read(source, together):
            names -= {name for name in together if table[name].null_count < len(table)}
            if names.isdisjoint(together):
                break
    return names


def _can_lack(source: Source, name: str) -> bool:
    """The file must be one that can be read without this column. No writer makes up an order."""
    counts_rows = len(source.schema) == 1 and source.rows
    is_ordered = getattr(source.schema.field(name).type, "ordered", False)
    return not (counts_rows or is_ordered or name in pandas_index.levels(source.schema))


def _without(source: Source, name: str) -> Source:
    schema = source.schema.remove(source.schema.get_field_index(name))
    leaves = {column: each for column, each in source.leaves.items() if column != name}
    return dataclasses.replace(source, schema=pandas_index.forgetting(schema, name), leaves=leaves)
