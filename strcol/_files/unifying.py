"""One schema for all the inputs of a job, and what each gives up to fit it."""

import collections
import contextlib
import functools
import itertools
import sys
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pyarrow as pa

from strcol._files import casting, json_tags, schemas
from strcol._files.model import JobError, Loss, Source, note
from strcol._interop.arrow import buffers

_POLARS_ENUM = b"_PL_ENUM_VALUES"


def column_names(inputs: Sequence[Source], *, fill_missing: bool) -> list[str]:
    first, *others = ([*map(sys.intern, schemas.whole(source).names)] for source in inputs)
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
                f"has {max(odd)!r}{_on_header(holder)}; to join them, give --fill-missing"
            )
    if inputs[0].dialect.has_header:
        return found
    # A column's place is then its only name, so those of the folders must stay behind the rest.
    stored = {name for source in inputs for name in source.schema.names}
    return sorted(found, key=lambda name: name not in stored)


def check_fillable(inputs: Sequence[Source], used: Collection[str]) -> None:
    known: set[str] = set()
    repeated = {name for source in inputs for name in source.repeated.values()}
    for source in inputs:
        names = set(source.schema.names)
        if known and known.isdisjoint(names):
            note(f"{source.label} stores none of the earlier inputs' columns{_on_header(source)}")
        known |= names
        unclear = names.intersection(repeated, used)
        if named := unclear - {""}:
            raise JobError(
                f"column {min(named)!r} of {source.label} could be any of several that share "
                "a name in another input; give each its own name there"
            )
        if unclear:  # Mostly these are a spreadsheet's empty margin, which is no reason to stop.
            note(
                "one input has several columns with no name and another has one, which stays "
                "apart from them; if they hold anything, name them"
            )


def note_if_renamed(inputs: Sequence[Source], deciding: Sequence[str]) -> None:
    """A file that lacks a key, and has a column that those with the key lack, may mean that."""
    layouts = {frozenset(map(loosely, _given_names(it))): it for it in reversed(inputs)}
    implied = {name for it in inputs for name in (*dict(it.partition), *it.labels)}
    for name in (it for it in deciding if it not in implied):
        beside = set().union(*(names for names in layouts if loosely(name) in names))
        if beside and (source := next((it for n, it in layouts.items() if n - beside), None)):
            other = next(it for it in _given_names(source) if loosely(it) not in beside)
            note(
                f"{source.label} lacks {name!r}, which counts as null there, but has {other!r}; "
                "if that is the same column, rename it"
            )


def _given_names(source: Source) -> list[str]:
    """Not those of pandas' row labels, which are blank in CSV, and such as __index_level_0__."""
    return [name for name in source.schema.names if name and not name.startswith("__")]


def _on_header(source: Source) -> str:
    """Other columns than expected may be a title's cells, or a row's."""
    skipped = source.dialect.skip_rows
    why = ", since --skip-rows is one number for all inputs" if skipped else " (see --no-header)"
    return f"; check that line {skipped + 1} is its header{why}" if source.header else ""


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
        for field in (each for each in schemas.whole(source) if each.name in needed):
            known = fields.get(field.name, field)
            (labels := holders[field.name]).append(source.label)
            try:
                fields[field.name] = _unified(known, field, is_typed=field.name in typed)
            except JobError as error:
                is_folder = any(field.name in dict(it.partition) for it in inputs)
                why = ", since a folder's name is text" if is_folder else ""
                raise JobError(
                    f"{source.label} does not match the inputs before it, from {labels[0]} on: "
                    f"{error}{why}; {casting.WAY_OUT}"
                ) from None
    filled = [
        f.with_nullable(f.nullable or len(holders[n]) < len(inputs)) for n, f in fields.items()
    ]
    return pa.schema(filled, inputs[0].schema.metadata)


def _unified(field: pa.Field, other: pa.Field, *, is_typed: bool) -> pa.Field:
    if field.equals(other, check_metadata=True):
        return field
    if pa.types.is_null(other.type):
        return field.with_nullable(True)
    if pa.types.is_null(field.type):
        return other.with_nullable(True)
    keys = (schemas.EXTENSION, _POLARS_ENUM) if is_typed else (schemas.EXTENSION,)
    meanings = [_meaning(each, keys) for each in (field, other)]
    if meanings[0] == meanings[1]:
        both = schemas.beside(field, other, _widened), schemas.beside(other, field, _widened)
        for simplify in (lambda each: each, schemas.without_views, _decoded):
            with contextlib.suppress(pa.ArrowException):
                pair = [pa.schema([simplify(each)]) for each in both]
                return pa.unify_schemas(pair, promote_options="permissive").field(0)
    before, here = (
        f"{each.type} ({', '.join(meaning)[:200]})" if meaning else f"{each.type}"
        for each, meaning in zip((field, other), meanings, strict=True)
    )
    raise JobError(f"column {field.name!r} holds {here}, where they have {before}")


