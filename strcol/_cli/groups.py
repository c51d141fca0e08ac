"""The first rows of each group, from a stream of tables, in the stream's order."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

import strcol
from strcol._cli import steps
from strcol._cli.archive import Archive
from strcol._cli.job import Job, SortKey
from strcol._files import cells, streams
from strcol._files.model import ROW
from strcol._interop.arrow import buffers

_ARCHIVED_PER_NEW_ROW = 16
_WAITING_BYTES_PER_KEY = 64  # beyond its own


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
    archive, due = Archive(job), 0
    recent: list[pa.Table] = []  # the keys of the rows that were kept, but for the archive's
    unread = filter(len, tables)
    for table in unread:
        held, work = [table], _as_keys(table, names)
        while work < due and (more := next(unread, None)) is not None:
            held.append(more)
            work += _as_keys(more, names)
        new = pa.concat_tables(held)
        new_keys = new.select(names)
        rivals = archive.rivals(new_keys)
        both = steps.with_keys(job, pa.concat_tables([*rivals, *recent, new_keys]))
        old, archived = len(both) - len(new), sum(map(len, rivals))
        kept = strcol.top_k(numbered(both, -old), count, ROW, per=job.groups, **job.route)
        places = kept[ROW][old:]
        yield new if len(places) == len(new) else strcol.take(new, places, **job.route)
        kept = kept.select(names)[-count if adjacent else archived :]
        recent = [] if not adjacent and archive.accepts(kept) else [kept]
        # Waiting for new rows in proportion to the work on old ones keeps the whole linear.
        due = sum(map(len, recent)) + archived // 2 + archive.rows // _ARCHIVED_PER_NEW_ROW


def _as_keys(table: pa.Table, names: list[str]) -> int:
    """Wide rows count as several keys each, or those that wait would far outweigh the keys."""
    whole, keys = (cells.size_of(it, table) for it in (table, table.select(names)))
    return len(table) * max(1, whole // (keys + _WAITING_BYTES_PER_KEY * len(table)))
