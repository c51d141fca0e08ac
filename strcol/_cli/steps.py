"""What a job does to each table by itself. No step looks at another table's rows."""

import functools

import pyarrow as pa
import pyarrow.compute as pc

import strcol
from strcol._cli import conditions, dates, numbers
from strcol._cli.job import Job, Reading
from strcol._files import text
from strcol._interop.arrow import keys
from strcol._interop.arrow.collation import collate


def matching(job: Job, table: pa.Table) -> pa.Table:
    """The rows that meet every `--where` condition, without the columns that only those need."""
    if not job.where:
        return table
    masks = [
        conditions.mask_of(condition, values(job, table, condition.column), job.spelling)
        for condition in job.where
    ]
    kept = {*job.carried, *(key.column for key in job.keys + job.per)}
    table = table.select([name for name in table.schema.names if name in kept])
    return strcol.filter(table, functools.reduce(pc.and_, masks), **job.route)


def with_keys(job: Job, table: pa.Table, *, whole: bool = True) -> pa.Table:
    """Add the keys and groups that are derived, in a form that sorts by its bytes or its value.

    If `table` is the `whole` of what is compared, they may be of a type that sorts faster.
    """
    for name, key in {job.name_of(key): key for key in job.keys + job.per}.items():
        if job.derives(key):
            table = table.append_column(name, _derive(job, table, key, whole=whole))
    return table


def thinned(job: Job, table: pa.Table) -> pa.Table:
    """The rows that `--unique` and `--limit` leave. Those that tie stay in input order."""
    if not job.unique and job.limit is None:
        return table
    rows = with_keys(job, table)
    if job.unique:
        rows = strcol.distinct(rows, job.by, **job.route)
    if job.limit is not None:
        rows = strcol.top_k(rows, job.limit, per=job.groups, **job.ordering)
    return rows.select(table.schema.names)


def values(job: Job, table: pa.Table, name: str) -> pa.ChunkedArray:
    """A column, with null for each `--null-value`."""
    column = table.column(name)
    if job.spelling.null_values and keys.holds_strings(column.type):
        column = text.plain(column)
        markers = text.array_of(job.spelling.null_values, column.type)
        column = text.null_where(pc.is_in(column, markers), column)
    return column


def _derive(job: Job, table: pa.Table, key: Reading, *, whole: bool) -> pa.ChunkedArray:
    column = values(job, table, key.column)
    if not (key.numeric or key.date_format):
        return collate(text.plain(column), key.collation) if key.manner else column
    column = text.parsable(column)
    if key.date_format:
        return dates.keys(column, key.column, key.date_format)
    keys_of = numbers.narrowest_keys if whole else numbers.exact_keys
    return keys_of(column, key.column, job.spelling)
