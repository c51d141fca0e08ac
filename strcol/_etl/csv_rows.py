"""Cut a CSV file into blocks of whole rows, with sound quoting, for pyarrow to parse.

Left to cut blocks itself, pyarrow drops the LF of a quoted CRLF that straddles two of them, and
lets a quote that is never closed swallow the rows after it. It does both in silence.
"""

from __future__ import annotations

import contextlib
import functools
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

import pyarrow as pa

from strcol._etl.job import Dialect, JobError

MAX_ROW_CHARACTERS = 1 << 25
BLOCK_CHARACTERS = 1 << 22
BYTE_ORDER_MARK = "\ufeff"


class Block(NamedTuple):
    text: str
    first_line: int

    def line_at(self, position: int) -> int:
        """The number, in the file, of the line that holds a character of this block."""
        breaks = self.text.count("\n", 0, position) or self.text.count("\r", 0, position)
        return self.first_line + breaks


@contextlib.contextmanager
def open_text(path: Path, label: str, compression: str | None, encoding: str) -> Iterator[TextIO]:
    stream = pa.input_stream(path, compression=compression)
    try:
        with io.TextIOWrapper(stream, encoding, newline="") as file:
            yield file
    except UnicodeError:
        raise JobError(
            f"{label} is not {encoding} text; name its encoding, as in --encoding cp1252 "
            "or --encoding utf-16"
        ) from None


def blocks(file: TextIO, label: str, dialect: Dialect, size: int) -> Iterator[Block]:
    """Yield the rows after `dialect.skip_rows`, header first, about `size` characters at a time."""
    for _ in range(dialect.skip_rows):
        if not file.readline(MAX_ROW_CHARACTERS):
            return
    line = dialect.skip_rows + 1
    pending = file.read(1).removeprefix(BYTE_ORDER_MARK)
    at_end = False
    while not at_end:
        # Doubling keeps the work on one long row linear.
        wanted = min(max(size, len(pending)), MAX_ROW_CHARACTERS + 2 - len(pending))
        more = file.read(wanted)
        pending += more
        at_end = len(more) < wanted
        if at_end and pending and pending[-1] not in "\r\n":
            pending += "\n"
        # A last CR may be half of a CRLF.
        stop = len(pending) - (not at_end and pending.endswith("\r"))
        cut = _end_of_rows(pending, stop, dialect)
        block = Block(pending, line)
        _check_unfinished_row(block, cut, label, dialect, at_end=at_end)
        if cut:
            yield Block(pending[:cut], line)
        line, pending = block.line_at(cut), pending[cut:]


@functools.cache
def row_pattern(dialect: Dialect) -> re.Pattern[str]:
    """Matches one row and its line end."""
    return re.compile(rf"{_cells(dialect)}(?:\r\n?|\n)")


def split_row(row: str, dialect: Dialect) -> list[str]:
    """The cells of one row, as typed."""
    delimiter = re.escape(dialect.delimiter)
    quoted = r'"(?:[^"]|"")*+"|' if dialect.quotes else ""
    cell = rf"({quoted}[^{delimiter}]*){delimiter}"
    return re.findall(cell, row.rstrip("\r\n") + dialect.delimiter)


def _cells(dialect: Dialect) -> str:
    """A pattern for a row's cells. A quote counts only at the start of one, so 5" is plain text."""
    if not dialect.quotes:
        return r"[^\r\n]*+"
    edge = rf"{re.escape(dialect.delimiter)}\r\n"
    quoted = rf'(?<![^{edge}])"[^"]*+(?:""[^"]*+)*+"(?![^{edge}])'
    return rf'[^"\r\n]*+(?:(?:{quoted}|(?<=[^{edge}])")[^"\r\n]*+)*+'


def _end_of_rows(text: str, stop: int, dialect: Dialect) -> int:
    if not dialect.quotes or '"' not in text:
        return max(text.rfind("\n", 0, stop), text.rfind("\r", 0, stop)) + 1
    return _match_end(rf"(?:{row_pattern(dialect).pattern})*+", text, 0, stop)


def _match_end(pattern: str, text: str, start: int, stop: int) -> int:
    match = re.compile(pattern).match(text, start, stop)
    return match.end() if match else start


def _check_unfinished_row(
    block: Block, start: int, label: str, dialect: Dialect, *, at_end: bool
) -> None:
    """Raise unless the text from `start` on can still become a row."""
    text = block.text
    stuck = _match_end(_cells(dialect), text, start, len(text))
    fault = None
    if text.startswith('"', stuck):
        if _match_end(r'"(?:[^"]++|"")*+"', text, stuck, len(text)) > stuck:
            fault = "a quoted cell goes on after its closing quote"
        elif at_end:
            fault = "a quote is never closed"
    if fault:
        raise JobError(
            f"{label}, line {block.line_at(stuck)}: {fault}; mend the row, check --delimiter, "
            "or give --no-quotes if quotes are ordinary characters in this file"
        )
    if len(text) - start >= MAX_ROW_CHARACTERS + 2:
        raise JobError(
            f"{label}, line {block.line_at(start)}: the row passes the limit of "
            f"{MAX_ROW_CHARACTERS:,} characters; look for a quote that is never closed, "
            "or keep values this large in Parquet"
        )
