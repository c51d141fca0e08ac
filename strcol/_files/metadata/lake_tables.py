"""Delta, Iceberg and Hudi tables, whose rows are decided by a log that strcol does not read."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from strcol._files.model import JobError, Loss, Source

_WHY = "whose files can hold deleted rows and old versions of rows"


class _Kind(NamedTuple):
    name: str
    marker: str
    data_files: str = "*.parquet"


_KINDS = (
    _Kind("a Delta", "_delta_log", "part*.parquet"),  # Its log holds Parquet files too.
    _Kind("an Iceberg", "metadata/*.metadata.json*"),
    _Kind("a Hudi", ".hoodie"),
)


def refuse(folder: Path) -> None:
    if kind := _kind(folder):
        raise JobError(
            f"{folder} is {kind.name} table, {_WHY}; export it with a program that reads its log, "
            f"or give a glob, such as '{folder}/**/{kind.data_files}', to read the files as they "
            "are"
        )


def losses(inputs: Sequence[Source]) -> Iterator[Loss]:
    """Files that are picked from inside a table are read, but the log relies on their bytes."""
    folders = {source.path.parent for source in inputs}
    resolved = {folder.resolve() for folder in folders}
    for folder in sorted({above for each in resolved for above in (each, *each.parents)}):
        if kind := _kind(folder):
            message = f"{folder} is {kind.name} table, {_WHY}, and its log is ignored"
            yield Loss(message, is_grave=True)


def _kind(folder: Path) -> _Kind | None:
    for kind in _KINDS:
        # Unlike `Path.glob`, it skips unreadable folders.
        if any(glob.iglob(kind.marker, root_dir=folder)):  # noqa: PTH207
            return kind
    return None
