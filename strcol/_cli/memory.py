"""Share out `--memory-limit`, which covers the whole process."""

import contextlib
import re
from collections.abc import Iterable, Iterator

import pyarrow as pa

from strcol._cli.job import Job
from strcol._files import reading, schemas
from strcol._files.cells import size_of
from strcol._files.model import JobError, Source, note
from strcol._files.parquet import batches
from strcol._routing import with_override

MB = 10**6

# Python, NumPy and pyarrow, with the readers' and writers' own buffers.
_IDLE_BYTES = 140 * MB
# numba's peak is while it compiles. The allowance for torch and CUDA is not measured.
_NUMBA_BYTES, _CUDA_BYTES = 200 * MB, 880 * MB
_LEAST_ROOM = 80 * MB
# Parquet's reader holds a dictionary and a page of each column, both as stored and decoded.
_PAGE_COPIES, _PAGE_BYTES = 3, 1 << 20
_FOOTER_BYTES = 1700  # for each column of each row group, in a reader or a writer
# Measured: what is kept of each file, of each Parquet column, and of each field of a schema.
_SOURCE_BYTES, _LEAF_BYTES, _FIELD_BYTES = 2000, 40, 130
_FOOTERS_HELD = 4  # Measured over several files, with what the allocator keeps.
_LIMIT_IN_FOOTERS = 5  # The runs leave about this much spare.
# A run is copied as its chunks are joined, and the allocator holds on to some of what is freed.
_ROOM_IN_RUNS = 4
# The positions and words that a sort works with, which outweigh narrow rows.
_SORTING_BYTES_PER_ROW = 24
# Deriving a key, as from a number spelled in text, takes several times the room of its cell.
_KEY_GROWTH, _KEY_BYTES_PER_ROW = 3, 48


def parse_limit(text: str) -> int:
    limit = None
    size = re.fullmatch(r"(.*?)(?:([kmgtp])(i?))?b?", text.replace(" ", "").lower())
    with contextlib.suppress(ValueError, OverflowError):
        number, prefix, is_binary = size.groups("") if size else ("", "", "")
        limit = int(float(number) * (1024 if is_binary else 1000) ** " kmgtp".index(prefix or " "))
    if limit is None:
        raise JobError(f"--memory-limit takes a size such as 4GB or 512MiB, not {text!r}")
    return limit


def check_room_to_sort(job: Job) -> None:
    idle = idle_bytes(job.engine, job.device)
    if job.memory_limit is not None and job.memory_limit < idle + _LEAST_ROOM:
        raise JobError(
            f"--memory-limit is too small: the libraries alone take up to {idle // MB}MB; "
            f"give at least {(idle + _LEAST_ROOM) // MB}MB"
        )


def idle_bytes(engine: str, device: str | None) -> int:
    if uses_gpu(engine, device):
        return _IDLE_BYTES + _CUDA_BYTES
    return _IDLE_BYTES + (_NUMBA_BYTES if with_override(engine) == "native" else 0)


def uses_gpu(engine: str, device: str | None) -> bool:
    return with_override(engine) == "cudf" or device not in (None, "cpu")


def run_bytes(job: Job) -> int | None:
    """The `weight` of the rows that may be sorted at once. With `--per`, two sorts run together."""
    if job.memory_limit is None:
        return None
    room = max(job.memory_limit - _fixed_bytes(job), _LEAST_ROOM // 2)
    return room // _ROOM_IN_RUNS // (2 if job.per else 1)


def table_bytes(job: Job) -> int:
    """The size of the tables in which to read the input."""
    room = run_bytes(job)
    return min(reading.TABLE_BYTES, room // 8) if room else reading.TABLE_BYTES


def note_if_too_wide(job: Job) -> None:
    if job.memory_limit and job.memory_limit < (needed := _fixed_bytes(job) + _LEAST_ROOM // 2):
        note(f"these files may take {needed // MB}MB to read; raise --memory-limit")


def watching_footer(job: Job, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Parquet's writer keeps a record of each table, a row group, until it closes the file."""
    if not job.memory_limit or job.output.format != "parquet" or job.output.is_folder:
        yield from tables
        return
    leaves = sum(1 for name in job.carried for _ in schemas.leaves(job.schema.field(name).type))
    most = job.memory_limit // _LIMIT_IN_FOOTERS // (_FOOTER_BYTES * leaves)
    for count, table in enumerate(tables, 1):
        if count == most:
            note("the output's footer may outgrow --memory-limit; raise it, or write a folder")
        yield table


def _fixed_bytes(job: Job) -> int:
    apart = {id(source.schema): source.schema for source in job.inputs}.values()
    described = sum(_SOURCE_BYTES + _LEAF_BYTES * len(it.leaves) for it in job.inputs)
    described += sum(map(_schema_bytes, apart))
    reader = max(_reader_bytes(job, source) for source in job.inputs)
    return idle_bytes(job.engine, job.device) + described + reader


def _schema_bytes(schema: pa.Schema) -> int:
    return _FIELD_BYTES * len(schema) + sum(map(len, (schema.metadata or {}).values()))


def _reader_bytes(job: Job, source: Source) -> int:
    """Nothing, unless it is Parquet."""
    least = min(_PAGE_COPIES * batches.LEAST_COLUMN_BYTES, batches.VALUE_BYTES * (source.rows or 0))
    sizes = source.sizes_of(job.schema.names)
    pages = sum(max(least, _PAGE_COPIES * min(size, _PAGE_BYTES)) for size in sizes)
    chunks = len(source.group_rows) * len(source.leaves_of(source.leaves))
    return pages + _FOOTER_BYTES * chunks * min(len(job.inputs), _FOOTERS_HELD)


def weight(job: Job, table: pa.Table, beside: pa.Table | None = None) -> int:
    """The bytes that a table adds to those of `beside`, and those of the work of ordering it."""
    derived = [key.column for key in job.keys + job.per if job.derives(key)]
    row_bytes = _SORTING_BYTES_PER_ROW + _KEY_BYTES_PER_ROW * len(derived)
    growth = _KEY_GROWTH * sum(size_of(table.select([name]), beside) for name in derived)
    return size_of(table, beside) + growth + row_bytes * len(table)
