"""How the command ends: one line on standard error, an exit status, and never a traceback."""

import atexit
import contextlib
import ctypes
import errno
import functools
import gc
import logging
import os
import platform
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from strcol._cli import progress, stdio
from strcol._files import cleanup
from strcol._files.model import JobError, note

NOT_SORTED, FAILED = 1, 2  # as in POSIX sort
_SIGNALLED = 128
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -3, -4, -8
_SIGPIPE = 13  # Windows has no name for it.
_DIRECTIONS = ("--desc", "--descending", "--reverse", "-r")  # as other tools spell :desc


def end_on_signals() -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP.
        if number and signal.getsignal(number) != signal.SIG_IGN:  # nohup asks to ignore SIGHUP
            signal.signal(number, _end)


def start_lean() -> None:
    """Call before NumPy and pyarrow load."""
    # Arrow's own allocator suits a long life: it claims, and keeps, twice what a sort needs.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # It still serves the CSV parser, and would reserve 1 GiB, which `ulimit -v` counts.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "32MiB")
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "0")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin as they start.
    # Imports make a great many objects that never die. Looking among them for cycles, as they load
    # and once more at exit, took 0.4 s of a 3 s sort on the native engine.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def set_heap(*, gives_back: bool) -> None:
    """Have glibc keep one heap, since what a thread frees in its own is of no use to the others.

    Large blocks leave holes there, so under a limit each is mapped apart, and given back when
    freed. Otherwise they are reused: faulting in fresh pages took up to a sixth of the time.
    """
    if gives_back:
        os.environ.setdefault("MIMALLOC_ALLOW_THP", "0")  # Each CSV parser would hold huge pages.
    if platform.libc_ver()[0] != "glibc":
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_ARENA_MAX, 1)
    if gives_back:
        mallopt(_M_MMAP_THRESHOLD, 1 << 20)
    else:
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def status_of(command: Callable[[], int | None]) -> int:
    try:
        with _notes_on_one_line(), progress.bars:
            return command() or 0
    except Exception as error:
        if os.environ.get("STRCOL_TRACEBACK"):
            raise
        stdio.say(f"error: {_describe(error)}")
        return FAILED


@contextlib.contextmanager
def quiet_if_unread() -> Iterator[None]:
    """End as other tools do when a reader such as `head` has seen enough."""
    try:
        yield
    except BrokenPipeError:
        sys.exit(_SIGNALLED + _SIGPIPE)


def _end(number: int, _frame: Any) -> NoReturn:
    """Do not raise: a callback or a finalizer would swallow that, an import could keep its lock,
    and writers would wait to send their footers to a reader that has stalled.
    """
    cleanup.finish_now()
    os._exit(_SIGNALLED + number)


@contextlib.contextmanager
def _notes_on_one_line() -> Iterator[None]:
    once = functools.cache(stdio.say)

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            once(f"note: {record.getMessage()}")

    library = logging.getLogger("strcol")
    library.setLevel(logging.INFO)
    library.addHandler(handler := Handler())
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            yield
    finally:
        library.removeHandler(handler)


def _describe(error: Exception) -> str:
    if isinstance(error, JobError):
        return str(error)
    if (option := getattr(error, "option_name", None)) in _DIRECTIONS:
        return f"there is no option {option}; each key has its own direction, as in --by name:desc"
    if hasattr(error, "format_message"):  # Typer's usage errors have no public base class.
        return f"{error.format_message()} (see --help)"
    if isinstance(error, MemoryError):
        return "out of memory; give --memory-limit to sort through the disk"
    if isinstance(error, UnicodeEncodeError):
        character = error.object[error.start : error.end]
        return f"{character!r} cannot be written in the output's encoding; write Parquet instead"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{error.strerror}; make room, or point -o or --tmp-dir at another disk"
    if isinstance(error, OSError) and error.errno == errno.EBADF:
        return f"{error.strerror}; if a standard stream is closed, name a file"
    if isinstance(error, (ValueError, TypeError, RuntimeError, OSError, ImportError)):
        return str(error)
    return f"{type(error).__name__}: {error} (STRCOL_TRACEBACK=1 shows where)"
