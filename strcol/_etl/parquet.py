"""Read Parquet files, and check that they give the rows that their footers count."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from strcol._etl import geo, int96, parquet_batches, parquet_footer, schemas
from strcol._etl.job import Loss, Source
from strcol._etl.parquet_batches import READ_BUFFER_BYTES
from strcol._interop.arrow import buffers

ROW_GROUP_ROWS = 1 << 20


def describe(path: Path, label: str, int96_unit: str = "ns") -> Source:
    with _open(path, int96_unit, memory_map=True) as file:
        schema, metadata, leaves = file.schema_arrow, file.metadata, parquet_footer.leaves(file)
        hides_bloom_filters = parquet_footer.hides_bloom_filters(path, file)
    legacy = [
        (name, leaf.path) for name in leaves for leaf in leaves[name] if leaf.physical == "INT96"
    ]
    if int96_unit == "ns" and not all(int96.fits_nanoseconds(path, leaf) for _, leaf in legacy):
        return describe(path, label, "us")
    losses = [
        Loss(
            f"column {name!r} of {label} has INT96 timestamps that pyarrow misreads: dates near "
            "the year 290000 get a wrong value and place, and nanoseconds are cut beside dates "
            "outside the years 1677 to 2262",
            is_grave=True,
            column=name,
        )
        for name, leaf in legacy
        if int96_unit == "us" and not int96.fits_microseconds(path, leaf)
    ]

    rows = sum(metadata.row_group(number).num_rows for number in range(metadata.num_row_groups))
    # Some old writers left the file's own count at 0.
    _check_rows(rows, metadata.num_rows or rows)
    tags = (schema.metadata or {}) | (metadata.metadata or {})
    tags.pop(b"ARROW:schema", None)
    schema, repeated = schemas.numbered(schema.with_metadata(tags) if tags else schema)
    return Source(
        path,
        label,
        "parquet",
        schema,
        next((leaf.codec for column in leaves.values() for leaf in column), None),
        int96_unit,
        rows=rows,
        row_groups=metadata.num_row_groups,
        repeated=repeated,
        leaves=leaves,
        has_checksums=parquet_footer.has_checksums(path),
        hides_bloom_filters=hides_bloom_filters,
        losses=tuple(losses),
    )


def in_one_unit(inputs: tuple[Source, ...]) -> tuple[Source, ...]:
    """If one file's INT96 timestamps need the range of microseconds, all are read in those."""
    if all(source.int96_unit == "ns" for source in inputs):
        return inputs

    def again(source: Source) -> Source:
        new = describe(source.path, source.label, "us")
        return dataclasses.replace(new, partition=source.partition, is_named=source.is_named)

    return tuple(again(s) if s.format == "parquet" and s.int96_unit == "ns" else s for s in inputs)


def _open(path: Path, int96_unit: str, **options: Any) -> pq.ParquetFile:
    return pq.ParquetFile(
        path,
        pre_buffer=False,
        page_checksum_verification=True,
        coerce_int96_timestamp_unit=int96_unit,
        **options,
    )


def small_dictionaries(source: Source) -> set[str]:
    """The string columns that the file stores, throughout, as codes for a few values."""
    names = {
        field.name
        for field in source.schema
        if (buffers.has_offsets(field.type) or buffers.is_view(field.type))
        and field.name not in source.repeated
        and source.leaves[field.name][0].logical["Type"] not in geo.TYPES
    }
    with _open(source.path, source.int96_unit, memory_map=True) as file:
        for number in range(file.num_row_groups):
            rows = file.metadata.row_group(number).num_rows
            for chunk in parquet_footer.chunks(file, number):
                # A value that is spelled out takes four bytes for its length alone.
                if not chunk.has_dictionary_page or chunk.total_uncompressed_size > 2 * rows:
                    names.discard(chunk.path_in_schema)
    return names


def load(source: Source, columns: list[str], as_dictionaries: list[str]) -> pa.Table:
    coded = [name for name in as_dictionaries if name not in source.repeated]
    # Mapped, the pages are decoded where they lie: 0.41 s against 0.70 s for a 146 MB file.
    with _open(source.path, source.int96_unit, read_dictionary=coded, memory_map=True) as file:
        table = _named(source, file.read(_asked(source, columns)))
    _check_rows(len(table), source.rows)
    return table


def row_groups(source: Source, columns: list[str]) -> Iterator[pa.Table]:
    with _open(source.path, source.int96_unit, memory_map=True) as file:
        for number in range(file.num_row_groups):
            yield _named(source, file.read_row_group(number, _asked(source, columns)))


def stream(
    source: Source, columns: list[str], table_bytes: int, has_enough: Callable[[], bool]
) -> Iterator[pa.Table]:
    """Yield rows until the caller `has_enough`. A row group, once begun, is counted to its end."""
    with _open(source.path, source.int96_unit, buffer_size=READ_BUFFER_BYTES) as file:
        for number in range(file.num_row_groups):
            step = parquet_batches.rows(source, file, number, columns, table_bytes // 4)
            rows = 0
            for batch in file.iter_batches(step, [number], _asked(source, columns)):
                batch.validate()
                rows += len(batch)
                if not has_enough():
                    yield _named(source, pa.Table.from_batches([batch]))
            _check_rows(rows, file.metadata.row_group(number).num_rows)
            if has_enough():
                return


def _asked(source: Source, columns: list[str]) -> list[str] | None:
    """pyarrow finds columns by name, so a file that repeats one is read whole."""
    return None if source.repeated else columns


def _named(source: Source, table: pa.Table) -> pa.Table:
    return table.rename_columns(source.schema.names) if source.repeated else table


def _check_rows(found: int, counted: int | None) -> None:
    """pyarrow passes over a page whose header it does not recognise, and says nothing."""
    if found != counted:
        raise pa.ArrowInvalid(
            f"{found:,} rows were found where its footer counts {counted:,}, so the file is "
            "damaged; restore it from a copy"
        )
