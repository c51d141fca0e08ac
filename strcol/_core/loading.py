"""Import and compile on first use, so that neither Ctrl-C nor a fork catches that half done.

numba does not recover from an interrupted import or compilation, and a forked child would wait
for ever on a lock that another thread held.
"""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

# Held around an import on first use. A fork waits for it.
importing = threading.RLock()
_held_for_fork: list[ExitStack] = []


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put Ctrl-C off until the block ends."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return
    caught: list[Any] = []
    signal.signal(signal.SIGINT, lambda *arguments: caught.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if caught:
            usual(*caught[0])


def _before_fork() -> None:
    with uninterrupted():
        locks = ExitStack()
        locks.enter_context(importing)
        _held_for_fork.append(locks)
        module = sys.modules.get("numba.core.compiler_lock")
        if compiling := getattr(module, "global_compiler_lock", None):
            locks.enter_context(compiling)


def _after_fork() -> None:
    if _held_for_fork:  # It is empty if this module was imported during the fork.
        _held_for_fork.pop().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
