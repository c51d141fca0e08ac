"""Tidy up as a block ends, or at once if a signal ends the process inside it."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from strcol._files.model import JobError, note

_pending: list[Callable[[], None]] = []
_scratch: set[Path] = set()


@contextlib.contextmanager
def finishing_with(step: Callable[[], None]) -> Iterator[None]:
    """A signal may start `step` again while it runs."""
    _pending.append(step)
    try:
        yield
    finally:
        step()
        _pending.remove(step)


def finish_now() -> None:
    for step in _pending[::-1]:
        with contextlib.suppress(OSError):
            step()


@contextlib.contextmanager
def scratch(parent: Path | None, prefix: str = "strcol-", suffix: str = "") -> Iterator[Path]:
    if parent and not os.access(parent, os.W_OK):
        raise JobError(f"no permission to write in {parent}; change that, or give another folder")
    folder = Path(tempfile.mkdtemp(suffix, prefix, parent))
    _scratch.add(folder.resolve())

    def remove() -> None:
        for _ in range(3):  # A thread or a Dask worker may add a file meanwhile.
            shutil.rmtree(folder, ignore_errors=True)

    with finishing_with(remove):
        yield folder
    if folder.exists():
        note(f"could not delete {folder}; nothing in it is needed any longer")


def is_scratch(resolved: Path) -> bool:
    """Whether this process made the folder."""
    return resolved in _scratch
