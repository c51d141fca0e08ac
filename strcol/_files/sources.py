"""Describe the files and pipes that a command names."""

import contextlib
import dataclasses
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from strcol._files import cleanup, listing, partitions, pipes, schemas
from strcol._files.formats import FORMATS, describe
from strcol._files.model import CODECS, Dialect, Source, note
from strcol._files.reading import blaming
from strcol._files.writing import is_device

_SUFFIXES = re.compile(f"({'|'.join(map(re.escape, [*FORMATS, *CODECS]))})+$", re.IGNORECASE)
# What is kept of each file lies between the buffers that read it, so glibc cannot reuse those.
_FILES_PER_RELEASE = 256
_COMPARED_BYTES = 1 << 16


def find(
    arguments: Sequence[str], dialect: Dialect, tmp_dir: Path | None, copies: contextlib.ExitStack
) -> Iterator[Source]:
    """The files behind each argument: a file, a folder, a glob, a pipe or `-`."""
    given = set(map(Path, arguments))
    found = ((it, *file) for it in arguments for file in listing.files_of(it, note, given))
    schema = pa.schema([])
    for number, (argument, path, folder) in enumerate(found, 1):
        if number % _FILES_PER_RELEASE == 0:
            pa.default_memory_pool().release_unused()
        label = "standard input" if argument == "-" else str(path)
        is_named = path == Path(argument)
        if argument == "-" or is_device(path):
            # Parquet is read from its end, and a header more than once.
            with pipes.Waiting(os.dup(0) if argument == "-" else path) as pipe:
                path = copies.enter_context(cleanup.scratch(tmp_dir)) / "input"
                with path.open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
        source = describe(path, label, dialect)
        schema = schemas.sharing(schema, source.schema)
        source = dataclasses.replace(source, schema=schema, is_named=is_named)
        yield partitions.added(source, folder, path) if folder else source


def note_repeats(inputs: Sequence[Source]) -> None:
    """A link, or two inputs that overlap, may lead to one file twice, or to a copy of it."""
    if pair := _first_pair(inputs, lambda it: ((stat := it.path.stat()).st_dev, stat.st_ino)):
        note(f"{pair[0]} is found again as {pair[1]}, so its rows come more than once")
        return
    side_by_side = _first_pair(inputs, lambda it: _SUFFIXES.sub("", str(it.path)))
    if pair := side_by_side or _first_pair(_namesakes_of_archives(inputs), _hash_of_top):
        note(f"{pair[0]} and {pair[1]} are both read; if one is a copy, its rows come twice")


def _namesakes_of_archives(inputs: Sequence[Source]) -> list[Source]:
    """Such as a.csv and old/a.csv.zst. Partitions share names too, so only their text can tell."""
    texts = [source for source in inputs if source.format == "csv"]
    names = {it.path.stem for it in texts if it.compression} & {it.path.name for it in texts}
    return [source for source in texts if names & {source.path.stem, source.path.name}]


def _hash_of_top(source: Source) -> int:
    with blaming(source.label), pa.input_stream(source.path, source.compression) as file:
        return hash(file.read(_COMPARED_BYTES))


def _first_pair(
    inputs: Sequence[Source], key: Callable[[Source], object]
) -> tuple[str, str] | None:
    """The labels of two inputs with one key, unless both were given by name."""
    seen: dict[object, Source] = {}
    for source in inputs:
        first = seen.setdefault(key(source), source)
        if first is not source and not (first.is_named and source.is_named):
            return first.label, source.label
    return None
