"""Files and folders that appear whole or not at all."""

import contextlib
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from strcol._files import cleanup
from strcol._files.model import JobError


@contextlib.contextmanager
def replacing(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a name for a file or a folder that replaces `path` if the block succeeds."""
    # Hidden, so that readers of the folder around it pass over it.
    with cleanup.scratch(path.parent, ".strcol-", ".partial") as folder:
        draft, previous = folder / "draft", folder / "previous"

        def restore() -> None:
            if previous.exists() and not path.exists():
                previous.replace(path)

        yield draft
        check_vacant(path, overwrite=overwrite)
        if path.exists():
            shutil.copymode(path, draft)
            _keep_private(path, draft)
        with cleanup.finishing_with(restore):
            if path.is_dir():  # No rename replaces a folder that holds anything.
                path.replace(previous)
            draft.replace(path)


def _keep_private(path: Path, draft: Path) -> None:
    """Any new part may hold any old row, so others get only the access that they had to all."""
    denied = 0
    for old in path.rglob("*"):
        denied |= ~old.lstat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    for part in draft.glob("*"):
        if (mode := stat.S_IMODE(part.stat().st_mode)) & denied:
            part.chmod(mode & ~denied)


def check_vacant(path: Path, *, overwrite: bool) -> None:
    if not overwrite and (any(path.iterdir()) if path.is_dir() else path.exists()):
        raise JobError(f"{path} already exists; give --overwrite to replace it")
