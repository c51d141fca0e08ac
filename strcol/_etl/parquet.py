"""Parquet files, in and out, with their schema, metadata and codec."""

from __future__ import annotations

import base64
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from strcol._arrow import buffers
from strcol._arrow.take import take_columns
from strcol._etl.job import Job, Source

ROW_GROUP_ROWS = 1 << 20

# Dictionary pages hide how large rows are once decoded, so batches stay short whatever they say.
_MAX_BATCH_ROWS = 8192
_READ_BUFFER_BYTES = 1 << 16

# Under 2% of repeats in such a sample means over 200,000 values, about a full dictionary page.
_SAMPLE_ROWS = 8192
_DISTINCT_SHARE = 0.98


def describe(path: Path, label: str) -> Source:
    unit = _int96_unit(path)
    with pq.ParquetFile(path, coerce_int96_timestamp_unit=unit) as file:
        schema, metadata = file.schema_arrow, file.metadata
    tags = (schema.metadata or {}) | (metadata.metadata or {})
    tags.pop(b"ARROW:schema", None)
    codec = "snappy"
    if metadata.num_row_groups and metadata.num_columns:
        codec = metadata.row_group(0).column(0).compression.lower()
    return Source(
        path, label, "parquet", schema.with_metadata(tags) if tags else schema, codec, unit
    )


def _int96_unit(path: Path) -> str:
    """Nanoseconds, unless a date such as 9999-12-31 needs more range: pyarrow would wrap it."""
    with pq.ParquetFile(path, coerce_int96_timestamp_unit="us") as file:
        legacy = [column.path for column in file.schema if column.physical_type == "INT96"]
        if not legacy:
            return "ns"
        with pq.ParquetFile(path) as in_nanoseconds:
            schema = in_nanoseconds.read_row_groups([], legacy).schema
        for batch in file.iter_batches(columns=legacy):
            try:
                batch.cast(schema)
            except pa.ArrowInvalid:
                return "us"
    return "ns"


def _open(source: Source, **options: Any) -> pq.ParquetFile:
    return pq.ParquetFile(
        source.path,
        pre_buffer=False,
        page_checksum_verification=True,
        coerce_int96_timestamp_unit=source.int96_unit,
        **options,
    )


def small_dictionaries(source: Source) -> set[str]:
    """The string columns that the file stores, throughout, as codes for a few values."""
    metadata = pq.read_metadata(source.path)
    names = {
        f.name for f in source.schema if buffers.has_offsets(f.type) or buffers.is_view(f.type)
    }
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            # A value that is spelled out takes four bytes for its length alone.
            if not chunk.has_dictionary_page or chunk.total_uncompressed_size > 2 * group.num_rows:
                names.discard(chunk.path_in_schema)
    return names


def load(source: Source, columns: list[str], as_dictionaries: list[str]) -> pa.Table:
    # Mapped, the pages are decoded where they lie: 0.41 s against 0.70 s for a 146 MB file.
    with _open(source, read_dictionary=as_dictionaries, memory_map=True) as file:
        return file.read(columns)


def stream(source: Source, columns: list[str], table_bytes: int) -> Iterator[pa.Table]:
    with _open(source, buffer_size=_READ_BUFFER_BYTES) as file:
        for number in range(file.num_row_groups):
            group = file.metadata.row_group(number)
            rows = group.num_rows * table_bytes // (4 * max(1, group.total_byte_size))
            for batch in file.iter_batches(min(max(rows, 1), _MAX_BATCH_ROWS), [number], columns):
                yield pa.Table.from_batches([batch])


def write(job: Job, schema: pa.Schema, tables: Iterator[pa.Table], file: BinaryIO) -> None:
    """Write a file of `schema`. The tables may hold any of its string columns as dictionaries."""
    first = next(tables, pa.Table.from_batches([], schema))
    codec = job.output.compression or "snappy"
    with pq.ParquetWriter(
        file,
        first.schema,
        store_schema=False,
        compression="none" if codec == "uncompressed" else codec,
        use_dictionary=_dictionary_columns(first),
        sorting_columns=_sorting_columns(job, schema) or None,
    ) as writer:
        stored_schema = {b"ARROW:schema": base64.b64encode(schema.serialize())}
        writer.add_key_value_metadata((schema.metadata or {}) | stored_schema)
        for table in itertools.chain([first], tables):
            if len(table):
                writer.write_table(table, ROW_GROUP_ROWS)


def _dictionary_columns(table: pa.Table) -> list[str] | bool:
    """Spare the writer from building a dictionary, in each row group, that it would abandon."""
    if len(table) < 4 * _SAMPLE_ROWS or any(kind.num_fields for kind in table.schema.types):
        return True  # A list of names would switch off the leaves of nested columns too.
    # Random rows, since evenly spaced ones from a sorted column would all differ.
    rows = np.random.default_rng(0).choice(len(table), _SAMPLE_ROWS, replace=False)
    sample = take_columns(table.columns, buffers.from_numpy(np.sort(rows)))
    return [
        name
        for name, column in zip(table.schema.names, sample, strict=True)
        if not _is_nearly_distinct(column)
    ]


def _is_nearly_distinct(column: pa.ChunkedArray) -> bool:
    kind = column.type
    if buffers.has_offsets(kind) or (pa.types.is_primitive(kind) and kind.bit_width >= 32):
        return len(pc.unique(column)) > _DISTINCT_SHARE * len(column)
    return False


def _sorting_columns(job: Job, schema: pa.Schema) -> list[pq.SortingColumn]:
    """The leading keys whose order is the one that Parquet defines for their column."""
    columns = []
    for key in job.keys:
        if key.column not in schema.names or job.derives(key):
            break
        if not _has_parquet_order(schema.field(key.column).type):
            break
        order = [(key.column, "descending" if key.descending else "ascending")]
        placement = "at_end" if key.nulls_last else "at_start"
        columns += pq.SortingColumn.from_ordering(schema, order, placement)
    return columns


def _has_parquet_order(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return not kind.ordered and _has_parquet_order(kind.value_type)
    # Floats have NaN sorted among their nulls, which Parquet cannot declare.
    return not pa.types.is_floating(kind) and not isinstance(kind, pa.BaseExtensionType)
