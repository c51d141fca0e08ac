"""One schema for all the inputs of a job, and what each gives up to fit it."""

import collections
import contextlib
import functools
import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import pyarrow as pa

from strcol._files import json_tags
from strcol._files.model import JobError, Loss, Source, note
from strcol._interop.arrow import buffers

# Field metadata that says what the stored values mean, such as the unit of a pandas period.
_EXTENSION = b"ARROW:extension:"
_POLARS_ENUM = b"_PL_ENUM_VALUES"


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
    """The fields of a struct, a map or a list. Other types count as plain values."""
    lists = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)  # A map is a list of structs.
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
    return _with_types(field, lambda kind: change(kind) if pa.types.is_dictionary(kind) else kind)


def without_views(field: pa.Field) -> pa.Field:
    """Polars stores text as views, which Arrow can neither widen nor take rows from."""

    def change(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_dictionary(kind):
            return pa.dictionary(kind.index_type, change(kind.value_type), kind.ordered)
        return buffers.large_type(kind) if buffers.is_view(kind) else kind

    return _with_types(field, change)


def dictionary_types(kind: pa.DataType) -> Iterator[pa.DictionaryType]:
    if pa.types.is_dictionary(kind):
        yield kind
    for child in children(kind):
        yield from dictionary_types(child.type)


def extension_name(field: pa.Field) -> str:
    """pyarrow leaves the name in the metadata unless the extension's library is loaded."""
    stored = (field.metadata or {}).get(_EXTENSION + b"name", b"").decode(errors="replace")
    if _is_encoded(field.type):
        return extension_name(field.with_type(field.type.value_type))
    return getattr(field.type, "extension_name", stored)


def _is_encoded(kind: pa.DataType) -> bool:
    return pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind)


def _with_types(field: pa.Field, change: Callable[[pa.DataType], pa.DataType]) -> pa.Field:
    kind = field.type
    if not children(kind):
        return field.with_type(change(kind))
    fields = [_with_types(child, change) for child in children(kind)]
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
    implied += [pa.field(labels.column, pa.int64()) for labels in source.labels]
    return functools.reduce(pa.Schema.append, implied, source.schema)


def column_names(inputs: Sequence[Source], *, fill_missing: bool) -> list[str]:
    first, *others = (whole(source).names for source in inputs)
    found = list(dict.fromkeys(itertools.chain(first, *others)))
    spellings = {loosely(name): name for name in reversed(found)}
    for name in found[len(first) :]:
        known = spellings[loosely(name)]
        if known != name and not any(known in names and name in names for names in others):
            note(f"{known!r} and {name!r} count as two columns; if they are one, spell it one way")
    for source, names in zip(inputs[1:], others, strict=True):
        if not fill_missing and (odd := set(names) ^ set(first)):
            holder = source if max(odd) in names else inputs[0]
            raise JobError(
                f"{inputs[0].label} and {source.label} have different columns: only {holder.label} "
                f"has {max(odd)!r}; unless that is a title above its header, give --fill-missing"
            )
    return found


def check_fillable(inputs: Sequence[Source], used: Collection[str]) -> None:
    known: set[str] = set()
    repeated = {name for source in inputs for name in source.repeated.values() if name}
    for source in inputs:
        names = set(source.schema.names)
        if known and known.isdisjoint(names):
            note(
                f"{source.label} stores none of the columns that the inputs before it do; check "
                "that its header is its first line"
            )
        known |= names
        if unclear := names.intersection(repeated, used):
            raise JobError(
                f"column {min(unclear)!r} of {source.label} could be any of several that share "
                "a name in another input; give each its own name there"
            )


def loosely(name: str) -> str:
    """A column's name, without the case and the outer spaces that people overlook."""
    return name.strip().casefold()


def common(inputs: Sequence[Source], needed: Collection[str], typed: Collection[str]) -> pa.Schema:
    """The `needed` columns, each in the widest type that an input has for it.

    Those that are `typed` will be written with their metadata.
    """
    fields: dict[str, pa.Field] = {}
    holders: dict[str, list[str]] = collections.defaultdict(list)
    for source in inputs:
        for field in (each for each in whole(source) if each.name in needed):
            known = fields.get(field.name, field)
            (labels := holders[field.name]).append(source.label)
            fields[field.name] = _unified(known, field, labels, is_typed=field.name in typed)
    filled = [
        f.with_nullable(f.nullable or len(holders[n]) < len(inputs)) for n, f in fields.items()
    ]
    return pa.schema(filled, inputs[0].schema.metadata)


