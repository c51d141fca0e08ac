"""Point out text that is being compared as text, though it looks like numbers or dates."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from strcol._cli import dates, numbers, steps
from strcol._cli.job import RANGES, Job, Reading
from strcol._files.model import note
from strcol._interop.arrow import buffers, keys

# The first size settles most columns at no cost; the second keeps the hint from misfiring.
SAMPLE_ROWS = (100, 100_000)
_DATE_ROWS = 1000
_UNSORTABLE_DATE = (
    r"^(\d\d?[ ./-]|[A-Za-z]{3,9} \d|\d{4}[/-](\d[/-]|\d\d[/-](\d\b|\d\d \d:|.*[AP]M$)))"
)
_OFFSET = r"^\d{4}-.*:\d\d[.\d]* ?(?P<offset>Z|[+-][\d:]+)$"
_DAYS = "%d.%m.%Y|%m/%d/%Y|%d/%m/%Y|%d-%m-%Y|%d-%b-%Y|%d %b %Y|%b %d, %Y|%Y/%m/%d|%Y-%m-%d"
_DAYS += "|%d %B %Y|%B %d, %Y|%d.%m.%y|%m/%d/%y|%d/%m/%y|%d-%b-%y"
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_TIMES += [" %H:%M:%S.%f", " %H:%M:%S.%f%z", " %H:%M:%S %z", "T%H:%M:%S.%f%z", "T%H:%M%z"]


def on_top(job: Job, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Pass on the input's tables, and judge its keys and ranges by the first."""
    for number, table in enumerate(tables):
        if number == 0:
            _judge(job, table)
        yield table


def _judge(job: Job, table: pa.Table) -> None:
    readings: list[Reading] = [*job.keys] if job.sorts else []
    for reading in readings + [test for test in job.where if test.operator in RANGES]:
        if reading.numeric or reading.date_format or "natural" in reading.collation:
            continue
        name = reading.column
        if all(advice := _advice(job, table[:rows], name) for rows in SAMPLE_ROWS):
            note(f"column {name!r} looks {advice}")


def _advice(job: Job, table: pa.Table, name: str) -> str | None:
    column = keys.plain(steps.values(job, table[name])[0])
    if not buffers.is_text(column.type) or column.null_count == len(column):
        return None
    column = pc.utf8_trim_whitespace(column)
    # Either mark may be the decimal one; :num itself says which flag it then needs.
    if numbers.looks_numeric(pc.replace_substring(column, ",", ".")):
        return (
            f"numeric, but is compared as text, so 10 comes before 9; write {name}:num to compare "
            "numbers"
        )
    column = column[:_DATE_ROWS]
    offsets = pc.struct_field(pc.extract_regex(column, _OFFSET), 0)
    has_zones = pc.count_distinct(offsets).as_py() > 1
    if has_zones or pc.any(pc.match_substring_regex(column, _UNSORTABLE_DATE)).as_py():
        formats = (day + time for time in _TIMES for day in _DAYS.split("|"))
        if format := dates.first_fitting(column, name, formats):
            return f"like dates, but is compared as text; write '{name}:date={format}'"
    return None
