"""Point out text that is being compared as text, though it looks like numbers."""

from __future__ import annotations

import warnings

import pyarrow as pa
import pyarrow.compute as pc

from strcol._etl import numbers, steps, text
from strcol._etl.conditions import RANGES
from strcol._etl.job import Condition, Job, Note, SortKey
from strcol._interop.arrow import buffers

# The first size settles most columns at no cost; the second keeps the hint from misfiring.
_SAMPLE_ROWS = (100, 100_000)


def numbers_as_text(job: Job, table: pa.Table) -> None:
    """Warn about keys and ranges, judging by `table`, which is the top of the input."""
    readings: list[SortKey | Condition] = [*job.keys]
    readings += [test for test in job.where if test.operator in RANGES]
    for reading in readings:
        if reading.numeric or "natural" in reading.collation:
            continue
        if all(_looks_numeric(job, table[:rows], reading.column) for rows in _SAMPLE_ROWS):
            warnings.warn(
                f"column {reading.column!r} looks numeric, but is compared as text, so 10 comes "
                f"before 9; write {reading.column}:num to compare numbers",
                Note,
                stacklevel=1,
            )


def _looks_numeric(job: Job, table: pa.Table, name: str) -> bool:
    column = text.plain(steps.values(job, table, name))
    if not buffers.is_text(column.type) or column.null_count == len(column):
        return False
    # Either mark may be the decimal one; :num itself says which flag it then needs.
    return numbers.looks_numeric(pc.replace_substring(pc.utf8_trim_whitespace(column), ",", "."))
