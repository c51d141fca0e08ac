"""Folders called `year=2024`, which hold a column for the files in them."""

import contextlib
import dataclasses
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from strcol._files import reading, text
from strcol._files.model import FileJob, Loss, Output, Source, note
from strcol._interop.arrow import buffers

_NULL = "__HIVE_DEFAULT_PARTITION__"
_NULL_WORDS = ("na", "<na>", "nan", "nat", "none", "null")
_SPACE = re.compile("[_+]")


def added(source: Source, root: Path, path: Path) -> Source:
    """Give `source` the folders between `root` and `path`."""
    pairs = (part.split("=", 1) for part in path.parts[len(root.parts) : -1] if "=" in part)
    named = {_text(name): None if value == _NULL else _text(value) for name, value in pairs}
    if not named:
        return source
    stored = {*source.schema.names, *source.overruled}
    return dataclasses.replace(
        source,
        partition=tuple(pair for pair in named.items() if pair[0] not in stored),
        overruled={name: value or "" for name, value in named.items() if name in stored},
    )


def note_lost(inputs: Sequence[Source]) -> None:
    """Files that are picked from such folders lack the column that tells them apart."""
    paths = [Path(os.path.normpath(source.path)) for source in inputs]
    root = Path(os.path.commonpath([path.parent for path in paths]))
    for source, path in zip(inputs, paths, strict=True):
        if lost := _unread(source, added(source, root, path)):
            note(_advice(min(lost), root))
            return


def losses(job: FileJob) -> Iterator[Loss]:
    inputs = job.inputs
    if job.output.replaces_input and (root := job.output.path):
        inputs = tuple(_within(source, root) for source in job.inputs)
        for lost in map(_unread, job.inputs, inputs):
            if lost and not job.picks_columns:
                yield Loss(_advice(min(lost), root), is_grave=True)
    named = {name for source in inputs for name in source.overruled}
    for name in sorted(named & {*job.schema.names, *job.columns}):
        yield from itertools.islice(_overruled(inputs, name, job.output), 1)


def _within(source: Source, replaced: Path) -> Source:
    """With the folders that go when `replaced` does, however the file was named."""
    path = source.path.resolve()
    return added(source, replaced, path) if path.is_relative_to(replaced) else source


def _text(escaped: str) -> str:
    return unquote(escaped, errors="backslashreplace")


def _unread(source: Source, whole: Source) -> set[str]:
    return dict(whole.partition).keys() - dict(source.partition).keys()


def _advice(name: str, root: Path) -> str:
    return (
        f"the folders called {name}=... do not become a column; for that, give the folder above "
        f"them, {root}, as the input"
    )


def _overruled(inputs: Sequence[Source], name: str, output: Output) -> Iterator[Loss]:
    """A stored column mostly agrees with its folder, as where Polars wrote both."""
    holders = (source for source in inputs if source.overruled.get(name))
    pieces = ((it, piece) for it in holders for piece in _stored(it, name, output))
    for source, piece in itertools.islice(pieces, None if output.replaces_input else 1):
        if not _may_spell(source.overruled[name], piece):
            yield Loss(
                f"column {name!r} of {source.label} differs from its folder's name; the column is "
                "used, and the name is not kept",
                is_grave=True,
            )


def _stored(source: Source, name: str, output: Output) -> Iterator[pa.ChunkedArray]:
    """A column of nulls may have been set aside."""
    field = source.schema.field(name) if name in source.schema.names else pa.field(name, pa.null())
    job = FileJob(inputs=(source,), output=output, schema=pa.schema([field]), columns=(name,))
    return (text.plain(it[name]) for it in reading.Stream(job, 1 << 20, note=lambda _: None))


def _may_spell(name: str, column: pa.ChunkedArray) -> bool:
    """Writers have no one spelling for bytes and lists, so those are taken on trust."""
    kind = column.type
    if kind.num_fields or (buffers.is_string(kind) and not buffers.is_text(kind)):
        return True
    if column.null_count:
        return column.null_count == len(column) and name.casefold() in _NULL_WORDS
    if kind == pa.float32():  # The name may have the digits of a double.
        with contextlib.suppress(pa.ArrowInvalid):
            name = text.array_of([name]).cast(kind).cast(pa.string())[0].as_py()
    ends = pc.min_max(column.cast(pa.large_string())).as_py().values()
    return all(_are_alike(name, end) for end in ends)


def _are_alike(name: str, value: str) -> bool:
    if _SPACE.sub(" ", name).casefold() == _SPACE.sub(" ", value).casefold():
        return True
    try:
        return float(name) == float(value)
    except ValueError:  # A time has many spellings, and a folder may hold a day or a month of them.
        return name[0].isdigit() and value[:1].isdigit()
