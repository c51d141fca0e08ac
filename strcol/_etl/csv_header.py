"""Read the top of a CSV file: its separator, its line ends and the names of its columns."""

from __future__ import annotations

import dataclasses
import itertools
import re
from pathlib import Path

import pyarrow as pa

from strcol._etl import csv_rows, schemas, text
from strcol._etl.csv_rows import BYTE_ORDER_MARK
from strcol._etl.job import Dialect, JobError, Source

MAX_COLUMNS = 100_000

_DELIMITERS = ",;\t|"
_SAMPLE_CHARACTERS = 1 << 16
_TITLE_LINES = 100


def describe(path: Path, label: str, compression: str | None, asked: Dialect) -> Source:
    """Complete the dialect that was `asked` for, whose delimiter is empty if it is to be found."""
    encoding = _with_byte_order(path, label, compression, asked.encoding)
    asked = dataclasses.replace(asked, encoding=encoding)
    with csv_rows.open_text(path, label, compression, asked.encoding) as file:
        has_mark = file.read(1) == BYTE_ORDER_MARK
    with csv_rows.open_text(path, label, compression, asked.encoding) as file:
        skipped, line = 0, file.readline(_SAMPLE_CHARACTERS).removeprefix(BYTE_ORDER_MARK)
        while line and (skipped < asked.skip_rows or not line.strip(" \r\n")):
            skipped, line = skipped + 1, file.readline(_SAMPLE_CHARACTERS)
        sample = line + file.read(_SAMPLE_CHARACTERS)
    if not sample:
        below = f" below --skip-rows {asked.skip_rows}" if asked.skip_rows else ""
        raise JobError(f"{label} is empty{below}; a CSV file needs at least a header")
    if "\0" in line:
        raise JobError(
            f"{label} has NUL bytes in its header; give --encoding utf-16-le if it is UTF-16 text"
        )

    delimiter = asked.delimiter or _find_delimiter(sample, label, quotes=asked.quotes)
    dialect = dataclasses.replace(
        asked, delimiter=delimiter, skip_rows=skipped, byte_order_mark=has_mark
    )
    with csv_rows.open_text(path, label, compression, asked.encoding) as file:
        block = next(csv_rows.blocks(file, label, dialect, _SAMPLE_CHARACTERS))
    row = next(csv_rows.row_pattern(dialect).finditer(block.text))[0]
    if row.count(delimiter) >= MAX_COLUMNS:
        raise JobError(
            f"{label} passes the limit of {MAX_COLUMNS:,} columns; check its line ends, "
            "or give --delimiter"
        )
    header = csv_rows.split_row(row, dialect)
    names = text.unquote(text.array_of(header)).to_pylist() if dialect.quotes else header
    schema, repeated = schemas.numbered(pa.schema([(name, pa.string()) for name in names]))
    dialect = dataclasses.replace(dialect, line_end=row[len(row.rstrip("\r\n")) :])
    return Source(
        path,
        label,
        "csv",
        schema,
        compression,
        dialect=dialect,
        header=tuple(header),
        repeated=repeated,
    )


def _with_byte_order(path: Path, label: str, compression: str | None, encoding: str) -> str:
    """Python reads UTF-16 and UTF-32 in either byte order, but writes only the machine's."""
    if encoding not in ("utf-16", "utf-32"):
        return encoding
    mark = BYTE_ORDER_MARK.encode(f"{encoding}-be")
    with pa.input_stream(path, compression=compression) as file:
        start = file.read(len(mark))
    if start not in (b"", mark, mark[::-1]):
        raise JobError(
            f"{label} has no byte order mark; if it is {encoding} text, give --encoding "
            f"{encoding}-le or --encoding {encoding}-be"
        )
    return f"{encoding}-be" if start == mark else encoding


def advice_on_missing(source: Source, name: str) -> str | None:
    """Say why the header may have been misread, given a column that it should have had."""
    encoding = source.dialect.encoding
    cell = re.compile(
        rf'(^|[{_DELIMITERS}{BYTE_ORDER_MARK}])"?{re.escape(name)}"?([{_DELIMITERS}\r\n]|$)'
    )
    with csv_rows.open_text(source.path, source.label, source.compression, encoding) as file:
        lines = iter(lambda: file.readline(_SAMPLE_CHARACTERS), "")
        for number, line in enumerate(itertools.islice(lines, _TITLE_LINES)):
            if number != source.dialect.skip_rows and cell.search(line):
                return f"line {number + 1} looks like the header, so give --skip-rows {number}"
    if len(source.schema) == 1:
        return "give --delimiter if the header holds several, or --skip-rows if it is a title"
    return None


def looks_like_title(source: Source) -> bool:
    """Whether the header names too few columns for its rows, or stands apart from them."""
    encoding = source.dialect.encoding
    with csv_rows.open_text(source.path, source.label, source.compression, encoding) as file:
        lines = file.read(_SAMPLE_CHARACTERS).splitlines()[source.dialect.skip_rows + 1 :]
    if len(source.header) > 1:
        # Some files have an empty line after every row.
        stands_apart = [bool(line) for line in lines[:3]] == [False, True, True]
        is_padded = not any(source.header[max(1, len(source.header) // 2) :])
        return stands_apart or is_padded
    marks = _DELIMITERS.replace(source.dialect.delimiter, "")
    return any(2 * sum(mark in line for line in lines) > len(lines) for mark in marks)


def _find_delimiter(sample: str, label: str, *, quotes: bool) -> str:
    """The one separator that the header has, or else the one that every row has as often."""
    if quotes:
        sample = re.sub(rf'(?<![^{_DELIMITERS}\r\n])"(?:[^"]++|"")*+("|$)', "x", sample)
    header, *rows = re.split(r"[\r\n]+", sample)
    rows = [row for row in rows[:-1] or rows if row.strip()]  # The sample may end in mid-row.
    found = [mark for mark in _DELIMITERS if mark in header]
    regular = [m for m in found if all(row.count(m) == header.count(m) for row in rows)]
    if len(regular) > 1:
        raise JobError(
            f"{label} could be separated by {' or by '.join(map(repr, regular))}; "
            "say which with --delimiter"
        )
    return max(regular or found, key=header.count, default=",")
