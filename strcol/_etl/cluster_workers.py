"""Start or join a cluster, size blocks to its memory, and turn a worker's death into an error."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import math
import operator
import signal
import tempfile
from collections.abc import Awaitable, Iterator
from concurrent.futures import CancelledError
from typing import Any

import dask
import psutil
import pyarrow as pa
from dask.system import CPU_COUNT
from dask.utils import parse_bytes
from distributed import Client, Future, KilledWorker, LocalCluster, WorkerPlugin

from strcol._etl.job import Job, JobError

MB = 10**6

# What a worker holds before it has any data: Python, Dask, pyarrow and pandas measure 165 MB.
_IDLE_BYTES = 200 * MB
# numba's kernels measure a further 100 MB. The allowance for torch and CUDA is not measured.
_NUMBA_BYTES, _CUDA_BYTES = 120 * MB, 800 * MB
# multiprocessing starts one small process of its own beside the workers.
_TRACKER_BYTES = 20 * MB
# A worker's room for data, in blocks: a task's input, two copies and its output, with as much
# again for blocks that are cached, in transit or being spilled.
_ROOM_BLOCKS, _CACHED_BLOCKS = 10, 2
_MIN_BLOCK_BYTES, _MAX_BLOCK_BYTES = 8 * MB, 64 * MB
# Below this size, the cost of a task outweighs what another worker adds.
_FAIR_BLOCK_BYTES = 16 * MB
_GLIBC_MAX_MMAP_THRESHOLD = 32 << 20
# Dask kills a worker at 0.95 of its limit. From this share, it still has room for a task.
_CROWDED = 0.75

_CONNECT_SECONDS = 10
_WATCH_SECONDS = 0.5


class Workers:
    """A client whose every wait ends when a worker dies: the rows it was sent die with it."""

    def __init__(self, client: Client, block_bytes: int, advice: str) -> None:
        self.client = client
        self.block_bytes = block_bytes
        threads = client.nthreads()
        self.threads = sum(threads.values())
        self._advice = advice
        # Dask moves data off a worker that retires, so only a death loses one of these.
        self._sentinels = [client.scatter(0, workers=[name], hash=False) for name in threads]

    def send(self, value: Any) -> Future:
        return self._finish(self.client.scatter([value], hash=False, asynchronous=True))[0]

    def submit(self, function: Any, *args: Any, priority: int = 0) -> Future:
        with self._explaining_loss():
            return self.client.submit(function, *args, pure=False, priority=priority)

    def unpack(self, items: Future, count: int) -> list[Future]:
        """The items of a list, each of which can then move, spill and be freed by itself."""
        with self._explaining_loss():
            lists = [items] * count
            return self.client.map(operator.getitem, lists, range(count), pure=False, priority=1)

    def fetch(self, futures: Any) -> Any:
        return self._finish(self.client.gather(futures, asynchronous=True))

    def _finish(self, operation: Awaitable[Any]) -> Any:
        async def watch() -> Any:
            task = asyncio.ensure_future(operation)
            while not task.done() and all(each.status == "finished" for each in self._sentinels):
                await asyncio.wait([task], timeout=_WATCH_SECONDS)
            if task.cancel() or task.cancelled():
                raise CancelledError
            return task.result()

        with self._explaining_loss():
            return self.client.sync(watch)

    @contextlib.contextmanager
    def _explaining_loss(self) -> Iterator[None]:
        try:
            yield
        except (CancelledError, KilledWorker, OSError) as error:
            raise JobError(
                f"a Dask worker was killed, ran out of memory or could not be reached, so the "
                f"sort has stopped; {self._advice}"
            ) from error


@contextlib.contextmanager
def connect(job: Job) -> Iterator[Workers]:
    if job.scheduler is not None and job.memory_limit is not None:
        raise JobError(
            "--memory-limit starts a cluster and --scheduler joins one, whose workers have "
            "their own limits; give only one"
        )
    with _quiet(), _start(job) if job.scheduler is None else _join(job) as workers:
        yield workers


@contextlib.contextmanager
def _start(job: Job) -> Iterator[Workers]:
    limit = _memory_limit(job) - _TRACKER_BYTES
    fair_share = _idle_bytes(job) + _ROOM_BLOCKS * _FAIR_BLOCK_BYTES
    count = max(1, min(CPU_COUNT, limit // fair_share))
    share = limit // count
    block_bytes = _block_bytes(share - _idle_bytes(job))
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="strcol-", dir=job.tmp_dir))
        stack.enter_context(dask.config.set(_settings(folder, block_bytes, share)))
        with _undisturbed():
            cluster = stack.enter_context(_local_cluster(count, share))
        client = stack.enter_context(Client(cluster, set_as_default=False, direct_to_workers=True))
        client.register_plugin(_Releaser(int(_CROWDED * share)))
        advice = "run it again, with a higher --memory-limit or a --tmp-dir that has more room"
        yield Workers(client, block_bytes, advice)


class _Releaser(WorkerPlugin):  # type: ignore[misc]
    """Returns the holes in a crowded worker's heap: pieces of long values leave 40 MB of them."""

    def __init__(self, crowded_bytes: int) -> None:
        self._crowded_bytes = crowded_bytes

    def transition(self, key: Any, start: str, finish: str, **_: Any) -> None:
        if start == "executing" and psutil.Process().memory_info().rss > self._crowded_bytes:
            pa.system_memory_pool().release_unused()


