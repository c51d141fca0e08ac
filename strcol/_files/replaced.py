"""The file or folder that an output replaces: what it may hold, and who may read it."""

import contextlib
import functools
import operator
import os
import stat
from collections.abc import Sequence
from pathlib import Path

from strcol._files import cleanup, formats
from strcol._files.model import MARKERS, JobError, Source, Stamps, note


def check_folder(folder: Path, inputs: Sequence[Source]) -> None:
    """A folder is replaced whole, so `-o . --overwrite` must not take other work with it."""
    read = {source.path.resolve() for source in inputs}
    files = _files(folder)
    parts = {it for it in files if it.parent == folder and _is_part(it)}
    unread = {it for it in files if it.resolve() not in read}
    if others := unread - parts:
        raise JobError(
            f"--overwrite would delete {min(others)}, which is neither an input nor a part of an "
            "earlier result; move it away, or give -o a file name or a folder of its own"
        )
    if unread and unread != parts:
        raise JobError(
            f"--overwrite would delete {min(unread)}, which is not read, though a part beside it "
            "is; move it away, give it as an input too, or give -o a file name"
        )
    if unread and len(unread) < len(files):
        note(f"the earlier parts in {folder}, such as {min(unread).name}, are replaced unread")


def stamps(path: Path) -> Stamps:
    found = ((it, it.stat()) for it in _files(path) if it.is_file())
    return frozenset((it, status.st_size, status.st_mtime_ns) for it, status in found)


def check_unchanged(path: Path, before: Stamps) -> None:
    """Rows that arrived after the input was read would be deleted with it."""
    if changed := stamps(path) ^ before:
        raise JobError(
            f"{min(changed)[0]} changed while the job ran, so {path} is left as it is; run the "
            "job again when nothing else writes there"
        )


def pass_on_access(path: Path, draft: Path) -> None:
    """Any new part may hold any old row, so it gives only the access that there was to all."""
    whole = path.stat()
    if path.is_dir() and (files := [it for it in _files(path) if it.is_file()]):
        ways = {above for it in files for above in it.parents if path in above.parents}
        mode = functools.reduce(operator.and_, (it.stat().st_mode for it in (*files, *ways)))
        owned = [it.lstat() for it in files]
        users, groups = {it.st_uid for it in owned}, {it.st_gid for it in owned}
        user = users.pop() if len(users) == 1 else whole.st_uid
        for part in draft.glob("*"):
            _set_access(part, mode, user, groups)
    _set_access(draft, whole.st_mode, whole.st_uid, {whole.st_gid})


def _set_access(path: Path, mode: int, user: int, groups: set[int]) -> None:
    """The owner comes last, since a file that was given away may no longer be changed."""
    _try_chown(path, -1, min(groups))
    status = path.stat()
    if groups != {status.st_gid}:  # This group gets no more than anyone does.
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    if stat.S_IMODE(status.st_mode ^ mode):  # A Dask worker's part may not be ours to change.
        path.chmod(stat.S_IMODE(mode))
    _try_chown(path, user, -1)


def _try_chown(path: Path, user: int, group: int) -> None:
    if os.name == "posix":
        with contextlib.suppress(OSError):
            os.chown(path, user, group)


def _files(path: Path) -> list[Path]:
    """All that may hold data, folders that cannot be listed too."""
    if not (path.is_dir() and os.access(path, os.R_OK | os.X_OK)):
        return [path]
    inner = (it for it in path.iterdir() if not (_is_bookkeeping(it) or cleanup.is_scratch(it)))
    return [file for it in inner if not (it.is_dir() and it.is_symlink()) for file in _files(it)]


def _is_part(path: Path) -> bool:
    return path.match("part[-.][0-9]*") and formats.suffix_of(path) in formats.FORMATS


def _is_bookkeeping(path: Path) -> bool:
    """What writers, Hadoop and macOS leave beside data, and is of no use without it."""
    return (path.name in (*MARKERS, ".DS_Store") or path.match(".*.crc")) and not path.is_dir()
