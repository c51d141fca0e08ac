"""What a job does to each table by itself. No step looks at another table's rows."""

from __future__ import annotations

import functools

import pyarrow as pa
import pyarrow.compute as pc

import strcol
from strcol._etl import conditions, numbers, text
from strcol._etl.job import Job, SortKey
from strcol._interop.arrow import buffers, keys
from strcol._interop.arrow.collation import collate


def matching(job: Job, table: pa.Table) -> pa.Table:
    """The rows that meet every `--where` condition, in order."""
    if not job.where:
        return table
    masks = [
        conditions.mask_of(condition, values(job, table, condition.column), job.spelling)
        for condition in job.where
    ]
    mask = functools.reduce(pc.and_, masks)
    return strcol.filter(table, mask, **job.route)


def with_keys(job: Job, table: pa.Table, *, whole: bool = False) -> pa.Table:
    """Add the columns of `job.by` that are derived, and drop those that only `--where` needed.

    Keys have the same type in every table, and compare between tables. If `table` is the
    `whole` input, they need not, and may be of a type that sorts faster.
    """
    derived = {
        name: _derive(job, table, key, whole=whole)
        for name, key in zip(job.by, job.keys, strict=True)
        if job.derives(key)
    }
    kept = {*job.columns, *job.by}
    table = table.select([name for name in table.schema.names if name in kept])
    for name, column in derived.items():
        table = table.append_column(name, column)
    return table


def values(job: Job, table: pa.Table, name: str) -> pa.ChunkedArray:
    """What the cells of a column mean: no CSV quotes, and null for each `--null-value`."""
    column = table.column(name)
    if job.as_typed and job.output.dialect.quotes:
        column = text.unquote(column)
    if job.spelling.null_values and keys.holds_strings(column.type):
        column = text.plain(column)
        markers = text.array_of(job.spelling.null_values, column.type)
        column = text.null_where(pc.is_in(column, markers), column)
    return column


def _derive(job: Job, table: pa.Table, key: SortKey, *, whole: bool) -> pa.ChunkedArray:
    column = values(job, table, key.column)
    if key.numeric:
        column = text.plain(column)
        column = column if buffers.is_text(column.type) else column.cast(pa.large_string())
        keys_of = numbers.narrowest_keys if whole else numbers.exact_keys
        return keys_of(column, key.column, job.spelling)
    return column if key.collation == "bytes" else collate(text.plain(column), key.collation)