def _unified(field: pa.Field, other: pa.Field, labels: list[str], *, is_typed: bool) -> pa.Field:
    if field.equals(other, check_metadata=True):
        return field
    if pa.types.is_null(other.type):
        return field.with_nullable(True)
    if pa.types.is_null(field.type):
        return other.with_nullable(True)
    keys = (_EXTENSION, _POLARS_ENUM) if is_typed else (_EXTENSION,)
    meanings = [_meaning(each, keys) for each in (field, other)]
    if meanings[0] == meanings[1]:
        for simplify in (lambda each: each, without_views, _decoded):
            with contextlib.suppress(pa.ArrowException):
                pair = [pa.schema([simplify(each)]) for each in (field, other)]
                return pa.unify_schemas(pair, promote_options="permissive").field(0)
    before, here = (
        f"{each.type} ({', '.join(meaning)[:200]})" if meaning else f"{each.type}"
        for each, meaning in zip((field, other), meanings, strict=True)
    )
    raise JobError(
        f"{labels[-1]} does not match the inputs before it, from {labels[0]} on: column "
        f"{field.name!r} holds {here}, where they have {before}; convert it to one type, or "
        "leave it out with --columns"
    )


def _meaning(field: pa.Field, keys: tuple[bytes, ...]) -> list[str]:
    tags = sorted((field.metadata or {}).items())
    own = [repr(b"=".join(tag))[2:-1] for tag in tags if tag[0].startswith(keys) and tag[1]]
    return own + [tag for child in children(field.type) for tag in _meaning(child, keys)]


def _decoded(field: pa.Field) -> pa.Field:
    """Ordered categories stay as they are, since their plain values would sort differently."""
    return with_dictionaries(
        without_views(field), lambda kind: kind if kind.ordered else kind.value_type
    )


def changed_types(inputs: Sequence[Source], schema: pa.Schema) -> Iterator[Loss]:
    """A wider type of the same family loses nothing, but a decimal that becomes a float does."""
    wanted = dict(zip(schema.names, schema, strict=True))
    for stored in itertools.chain.from_iterable(source.schema for source in inputs):
        if (kind := stored.type) != (field := wanted.get(stored.name, stored)).type:
            coded = [len(list(dictionary_types(each))) for each in (kind, field.type)]
            if not _families(kind) <= _families(field.type) or coded[0] > coded[1]:
                yield Loss(
                    f"column {field.name!r} holds {kind} in one input, and becomes {field.type} "
                    "to match another",
                    is_grave=True,
                )


def dropped_tags(inputs: Sequence[Source], schema: pa.Schema) -> Iterator[Loss]:
    """Metadata comes from the first input. The others' is lost where it says something else."""
    kept = _tags(schema, schema.names)
    for source in inputs[1:]:
        for (column, key), value in _tags(source.schema, schema.names).items():
            is_merged = column is None and key in (json_tags.PANDAS, json_tags.GEO)
            if not is_merged and kept.get((column, key)) != value:
                owner = "" if column is None else f" of column {column!r}"
                yield Loss(
                    f"the inputs differ in the metadata {key.decode(errors='replace')!r}{owner}; "
                    f"only what {inputs[0].label} has is kept"
                )


def of_mixed_families(inputs: Sequence[Source], needed: Collection[str]) -> list[str]:
    """The columns that are, say, integers in one input and floats or text in another."""
    found = collections.defaultdict(set)
    for schema, _ in itertools.groupby(source.schema for source in inputs):
        for field in schema:
            if field.name in needed and (families := _families(field.type)):
                found[field.name].add(frozenset(families))
    return sorted(name for name in found if len(found[name]) > 1)


def _families(kind: pa.DataType) -> set[int]:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, buffers.is_text)
    return {
        next((number for number, test in enumerate(tests) if test(leaf)), -1)
        for leaf in leaves(kind)
        if not pa.types.is_null(leaf)
    }


def _tags(schema: pa.Schema, columns: list[str]) -> dict[tuple[str | None, bytes], bytes]:
    owners = {None: schema} | {f.name: f for f in schema if f.metadata and f.name in columns}
    return {
        (name, key): value
        for name, owner in owners.items()
        for key, value in (owner.metadata or {}).items()
    }
