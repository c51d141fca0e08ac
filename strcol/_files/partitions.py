"""Folders called `year=2024`, which hold a column for the files in them."""

import contextlib
import dataclasses
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from strcol._files import reading, text
from strcol._files.model import FileJob, Loss, Output, Source, note

_NULL = "__HIVE_DEFAULT_PARTITION__"


def added(source: Source, root: Path, path: Path) -> Source:
    """Give `source` the folders between `root` and `path`."""
    pairs = (part.split("=", 1) for part in path.parts[len(root.parts) : -1] if "=" in part)
    named = {unquote(name): None if value == _NULL else unquote(value) for name, value in pairs}
    return dataclasses.replace(source, folders=tuple(named.items())) if named else source


def note_lost(inputs: Sequence[Source]) -> None:
    """Files that are picked from such folders lack the column that tells them apart."""
    root = Path(os.path.commonpath([source.path.parent for source in inputs]))
    for source in inputs:
        whole = added(source, root, source.path)
        if lost := dict(whole.partition).keys() - dict(source.partition).keys():
            note(
                f"the folders called {min(lost)}=... do not become a column; for that, give "
                f"the folder above them, {root}, as the input"
            )
            return


def overruled(job: FileJob) -> Iterator[Loss]:
    """A stored column wins over a folder. They mostly agree, as where Polars wrote both."""
    inputs, output = job.inputs, job.output
    named = {name for source in inputs for name, _ in source.folders}
    for name in sorted(named & {*job.schema.names, *job.columns}):
        holders = (it for it in inputs if name in dict(it.folders) and name in it.schema.names)
        pieces = ((it, piece) for it in holders for piece in _stored(it, name, output))
        for source, piece in itertools.islice(pieces, None if output.replaces_input else 1):
            if not _is_only(dict(source.folders)[name], piece):
                yield Loss(
                    f"column {name!r} of {source.label} differs from its folder's name; the "
                    "column is used, and the name is not kept",
                    is_grave=True,
                )
                break


def _stored(source: Source, name: str, output: Output) -> Iterator[pa.ChunkedArray]:
    schema = pa.schema([source.schema.field(name)])
    job = FileJob(inputs=(source,), output=output, schema=schema, columns=(name,))
    return (table[name] for table in reading.Stream(job, 1 << 20, note=lambda _: None))


def _is_only(value: str | None, column: pa.ChunkedArray) -> bool:
    """Writers spell a value in several ways, so both sides take the column's type first."""
    if value is None:
        return column.null_count == len(column)
    with contextlib.suppress(pa.ArrowException):
        found = pc.unique(text.plain(column))
        named = text.array_of([value])
        if pa.types.is_time(found.type):  # Arrow reads a time of day only after a date.
            named = text.array_of([f"1970-01-01 {value}"]).cast(pa.timestamp("ns"))
        # As text, NaN equals NaN.
        return found.cast(pa.string()).equals(named.cast(found.type).cast(pa.string()))
    return False
