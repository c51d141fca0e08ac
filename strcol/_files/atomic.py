"""Files and folders that appear whole or not at all."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from strcol._files import cleanup, replaced
from strcol._files.model import JobError, Output


@contextlib.contextmanager
def replacing(path: Path, output: Output) -> Iterator[Path]:
    """Yield a name for a file or a folder that replaces `path` if the block succeeds."""
    # Hidden, so that readers of the folder around it pass over it.
    with cleanup.scratch(path.parent, ".strcol-", ".partial") as folder:
        draft, previous = folder / "draft", folder / "previous"

        def restore() -> None:
            if previous.exists() and not path.exists():
                previous.replace(path)

        yield draft
        check_vacant(path, overwrite=output.overwrite)
        if path.exists():
            replaced.pass_on_access(path, draft)
        if output.replaces_input:
            replaced.check_unchanged(path, output.stamps)
        with cleanup.finishing_with(restore):
            if path.is_dir():  # No rename replaces a folder that holds anything.
                path.replace(previous)
            draft.replace(path)


def check_vacant(path: Path, *, overwrite: bool) -> None:
    if not overwrite and (any(path.iterdir()) if path.is_dir() else path.exists()):
        raise JobError(f"{path} already exists; give --overwrite to replace it")
