"""Folders called `year=2024`, which hold a column for the files in them."""

import dataclasses
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from strcol._files import reading, spellings
from strcol._files.model import FileJob, Loss, Output, Source, note
from strcol._interop.arrow import keys

_NULL = "__HIVE_DEFAULT_PARTITION__"
_NUMBER_OR_TIME = re.compile(r"-?[0-9][0-9.:TZ +-]*")


def added(source: Source, root: Path, path: Path) -> Source:
    """Give `source` the folders between `root` and `path`."""
    folders = (part.split("=", 1) for part in path.parts[len(root.parts) : -1] if "=" in part)
    pairs = [(_text(name), None if value == _NULL else _text(value)) for name, value in folders]
    if not (named := dict(pairs)):
        return source
    hidden = (_hidden_by_inner(name) for name, value in pairs if value != named[name])
    stored = {*source.schema.names, *source.overruled}
    return dataclasses.replace(
        source,
        partition=tuple(pair for pair in named.items() if pair[0] not in stored),
        overruled={name: value or "" for name, value in named.items() if name in stored},
        losses=(*source.losses, *hidden),
    )


def in_one_folder(inputs: Sequence[Source]) -> tuple[Path, list[Path]]:
    """The innermost folder that holds them all, and their paths as they start with it."""
    paths = [Path(os.path.normpath(source.path)) for source in inputs]
    return Path(os.path.commonpath([path.parent for path in paths])), paths


def note_lost(inputs: Sequence[Source]) -> None:
    """Files that are picked from such folders lack the column that tells them apart."""
    root, paths = in_one_folder(inputs)
    for source, path in zip(inputs, paths, strict=True):
        if lost := _unread(source, added(source, root, path)):
            note(_advice(min(lost), root))
            return


def advice_on_missing(source: Source, name: str) -> str | None:
    folders = (it for it in source.path.parents if it.name.startswith(f"{name}="))
    return next((_advice(name, folder.parent) for folder in folders), None)


def losses(job: FileJob) -> Iterator[Loss]:
    inputs = job.inputs
    if job.output.replaces_input and (root := job.output.path):
        pairs = [(source, whole) for source in job.inputs for whole in _within(source, root)]
        inputs = tuple(whole for _, whole in pairs)
        for source, whole in pairs:
            yield from whole.losses
            if (lost := _unread(source, whole)) and not job.picks_columns:
                yield Loss(_advice(min(lost), root), is_grave=True)
    named = {name for source in inputs for name in source.overruled}
    for name in sorted(named & {*job.schema.names, *job.columns}):
        yield from itertools.islice(_overruled(inputs, name, job.output), 1)


def written_as_text(job: FileJob) -> Iterator[Loss]:
    """Other readers guess a type for such names, which they do not for a stored column."""
    for name, value in (pair for source in job.inputs for pair in source.partition):
        if name in job.columns and _NUMBER_OR_TIME.fullmatch(value or ""):
            yield Loss(f"column {name!r} comes from folders' names, and is written as text")


def _within(source: Source, replaced: Path) -> list[Source]:
    """With the folders that go when `replaced` does, however the file was named.

    Each has only the losses that those folders show.
    """
    source = dataclasses.replace(source, losses=())
    return [added(source, replaced, place) for place in source.places_in(replaced)] or [source]


def _hidden_by_inner(name: str) -> Loss:
    what = f"a folder called {name}=... lies inside another, and only the inner name is kept"
    return Loss(what, is_grave=True, column=name)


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
        if not spellings.agree(source.overruled[name], piece):
            yield Loss(
                f"column {name!r} of {source.label} differs from its folder's name; the column is "
                "used, and the name is not kept",
                is_grave=True,
            )


def _stored(source: Source, name: str, output: Output) -> Iterator[pa.ChunkedArray]:
    """A column of nulls may have been set aside."""
    field = source.schema.field(name) if name in source.schema.names else pa.field(name, pa.null())
    job = FileJob(inputs=(source,), output=output, schema=pa.schema([field]), columns=(name,))
    return (keys.plain(it[name]) for it in reading.Stream(job, 1 << 20, note=lambda _: None))
