"""Arrow IPC files and streams, in and out, with their schema, metadata and codec."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from strcol._etl import geo, ipc_headers, schemas
from strcol._etl.job import Job, JobError, Loss, Source


def is_arrow(path: Path) -> bool:
    """Streams written before Arrow 0.15 have no magic bytes, so only opening one tells."""
    try:
        with pa.memory_map(str(path)) as file:
            ipc_headers.open_reader(file)
    except (pa.ArrowException, OSError):
        return False
    return True


def describe(path: Path, label: str) -> Source:
    with pa.memory_map(str(path)) as file:
        reader = ipc_headers.open_reader(file)
        batches = list(ipc_headers.batches(file))
        tags = ipc_headers.footer_tags(file) | (reader.schema.metadata or {})
        is_stream = ipc_headers.is_stream(file)
    losses = []
    if any(batch.has_metadata for batch in batches):
        losses.append(Loss("the metadata of single Arrow batches is not kept"))
    schema, repeated = schemas.numbered(
        reader.schema.with_metadata(tags) if tags else reader.schema
    )
    return Source(
        path,
        label,
        "arrow",
        schema,
        batches[0].codec if batches else None,
        rows=sum(batch.rows for batch in batches),
        repeated=repeated,
        is_stream=is_stream,
        losses=tuple(losses),
    )


def stream(source: Source, table_bytes: int) -> Iterator[pa.Table]:
    # Mapped, so that a file written as one huge batch is still read a slice at a time.
    with pa.memory_map(str(source.path)) as file:
        for batch in _batches(file):
            # IPC buffers are used as they lie, so damaged offsets would send reads astray.
            batch.validate(full=True)
            table = pa.Table.from_batches([batch]).rename_columns(source.schema.names)
            rows = max(1, len(batch) * table_bytes // max(1, batch.get_total_buffer_size()))
            for start in range(0, len(batch), rows):
                yield table.slice(start, rows)


def _batches(file: pa.NativeFile) -> Iterator[pa.RecordBatch]:
    reader = ipc_headers.open_reader(file)
    if not ipc_headers.is_stream(file):
        yield from map(reader.get_batch, range(reader.num_record_batches))
        return
    file.seek(0)
    yield from pa.ipc.open_stream(file)
    if file.tell() < file.size():
        raise pa.ArrowInvalid(
            "more data follows the end of its Arrow stream; give each stream as its own input"
        )


def write(job: Job, schema: pa.Schema, tables: Iterator[pa.Table], file: BinaryIO) -> None:
    # Only categories inside a list or a struct can still grow from one batch to the next.
    options = pa.ipc.IpcWriteOptions(
        compression=job.output.compression,
        unify_dictionaries=True,
        emit_dictionary_deltas=job.output.is_arrow_file,
    )
    stored = schemas.renamed(geo.tagged(schema, geo.geometries(job)), job.restored_names)
    new = pa.ipc.new_stream if job.output.is_stream else pa.ipc.new_file
    with new(file, stored, options=options) as writer:
        for table in filter(len, tables):
            try:
                writer.write_table(pa.Table.from_arrays(table.columns, schema=stored))
            except pa.ArrowInvalid as error:
                if "Dictionary replacement" not in str(error):
                    raise
                raise JobError(
                    "categories inside a list or a struct differ between batches, which an Arrow "
                    "file cannot hold; write Parquet or .arrows"
                ) from None