def _widened(kind: pa.DataType, other: pa.DataType) -> pa.DataType:
    """Where Arrow would find no type for both, or too narrow a one."""
    if pa.types.is_integer(kind) and pa.types.is_decimal(other):
        return pa.decimal128(len(str(np.iinfo(buffers.numpy_dtype(kind)).max)), 0)
    if pa.types.is_decimal(kind) and pa.types.is_floating(other):
        return pa.float64()
    if _zone(kind) and _zone(other) not in (None, kind.tz):
        return pa.timestamp(kind.unit, "UTC")
    if pa.types.is_dictionary(kind) and getattr(other, "index_type", None) == pa.uint32():
        # Polars cannot read its own categories in a list or a struct with any other codes.
        return pa.dictionary(pa.uint32(), kind.value_type, kind.ordered)
    return kind


def _zone(kind: pa.DataType) -> str | None:
    return getattr(kind, "tz", None)


def _meaning(field: pa.Field, keys: tuple[bytes, ...]) -> list[str]:
    tags = sorted((field.metadata or {}).items())
    own = [repr(b"=".join(tag))[2:-1] for tag in tags if tag[0].startswith(keys) and tag[1]]
    return own + [tag for child in schemas.children(field.type) for tag in _meaning(child, keys)]


def _decoded(field: pa.Field) -> pa.Field:
    """Ordered categories stay as they are, since their plain values would sort differently."""
    return schemas.with_dictionaries(
        schemas.without_views(field), lambda kind: kind if kind.ordered else kind.value_type
    )


def changed_types(inputs: Sequence[Source], schema: pa.Schema) -> Iterator[Loss]:
    """A wider type of the same family loses nothing, but a decimal that becomes a float does."""
    wanted = dict(zip(schema.names, schema, strict=True))
    for source, stored in ((it, field) for it in inputs for field in schemas.whole(it)):
        if (kind := stored.type) != (field := wanted.get(stored.name, stored)).type:
            coded = [len(list(schemas.dictionary_types(each))) for each in (kind, field.type)]
            if not _families(kind) <= _families(field.type) or coded[0] > coded[1]:
                yield Loss(
                    f"column {field.name!r} holds {kind} in one input, and becomes {field.type} "
                    "to match another",
                    is_grave=True,
                )
            elif source.rows and _float_widths(kind) - _float_widths(field.type):
                yield Loss(
                    f"column {field.name!r} holds {kind} in one input, and widens to {field.type}: "
                    "a value such as 19.99 then shows more digits, and no longer equals 19.99"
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


def at_odds(inputs: Sequence[Source], needed: Collection[str], typed: Collection[str]) -> list[str]:
    """The columns whose types do not match, or are of two families, as integers and floats are."""
    found: dict[str, list[pa.Field]] = {}
    for field in itertools.chain.from_iterable(source.schema for source in inputs):
        if field.name in needed:
            seen = found.setdefault(field.name, [field])
            if not field.equals(seen[-1], check_metadata=True):
                seen.append(field)
    return sorted(name for name in found if not _agree(found[name], is_typed=name in typed))


def _agree(fields: list[pa.Field], *, is_typed: bool) -> bool:
    try:
        functools.reduce(functools.partial(_unified, is_typed=is_typed), fields)
    except JobError:
        return False
    return len(fields) == 1 or len(set(filter(None, (_families(it.type) for it in fields)))) < 2


def _families(kind: pa.DataType) -> frozenset[int | str]:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, buffers.is_text)
    return frozenset(
        _zone(leaf) or next((number for number, test in enumerate(tests) if test(leaf)), -1)
        for leaf in schemas.leaves(kind)
        if not pa.types.is_null(leaf)
    )


def _float_widths(kind: pa.DataType) -> set[int]:
    return {leaf.bit_width for leaf in schemas.leaves(kind) if pa.types.is_floating(leaf)}


def _tags(schema: pa.Schema, columns: list[str]) -> dict[tuple[str | None, bytes], bytes]:
    owners = {None: schema} | {f.name: f for f in schema if f.metadata and f.name in columns}
    return {
        (name, key): value
        for name, owner in owners.items()
        for key, value in (owner.metadata or {}).items()
    }
