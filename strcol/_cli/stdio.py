"""The standard streams: rows go out whole or the job fails, and nothing else goes out with them."""

import atexit
import contextlib
import io
import os
import sys
from typing import TextIO

from strcol._files import pipes


def prepare() -> None:
    # A closed stream's number would go to the next file that is opened. These stand-ins fail when
    # they are used, but for standard error.
    sys.stdin = sys.stdin or os.fdopen(os.open(os.devnull, os.O_WRONLY))
    out = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w", closefd=False)
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", errors="replace")
    # Under PYTHONUNBUFFERED, a write cut short by a pause or a full disk drops the rest unsaid.
    buffer = io.BufferedWriter(pipes.Waiting(out.fileno(), "w", closefd=False))
    sys.stdout = io.TextIOWrapper(buffer, out.encoding, out.errors, line_buffering=out.isatty())
    atexit.register(_flush, sys.stdout, sys.stderr)


def say(message: str) -> None:
    line = " ".join(message.split("\n"))
    # Messages quote file names and headers, whose control characters a terminal would obey.
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)
    with contextlib.suppress(OSError):  # The exit status still tells how the job went.
        print(f"strcol: {line}", file=sys.stderr)


def _flush(*streams: TextIO) -> None:
    """After a failed write, Python would fail once more on its way out, and exit with 120."""
    for stream in streams:
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
