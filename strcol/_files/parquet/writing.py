"""Write Parquet as the inputs were written, and find out beforehand what cannot be."""

import base64
import dataclasses
import inspect
import io
import itertools
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from strcol._files import casting, cells, schemas, text
from strcol._files.metadata import geo
from strcol._files.model import FileJob, JobError, Leaf, Loss, Source
from strcol._files.parquet import footer, int96
from strcol._interop.arrow import buffers, dictionaries
from strcol._interop.arrow.take import take, take_columns

ROW_GROUP_ROWS = 1 << 20
_SPELLED_BYTES = 16 << 20

# Under 2% of repeats in such a sample means over 200,000 values, about a full dictionary page.
_SAMPLE_ROWS = 8192
_DISTINCT_SHARE = 0.98

_OPTIONS = inspect.signature(pq.ParquetWriter).parameters  # Old versions of pyarrow lack some.
# The codecs that the writer knows by another name. "unknown" is Hadoop's LZ4, which it lacks.
_CODECS = {"uncompressed": "none", "unknown": "lz4"}


def write(job: FileJob, schema: pa.Schema, tables: Iterator[pa.Table], file: BinaryIO) -> None:
    """Write a file of `schema`. The tables may hold any of its string columns as dictionaries."""
    geometries = geo.geometries(job)

    def as_stored(table: pa.Table) -> pa.Table:
        table = geo.typed(_writable(table), geometries)
        stored = schemas.renamed(table.schema, job.restored_names)
        return pa.Table.from_arrays(table.columns, schema=stored)

    first = as_stored(next(tables, pa.Table.from_batches([], schema)))
    with pq.ParquetWriter(
        file,
        first.schema,
        store_schema=False,
        use_dictionary=_dictionary_columns(first),
        sorting_columns=_sorting_columns(job, schema) or None,
        **_type_options(job),
        **_storage_options(job, first.schema),
    ) as writer:
        stored_schema = base64.b64encode(schemas.renamed(schema, job.restored_names).serialize())
        writer.add_key_value_metadata((schema.metadata or {}) | {b"ARROW:schema": stored_schema})
        for table in itertools.chain([first], map(as_stored, tables)):
            if len(table):
                writer.write_table(table, _group_rows(table))