def _local_cluster(count: int, worker_bytes: int) -> LocalCluster:
    return LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        memory_limit=worker_bytes,
        host="127.0.0.1",
        dashboard_address=None,
        # Even with no dashboard, a scheduler opens an HTTP port, by default a fixed one.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL + 1,
    )


@contextlib.contextmanager
def _join(job: Job) -> Iterator[Workers]:
    try:
        client = Client(job.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise JobError(
            f"no Dask scheduler answers at {job.scheduler!r} ({error}); give the address that "
            "`dask scheduler` prints, or --memory-limit to start a local cluster"
        ) from error
    with client:
        members = client.scheduler_info(n_workers=-1)["workers"].values()
        if not members:
            raise JobError(f"the cluster at {job.scheduler} has no workers; start some first")
        room = min(
            ((member["memory_limit"] or math.inf) - _idle_bytes(job)) / member["nthreads"]
            for member in members
        )
        yield Workers(client, _block_bytes(room), "see the workers' logs, and run it again")


def _memory_limit(job: Job) -> int:
    try:
        limit = parse_bytes(job.memory_limit)
    except (ValueError, OverflowError):
        raise JobError(
            f"--memory-limit takes a size such as 4GB or 512MiB, not {job.memory_limit!r}"
        ) from None
    least = _TRACKER_BYTES + _idle_bytes(job) + _ROOM_BLOCKS * _MIN_BLOCK_BYTES
    if limit < least:
        raise JobError(
            f"--memory-limit {job.memory_limit} is too small: a worker's own libraries take about "
            f"{_idle_bytes(job) // MB}MB; give at least {least // MB}MB"
        )
    return limit


def _idle_bytes(job: Job) -> int:
    if job.engine == "cudf" or job.device not in (None, "cpu"):
        return _IDLE_BYTES + _CUDA_BYTES
    return _IDLE_BYTES + (_NUMBA_BYTES if job.engine == "native" else 0)


def _block_bytes(room: float) -> int:
    return int(max(_MIN_BLOCK_BYTES, min(_MAX_BLOCK_BYTES, room / _ROOM_BLOCKS)))


def _settings(folder: str, block_bytes: int, worker_bytes: int) -> dict[str, Any]:
    # Arrow's own allocator holds on to freed memory, and Dask has glibc return it all, which
    # doubles the workers' CPU time in page faults. This keeps just enough for the next task.
    allocator = {
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "MALLOC_ARENA_MAX": 1,
        "MALLOC_MMAP_THRESHOLD_": min(block_bytes, _GLIBC_MAX_MMAP_THRESHOLD),
        "MALLOC_TRIM_THRESHOLD_": 3 * block_bytes,
    }
    return {f"distributed.nanny.pre-spawn-environ.{k}": v for k, v in allocator.items()} | {
        "temporary-directory": folder,
        # Spill as each result is stored. The thresholds on process memory are polled, which
        # is too late, and a worker that they pause may never resume.
        "distributed.worker.memory.target": _CACHED_BLOCKS * block_bytes / worker_bytes,
        "distributed.worker.memory.spill": False,
        "distributed.worker.memory.pause": False,
        "distributed.worker.memory.transfer": block_bytes / worker_bytes,
        "distributed.worker.transfer.message-bytes-limit": block_bytes // 2,
        # Moving a block costs more than any task that it could be moved for.
        "distributed.scheduler.work-stealing": False,
        "distributed.worker.profile.enabled": False,
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
    }


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs a traceback for each fault that it also raises."""
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    """Ignore Ctrl-C and put off SIGTERM, since a cluster that is half started cannot be closed.

    Workers inherit the deafness to Ctrl-C, at which each would otherwise print a traceback.
    """
    postponed: list[int] = []
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    on_terminate = signal.signal(signal.SIGTERM, lambda number, _: postponed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
        signal.signal(signal.SIGTERM, on_terminate)
    if postponed:
        signal.raise_signal(signal.SIGTERM)
