"""Read the top of a CSV file: its separator, its line ends and the names of its columns."""

import codecs
import contextlib
import dataclasses
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from strcol._files import schemas
from strcol._files.csv import quoting, rows
from strcol._files.model import Dialect, JobError, Source, note

MAX_COLUMNS = 100_000

MARK = "\ufeff"
_DELIMITERS = ",;\t|"
_SAMPLE_CHARACTERS = 1 << 16
_TITLE_LINES = 100
_NEEDS_HEADER = "a CSV file needs at least a header"


def describe(path: Path, label: str, compression: str | None, asked: Dialect) -> Source:
    """Complete the dialect that was `asked` for, whose delimiter is empty if it is to be found."""
    source = _marked(Source(path, label, "csv", pa.schema([]), compression, dialect=asked))
    with _open(source) as file:
        titles = list(_first_lines(file, asked.skip_rows, rows.MAX_ROW_CHARACTERS))
        blanks, line = [], file.readline(_SAMPLE_CHARACTERS)
        while line and not line.strip(" \r\n"):
            blanks.append(line)
            line = file.readline(_SAMPLE_CHARACTERS)
        sample = line + file.read(_SAMPLE_CHARACTERS)
    if not sample and asked.has_header:
        if "".join(titles).strip():
            raise JobError(f"{label} is empty below --skip-rows {asked.skip_rows}; {_NEEDS_HEADER}")
        return dataclasses.replace(source, rows=0)
    if "\0" in line and (asked.has_header or "\0" in line[:2]):
        encoding = "utf-16-be" if line[0] == "\0" else "utf-16-le"
        raise JobError(
            f"{label} has NUL bytes in its header; give --encoding {encoding} if it is UTF-16 text"
        )

    delimiter = asked.delimiter or _find_delimiter(sample, label, quotes=asked.quotes)
    skipped = len(titles) + len(blanks)
    dialect = dataclasses.replace(source.dialect, delimiter=delimiter, skip_rows=skipped)
    start, gap = source.start + len("".join(titles).encode()), len("".join(blanks))
    source = dataclasses.replace(source, dialect=dialect, start=start + gap)
    block = next(rows.blocks(source, _SAMPLE_CHARACTERS), rows.Block(b"\n", 0))
    row = next(rows.row_pattern(dialect).finditer(block.data))[0].decode(errors="replace")
    if row.count(delimiter) >= MAX_COLUMNS:
        raise JobError(
            f"{label} passes the limit of {MAX_COLUMNS:,} columns; check its line ends, "
            "or give --delimiter"
        )
    header = names = rows.split_row(row, dialect)
    if not asked.has_header:
        header, names = [], _numbers(len(header))
    elif dialect.quotes:
        names = list(map(quoting.unquoted, header))
    schema, repeated = schemas.numbered(pa.schema([(name, pa.string()) for name in names]))
    line_end = row[len(row.rstrip("\r\n")) :]
    if line_end == "\r" and block.data.startswith(b"\r\n", len(row.encode())):
        line_end = "\r\n"  # Windows doubles the CR of a CRLF that is written as text.
    return dataclasses.replace(
        source,
        schema=schema,
        dialect=dataclasses.replace(dialect, line_end=line_end),
        header=tuple(header),
        repeated=repeated,
        rows=None if sample or blanks else 0,
        start=start + gap + len(row.encode()) if asked.has_header else start,
    )


def check_empty(inputs: Sequence[Source]) -> None:
    """Writers leave a file with no header for a day with no data, but so does a failed export."""
    empty = [source.label for source in inputs if source.format == "csv" and not source.schema]
    if empty and all(source.is_blank for source in inputs):
        raise JobError(f"{empty[0]} is empty; {_NEEDS_HEADER}")
    if empty:
        note(f"passed over {len(empty)} empty file(s), such as {empty[0]}")


def spellings(source: Source) -> list[str]:
    """How the header shows again among the rows, if files were joined with `cat`."""
    line = source.dialect.delimiter.join(source.header)
    return [line, MARK + line] if len(source.header) > 1 else []


