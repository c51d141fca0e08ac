"""Point out text that is being compared as text, though it looks like numbers or dates."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from strcol._cli import dates, numbers, steps
from strcol._cli.job import HALF_OPEN, RANGES, Condition, Job, Reading
from strcol._files import text
from strcol._files.model import note
from strcol._files.spellings import NULL_WORDS
from strcol._interop.arrow import buffers, keys

# What to say, if anything, of each key and condition that has met a value.
Verdicts: TypeAlias = dict[Reading, str | None]

# The first size settles most columns at no cost; the second keeps the hint from misfiring.
SAMPLE_ROWS = (100, 100_000)
_DATE_ROWS = 1000
_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!")
_MISSING = (*NULL_WORDS, *numbers.NANS, *_SPREADSHEET_ERRORS, "n/a", r"\n", "-", ".", "")
_ORNAMENT = r"\s?([$£¥€₹%]|USD|EUR|GBP|CHF)\s?|^[(\x{2212}]|[)-]$"  # U+2212 is a minus.
_POINT_MAY_GROUP = rf"^-?(\d{{1,3}}|{numbers.ONE_GROUP})$"
_UNSORTABLE_DATE = (
    r"^(\d\d?[ ./-]|[A-Za-z]{3,9}[ -]\d|\d:|\d\d:.*[AP]M$"
    r"|\d{4}[/-](\d[/-]|\d\d[/-](\d\b|\d\d \d:|.*[AP]M$)))"
)
_YEAR_LAST = (
    r"^\[?[0-3]?\d(([./-][0-3]?\d[./-]|[ /-][A-Za-z]{3}[ /-])(00|19|20)|/[0-3]?\d/)"
    r"\d\d($|[ ,:T])"
)
_MONTH = r"^(0?[1-9]|1[0-2])\.(19|20)\d\d$"
_OFFSET = r"^\d{4}-.*:\d\d[.\d]* ?(?P<offset>Z|[+-][\d:]+)$"
_DAYS = "%d.%m.%Y|%m/%d/%Y|%d/%m/%Y|%m-%d-%Y|%d-%m-%Y|%d-%b-%Y|%d %b %Y|%b %d, %Y|%Y/%m/%d"
_DAYS += "|%Y-%m-%d|%d %B %Y|%B %d, %Y|%d.%m.%y|%m/%d/%y|%d/%m/%y|%d-%b-%y"
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_TIMES += [" %H:%M:%S.%f", " %H:%M:%S.%f%z", " %H:%M:%S %z", "T%H:%M:%S.%f%z", "T%H:%M%z"]
_OTHER_FORMATS = "%b-%y|%b %Y|%B %Y|%m/%Y|%H:%M|%H:%M:%S|%I:%M %p|%I:%M:%S %p"
# Each writer picks one way to spell a whole number, a day, a time and a truth value.
_SPELLINGS = (
    (r"-?\d+", r"-?\d+\.0+"),
    (r"\d{4}-\d\d-\d\d.*", r"\d\d?[./]\d\d?[./]\d{4}.*"),
    (r"\d{4}-\d\d-\d\dT\d.*", r"\d{4}-\d\d-\d\d \d.*"),
    ("true|false", "True|False", "TRUE|FALSE"),
)
_DAY_OR_MOMENT = (dates.ISO_DAY.pattern, r"\d{4}-\d\d-\d\d[ T]\d.*")
_FRACTION = re.compile(r"-?\d+[.,]\d*[1-9]0*")


def on_top(job: Job, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Pass on the input's tables, and judge each key and condition by its first values."""
    given: Verdicts = {}
    for table in tables:
        give(judge(job, table, given), given)
        yield table


def judge(job: Job, table: pa.Table, known: Verdicts) -> Verdicts:
    """On what is not `known`. A column may have no value yet, as before it was added."""
    verdicts: Verdicts = {}
    named = dict(job.inputs[0].partition)  # `pruning` judges conditions by all the folders' names.
    tests = (it for it in job.where if it.column not in named)
    for reading in (*(job.keys if job.sorts else ()), *tests):
        if reading not in known and (column := table[reading.column]).null_count < len(column):
            first = int(buffers.valid_flags_across(column).argmax())
            verdicts[reading] = advice_on(job, column[first:], reading)
    return verdicts


def give(verdicts: Verdicts, given: Verdicts) -> None:
    """Call in input order, since only the first on each counts. It joins those `given`."""
    for reading, advice in verdicts.items():
        if advice and reading not in given:
            note(advice)
        given.setdefault(reading, advice)


def advice_on(job: Job, column: pa.ChunkedArray, reading: Reading) -> str | None:
    name, advice = reading.column, None
    if reading.is_parsed or "natural" in reading.collation:
        return None
    is_ordering = not isinstance(reading, Condition) or reading.operator in RANGES
    if is_ordering and (reading.manner or not keys.declares_order(column.type)):
        for cells in _samples(job, column, reading):
            if not (advice := _on_order(pc.utf8_trim_whitespace(cells), name)):
                break
    if not (advice or reading.manner) and isinstance(reading, Condition):
        odd = next(filter(len, _misspelled(_samples(job, column, reading), reading)), None)
        if odd:
            advice = f"has cells like {odd[0].as_py()[:60]!r}, and --where compares their spelling"
    return advice and f"column {name!r} {advice}"


