"""Files and folders that appear whole or not at all."""

from __future__ import annotations

import contextlib
import ctypes
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from strcol._etl.job import JobError

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextlib.contextmanager
def new_file(
    path: Path, *, overwrite: bool, check: Callable[[Path], None] | None = None
) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` if the block succeeds and `check` accepts it."""
    draft = _draft_name(path)
    nameless = _open_nameless(path.parent)
    try:
        with nameless or draft.open("xb") as file:
            if path.exists():
                os.chmod(file.fileno() if nameless else draft, path.stat().st_mode & 0o777)  # noqa: PTH101
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless:
                # Any directory descriptor makes Python call linkat, which can follow the link.
                os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())
        if check:
            check(draft)
        check_vacant(path, overwrite=overwrite)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def new_folder(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` if the block succeeds."""
    draft = _draft_name(path)
    draft.mkdir()
    try:
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        check_vacant(path, overwrite=overwrite)
        if is_occupied(path):
            _exchange(draft, path)
        else:
            draft.replace(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def is_occupied(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()


def check_vacant(path: Path, *, overwrite: bool) -> None:
    if not overwrite and is_occupied(path):
        raise JobError(f"{path} already exists; give --overwrite to replace it")


def _draft_name(path: Path) -> Path:
    # Hidden, so that readers of the folder pass over it.
    return path.with_name(f".strcol-{secrets.token_hex(6)}.partial")


def _open_nameless(folder: Path) -> BinaryIO | None:
    """A file that even SIGKILL cannot leave behind, on the file systems that have them."""
    if not hasattr(os, "O_TMPFILE") or not Path("/proc/self/fd").is_dir():
        return None
    try:
        return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    except OSError:
        return None


def _exchange(draft: Path, path: Path) -> None:
    """Swap two folders: in one step on Linux, and otherwise by way of a third name."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if rename and rename(_AT_FDCWD, bytes(draft), _AT_FDCWD, bytes(path), _RENAME_EXCHANGE) == 0:
        return
    previous = draft.with_suffix(".previous")
    path.rename(previous)
    try:
        draft.rename(path)
    except BaseException:
        previous.rename(path)
        raise
    previous.rename(draft)
