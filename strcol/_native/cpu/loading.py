"""Load numba so that neither Ctrl-C nor a fork can catch it half done.

numba does not recover from an interrupted import or compilation, and a forked child would wait
for ever on a lock that another thread held.
"""

from __future__ import annotations

import functools
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from strcol._native.cpu.kernels import CpuKernels

_importing = threading.RLock()
_held_for_fork: list[ExitStack] = []


@functools.cache
def cpu_kernels() -> CpuKernels:
    with _importing, uninterrupted():
        from strcol._native.cpu.kernels import CpuKernels

    return CpuKernels()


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


def _wait_for_numba() -> None:
    with uninterrupted():
        locks = ExitStack()
        locks.enter_context(_importing)
        _held_for_fork.append(locks)
        module = sys.modules.get("numba.core.compiler_lock")
        if compiling := getattr(module, "global_compiler_lock", None):
            locks.enter_context(compiling)


def _release_numba() -> None:
    if _held_for_fork:  # It is empty if this module was imported during the fork.
        _held_for_fork.pop().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_wait_for_numba, after_in_parent=_release_numba, after_in_child=_release_numba
    )
