"""Write a job's result: to one file, to ordered parts in a folder, or to standard output."""

import io
import itertools
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, cast

import pyarrow as pa

from strcol._files import atomic, audit, casting, csv, ipc, parquet
from strcol._files.cells import size_of
from strcol._files.model import FileJob
from strcol._files.streams import Tally

PART_BYTES = 256 << 20


def write(job: FileJob, tables: Iterable[pa.Table]) -> None:
    """Write the tables in order. No output appears if they raise, or if it does not read back."""
    output = job.output
    if output.path is None:
        _encode_to_pipe(job, tables, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    elif is_device(output.path):
        with output.path.open("wb") as device:
            _encode_to_pipe(job, tables, device)
    else:
        with atomic.replacing(output.path, output) as draft:
            (write_parts if output.is_folder else write_file)(job, tables, draft)


def write_parts(job: FileJob, tables: Iterable[pa.Table], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for number, part in enumerate(_parts(tables)):
        write_file(job, part, folder / part_name(number, job.output.suffix))


def write_file(job: FileJob, tables: Iterable[pa.Table], path: Path) -> int:
    written = Tally()
    # A compressor closes the file that it is given, so the sync has its own.
    with path.open("ab") as twin:
        with path.open("wb") as file:
            _encode(job, written.count(tables), file)
        os.fsync(twin.fileno())
    audit.reopen(job, path, written.rows)
    return written.rows


def part_name(number: int, suffix: str) -> str:
    """Names sort in the parts' order."""
    return f"part-{number:06}{suffix}"


def output_schema(job: FileJob) -> pa.Schema:
    return pa.schema([job.schema.field(name) for name in job.carried], job.schema.metadata)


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

    def write(self, data: Any) -> int:
        pending = self.held + data
        self._file.write(memoryview(pending)[:-1])
        self.held = pending[-1:]
        return memoryview(data).nbytes


def _encode_to_pipe(job: FileJob, tables: Iterable[pa.Table], pipe: BinaryIO) -> None:
    """Send the last byte only on success, so that the next command can tell a partial result.

    Writers add their footer even after an error. Plain CSV has no footer to withhold.
    """
    if job.output.format == "csv" and not job.output.compression:
        _encode(job, tables, pipe)
    else:
        behind = _OneByteBehind(pipe)
        _encode(job, tables, cast(BinaryIO, behind))
        pipe.write(behind.held)


def _encode(job: FileJob, tables: Iterable[pa.Table], file: BinaryIO) -> None:
    schema = output_schema(job)
    results: Iterator[pa.Table] = (table.select(job.carried) for table in tables)
    if job.output.format != "csv":
        results = (casting.recoded(table, job.categories) for table in results)
    encode = {"parquet": parquet.write, "csv": csv.write, "arrow": ipc.write}
    encode[job.output.format](job, schema, results, file)
