"""The host's time for a call, over a driver that runs no kernel, beside a rival in the same run."""

from __future__ import annotations

import importlib
import io
import statistics
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

import torch

import strcol
from bench import columns
from bench.counts import figures
from bench.counts.work import Figures, driver, import_cudf, tally
from bench.harness import ROOT, Settings, Unavailable

RELEASE = "d89260e"
# The fewest rows that take as many launches as Bank's. More would only fill the host's caches.
_ROWS = 9_000
_TURNS = 400


def column(settings: Settings) -> Figures:
    array = columns.bank_job(_ROWS)
    ours, released = (
        package.StringColumn.from_arrow(array, "cuda") for package in (strcol, _release(settings))
    )
    rows = torch.arange(_ROWS // 8, device="cuda")
    yield figures.SORT_HOST, _ratio(ours.sort, released.sort)
    yield figures.TAKE_HOST, _ratio(partial(ours.take, rows), partial(released.take, rows))


def frame(_: Settings) -> Figures:
    table = columns.bank_table(_ROWS)
    frames = map(import_cudf().DataFrame.from_arrow, [table, columns.with_nulls(table, first=0)])
    ratios = [_ratio(partial(f.col.tsort, "job"), partial(f.sort_values, "job")) for f in frames]
    yield figures.FRAME_HOST, max(ratios)


def _ratio(ours: Callable[[], Any], theirs: Callable[[], Any]) -> float:
    """With no kernel run, positions are whatever new memory holds, so that is made zero."""
    zeros = mock.patch("tests.simulation.cuda.tensors.JUNK", 0)
    with zeros, mock.patch.object(driver, "runs_kernels", False):
        times = [(_host_seconds(ours), _host_seconds(theirs)) for _ in range(_TURNS)]
    return statistics.median(one / other for one, other in times)


def _host_seconds(call: Callable[[], Any]) -> float:
    start = time.perf_counter() - tally.simulating_seconds
    call()
    return time.perf_counter() - tally.simulating_seconds - start


def _release(settings: Settings) -> Any:
    """The released package under another name, so that both can be loaded at once."""
    done = subprocess.run(["git", "archive", RELEASE, "strcol"], cwd=ROOT, capture_output=True)
    if done.returncode:
        raise Unavailable(f"it needs commit {RELEASE} in the git history")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(settings.scratch, filter="data")
    folder = (settings.scratch / "strcol").rename(settings.scratch / "released")
    for path in folder.rglob("*.py"):
        path.write_text(path.read_text().replace("strcol", "released"))
    (folder / "_registration.py").write_text("def register_on_import(): ...")  # Keep our `df.col`.
    sys.path.append(str(settings.scratch))
    return importlib.import_module("released")