def _group_rows(table: pa.Table) -> int:
    """The writer spells out categories of a fixed size, for a whole row group at once."""
    spelled = sum(
        len(coded) * coded.type.value_type.byte_width
        for coded in cells.coded_in(table)
        if pa.types.is_fixed_size_binary(coded.type.value_type)
    )
    return min(ROW_GROUP_ROWS, 1 + len(table) * _SPELLED_BYTES // max(1, spelled))


def losses(job: FileJob) -> Iterator[Loss]:
    """Write each kind of input again with no rows, and see which of its types come back.

    For another format, that shows which of Parquet's types have no Arrow type to carry them.
    """
    to_parquet = job.output.format == "parquet"
    options = _type_options(job) if to_parquet else {}
    geometries = {} if job.output.format == "csv" else geo.geometries(job)
    columns = set(job.columns)
    for source in _one_of_each_kind(job):
        if source.format == "csv" or not (to_parquet or source.format == "parquet"):
            continue
        # Parquet's annotations belong to a file, but Arrow's types give way to those of the job.
        typed = source.schema if source.format == "parquet" else job.schema
        fields = [typed.field(name) for name in source.schema.names if name in columns]
        schema = pa.schema([field for field in fields if _needs_rehearsal(job, field)])
        empty = _writable(pa.Table.from_batches([], schema))
        written = _rehearsal(geo.typed(empty, geometries), options)
        leaves = footer.leaves(written)
        for field, back in zip(schema, written.schema_arrow, strict=True):
            if source.format == "parquet":
                pairs = zip(source.leaves[field.name], leaves[field.name], strict=True)
                yield from _changed_annotations(field, pairs, to_parquet=to_parquet)
            elif _as_read(back) != _as_read(field):
                what = f"column {field.name!r} holds {field.type}, and comes back from Parquet as"
                yield Loss(f"{what} {back.type}", is_grave=True)
    if to_parquet:
        yield from _lost_storage(job)


def _needs_rehearsal(job: FileJob, field: pa.Field) -> bool:
    """Nulls have no type to lose, and DuckDB's empty map of them cannot be written again."""
    is_written = job.output.format == "parquet" and job.schema.field(field.name).type == field.type
    return is_written or not all(map(pa.types.is_null, schemas.leaves(field.type)))


def _one_of_each_kind(job: FileJob) -> Iterator[Source]:
    seen: list[Any] = []
    for source in job.inputs:
        if (kind := (source.schema, source.leaves)) not in seen:
            seen.append(kind)
            yield source


def _rehearsal(empty: pa.Table, options: Mapping[str, Any]) -> pq.ParquetFile:
    file = io.BytesIO()
    try:
        pq.ParquetWriter(file, empty.schema, **options).close()
    except pa.ArrowException as error:
        raise JobError(
            f"a column cannot be written as Parquet ({error}); write Arrow, or leave the column "
            "out with --columns"
        ) from None
    return pq.ParquetFile(file)


def _as_read(field: pa.Field) -> pa.DataType:
    """pyarrow may read a dictionary with other codes and offsets, which loses nothing."""

    def plain(kind: pa.DictionaryType) -> pa.DictionaryType:
        values = kind.value_type
        values = buffers.large_type(values) if buffers.is_string(values) else values
        return pa.dictionary(pa.int32(), values, kind.ordered)

    return schemas.with_dictionaries(schemas.without_views(field), plain).type


def _changed_annotations(
    field: pa.Field, pairs: Iterator[tuple[Leaf, Leaf]], *, to_parquet: bool
) -> Iterator[Loss]:
    for old, new in pairs:
        if not to_parquet and new.logical["Type"] == "Time":  # Arrow's times have no zone.
            new = dataclasses.replace(new, logical={**new.logical, "isAdjustedToUTC": False})
        # INT96 is only a way to store a timestamp, which matters to the readers of Parquet alone.
        same = old.logical == new.logical or (old.physical == "INT96" and not to_parquet)
        if old.groups != new.groups:
            was, becomes = old.groups[0] if old.groups else "", "a plain struct"
        elif not same and old.logical["Type"] != "None":
            was, becomes = _spelled(old), _spelled(new)
        else:
            continue
        what = f"column {field.name!r} loses its Parquet type {was}, and is read and written as"
        yield Loss(f"{what} {becomes}", is_grave=True)


def _spelled(leaf: Leaf) -> str:
    name = {"None": f"plain {leaf.physical}", "Undefined": "(one that pyarrow does not know)"}
    details = ", ".join(f"{k}={str(v)[:60]}" for k, v in leaf.logical.items() if k != "Type")
    return name.get(leaf.logical["Type"], leaf.logical["Type"]) + (details and f"({details})")


def _lost_storage(job: FileJob) -> Iterator[Loss]:
    if any(leaf.codec == "unknown" for leaf in _leaves(job)):
        yield Loss("pyarrow cannot write Hadoop's LZ4, so the codec LZ4_RAW takes its place")
    is_legacy = "use_deprecated_int96_timestamps" in _type_options(job)
    if is_legacy and any(source.int96_unit == "us" for source in job.inputs):
        yield Loss(
            "timestamps stay INT96, and pandas and pyarrow misread those outside 1677 to 2262 "
            "unless given coerce_int96_timestamp_unit='us'"
        )
    has_filters = any(leaf.has_bloom_filter for leaf in _leaves(job))
    has_filters |= any(source.hides_bloom_filters for source in job.inputs)
    if has_filters and "bloom_filter_options" not in _OPTIONS:
        yield Loss(f"Bloom filters are not kept, since pyarrow {pa.__version__} cannot write them")


def _leaves(job: FileJob) -> Iterator[Leaf]:
    for source in job.inputs:
        yield from source.leaves_of(job.columns)


def _type_options(job: FileJob) -> dict[str, Any]:
    """Each of these applies to a whole file, so it must suit every column that it affects."""
    leaves = list(_leaves(job))
    stamps = [leaf for leaf in leaves if leaf.logical["Type"] in ("INT96", "Timestamp")]
    times = [leaf for leaf in leaves if leaf.logical["Type"] == "Time"]
    decimals = [leaf for leaf in leaves if leaf.logical["Type"] == "Decimal"]
    is_legacy = {leaf.physical for leaf in stamps} == {"INT96"}
    wanted = {
        "use_deprecated_int96_timestamps": is_legacy and int96.is_writable(),
        "write_time_adjusted_to_utc": {leaf.logical["isAdjustedToUTC"] for leaf in times} == {True},
        "store_decimal_as_integer": any(leaf.physical.startswith("INT") for leaf in decimals),
    }
    return {name: True for name, is_wanted in wanted.items() if is_wanted and name in _OPTIONS}


def _storage_options(job: FileJob, stored: pa.Schema) -> dict[str, Any]:
    """The first input's codecs, and the indexes, checksums and filters that any input has."""
    if not any(source.leaves for source in job.inputs):
        return {}
    written = footer.leaves(_rehearsal(pa.Table.from_batches([], stored), {}))
    rows = min(sum(source.rows or 0 for source in job.inputs), ROW_GROUP_ROWS)
    codecs, filters = {}, {}
    inputs = sorted(job.inputs, key=lambda source: not source.rows)  # An empty file shows no codec.
    for name, leaves in zip(job.columns, written.values(), strict=True):
        models = [source.leaves[name] for source in inputs if name in source.leaves]
        for number, leaf in enumerate(leaves):
            olds = [model[number] for model in models if len(model) == len(leaves)]
            codec = olds[0].codec if olds else job.output.compression or "snappy"
            codecs[leaf.path] = _CODECS.get(codec, codec)
            if leaf.physical != "BOOLEAN" and any(old.has_bloom_filter for old in olds):
                filters[leaf.path] = {"ndv": max(1, rows)}
    options = {
        "compression": codecs,
        "write_page_index": any(leaf.has_page_index for leaf in _leaves(job)),
        "write_page_checksum": any(source.has_checksums for source in job.inputs),
        "bloom_filter_options": filters or None,
    }
    return {name: value for name, value in options.items() if name in _OPTIONS}


def _writable(table: pa.Table) -> pa.Table:
    for number, field in enumerate(table.schema):
        column, kind = table.column(number), field.type
        if not (pa.types.is_dictionary(kind) or schemas.children(kind)):
            continue
        if any(it.value_type.num_fields for it in schemas.dictionary_types(kind)):
            raise _unwritable(field, "has categories that are lists or structs")
        # Given two dictionaries in one row group, the writer would lose their declared order.
        if pa.types.is_dictionary(kind) and kind.ordered and column.num_chunks > 1:
            column = buffers.chunked(dictionaries.join(column, take))
        # Polars saves text as views, which the writer cannot take in a dictionary or a struct.
        column = casting.without_views(column)
        if pa.types.is_dictionary(kind):
            column = pa.chunked_array(map(_without_null_category, column.chunks), column.type)
        elif any(it.null_count for it in cells.dictionaries_in(table.select([number]))):
            raise _unwritable(field, "lists a null among the categories inside it")
        table = table.set_column(number, field.with_type(column.type), column)
    return table


def _unwritable(field: pa.Field, fault: str) -> JobError:
    return JobError(
        f"column {field.name!r} {fault}, which pyarrow cannot write as Parquet; write Arrow, or "
        "leave the column out with --columns"
    )


def _without_null_category(array: pa.DictionaryArray) -> pa.DictionaryArray:
    """Parquet has nulls among the rows alone."""
    if not array.dictionary.null_count:
        return array
    valid = array.dictionary.is_valid()
    places = buffers.from_numpy(buffers.flags_of(valid).cumsum() - 1)
    codes = text.null_where(pc.invert(valid), places).take(array.indices)
    listed = array.dictionary.drop_null()
    return dictionaries.encoded(array.type, codes.cast(array.type.index_type), listed)


def _dictionary_columns(table: pa.Table) -> list[str] | bool:
    """Spare the writer from building a dictionary, in each row group, that it would abandon."""
    if len(table) < 4 * _SAMPLE_ROWS or any(kind.num_fields for kind in table.schema.types):
        return True  # A list of names would switch off the leaves of nested columns too.
    # Random rows, since evenly spaced ones from a sorted column would all differ.
    rows = np.random.default_rng(0).choice(len(table), _SAMPLE_ROWS, replace=False)
    sample = take_columns(table.columns, buffers.from_numpy(np.sort(rows)))
    return list(itertools.compress(table.schema.names, map(_has_repeats, sample)))


def _has_repeats(column: pa.ChunkedArray) -> bool:
    kind = column.type
    if buffers.has_offsets(kind) or (pa.types.is_primitive(kind) and kind.bit_width >= 32):
        return len(pc.unique(column)) <= _DISTINCT_SHARE * len(column)
    return True


def _sorting_columns(job: FileJob, schema: pa.Schema) -> list[pq.SortingColumn]:
    """The leading keys whose order is the one that Parquet defines for their column."""
    columns, schema = [], pa.schema(map(schemas.without_views, schema))  # for older pyarrow
    for name, descending, nulls_last in job.sorted_by:
        if name not in schema.names or not _has_parquet_order(schema.field(name).type):
            break
        order = [(name, "descending" if descending else "ascending")]
        placement = "at_end" if nulls_last else "at_start"
        columns += pq.SortingColumn.from_ordering(schema, order, placement)
    return columns


def _has_parquet_order(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return not kind.ordered and _has_parquet_order(kind.value_type)
    # Floats have NaN sorted among their nulls, which Parquet cannot declare.
    return not pa.types.is_floating(kind) and not isinstance(kind, pa.BaseExtensionType)
