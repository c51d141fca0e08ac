"""Find the files that a command names, and learn what each one holds."""

from __future__ import annotations

import contextlib
import dataclasses
import glob
import re
import shutil
import sys
import tempfile
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from strcol._etl import csv_header, parquet, reading
from strcol._etl.job import Dialect, Format, JobError, Source

FORMATS: dict[str, Format] = {
    ".parquet": "parquet",
    ".parq": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".arrows": "arrow",
    ".feather": "arrow",
    ".ipc": "arrow",
    ".csv": "csv",
    ".tsv": "csv",
    ".txt": "csv",
}
_MAGIC: dict[bytes, Format] = {b"PAR1": "parquet", b"ARRO": "arrow", b"\xff\xff\xff\xff": "arrow"}
_GZIP_MAGIC = b"\x1f\x8b"
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def find(
    argument: str, dialect: Dialect, tmp_dir: Path | None, cleanup: contextlib.ExitStack
) -> Iterator[Source]:
    """The files behind one argument: a file, a folder, a glob, a pipe or `-`."""
    path = Path(argument)
    if argument == "-":
        yield _describe(_spool(sys.stdin.buffer, tmp_dir, cleanup), "standard input", dialect)
    elif path.is_fifo() or path.is_char_device():
        with path.open("rb") as pipe:
            yield _describe(_spool(pipe, tmp_dir, cleanup), argument, dialect)
    elif path.is_dir():
        for file in _files_in(path):
            yield _with_partition(_describe(file, str(file), dialect), file.relative_to(path))
    elif path.exists():
        yield _describe(path, argument, dialect)
    elif matches := glob.glob(argument, recursive=True):  # noqa: PTH207 (it may be absolute)
        found = sorted(map(Path, matches), key=_natural)
        # A pattern such as ** names both a folder and the files in it.
        for match in [match for match in found if match.is_file()] or found:
            yield from find(str(match), dialect, tmp_dir, cleanup)
    else:
        raise JobError(f"{argument}: no such file or folder")


def suffix_of(path: Path) -> str:
    """The suffix that tells the format, which may stand before `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_hidden(name: str) -> bool:
    """Whether a dataset's readers pass over this name, as they do over `_SUCCESS`."""
    return name.startswith((".", "_"))


def _files_in(folder: Path) -> list[Path]:
    files = [
        path
        for path in folder.rglob("*")
        if suffix_of(path) in FORMATS
        and path.is_file()
        and not any(map(is_hidden, path.relative_to(folder).parts))
    ]
    # Beside data files, a .txt is a note. Alone, it is the data.
    files = [path for path in files if suffix_of(path) != ".txt"] or files
    if not files:
        raise JobError(
            f"{folder} holds no file that ends in {', '.join(FORMATS)}; "
            f"name other files with a glob, such as '{folder}/*'"
        )
    return sorted(files, key=_natural)


def _natural(path: Path) -> tuple[list[str | int], str]:
    """Put part-2 before part-10: the order of the inputs decides the order of ties."""
    pieces = re.split(r"([0-9]+)", str(path))
    return [int(piece) if number % 2 else piece for number, piece in enumerate(pieces)], str(path)


def _spool(pipe: BinaryIO, tmp_dir: Path | None, cleanup: contextlib.ExitStack) -> Path:
    """Copy a pipe to a file, since Parquet is read from its end and a header more than once."""
    folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="strcol-", dir=tmp_dir))
    path = Path(folder, "input")
    with path.open("wb") as file:
        shutil.copyfileobj(pipe, file, 1 << 20)
    return path


def _describe(path: Path, label: str, dialect: Dialect) -> Source:
    path = path.absolute()
    with reading.blaming(label):
        with path.open("rb") as file:
            magic = file.read(4)
        format = FORMATS.get(suffix_of(path)) or _MAGIC.get(magic, "csv")
        if format == "parquet":
            return parquet.describe(path, label)
        if format == "arrow":
            with pa.memory_map(str(path)) as file:
                return Source(path, label, format, reading.open_arrow(file)[0])
        if suffix_of(path) == ".tsv" and not dialect.delimiter:
            dialect = dataclasses.replace(dialect, delimiter="\t")
        compression = "gzip" if magic.startswith(_GZIP_MAGIC) else None
        return csv_header.describe(path, label, compression, dialect)


def _with_partition(source: Source, relative: Path) -> Source:
    """Folders called `year=2024` hold a column that the files in them leave out."""
    named = dict(part.split("=", 1) for part in relative.parent.parts if "=" in part)
    partition = tuple(
        (name, None if value == _NULL_PARTITION else urllib.parse.unquote(value))
        for name, value in named.items()
        if name not in source.schema.names
    )
    return dataclasses.replace(source, partition=partition)
