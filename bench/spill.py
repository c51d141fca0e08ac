"""Sort data larger than memory, and watch the process's peak size: `python -m bench.spill`."""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from bench import records
from bench.harness import Row, Settings

_KEY_BYTES, _PAYLOAD_BYTES = 16, 168
_LONG_EVERY, _LONG_BYTES = 50, 100_000
# Runs the command, and then shows what the kernel has recorded of this process.
_WATCHED = """import runpy
try: runpy.run_module("strcol", run_name="__main__")
finally: print(open("/proc/self/status").read())"""


def skewed_keys(numbers: NDArray[np.int64]) -> pa.Table:
    """One key in four is the same value, and the others are scattered."""
    letters = _letters(numbers)
    keys = np.where((numbers % 4 == 0)[:, None], np.uint8(ord("h")), letters)
    payloads = letters[:, np.arange(_PAYLOAD_BYTES) % _KEY_BYTES]
    return pa.table({"key": _strings(keys), "row": numbers, "payload": _strings(payloads)})


def long_values(numbers: NDArray[np.int64]) -> pa.Table:
    """One key in fifty has 100 kB, and those all sort together."""
    short, is_long = _strings(_letters(numbers)), numbers % _LONG_EVERY == 0
    repeated = pc.binary_repeat(short, pa.array(np.where(is_long, _LONG_BYTES // _KEY_BYTES, 1)))
    keys = pc.binary_join_element_wise(pa.array(np.where(is_long, "hh", "")), repeated, "")
    return pa.table({"key": keys, "row": numbers})


class Kind(NamedTuple):
    """Rows follow from their numbers alone, so that any row of the output can be checked."""

    rows_of: Callable[[NDArray[np.int64]], pa.Table]
    batch_rows: int


KINDS = {"skewed keys": Kind(skewed_keys, 100_000), "long values": Kind(long_values, 5000)}


def generate(kind: Kind, path: Path, least_bytes: float) -> tuple[int, int]:
    """Write at least `least_bytes` of Arrow data. Returns the rows and their size in memory."""
    rows = size = 0
    with pq.ParquetWriter(path, kind.rows_of(np.arange(1)).schema, use_dictionary=False) as writer:
        while size < least_bytes:
            table = kind.rows_of(np.arange(rows, rows + kind.batch_rows))
            writer.write_table(table)
            rows, size = rows + len(table), size + table.nbytes
    return rows, size


def watch(*arguments: str | Path) -> Row:
    """Run `strcol` with an output file. Returns its time and its peak resident size."""
    started = time.perf_counter()
    status = subprocess.check_output([sys.executable, "-c", _WATCHED, *arguments], text=True)
    (peak,) = re.findall(r"VmHWM:\s*(\d+) kB", status)
    return {"seconds": round(time.perf_counter() - started, 1), "peak_bytes": 1024 * int(peak)}


def is_stable_sort(kind: Kind, path: Path, rows: int) -> bool:
    """Whether the file has `rows` intact input rows, strictly rising by (key, row number)."""
    seen = 0
    last_row: list[pa.Table] = []
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(kind.batch_rows):
            table = pa.Table.from_batches([batch])
            numbers = table["row"].to_numpy()
            if numbers.min() < 0 or numbers.max() >= rows:
                return False
            chain = pa.concat_tables([*last_row, table])
            above, below = chain[:-1], chain[1:]
            tied = pc.and_(
                pc.equal(above["key"], below["key"]), pc.less(above["row"], below["row"])
            )
            rises = pc.all(pc.or_(pc.less(above["key"], below["key"]), tied), min_count=0).as_py()
            if not (rises and table.equals(kind.rows_of(numbers))):
                return False
            seen, last_row = seen + len(table), [table[-1:]]
    return seen == rows


def measure(name: str, folder: Path, limit: int, times: float) -> Row:
    source, result = folder / "input.parquet", folder / "sorted.parquet"
    rows, size = generate(KINDS[name], source, times * limit)
    flags = [f"--memory-limit={limit}", f"--tmp-dir={folder}", "--overwrite"]
    usage = watch("sort", source, "--by=key", "-o", result, *flags)
    return {
        "data": name,
        "memory_limit_bytes": limit,
        "rows": rows,
        "data_bytes": size,
        **usage,
        "within_limit": usage["peak_bytes"] <= limit,
        "correct": is_stable_sort(KINDS[name], result, rows),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.spill", description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="the memory limit")
    parser.add_argument("--times", type=float, default=4, help="data size, in memory limits")
    parser.add_argument("--tmp-dir", type=Path, help="needs room for three times the data")
    parser.add_argument("--results", type=Path, default=records.RESULTS / "spill.jsonl")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=arguments.tmp_dir) as folder:
        limit = arguments.megabytes * 10**6
        rows = [measure(name, Path(folder), limit, arguments.times) for name in KINDS]
        records.start(arguments.results, records.describe_machine(Settings(Path(folder))))
    for row in rows:
        records.append(arguments.results, row)
        print(row)
    sys.exit(0 if all(row["correct"] and row["within_limit"] for row in rows) else 1)


def _letters(numbers: NDArray[np.int64]) -> NDArray[np.uint8]:
    mixed = numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(29)
    cells = mixed.view(np.uint8).reshape(-1, 8)
    return np.hstack([cells >> 4, cells & 15]) + np.uint8(ord("a"))


def _strings(letters: NDArray[np.uint8]) -> pa.Array:
    offsets = np.arange(0, letters.size + 1, letters.shape[1], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(letters), pa.py_buffer(offsets), pa.py_buffer(letters.ravel())
    )


if __name__ == "__main__":
    main()