def widened(empty: Source, name: str) -> Source | None:
    """With no header and no row, a file may as well have the column that a job names."""
    count = int(name) if re.fullmatch("[1-9][0-9]{0,4}", name) else 0
    if empty.format != "csv" or empty.dialect.has_header or count <= len(empty.schema):
        return None
    schema = pa.schema([(number, pa.string()) for number in _numbers(count)])
    return dataclasses.replace(empty, schema=schema)


def may_be_one_number(source: Source) -> bool:
    """Whether its first lines were split at commas, and hold only what numbers do."""
    if source.format != "csv" or source.dialect.delimiter != "," or len(source.schema) == 1:
        return False
    return bool(re.fullmatch(rb"[\d\s,.'+-]*", next(rows.blocks(source, _SAMPLE_CHARACTERS)).data))


def advice_on_missing(source: Source, name: str) -> str | None:
    """Say why the header may have been misread, given a column that it should have had."""
    if not source.dialect.has_header:
        return (
            "under --no-header, columns go by their numbers; if the input has a header, leave "
            "that out, or drop the header and any title with --skip-rows"
        )
    if name.isdecimal() and int(name) <= len(source.schema):
        return "give --no-header if the first line is a row, and columns go by number"
    cell = re.compile(rf'(^|[{_DELIMITERS}])"?{re.escape(name)}"?([{_DELIMITERS}\r\n]|$)')
    with _open(source) as file:
        for number, line in enumerate(_first_lines(file, _TITLE_LINES, _SAMPLE_CHARACTERS)):
            if name and number != source.dialect.skip_rows and cell.search(line):
                return f"line {number + 1} looks like the header, so give --skip-rows {number}"
    if len(source.schema) == 1:
        return "give --delimiter if the header holds several, or --skip-rows if it is a title"
    return None


def _first_lines(file: io.TextIOBase, count: int, longest: int) -> Iterator[str]:
    return itertools.islice(iter(lambda: file.readline(longest), ""), count)


def _numbers(count: int) -> list[str]:
    """What columns are called where there is no header."""
    return [str(number + 1) for number in range(count)]


def _marked(source: Source) -> Source:
    """Note a byte order mark, and the order that it shows, for the output to have the same."""
    encoding = source.dialect.encoding
    with pa.input_stream(source.path, compression=source.compression) as file:
        top = file.read(len(codecs.BOM_UTF32))
    is_wide = encoding in ("utf-16", "utf-32")
    for each in [f"{encoding}-le", f"{encoding}-be"] if is_wide else [encoding]:
        if (mark := MARK.encode(each, "ignore")) and top.startswith(mark):
            dialect = dataclasses.replace(source.dialect, encoding=each, byte_order_mark=MARK)
            return dataclasses.replace(source, dialect=dialect, start=len(MARK.encode()))
    if is_wide and top:
        raise JobError(
            f"{source.label} has no byte order mark; if it is {encoding} text, give --encoding "
            f"{encoding}-le or --encoding {encoding}-be"
        )
    return source


@contextlib.contextmanager
def _open(source: Source) -> Iterator[io.TextIOWrapper]:
    with rows.open_as_utf8(source) as file:
        yield io.TextIOWrapper(file, "utf-8-sig", newline="")


def _find_delimiter(sample: str, label: str, *, quotes: bool) -> str:
    """The one separator that the header has, or else the one that every row has as often."""
    if quotes and '"' in sample:
        sample = re.sub(rf'(?<![^{_DELIMITERS}\r\n])"(?:[^"]++|"")*+("|$)', "x", sample)
    header = re.split(r"[\r\n]", sample, maxsplit=1)[0]
    found = [mark for mark in _DELIMITERS if mark in header]
    lines = re.split(r"[\r\n]+", sample)[1:] if len(found) > 1 else []
    lines = [row for row in lines[:-1] or lines if row.strip()]  # The sample may end in mid-row.
    regular = [m for m in found if all(row.count(m) == header.count(m) for row in lines)]
    if len(regular) > 1:
        raise JobError(
            f"{label} could be separated by {' or by '.join(map(repr, regular))}; "
            "say which with --delimiter"
        )
    return max(regular or found, key=header.count, default=",")
