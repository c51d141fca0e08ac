"""Fit the modifiers of a key or a condition to the type of its column."""

import dataclasses
import datetime
import re
from typing import Any, TypeVar

import pyarrow as pa

from strcol._cli import dates
from strcol._cli.job import HALF_OPEN, Condition, Job, SortKey
from strcol._files.model import JobError, note
from strcol._interop.arrow import buffers, extensions, keys

Reading = TypeVar("Reading", SortKey, Condition)


def fit(reading: Reading, schema: pa.Schema) -> Reading:
    """Check that a modifier suits its column. Numbers and dates stored as such need none."""
    stored = schema.field(reading.column).type
    if isinstance(stored, pa.UuidType) and reading.collation != "bytes":
        if reading.collation != "casefold":
            raise JobError(f"column {reading.column!r} holds UUIDs, not text; drop the modifier")
        return dataclasses.replace(reading, collation="bytes")  # Their bytes have no case.
    kind = keys.plain(pa.chunked_array([], stored)).type
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    overrides_order = reading.numeric and is_number and getattr(stored, "ordered", False)
    if buffers.has_offsets(kind) or overrides_order:
        _note_if_midnight(reading)
        return reading
    is_prefix = isinstance(reading, Condition) and reading.operator == "^="
    is_misdated = reading.date_format and not pa.types.is_temporal(kind)
    if (reading.collation != "bytes" or is_prefix or is_misdated) and not pa.types.is_null(kind):
        raise JobError(
            f"column {reading.column!r} holds {kind}, but :casefold, :natural, :locale, :date "
            "and ^= are for text; leave that out to compare its values"
        )
    if (format := reading.date_format) and pa.types.is_temporal(kind):
        _note_if_coarser(reading, format, kind)
    plain: dict[str, Any] = {"numeric": False, "date_format": None, "collation": "bytes"}
    if isinstance(reading, Condition) and reading.date_format:
        plain["values"] = tuple(_in_iso(it, reading.date_format, kind) for it in reading.values)
    return dataclasses.replace(reading, **plain)


def _in_iso(value: str, format: str, kind: pa.DataType) -> str:
    bound, nanoseconds = dates.bound(value, format)
    if value.endswith("Z") and getattr(kind, "tz", None):  # To `strptime` it may be a mere letter.
        bound = bound.replace(tzinfo=datetime.UTC)
    moment = bound.time() if pa.types.is_time(kind) else bound
    spelled = moment.isoformat(timespec="microseconds")
    spelled = re.sub(r"\.\d{6}", rf"\g<0>{nanoseconds:03}", spelled, count=1)
    return spelled.replace(".000000000", "").removesuffix("T00:00:00")


def check_bytes(job: Job) -> None:
    """Some types arrive as bytes that are neither their text nor, at times, in their order."""
    for reading in (*job.keys, *job.per, *job.where):
        kind = job.schema.field(reading.column).type
        leaves = (leaf for source in job.inputs for leaf in source.leaves_of([reading.column]))
        is_interval = any(leaf.logical.get("Type") == "Interval" for leaf in leaves)
        name = "interval" if is_interval else extensions.unreadable_name(kind)
        is_ordered = job.sorts and reading in job.keys and name in ("interval", "bit")
        is_read = reading.manner or (isinstance(reading, Condition) and reading.values)
        if is_ordered or (is_read and name):
            raise JobError(
                f"column {reading.column!r} holds the type {name} as bytes, which show only "
                "whether two rows are equal; convert it where it was written, as to a number"
            )


def _note_if_midnight(test: Reading) -> None:
    if not isinstance(test, Condition) or test.operator in HALF_OPEN:
        return
    if dates.has_clock(test.date_format or "") and any(map(dates.ISO_DAY.fullmatch, test.values)):
        note("a day alone in --where is its midnight; for all of it, give its ends with >= and <")


def _note_if_coarser(reading: Reading, format: str, kind: pa.DataType) -> None:
    held = f"column {reading.column!r} holds {kind}"
    if isinstance(reading, Condition):
        is_time = pa.types.is_time(kind)
        if reading.values and not (dates.is_time_of_day if is_time else dates.has_year)(format):
            way_out = "give a time of day alone" if is_time else "give a year and a day"
            raise JobError(f"{held}, which is compared whole; {way_out}")
        if reading.operator in HALF_OPEN or not reading.values:
            return
    if not dates.spells_all_of(kind, format):
        note(f"{held}, which is compared whole: :date={format} does not round it")
