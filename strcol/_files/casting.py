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
            column = without_views(column)
        halfway = schemas.beside(field.with_type(column.type), field, _halfway).type
        return _retyped(column, halfway).cast(field.type)
    except MemoryError:
        raise
    except pa.ArrowException as error:
        raise JobError(
            f"column {field.name!r} of {label} cannot go from {column.type} to {field.type} to "
            f"match the other inputs ({error}); {WAY_OUT}"
        ) from None


def without_views(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return _retyped(column, schemas.without_views(pa.field("", column.type)).type)


def _halfway(kind: pa.DataType, wanted: pa.DataType) -> pa.DataType:
    if pa.types.is_decimal(kind) and pa.types.is_floating(wanted):
        return pa.string()  # Or the decimal 19.99 becomes 19.990000000000002.
    if pa.types.is_integer(kind) and pa.types.is_decimal(wanted):
        return pa.decimal128(20)  # Or Arrow goes by the type's digits, and not by the values'.
    return kind


def _retyped(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """Cast to a type of the same shape. Arrow's own cast damages lists of nulls that it keeps."""

    def cast(array: pa.Array, kind: pa.DataType) -> pa.Array:
        if array.type == kind:
            return array
        if not (fields := schemas.children(kind)):
            return array.cast(kind)
        array = pa.concat_arrays([array])  # A slice's children have the other rows too.
        inner = map(array.field, range(len(fields))) if pa.types.is_struct(kind) else [array.values]
        children = [cast(child, it.type) for child, it in zip(inner, fields, strict=True)]
        own = array.buffers()[: kind.num_buffers]
        return pa.Array.from_buffers(kind, len(array), own, children=children)

    return pa.chunked_array([cast(chunk, kind) for chunk in column.chunks], kind)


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
