"""Write a job's result: to one file, to ordered parts in a folder, or to standard output."""

from __future__ import annotations

import io
import itertools
import os
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

import pyarrow as pa

from strcol._etl import atomic, audit, casting, csv_writing, ipc, parquet_writing
from strcol._etl.job import Job
from strcol._etl.sizes import size_of

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

PART_BYTES = 256 << 20


def write(job: Job, tables: Iterable[pa.Table], due: audit.Tally) -> None:
    """Write `job.columns` of each table, in order.

    No output appears if `tables` raises, lacks rows that are `due`, or does not read back.
    """
    output = job.output
    tables = audit.accounted(job, tables, due)
    if output.path is None:
        _encode_to_pipe(job, tables, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    elif output.is_folder:
        with atomic.new_folder(output.path, overwrite=output.overwrite) as folder:
            for number, part in enumerate(_parts(tables)):
                write_part(job, folder, number, part)
    elif is_device(output.path):
        with output.path.open("wb") as device:
            _encode_to_pipe(job, tables, device)
    else:
        written = audit.Tally()
        with atomic.new_file(
            output.path,
            overwrite=output.overwrite,
            check=lambda draft: audit.reopen(job, draft, written.rows),
        ) as file:
            _encode_to_disk(job, written.count(tables), file)


def write_part(job: Job, folder: Path, number: int, tables: Iterable[pa.Table]) -> None:
    """Write one part into a folder from `atomic.new_folder`. Names sort in the parts' order."""
    path, written = folder / part_name(number, job.output.suffix), audit.Tally()
    with path.open("wb") as file:
        _encode_to_disk(job, written.count(tables), file)
        file.flush()
        os.fsync(file.fileno())
    audit.reopen(job, path, written.rows)


def part_name(number: int, suffix: str) -> str:
    return f"part-{number:06}{suffix}"


def output_schema(job: Job) -> pa.Schema:
    return pa.schema([job.schema.field(name) for name in job.columns], job.schema.metadata)


def is_device(path: Path) -> bool:
    """Whether `path` is a pipe or a device, which must be written to, not replaced."""
    return path.is_char_device() or path.is_fifo()


def _parts(tables: Iterable[pa.Table]) -> Iterator[Iterable[pa.Table]]:
    """Group tables into parts. No rows still make one part, which carries the schema."""
    written = 0

    def part_number(table: pa.Table) -> int:
        nonlocal written
        before, written = written, written + size_of(table)
        return before // PART_BYTES

    parts = (part for _, part in itertools.groupby(filter(len, tables), part_number))
    yield next(parts, iter(()))
    yield from parts


class _OneByteBehind(io.RawIOBase):
    """Passes on all that it is given, except the latest byte."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.held = b""

    def writable(self) -> bool:
        return True

    def write(self, data: ReadableBuffer) -> int:
        pending = self.held + data
        self._file.write(memoryview(pending)[:-1])
        self.held = pending[-1:]
        return memoryview(data).nbytes


def _encode_to_pipe(job: Job, tables: Iterable[pa.Table], pipe: BinaryIO) -> None:
    """Send the last byte only on success, so that the next command can tell a partial result.

    Writers add their footer even after an error. Plain CSV has no footer to withhold.
    """
    if job.output.format == "csv" and not job.output.compression:
        _encode(job, tables, pipe)
    else:
        behind = _OneByteBehind(pipe)
        _encode(job, tables, cast(BinaryIO, behind))
        pipe.write(behind.held)


def _encode_to_disk(job: Job, tables: Iterable[pa.Table], file: BinaryIO) -> None:
    """Sync each table while the next is encoded, so that the last sync has little to wait for."""
    with ThreadPoolExecutor(1) as pool:
        syncs: list[Future[None]] = []

        def syncing() -> Iterator[pa.Table]:
            for table in tables:
                yield table
                if not syncs or syncs[-1].done():
                    syncs.append(pool.submit(os.fsync, file.fileno()))

        _encode(job, syncing(), file)
        for sync in syncs:
            sync.result()


def _encode(job: Job, tables: Iterable[pa.Table], file: BinaryIO) -> None:
    schema = output_schema(job)
    results: Iterator[pa.Table] = (table.select(job.columns) for table in tables)
    if job.output.format != "csv":
        results = (casting.recoded(table, job.categories) for table in results)
    encode = {"parquet": parquet_writing.write, "csv": csv_writing.write, "arrow": ipc.write}
    encode[job.output.format](job, schema, results, file)
