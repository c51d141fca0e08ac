"""Get Dask workers going again that have paused for lack of memory.

Arrow's allocator gives freed memory back only as it is used, so a paused worker would keep it, and
stay paused for good.
"""

import contextlib
import threading
from collections.abc import Iterator

import pyarrow as pa
from distributed import Client, Status, Worker

from strcol._files.model import note

_POLL_SECONDS, _PATIENT_POLLS = 0.5, 20


@contextlib.contextmanager
def relieved(client: Client) -> Iterator[None]:
    done = threading.Event()
    threading.Thread(target=_watch, args=(client, done), daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _watch(client: Client, done: threading.Event) -> None:
    polls: dict[str, int] = {}
    with contextlib.suppress(Exception):  # The sort meets the same fault, and reports it.
        while not done.wait(_POLL_SECONDS):
            answers = client.run(_relieve, on_error="ignore")
            polls = {it: polls.get(it, 0) + 1 for it, is_paused in answers.items() if is_paused}
            for worker in (it for it in polls if polls[it] == _PATIENT_POLLS):
                note(f"the worker at {worker} is paused for lack of memory; it may need more")


def _relieve(dask_worker: Worker) -> bool:
    if is_paused := dask_worker.status == Status.paused:
        pa.default_memory_pool().release_unused()
    return is_paused
