"""Run a job in this process. Only a sort holds its whole input in memory."""

from __future__ import annotations

import bisect
import contextlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

import strcol
from strcol._core.strings import INT32_MAX
from strcol._etl import audit, hints, parquet, progress, reading, steps, text, writing
from strcol._etl.job import Job
from strcol._etl.sizes import size_of
from strcol._interop.arrow import buffers, dictionaries
from strcol._interop.arrow.take import take

_SLICE_BYTES = 128 << 20


def sort(job: Job) -> None:
    with ThreadPoolExecutor(1) as pool:
        warming = pool.submit(_warm_up, job)
        table = _load(reading.keeping_dictionaries(job))
        warming.result()
    with progress.stage(job, "sorting"):
        if job.unique:
            table = strcol.distinct(table, job.by, **job.route)
        due = audit.Tally(len(table))
        if job.limit is not None:
            table = strcol.top_k(table, job.limit, job.by, **job.ordering)
            rows: Iterable[pa.Table] = [table]
        else:
            positions = strcol.argsort(table, job.by, **job.ordering)
            table = table.select(job.columns)
            rows = _take_in_slices(job, table, positions)
    with progress.stage(job, "writing", len(table), writes=True) as stage:
        writing.write(job, stage.count(rows), due)


def select(job: Job) -> None:
    due, stream = audit.Tally(), reading.stream(job)

    def rows(stage: progress.Stage) -> Iterator[pa.Table]:
        yield from head(due.count(matching(job, stage.count(stream))), job.limit)
        stream.stop()

    with progress.stage(job, "selecting", writes=True) as stage:
        writing.write(job, rows(stage), due)


def first_disorder(job: Job) -> int | None:
    """The number, from 1, of the first row that is out of order or, under `unique`, a repeat."""

    def is_disordered(rows: pa.Table) -> bool:
        if not strcol.is_sorted(rows, job.by, **job.ordering):
            return True
        return job.unique and len(strcol.distinct(rows, job.by, **job.route)) < len(rows)

    passed = 0
    last_row: list[pa.Table] = []
    with progress.stage(job, "checking") as stage:
        for table in filter(len, matching(job, stage.count(reading.stream(job)))):
            rows = pa.concat_tables([*last_row, steps.with_keys(job, table)])
            if is_disordered(rows):
                lengths = range(len(rows) + 1)
                return passed + bisect.bisect_left(
                    lengths, True, key=lambda n: is_disordered(rows[:n])
                )
            passed += len(rows) - 1
            last_row = [rows[-1:]]
    return None


def explain(job: Job) -> str:
    table = _load(job)
    lines = [f"input: {len(job.inputs):,} file(s), {len(table):,} rows to sort"]
    for key in job.keys:
        reading_as = "numbers" if key.numeric else f"{key.collation} order"
        kind = job.schema.field(key.column).type
        traits = [
            f"{kind}"
            if not key.numeric and key.collation == "bytes"
            else f"{kind} as {reading_as}",
            "descending" if key.descending else "ascending",
            "nulls last" if key.nulls_last else "nulls first",
        ]
        lines.append(f"key: {key.column} ({', '.join(traits)})")
    return "\n".join([*lines, repr(strcol.explain(table, job.by, **job.ordering))])


def _warm_up(job: Job) -> None:
    """Load the engine while the input is read: numba takes half a second, and torch longer."""
    strcol.sort(text.array_of(["b", "a"]), **job.route)


def _load(job: Job) -> pa.Table:
    with progress.stage(job, "reading") as stage:
        table = reading.concatenate(matching(job, stage.count(reading.load(job))), job.schema)
        # Join chunks once, rather than for each slice taken, and free them a column at a time.
        columns = table.columns
        del table
        for number in range(len(columns)):
            columns[number] = _joined(columns[number])
        return steps.with_keys(job, pa.Table.from_arrays(columns, schema=job.schema), whole=True)


def _joined(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type) and column.num_chunks > 1:
        with contextlib.suppress(OverflowError):  # Too many values for its codes: leave it be.
            return buffers.chunked(dictionaries.join(column, take))
    is_flat = buffers.has_offsets(column.type) or pa.types.is_primitive(column.type)
    fits = not buffers.has_narrow_offsets(column.type) or column.nbytes < INT32_MAX
    return buffers.chunked(buffers.contiguous(column)) if is_flat and fits else column


def matching(job: Job, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    for number, table in enumerate(tables):
        if number == 0:
            hints.numbers_as_text(job, table)
        yield steps.matching(job, table)


def head(tables: Iterable[pa.Table], limit: int | None) -> Iterator[pa.Table]:
    for table in tables:
        if limit is not None and len(table) >= limit:
            yield table[:limit]
            return
        yield table
        limit = None if limit is None else limit - len(table)


def _take_in_slices(job: Job, table: pa.Table, positions: pa.Array) -> Iterator[pa.Table]:
    """Gather each slice while the one before it is written: Arrow's writers use one core."""
    fitting = len(table) * _SLICE_BYTES // max(1, size_of(table))
    step = max(1, min(parquet.ROW_GROUP_ROWS, fitting))

    # A GPU would be sent the whole table again for each slice.
    on_cpu = (
        job.device in (None, "cpu")
        and strcol.explain(text.array_of([]), **job.route).engine != "cudf"
    )
    route = job.route if on_cpu else {"engine": "arrow"}

    def take(start: int) -> pa.Table:
        return strcol.take(table, positions[start : start + step], **route)

    with ThreadPoolExecutor(1) as pool:
        ready = take(0)
        for start in range(step, len(positions), step):
            coming = pool.submit(take, start)
            yield ready
            ready = coming.result()
        yield ready
