"""Point out text that is being compared as text, though it looks like numbers or dates."""

import pyarrow as pa
import pyarrow.compute as pc

from strcol._cli import numbers, steps
from strcol._cli.job import RANGES, Job, Reading
from strcol._files import text
from strcol._files.model import note
from strcol._interop.arrow import buffers

# The first size settles most columns at no cost; the second keeps the hint from misfiring.
_SAMPLE_ROWS = (100, 100_000)
_SORTABLE_DATE = r"\d{4}[./-]\d\d[./-]\d\d"
_DATES = {
    "%d.%m.%Y": r"\d\d?\.\d\d?\.\d{4}",
    "%m/%d/%Y": r"(0?[1-9]|1[0-2])/\d\d?/(\d\d){1,2}",
    "%d/%m/%Y": r"\d\d?/\d\d?/(\d\d){1,2}",
    "%d-%m-%Y": r"\d\d?-\d\d?-\d{4}",
    "%d-%b-%Y": r"\d\d?[ -](jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ -](\d\d){1,2}",
    "%b %d, %Y": r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* \d\d?,? \d{4}",
    "%Y/%m/%d": r"\d{4}[/-]\d\d?[/-]\d\d?",
}


def text_that_is_not(job: Job, table: pa.Table) -> None:
    """Warn about keys and ranges, judging by `table`, which is the top of the input."""
    readings: list[Reading] = [*job.keys] if job.sorts else []
    for reading in readings + [test for test in job.where if test.operator in RANGES]:
        if reading.numeric or reading.date_format or "natural" in reading.collation:
            continue
        name = reading.column
        if all(advice := _advice(job, table[:rows], name) for rows in _SAMPLE_ROWS):
            note(f"column {name!r} looks {advice}")


def _advice(job: Job, table: pa.Table, name: str) -> str | None:
    column = text.plain(steps.values(job, table, name))
    if not buffers.is_text(column.type) or column.null_count == len(column):
        return None
    column = pc.utf8_trim_whitespace(column)
    # Either mark may be the decimal one; :num itself says which flag it then needs.
    if numbers.looks_numeric(pc.replace_substring(column, ",", ".")):
        return (
            f"numeric, but is compared as text, so 10 comes before 9; write {name}:num to compare "
            "numbers"
        )

    def all_are(date: str) -> bool:
        return pc.all(pc.match_substring_regex(column, rf"(?i)^{date}($|[ T,]+\d)")).as_py()

    if (format := next((it for it in _DATES if all_are(_DATES[it])), None)) is None:
        return None
    advice = f"like dates, but is compared as text; give their format, as in '{name}:date={format}'"
    return None if all_are(_SORTABLE_DATE) else advice
