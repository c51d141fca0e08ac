"""Run a job as one stream of tables: read, filter, order, write."""

import bisect
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa

import strcol
from strcol._cli import groups, hints, memory, ordering, progress, pruning, scouting, steps
from strcol._cli.job import Job
from strcol._files import audit, cleanup, reading, text, writing
from strcol._files.streams import Tally, ahead


def sort(job: Job) -> None:
    # numba takes half a second to load, and torch longer, so they load while the input is read.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: strcol.sort(text.array_of(["b", "a"]), **job.route))
        if scouting.suits(job):
            best, matched = scouting.best_rows(job)
            write(job, [best], matched)
        elif job.memory_limit:
            with cleanup.scratch(job.tmp_dir) as folder:
                _sort_stream(job, folder)
        else:
            _sort_stream(job, None)


def _sort_stream(job: Job, folder: Path | None) -> None:
    holds_all = job.limit is None and job.memory_limit is None
    keeps_all = holds_all and not (job.where or job.unique)
    read, due = reading.keeping_dictionaries(job) if keeps_all else job, Tally()
    stream = pruning.stream(read, None if holds_all else memory.table_bytes(job))
    tables = due.count(matching(job, progress.shown(job, "reading", ahead(stream))))
    result = memory.watching_footer(job, ordering.ordered(job, tables, folder))
    write(job, result, due.rows)


def write(job: Job, tables: Iterable[pa.Table], read: int) -> None:
    """Write the result of a sort, unless rows of those that were `read` have gone astray."""
    due = rows_due(job, read)
    tables = progress.shown(job, "writing", ahead(tables), due, writes=True)
    writing.write(job, tables if due is None else audit.accounted(tables, due))


def rows_due(job: Job, read: int) -> int | None:
    """None where that depends on the keys."""
    if job.unique or job.per:
        return None
    return read if job.limit is None else min(read, job.limit)


def select(job: Job) -> None:
    stream = pruning.stream(job, memory.table_bytes(job))

    def rows() -> Iterator[pa.Table]:
        tables = progress.shown(job, "selecting", stream, writes=True)
        yield from groups.selected(job, matching(job, tables), adjacent=False)
        stream.stop()

    writing.write(job, ahead(rows()))


def first_disorder(job: Job) -> str | None:
    """Where the first row stands that is out of order or, under `unique`, a repeat."""

    def is_disordered(rows: pa.Table) -> bool:
        if not strcol.is_sorted(rows, **job.ordering):
            return True
        return job.unique and len(strcol.distinct(rows, job.by, **job.route)) < len(rows)

    passed, label, start, size = 0, "", 0, memory.table_bytes(job)
    last_row: list[pa.Table] = []

    def tables() -> Iterator[pa.Table]:
        nonlocal label, start
        for source in reading.needed(job.inputs):
            label, start = source.label, passed + len(last_row)
            yield from reading.Stream(job, size, pieces=[source])

    for table in filter(len, matching(job, progress.shown(job, "checking", tables()))):
        rows = steps.with_keys(job, pa.concat_tables([*last_row, table]))
        if is_disordered(rows):
            lengths = range(len(rows) + 1)
            row = passed + bisect.bisect_left(lengths, True, key=lambda n: is_disordered(rows[:n]))
            among = " of those that meet --where" * bool(job.where)
            within = f" (number {row - start:,} in {label})" * (len(job.inputs) > 1)
            return f"data row {row:,}{among}{within}"
        passed += len(rows) - 1
        last_row = [table[-1:]]
    return None


def explain(job: Job) -> str:
    tables = progress.shown(job, "reading", reading.Stream(job, None))
    table = pa.concat_tables(matching(job, [reading.concatenate(tables, job.schema)]))
    lines = [f"input: {len(job.inputs):,} file(s), {len(table):,} rows to sort"]
    for key in job.deciding.values():
        traits = [
            f"{job.schema.field(key.column).type}{key.manner and f' as {key.manner}'}",
            "descending" if key.descending else "ascending",
            "nulls last" if key.nulls_last else "nulls first",
        ]
        lines.append(f"key: {key.column} ({', '.join(traits)})")
    return "\n".join([*lines, repr(strcol.explain(steps.with_keys(job, table), **job.ordering))])


def matching(job: Job, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    return (steps.matching(job, table) for table in hints.on_top(job, tables))
