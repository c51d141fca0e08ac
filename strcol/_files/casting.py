"""Give the columns of one input the types and the categories of the whole job."""

from collections.abc import Mapping

import pyarrow as pa

from strcol._files import schemas
from strcol._files.model import JobError
from strcol._interop.arrow import dictionaries
from strcol._interop.arrow.take import take

WAY_OUT = "convert it to one type or, if no key or condition uses it, leave it out with --columns"


def fitted(table: pa.Table, schema: pa.Schema, label: str) -> pa.Table:
    """The columns of `schema`, with nulls for those that `table` lacks."""
    if table.schema.equals(schema, check_metadata=True):
        return table
    held = dict(zip(table.schema.names, table.columns, strict=True))
    columns = [
        cast(held[it.name], it, label) if it.name in held else pa.nulls(len(table), it.type)
        for it in schema
    ]
    return pa.Table.from_arrays(columns, schema=schema)


def cast(column: pa.ChunkedArray, field: pa.Field, label: str) -> pa.ChunkedArray:
    if column.type == field.type:
        return column
    try:
        if list(schemas.dictionary_types(column.type)):
            column = column.cast(schemas.without_views(field.with_type(column.type)).type)
        stored = schemas.beside(field.with_type(column.type), field, _halfway)
        return column.cast(stored.type).cast(field.type)
    except MemoryError:
        raise
    except pa.ArrowException as error:
        raise JobError(
            f"column {field.name!r} of {label} cannot go from {column.type} to {field.type} to "
            f"match the other inputs ({error}); {WAY_OUT}"
        ) from None


def _halfway(kind: pa.DataType, wanted: pa.DataType) -> pa.DataType:
    """Arrow finds the float nearest to text, but makes 19.990000000000002 of the decimal 19.99."""
    return pa.string() if pa.types.is_decimal(kind) and pa.types.is_floating(wanted) else kind


def recoded(table: pa.Table, categories: Mapping[str, pa.Array]) -> pa.Table:
    """Give each column named in `categories` that dictionary, which has each of its values once."""
    for name, values in categories.items():
        if (number := table.schema.get_field_index(name)) < 0:
            continue
        field, chunks = table.field(number), table.column(number).chunks
        if all(dictionaries.are_same(chunk.dictionary, values) for chunk in chunks):
            continue
        known = [values, *(chunk.dictionary for chunk in chunks)]
        recodings = dictionaries.number_values(known, take)[0][1:]
        codes = [c.cast(field.type.index_type) for c in dictionaries.recode(chunks, recodings)]
        arrays = [dictionaries.encoded(field.type, each, values) for each in codes]
        table = table.set_column(number, field, pa.chunked_array(arrays))
    return table


def sharing(before: pa.Table, table: pa.Table) -> pa.Table:
    """Parquet's reader copies a dictionary for each batch. Keep the copy that `before` has."""
    for number, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type) and len(before) and table[number].num_chunks == 1:
            chunk, listed = table[number].chunk(0), before[number].chunks[-1].dictionary
            if dictionaries.are_same(chunk.dictionary, listed):
                shared = dictionaries.encoded(field.type, chunk.indices, listed)
                table = table.set_column(number, field, shared)
    return table
