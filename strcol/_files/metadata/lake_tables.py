"""Delta, Iceberg and Hudi tables, whose rows are decided by a log that strcol does not read."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path

from strcol._files.model import JobError, Loss, Source

_WHY = "whose files can hold deleted rows and old versions of rows"
_MARKERS = {
    "a Delta": "_delta_log",
    "an Iceberg": "metadata/*.metadata.json*",
    "a Hudi": ".hoodie",
}


def refuse(folder: Path) -> None:
    if kind := _kind(folder):
        files = "part*" if kind == "a Delta" else "*"  # Its log holds Parquet files too.
        raise JobError(
            f"{folder} is {kind} table, {_WHY}; export it with a program that reads its log, "
            f"or give a glob, such as '{folder}/**/{files}.parquet', to read the files as they are"
        )


def losses(inputs: Sequence[Source]) -> Iterator[Loss]:
    """Files that are picked from inside a table are read, but the log relies on their bytes."""
    folders = {source.path.parent for source in inputs}
    resolved = {folder.resolve() for folder in folders}
    for folder in sorted({above for each in resolved for above in (each, *each.parents)}):
        if kind := _kind(folder):
            yield Loss(f"{folder} is {kind} table, {_WHY}, and its log is ignored", is_grave=True)


def _kind(folder: Path) -> str | None:
    for kind, pattern in _MARKERS.items():
        if any(glob.iglob(pattern, root_dir=folder)):  # noqa: PTH207 (it skips unreadable folders)
            return kind
    return None
