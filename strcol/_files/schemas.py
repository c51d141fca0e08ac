"""The names of columns, and the types inside theirs."""

import collections
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping

import pyarrow as pa

from strcol._files.model import Source
from strcol._interop.arrow import buffers

# Field metadata that says what the stored values mean, such as the unit of a pandas period.
EXTENSION = b"ARROW:extension:"


def numbered(schema: pa.Schema) -> tuple[pa.Schema, dict[str, str]]:
    """Call the columns that share a name `name.1`, `name.2`, and map those back to the name."""
    counts = collections.Counter(schema.names)
    if len(counts) == len(schema):
        return schema, {}
    candidates = {name: map(f"{name}.".__add__, map(str, itertools.count(1))) for name in counts}
    names = [
        name if counts[name] == 1 else next(n for n in candidates[name] if n not in counts)
        for name in schema.names
    ]
    fields = [field.with_name(name) for field, name in zip(schema, names, strict=True)]
    repeated = {new: old for new, old in zip(names, schema.names, strict=True) if new != old}
    return pa.schema(fields, schema.metadata), repeated


def sharing(before: pa.Schema, schema: pa.Schema) -> pa.Schema:
    """`schema`, in the memory of `before` as far as they agree: a job may have many thousands."""
    if not before.remove_metadata().equals(schema.remove_metadata(), check_metadata=True):
        return schema
    if before.metadata == schema.metadata:
        return before
    return before.with_metadata(schema.metadata) if schema.metadata else before.remove_metadata()


def renamed(schema: pa.Schema, names: Mapping[str, str]) -> pa.Schema:
    fields = [field.with_name(names.get(field.name, field.name)) for field in schema]
    return pa.schema(fields, schema.metadata)


def leaves(kind: pa.DataType) -> Iterator[pa.DataType]:
    """The types of the plain values inside `kind`. Parquet stores a column for each."""
    if isinstance(kind, pa.BaseExtensionType):
        yield from leaves(kind.storage_type)
    elif _is_encoded(kind):
        yield from leaves(kind.value_type)
    elif kind.num_fields:
        for number in range(kind.num_fields):
            yield from leaves(kind.field(number).type)
    else:
        yield kind


def children(kind: pa.DataType) -> list[pa.Field]:
    """The fields of a struct or a list, as a map is of its pairs. Other types count as plain."""
    lists = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.MapType)
    is_nested = isinstance(kind, (pa.StructType, *lists))
    return [kind.field(number) for number in range(kind.num_fields)] if is_nested else []


def values_in(array: pa.Array) -> Iterator[pa.Array]:
    """The arrays at the bottom of `array`, in the order of `children`."""
    if not children(array.type):
        yield array
    elif pa.types.is_struct(array.type):
        for number in range(array.type.num_fields):
            yield from values_in(array.field(number))
    else:
        yield from values_in(array.values)


def with_dictionaries(
    field: pa.Field, change: Callable[[pa.DictionaryType], pa.DataType]
) -> pa.Field:
    """Change the type of each dictionary in `field`, in the order of `children`."""
    return with_types(field, lambda kind: change(kind) if pa.types.is_dictionary(kind) else kind)


def without_views(field: pa.Field) -> pa.Field:
    """Polars stores text as views, which Arrow can neither widen nor take rows from."""

    def change(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_dictionary(kind):
            return pa.dictionary(kind.index_type, change(kind.value_type), kind.ordered)
        return buffers.large_type(kind) if buffers.is_view(kind) else kind

    return with_types(field, change)


def dictionary_types(kind: pa.DataType) -> Iterator[pa.DictionaryType]:
    if pa.types.is_dictionary(kind):
        yield kind
    for child in children(kind):
        yield from dictionary_types(child.type)


def extension_name(field: pa.Field) -> str:
    """pyarrow leaves the name in the metadata unless the extension's library is loaded."""
    stored = (field.metadata or {}).get(EXTENSION + b"name", b"").decode(errors="replace")
    if _is_encoded(field.type):
        return extension_name(field.with_type(field.type.value_type))
    return getattr(field.type, "extension_name", stored)


def _is_encoded(kind: pa.DataType) -> bool:
    return pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind)


def with_types(field: pa.Field, change: Callable[[pa.DataType], pa.DataType]) -> pa.Field:
    """Change each type in `field` that has no `children`."""
    return beside(field, field, lambda kind, _: change(kind))


def beside(
    field: pa.Field, other: pa.Field, change: Callable[[pa.DataType, pa.DataType], pa.DataType]
) -> pa.Field:
    """As `with_types`, but `change` also gets the type that `other` has in the same place.

    A struct's field that the other struct lacks becomes nullable.
    """
    kind = field.type
    if not (inner := children(kind)):
        return field.with_type(change(kind, other.type))
    theirs = children(other.type)
    if pa.types.is_struct(kind):
        named = {it.name: it for it in theirs}
        inner = [it.with_nullable(True) if named and it.name not in named else it for it in inner]
        theirs = [named.get(it.name, it) for it in inner]
    fields = [beside(*pair, change) for pair in zip(inner, theirs or inner, strict=False)]
    if fields == children(kind):
        return field
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(fields))
    if pa.types.is_map(kind):
        return field.with_type(pa.map_(*fields[0].type, keys_sorted=kind.keys_sorted))
    if pa.types.is_large_list(kind):
        return field.with_type(pa.large_list(fields[0]))
    return field.with_type(pa.list_(fields[0], getattr(kind, "list_size", -1)))


def whole(source: Source) -> pa.Schema:
    """The columns that a file stores, and those that its folders and its metadata imply."""
    implied = [pa.field(name, pa.string()) for name, _ in source.partition]
    implied += [pa.field(name, pa.int64()) for name in source.labels]
    return functools.reduce(pa.Schema.append, implied, source.schema)
