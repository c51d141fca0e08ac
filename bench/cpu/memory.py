"""The peak memory of one sort, measured in a fresh process.

In the benchmark's own process, memory that an allocator kept from earlier calls would hide it.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa

import strcol
from bench import columns
from bench.cpu import processes
from bench.harness import Settings, Unavailable

_STATUS = Path("/proc/self/status")
_CLEAR_REFS = Path("/proc/self/clear_refs")
_RESET_PEAK = "5"
# Enough rows to load the compiled kernels, and too few bytes to leave memory for the real call.
_WARM_UP_ROWS = 70_000


def extra_bytes(column: pa.Array, engine: str, settings: Settings) -> int:
    """How far resident memory peaks above the process, its input and its output."""
    if not _CLEAR_REFS.exists():
        raise Unavailable("peak memory is measured only on Linux")
    path = settings.scratch / "column.arrow"
    batch = pa.record_batch({"key": column})
    with pa.ipc.new_file(str(path), batch.schema) as writer:
        writer.write(batch)
    return int(processes.python("-m", __name__, path, engine))


def _status_bytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+) kB", _STATUS.read_text())[0]) * 1024


def _measure(path: str, engine: Any) -> int:
    with pa.OSFile(path) as file:
        column = pa.ipc.open_file(file).get_batch(0)["key"]
    for generate in (columns.few_values, columns.random_letters):
        strcol.sort(generate(_WARM_UP_ROWS), engine=engine)
    pa.default_memory_pool().release_unused()
    _CLEAR_REFS.write_text(_RESET_PEAK)
    before = _status_bytes("VmRSS")
    result = strcol.sort(column, engine=engine)
    return max(0, _status_bytes("VmHWM") - before - result.nbytes)


if __name__ == "__main__":
    print(_measure(*sys.argv[1:]))
