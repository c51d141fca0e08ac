"""What a job does to each table by itself. No step looks at another table's rows."""

import pyarrow as pa
import pyarrow.compute as pc

import strcol
from strcol._cli import conditions, dates, numbers, repeats
from strcol._cli.job import Condition, Job, Reading
from strcol._files import text
from strcol._interop.arrow import buffers, dictionaries, keys
from strcol._interop.arrow.collation import collate
from strcol._interop.arrow.take import take


def matching(job: Job, table: pa.Table) -> pa.Table:
    """The rows that meet every `--where` condition, without the columns that only those need."""
    if not job.where:
        return table
    kept = {*job.carried, *(key.column for key in job.keys + job.per)}
    names = [name for name in table.schema.names if name in kept]
    return strcol.filter(table.select(names), meets_all(job, table), **job.route)


def meets_all(job: Job, table: pa.Table) -> pa.ChunkedArray:
    """Text is parsed last, and only in the rows that are left, so other rows may hold anything."""
    first, *others = sorted(job.where, key=lambda it: it.is_parsed)
    meets = mask(job, table[first.column], first)
    for condition in others:
        column = table[condition.column]
        if not condition.is_parsed:
            meets = pc.and_(meets, mask(job, column, condition))
            continue
        left = buffers.contiguous(meets)
        found = mask(job, strcol.filter(column, left, **job.route), condition)
        meets = buffers.chunked(pc.replace_with_mask(left, left, buffers.contiguous(found)))
    return meets


def with_keys(job: Job, table: pa.Table, *, whole: bool = True) -> pa.Table:
    """Add the keys and groups that are derived, in a form that sorts by its bytes or its value.

    If `table` is the `whole` of what is compared, they may be of a type that sorts faster.
    """
    for name, key in {job.name_of(key): key for key in job.keys + job.per}.items():
        if job.derives(key):
            table = table.append_column(name, _key(job, table[key.column], key, whole=whole))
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


def is_plain(job: Job, key: Reading) -> bool:
    """Whether `key` compares between tables as it is stored. Categories and decimals do not."""
    kind = job.schema.field(key.column).type
    is_bare = buffers.is_flat(kind) or buffers.is_view(kind)
    return is_bare and not (job.derives(key) or pa.types.is_decimal(kind))


def values(
    job: Job, column: pa.ChunkedArray, reading: Reading
) -> tuple[pa.ChunkedArray, repeats.Places]:
    """As `repeats.once_each`, with null for each `--null-value`."""
    column, places = repeats.once_each(column)
    if not (job.spelling.null_values and keys.holds_strings(column.type)):
        return column, places
    cells = spelled = keys.plain(column)
    markers = job.spelling.null_values
    if reading.is_parsed:  # Padding counts for no more than it does around a number or a date.
        cells = pc.utf8_trim_whitespace(text.parsable(spelled))
        markers = tuple(map(str.strip, markers))
    is_marker = pc.is_in(cells, text.array_of(markers, cells.type))
    if not pa.types.is_dictionary(column.type):
        return text.null_where(is_marker, spelled), places
    coded = column.chunk(0)  # Categories stay categories, since they may declare an order.
    codes = text.null_where(buffers.contiguous(is_marker), coded.indices)
    return buffers.chunked(dictionaries.encoded(coded.type, codes, coded.dictionary)), places


def mask(job: Job, column: pa.ChunkedArray, condition: Condition) -> pa.ChunkedArray:
    column, places = values(job, column, condition)
    meets = conditions.mask_of(condition, column, job.spelling)
    return meets if places is None else take(meets, places)


def _key(job: Job, column: pa.ChunkedArray, key: Reading, *, whole: bool) -> pa.ChunkedArray:
    column, places = values(job, column, key)
    derived = _derive(job, column, key, whole=whole)
    if places is None:
        return derived
    if whole and buffers.has_offsets(derived.type):  # Or a long key is copied for each row.
        ranks = strcol.rank(derived, method="dense", **job.route)
        derived = text.null_where(derived.is_null(), ranks)
    return take(derived, places)


def _derive(job: Job, column: pa.ChunkedArray, key: Reading, *, whole: bool) -> pa.ChunkedArray:
    if not key.is_parsed:
        return collate(keys.plain(column), key.collation) if key.manner else column
    column = text.parsable(column)
    if key.date_format:
        return dates.keys(column, key.column, key.date_format)
    keys_of = numbers.narrowest_keys if whole else numbers.exact_keys
    return keys_of(column, key.column, job.spelling)
