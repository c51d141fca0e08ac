"""A worker that has paused for lack of memory must not leave `--scheduler` waiting in silence."""

import threading
import time

import pyarrow as pa
import pytest
from distributed import Status

from strcol._cli import paused_workers
from tests.dask.clusters import two_workers

LIMIT = 600_000_000


@pytest.fixture
def client(tmp_path):
    with two_workers(tmp_path, memory_limit=LIMIT) as client:
        yield client


def fill(dask_worker, *, keep):
    """Dask pauses a worker at 80% of its limit, and ends it at 95%."""
    arrays = []
    while dask_worker.monitor.get_process_memory() < 0.85 * LIMIT:
        arrays.append(pa.repeat(1, 1 << 19))
    dask_worker.ballast = arrays if keep else None


def is_paused(dask_worker):
    return dask_worker.status == Status.paused


def test_memory_that_arrow_has_freed_stops_no_sort(command, client, save):
    client.run(fill, keep=False)
    time.sleep(0.5)
    if not all(client.run(is_paused).values()):
        pytest.skip("this allocator gives freed memory back by itself")
    deadline = threading.Timer(60, client.shutdown)
    deadline.start()
    job = ["sort", save("k\nb\na\n"), "--by=k", "--scheduler", client.scheduler.address]
    assert command.output(*job) == "k\na\nb\n"
    deadline.cancel()


def test_a_worker_that_stays_paused_is_named(client, monkeypatch):
    notes, noted = [], threading.Event()
    monkeypatch.setattr(paused_workers, "_PATIENT_POLLS", 2)
    monkeypatch.setattr(paused_workers, "note", lambda it: (notes.append(it), noted.set()))
    full, _ = client.nthreads()
    client.run(fill, keep=True, workers=[full])
    with paused_workers.relieved(client):
        assert noted.wait(60)
    assert len(notes) == 1
    assert f"{full} is paused for lack of memory" in notes[0]
