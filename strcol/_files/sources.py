"""Find the files that a command names, and learn what each one holds."""

from __future__ import annotations

import contextlib
import dataclasses
import fnmatch
import glob
import itertools
import os
import re
import shutil
import sys
import tempfile
import urllib.parse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from strcol._files import csv, ipc, parquet, reading
from strcol._files.metadata import lake_tables
from strcol._files.model import CODECS, Dialect, Format, JobError, Source, note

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
# Taken for CSV, these would be blamed on their encoding, or misread.
_FOREIGN = {
    **dict.fromkeys((".xz", ".lz4", ".zip", ".7z", ".tar", ".tgz"), "unpack it"),
    **dict.fromkeys(
        (".xls", ".xlsx", ".ods", ".json", ".jsonl", ".ndjson", ".orc", ".avro"),
        "convert it to CSV or Parquet",
    ),
}
MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")
_MAGIC: dict[bytes, Format] = {b"PAR1": "parquet", b"ARRO": "arrow", b"\xff\xff\xff\xff": "arrow"}
_FEATHER_V1_MAGIC = b"FEA1"
_CODEC_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<zstd>\(\xb5/\xfd|P\*M\x18)|(?P<bz2>BZh[1-9](1AY&SY|\x17rE8P))"
)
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
            source = dataclasses.replace(_describe(file, str(file), dialect), is_named=False)
            yield _with_partition(source, file.relative_to(path))
    elif path.exists():
        yield _describe(path, argument, dialect)
    elif matches := glob.glob(argument, recursive=True):  # noqa: PTH207 (it may be absolute)
        found = sorted({Path(match) for match in matches}, key=_natural)
        # A pattern that ends in ** names both a folder and the files in it.
        if Path(argument).name == "**":
            found = [match for match in found if not match.is_dir()] or found
        for match in [match for match in found if match.name not in MARKERS] or found:
            for source in find(str(match), dialect, tmp_dir, cleanup):
                yield dataclasses.replace(source, is_named=False)
    else:
        raise JobError(f"{argument}: no such file or folder")


def would_find(argument: str, file: Path) -> bool:
    """Whether the folder or the glob `argument` will pick up `file`, once that exists."""
    given = Path(argument)
    if given.is_dir():
        return _is_data_below(given.resolve(), file)
    if given.exists():
        return False
    fixed = list(itertools.takewhile(lambda part: glob.escape(part) == part, given.parts))
    root, pattern = Path(*fixed).resolve(), given.parts[len(fixed) :]
    return any(
        path.is_relative_to(root)
        and _matches(path.relative_to(root).parts, pattern)
        and (path == file or _is_data_below(path, file))
        for path in (file, *file.parents)
    )


def _is_data_below(folder: Path, file: Path) -> bool:
    is_visible = file.is_relative_to(folder) and not any(
        map(is_hidden, file.relative_to(folder).parts)
    )
    return is_visible and suffix_of(file) in FORMATS


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    if not pattern:
        return not parts
    if pattern[0] == "**":
        return any(_matches(parts[skip:], pattern[1:]) for skip in range(len(parts) + 1))
    return (
        bool(parts) and fnmatch.fnmatch(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])
    )


def suffix_of(path: Path) -> str:
    """The suffix that tells the format, which may stand before a codec's."""
    name = Path(path.name.lower())
    return Path(name.stem).suffix if name.suffix in CODECS else name.suffix


def is_hidden(name: str) -> bool:
    """Whether a dataset's readers pass over this name, as they do over `_SUCCESS`."""
    return name.startswith((".", "_"))


def _files_in(folder: Path) -> list[Path]:
    visible = sorted(_walk(folder, ()), key=_natural)
    files = [path for path in visible if suffix_of(path) in FORMATS]
    # Beside data files, a .txt is a note. Alone, it is the data.
    files = [path for path in files if suffix_of(path) != ".txt"] or files
    if not files:
        raise JobError(
            f"{folder} holds no file that ends in {', '.join(FORMATS)}; "
            f"name other files with a glob, such as '{folder}/*'"
        )
    others = set(visible).difference(files)
    if passed := sorted(path for path in others if not path.name.upper().startswith("README")):
        note(
            f"passed over {len(passed)} file(s) in {folder}, such as {passed[0].name}, for their "
            "suffix; to read one, give it as an input"
        )
    return files


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Unlike `rglob`, follow links, and fail on a folder that cannot be listed."""
    if folder.resolve() in above:
        return
    lake_tables.refuse(folder)
    for path in folder.iterdir():
        if is_hidden(path.name):
            continue
        if path.is_dir():
            yield from _walk(path, (*above, folder.resolve()))
        else:
            yield path


def note_lost_partitions(inputs: Sequence[Source]) -> None:
    """Files picked from folders such as `year=2024` lack the column that tells them apart."""
    root = os.path.commonpath([source.path.parent for source in inputs])
    for source in inputs:
        whole = _with_partition(source, source.path.relative_to(root))
        if lost := dict(whole.partition).keys() - dict(source.partition).keys():
            note(
                f"the folders called {min(lost)}=... do not become a column; for that, give "
                f"the folder above them, {root}, as the input"
            )
            return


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
            magic = file.read(10)
        format = FORMATS.get(suffix_of(path)) or _MAGIC.get(magic[:4])
        compression = getattr(_CODEC_MAGIC.match(magic), "lastgroup", None)
        if compression and format not in (None, "csv"):
            raise JobError(f"{label}: {compression} is supported only around text; unpack it first")
        if magic.startswith(_FEATHER_V1_MAGIC) and format == "arrow":
            raise JobError(f"{label}: Feather version 1 is not supported; save it as version 2")
        if format == "parquet":
            return parquet.describe(path, label)
        if format == "arrow" or (format is None and ipc.reading.is_arrow(path)):
            return ipc.describe(path, label)
        if way_out := _FOREIGN.get(suffix_of(path)):
            raise JobError(f"{label}: {suffix_of(path)} files are not supported; {way_out} first")
        if suffix_of(path) == ".tsv" and not dialect.delimiter:
            dialect = dataclasses.replace(dialect, delimiter="\t")
        return csv.describe(path, label, compression, dialect)


def _with_partition(source: Source, relative: Path) -> Source:
    """Folders called `year=2024` hold a column that the files in them leave out."""
    named = dict(part.split("=", 1) for part in relative.parent.parts if "=" in part)
    partition = tuple(
        (name, None if value == _NULL_PARTITION else urllib.parse.unquote(value))
        for name, value in named.items()
        if name not in source.schema.names
    )
    return dataclasses.replace(source, partition=partition)
