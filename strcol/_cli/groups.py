"""The first rows of each group, from a stream of tables, in the stream's order."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

import strcol
from strcol._cli import steps
from strcol._cli.job import Job, SortKey
from strcol._files import streams
from strcol._files.model import ROW
from strcol._interop.arrow import buffers


def selected(job: Job, tables: Iterable[pa.Table], *, adjacent: bool) -> Iterator[pa.Table]:
    """Apply `--unique` and `--limit`. If equal keys are `adjacent`, few need be remembered."""
    if job.unique:
        tables = _firsts(job, tables, job.keys, 1, adjacent=adjacent)
    if job.per and job.limit:
        return _firsts(job, tables, job.per, job.limit, adjacent=adjacent)
    return streams.head(tables, job.limit)


def numbered(table: pa.Table, first: int) -> pa.Table:
    return table.append_column(ROW, buffers.from_numpy(np.arange(first, first + len(table))))


def _firsts(
    job: Job, tables: Iterable[pa.Table], keys: tuple[SortKey, ...], count: int, *, adjacent: bool
) -> Iterator[pa.Table]:
    job = dataclasses.replace(job, keys=(), per=keys)
    names = list(dict.fromkeys(key.column for key in keys))
    seen: list[pa.Table] = []  # the keys of the rows that were kept
    unread = filter(len, tables)
    for table in unread:
        # Waiting for as many new rows as are remembered keeps the work linear.
        held, remembered, rows = [table], sum(map(len, seen)), len(table)
        while rows < remembered and (more := next(unread, None)) is not None:
            held.append(more)
            rows += len(more)
        new = pa.concat_tables(held)
        both = steps.with_keys(job, pa.concat_tables([*seen, new.select(names)]))
        kept = strcol.top_k(numbered(both, -remembered), count, ROW, per=job.groups, **job.route)
        places = kept[ROW][remembered:]
        yield new if len(places) == len(new) else strcol.take(new, places, **job.route)
        seen = [kept.select(names)[-count if adjacent else 0 :]]