def _samples(job: Job, column: pa.ChunkedArray, reading: Reading) -> Iterator[pa.ChunkedArray]:
    """Text from the top, without nulls and the words that often stand for them."""
    for rows in SAMPLE_ROWS if keys.holds_strings(column.type) else ():
        cells = keys.plain(steps.values(job, column[:rows], reading)[0])
        if buffers.is_text(cells.type):
            words = pc.ascii_lower(pc.utf8_trim_whitespace(cells))
            is_null = pc.is_in(words, text.array_of(_MISSING, cells.type))
            if len(cells := cells.filter(pc.and_not(cells.is_valid(), is_null))):
                yield cells


def _misspelled(samples: Iterator[pa.ChunkedArray], test: Condition) -> Iterator[pa.ChunkedArray]:
    """Cells that are of the values' kind, and written in a way that none of them is."""
    if test.operator == "^=" or not (test.values and (top := next(samples, None))):
        return
    for ways in _SPELLINGS if test.operator in HALF_OPEN else (*_SPELLINGS, _DAY_OR_MOMENT):
        others = [way for way in ways if not any(map(re.compile(way).fullmatch, test.values))]
        if 0 < len(others) < len(ways):
            yield top.filter(pc.match_substring_regex(top, f"^({'|'.join(others)})$"))
    if test.operator not in RANGES:
        *_, largest = top, *samples  # Each starts with the one before.
        yield _but_for_padding(largest, test.values)


def _but_for_padding(cells: pa.ChunkedArray, values: tuple[str, ...]) -> pa.ChunkedArray:
    """The cells that would be among the values without their spaces, or with other idle zeros."""
    stems = (value.rstrip("0") for value in filter(_FRACTION.fullmatch, values))
    alike = [*values, *(stem + "0" * count for stem in stems for count in range(4))]
    zero = "0" if all(value[:1].isdigit() for value in values) else ""
    bare = text.array_of([it.lstrip(zero) for it in alike], cells.type)
    is_alike = pc.is_in(pc.ascii_ltrim(pc.utf8_trim_whitespace(cells), zero), bare)
    return cells.filter(pc.and_not(is_alike, pc.is_in(cells, text.array_of(values, cells.type))))


def _on_order(column: pa.ChunkedArray, name: str) -> str | None:
    as_text = "looks numeric, but is compared as text, so 10 comes before 9"
    if pc.all(pc.match_substring_regex(column, _MONTH)).as_py():
        return f"is compared as text; write '{name}:date=%m.%Y' for months, or {name}:num"
    if numbers.looks_numeric_in_some_style(column):  # :num itself says which flag it needs.
        return f"{as_text}; write {name}:num to compare numbers{_on_points(column)}"
    if numbers.looks_numeric_in_some_style(pc.replace_substring_regex(column, _ORNAMENT, "")):
        return f"{as_text}; save it without its symbols, as in -1234.5, and write {name}:num"
    return _on_dates(column[:_DATE_ROWS], name)


def _on_points(column: pa.ChunkedArray) -> str:
    """If every point may group digits, :num would take it for a decimal one without a word."""
    pointed = column.filter(pc.match_substring(column, "."))
    if not (pointed and pc.all(pc.match_substring_regex(column, _POINT_MAY_GROUP)).as_py()):
        return ""
    return f", and --decimal-comma --thousands . if {pointed[0]} is a whole number"


def _on_dates(column: pa.ChunkedArray, name: str) -> str | None:
    as_text = "looks like dates, but is compared as text"
    offsets = pc.struct_field(pc.extract_regex(column, _OFFSET), 0)
    has_zones = pc.count_distinct(offsets).as_py() > 1
    # As text, 10:00:00.5Z comes before 10:00:00Z.
    in_utc = column.filter(pc.ends_with(offsets, "Z"))
    is_ragged = pc.count_distinct(pc.binary_length(in_utc)).as_py() > 1
    if has_zones or is_ragged or pc.any(pc.match_substring_regex(column, _UNSORTABLE_DATE)).as_py():
        formats = (day + time for time in _TIMES for day in _DAYS.split("|"))
        if format := dates.first_fitting(column, name, [*formats, *_OTHER_FORMATS.split("|")]):
            advice = f"{as_text}; write '{name}:date={format}'"
            day_first = re.sub("^%m(.)%d", r"%d\1%m", format)
            is_open = day_first != format and dates.first_fitting(column, name, [day_first])
            advice += f", or {name}:natural if they are versions" * (format == "%d.%m.%y")
            return f"{advice}, or {day_first} if the day comes first" if is_open else advice
    if pc.all(pc.match_substring_regex(column, _YEAR_LAST)).as_py():
        return f"{as_text}; give its format, as in {name}:date=%d.%m.%Y"
    return None
