"""Parquet files, in and out, with their schema, metadata and codec."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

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


def describe(path: Path) -> tuple[pa.Schema, str]:
    """A file's schema, with the file's own tags, and its codec."""
    with pq.ParquetFile(path) as file:
        schema, metadata = file.schema_arrow, file.metadata
    tags = (schema.metadata or {}) | (metadata.metadata or {})
    tags.pop(b"ARROW:schema", None)
    codec = "snappy"
    if metadata.num_row_groups and metadata.num_columns:
        codec = metadata.row_group(0).column(0).compression.lower()
    return schema.with_metadata(tags) if tags else schema, codec


def load(source: Source, columns: list[str]) -> pa.Table:
    # Mapped, the pages are decoded where they lie: 0.41 s against 0.70 s for a 146 MB file.
    with pq.ParquetFile(
        source.path, memory_map=True, pre_buffer=False, page_checksum_verification=True
    ) as file:
        return file.read(columns)


def stream(source: Source, columns: list[str], table_bytes: int) -> Iterator[pa.Table]:
    with pq.ParquetFile(
        source.path,
        pre_buffer=False,
        buffer_size=_READ_BUFFER_BYTES,
        page_checksum_verification=True,
    ) as file:
        for number in range(file.num_row_groups):
            group = file.metadata.row_group(number)
            rows = group.num_rows * table_bytes // (4 * max(1, group.total_byte_size))
            for batch in file.iter_batches(min(max(rows, 1), _MAX_BATCH_ROWS), [number], columns):
                yield pa.Table.from_batches([batch])


def write(job: Job, schema: pa.Schema, tables: Iterator[pa.Table], file: BinaryIO) -> None:
    first = next(tables, pa.Table.from_batches([], schema))
    codec = job.output.compression or "snappy"
    with pq.ParquetWriter(
        file,
        schema,
        compression="none" if codec == "uncompressed" else codec,
        use_dictionary=_dictionary_columns(first),
        sorting_columns=_sorting_columns(job, schema) or None,
    ) as writer:
        for table in itertools.chain([first], tables):
            if len(table):
                writer.write_table(table, ROW_GROUP_ROWS)


def _dictionary_columns(table: pa.Table) -> list[str] | bool:
    """Spare the writer from building a dictionary, in each row group, that it would abandon."""
    if len(table) < 4 * _SAMPLE_ROWS or any(kind.num_fields for kind in table.schema.types):
        return True  # A list of names would switch off the leaves of nested columns too.
    # Random rows, since evenly spaced ones from a sorted column would all differ.
    rows = np.random.default_rng(0).choice(len(table), _SAMPLE_ROWS, replace=False)
    sample = take_columns(table.columns, np.sort(rows))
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
