"""Read Parquet files, and check that they give the rows that their footers count."""

import array
import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from strcol._files import schemas, streams
from strcol._files.metadata import geo
from strcol._files.model import Loss, Source
from strcol._files.parquet import batches, declared, footer, int96, pages
from strcol._files.parquet.pages import READ_BUFFER_BYTES
from strcol._interop.arrow import buffers

_PACK_ROWS, _READERS = 1 << 20, 3
_THREADED_ROWS = 1000  # Fewer are decoded sooner than a thread can be handed them.


def describe(path: Path, label: str, int96_unit: str = "ns") -> Source:
    with _open(path, int96_unit, buffer_size=READ_BUFFER_BYTES) as file:
        first = footer.chunks(file, 0) if file.num_row_groups else []
        schema, metadata, leaves = file.schema_arrow, file.metadata, footer.leaves(file, first)
        hides_bloom_filters = footer.hides_bloom_filters(path, file)
    legacy = [(name, it.path) for name in leaves for it in leaves[name] if it.physical == "INT96"]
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

    group_rows = tuple(metadata.row_group(n).num_rows for n in range(metadata.num_row_groups))
    rows = sum(group_rows)
    # Some old writers left the file's own count at 0.
    _check_rows(rows, metadata.num_rows or rows)
    tags = (schema.metadata or {}) | (metadata.metadata or {})
    stored_schema = tags.pop(b"ARROW:schema", None)
    schema, repeated = schemas.numbered(schema.with_metadata(tags) if tags else schema)
    losses += declared.losses(stored_schema, schema, leaves, first)
    return Source(
        path,
        label,
        "parquet",
        schema,
        next((leaf.codec for column in leaves.values() for leaf in column), None),
        int96_unit,
        rows=rows,
        group_rows=group_rows,
        repeated=repeated,
        leaves=leaves,
        leaf_sizes=array.array("q", (chunk.total_uncompressed_size for chunk in first)),
        has_checksums=pages.have_checksums(path),
        hides_bloom_filters=hides_bloom_filters,
        losses=tuple(losses),
    )


def in_one_unit(inputs: tuple[Source, ...]) -> tuple[Source, ...]:
    """If one file's INT96 timestamps need the range of microseconds, all are read in those."""
    if all(source.int96_unit == "ns" for source in inputs):
        return inputs

    def again(source: Source) -> Source:
        new = describe(source.path, source.label, "us")
        losses = (*source.losses, *new.losses)
        return dataclasses.replace(source, schema=new.schema, int96_unit="us", losses=losses)

    return tuple(again(s) if s.format == "parquet" and s.int96_unit == "ns" else s for s in inputs)


@contextlib.contextmanager
def _open(path: Path, int96_unit: str, **options: Any) -> Iterator[pq.ParquetFile]:
    options |= {"page_checksum_verification": True, "coerce_int96_timestamp_unit": int96_unit}
    with pa.OSFile(str(path)) as file:
        yield pq.ParquetFile(file, pre_buffer=False, **options)


def _open_again(source: Source, **options: Any) -> AbstractContextManager[pq.ParquetFile]:
    is_piece = len(source.groups) < len(source.group_rows)
    metadata = _footer_of(source.path, source.path.stat().st_ctime_ns) if is_piece else None
    return _open(source.path, source.int96_unit, metadata=metadata, **options)


@functools.lru_cache(maxsize=2)
def _footer_of(path: Path, _changed: int) -> pq.FileMetaData:
    """Parsing it for each piece would take time in the square of the file's row groups."""
    return pq.read_metadata(path)


def small_dictionaries(source: Source) -> set[str]:
    """The string columns that the file stores, throughout, as codes for a few values."""
    names = {
        field.name
        for field in source.schema
        if buffers.is_string(field.type) and field.name not in source.repeated
        if source.leaves[field.name][0].logical["Type"] not in geo.TYPES
    }
    with _open_again(source, buffer_size=READ_BUFFER_BYTES) as file:
        for number in range(file.num_row_groups):
            rows = file.metadata.row_group(number).num_rows
            for chunk in footer.chunks(file, number):
                # A value that is spelled out takes four bytes for its length alone.
                if not chunk.has_dictionary_page or chunk.total_uncompressed_size > 2 * rows:
                    names.discard(chunk.path_in_schema)
    return names


def stream(
    source: Source,
    columns: list[str],
    coded: Sequence[str],
    batch_bytes: int,
    has_enough: Callable[[], bool] = lambda: False,
) -> Iterator[pa.Table]:
    """Yield rows until the caller `has_enough`. A row group, once begun, is counted to its end."""
    with _open_again(source, buffer_size=READ_BUFFER_BYTES) as file:
        for number in source.groups:
            plan, rows = batches.plan(source, file, number, columns, coded, batch_bytes), 0
            for table in _row_group(source, file, number, columns, plan):
                rows += len(table)
                if not has_enough():
                    yield _checked(source, table)
            _check_rows(rows, source.group_rows[number])
            if has_enough():
                return


def _row_group(
    source: Source, file: pq.ParquetFile, number: int, columns: list[str], plan: batches.Plan
) -> Iterator[pa.Table]:
    """A reader gives all its columns one size of buffer, so those held whole have their own."""
    names = None if source.repeated else columns
    if not plan.whole:
        yield from plan.read(file, number, names)
        return
    whole = [name for name in columns if name in plan.whole]
    others = [name for name in columns if name not in plan.whole]
    options = {"metadata": file.metadata, "buffer_size": plan.buffer_bytes}
    with _open(source.path, source.int96_unit, **options) as roomy:
        if source.repeated or not others:
            yield from plan.read(roomy, number, names)
        else:  # To pyarrow, the name "a.b" also means a field of "a".
            left = (it.select(whole) for it in plan.read(roomy, number, whole))
            right = (it.select(others) for it in plan.read(file, number, others))
            yield from streams.side_by_side(left, right)


def row_groups(source: Source, columns: list[str], coded: Sequence[str]) -> Iterator[pa.Table]:
    """Faster than `stream`, in any memory that it takes. Those `coded` come as dictionaries."""
    coded = [name for name in coded if name not in source.repeated]
    names = None if source.repeated else columns

    def read(numbers: list[int]) -> pa.Table:
        rows = sum(source.group_rows[number] for number in numbers)
        with _open_again(source, read_dictionary=coded) as file:
            table = file.read_row_groups(numbers, names, use_threads=rows >= _THREADED_ROWS)
        _check_rows(len(table), rows)
        return _checked(source, table)

    # A column is decoded by one thread, and one column may be most of the work.
    packs = list(streams.packs(source.groups, source.group_rows.__getitem__, _PACK_ROWS))
    return streams.in_threads(read, packs, _READERS)


def _checked(source: Source, table: pa.Table) -> pa.Table:
    """pyarrow finds columns by name, so a file that repeats one was read whole."""
    table.validate()
    return table.rename_columns(source.schema.names) if source.repeated else table


def _check_rows(found: int, counted: int | None) -> None:
    """pyarrow passes over a page whose header it does not recognise, and says nothing."""
    if found != counted:
        raise pa.ArrowInvalid(
            f"{found:,} rows were found where its footer counts {counted:,}, so the file is "
            "damaged; restore it from a copy"
        )
