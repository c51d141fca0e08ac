"""Sort a data set larger than memory, and watch what the workers hold: `python -m bench.spill`."""

from __future__ import annotations

import argparse
import contextlib
import importlib.metadata
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from dask.utils import parse_bytes
from numpy.typing import NDArray

from bench import records
from bench.harness import Row, Settings

SAMPLE_SECONDS = 0.02

_KEY_BYTES, _PAYLOAD_BYTES = 16, 168
_BATCH_ROWS = 100_000


def rows_of(numbers: NDArray[np.int64]) -> pa.Table:
    """Rows that follow from their numbers alone, so that any row of the output can be checked.

    One key in four is the same value, and the others are scattered.
    """
    mixed = numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(29)
    cells = mixed.view(np.uint8).reshape(-1, 8)
    letters = np.hstack([cells >> 4, cells & 15]) + np.uint8(ord("a"))
    keys = np.where((numbers % 4 == 0)[:, None], np.uint8(ord("h")), letters)
    payloads = letters[:, np.arange(_PAYLOAD_BYTES) % _KEY_BYTES]
    return pa.table({"key": _strings(keys), "row": numbers, "payload": _strings(payloads)})


def generate(path: Path, least_bytes: float) -> tuple[int, int]:
    """Write at least `least_bytes` of Arrow data. Returns the rows and their size in memory."""
    rows = size = 0
    with pq.ParquetWriter(path, rows_of(np.arange(1)).schema, use_dictionary=False) as writer:
        while size < least_bytes:
            table = rows_of(np.arange(rows, rows + _BATCH_ROWS))
            writer.write_table(table)
            rows, size = rows + len(table), size + table.nbytes
    return rows, size


def watch(command: list[str]) -> Row:
    """Run a command, and sample the resident memory of it and of all its descendants."""
    workers = driver = 0
    started = time.perf_counter()
    with psutil.Popen(command) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                # Until it calls exec, a new child shows its parent's memory as its own.
                own = process.cmdline()
                children = [c for c in process.children(recursive=True) if c.cmdline() != own]
                workers = max(workers, sum(child.memory_info().rss for child in children))
                driver = max(driver, process.memory_info().rss)
            time.sleep(SAMPLE_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    seconds = round(time.perf_counter() - started, 1)
    return {"seconds": seconds, "peak_workers_bytes": workers, "peak_command_bytes": driver}


def is_stable_sort(path: Path, rows: int) -> bool:
    """Whether the file has `rows` intact input rows, strictly rising by (key, row number)."""
    seen = 0
    last_row: list[pa.Table] = []
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(_BATCH_ROWS):
            table = pa.Table.from_batches([batch])
            numbers = table["row"].to_numpy()
            if numbers.min() < 0 or numbers.max() >= rows or not table.equals(rows_of(numbers)):
                return False
            chain = pa.concat_tables([*last_row, table])
            above, below = chain[:-1], chain[1:]
            tied = pc.and_(
                pc.equal(above["key"], below["key"]), pc.less(above["row"], below["row"])
            )
            if not pc.all(pc.or_(pc.less(above["key"], below["key"]), tied), min_count=0).as_py():
                return False
            seen, last_row = seen + len(table), [table[-1:]]
    return seen == rows


def measure(folder: Path, memory_limit: str, times: float) -> Row:
    limit = parse_bytes(memory_limit)
    source, result = folder / "input.parquet", folder / "sorted.parquet"
    rows, size = generate(source, times * limit)
    command = [sys.executable, "-m", "strcol", "sort", str(source), "--by", "key"]
    command += ["-o", str(result), "--memory-limit", memory_limit, "--tmp-dir", str(folder)]
    usage = watch(command)
    return {
        "memory_limit_bytes": limit,
        "rows": rows,
        "data_bytes": size,
        **usage,
        "within_limit": usage["peak_workers_bytes"] <= limit,
        "correct": is_stable_sort(result, rows),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.spill", description=__doc__)
    parser.add_argument("--memory-limit", default="1GB")
    parser.add_argument("--times", type=float, default=4, help="data size, in memory limits")
    parser.add_argument("--tmp-dir", type=Path, help="needs room for twice the data")
    parser.add_argument("--results", type=Path, default=records.RESULTS / "spill.jsonl")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=arguments.tmp_dir) as folder:
        row = measure(Path(folder), arguments.memory_limit, arguments.times)
        machine = records.describe_machine(Settings(Path(folder)))
    machine["versions"]["distributed"] = importlib.metadata.version("distributed")
    records.start(arguments.results, machine)
    records.append(arguments.results, row)
    print(row)
    sys.exit(0 if row["correct"] and row["within_limit"] else 1)


def _strings(letters: NDArray[np.uint8]) -> pa.Array:
    offsets = np.arange(0, letters.size + 1, letters.shape[1], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(letters), pa.py_buffer(offsets), pa.py_buffer(letters.ravel())
    )


if __name__ == "__main__":
    main()
