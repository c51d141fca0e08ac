"""Sort one Parquet file into another, timing the whole process."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench import checks, columns
from bench.cpu import processes
from bench.harness import Case, Contender, Settings, Trial, Unavailable, size_label
from bench.names import DEFAULT, NATIVE, PYARROW

ROWS = 5_000_000

_FLAGS = {DEFAULT: [], NATIVE: ["--engine", "native"]}
# Every script writes Snappy pages, which is pyarrow's default and quicker than Polars' own.
_SCRIPTS = {
    PYARROW: """
import sys, pyarrow.parquet as pq
pq.write_table(pq.read_table(sys.argv[1]).sort_by("key"), sys.argv[2])
""",
    "Polars": """
import sys, polars
polars.scan_parquet(sys.argv[1]).sort("key").sink_parquet(sys.argv[2], compression="snappy")
""",
    "DuckDB": """
import sys, duckdb
duckdb.read_parquet(sys.argv[1]).order("key").write_parquet(sys.argv[2], compression="snappy")
""",
}


def cases(settings: Settings) -> Iterator[Case]:
    yield Case("sort file", "Parquet, 4 columns", size_label(ROWS), partial(_trial, settings))


def _table(rows: int) -> pa.Table:
    return pa.table(
        {
            # Long enough to have no ties, so that the peers' unstable sorts give the one answer.
            "key": columns.random_letters(rows, 10, 20),
            "id": np.arange(rows),
            "amount": columns.seeded(1).integers(100_000, size=rows) / 100,
            "category": columns.few_values(rows),
        }
    )


def _trial(settings: Settings) -> Trial:
    table = _table(settings.scaled(ROWS))
    source, output = settings.scratch / "input.parquet", settings.scratch / "output.parquet"
    pq.write_table(table, source)
    is_sorted_table = checks.equals(table.sort_by("key"))

    def is_right(_: str) -> bool:
        result = pq.read_table(output)
        output.unlink()
        return is_sorted_table(result)

    command = (processes.STRCOL, "sort", source, "-o", output, "--by", "key")
    runs = {name: partial(processes.run, *command, *flags) for name, flags in _FLAGS.items()}
    runs |= {name: partial(_run_script, name, source, output) for name in _SCRIPTS}
    contenders = [Contender(name, run, is_right) for name, run in runs.items()]
    return Trial(len(table), table.nbytes, contenders, warm_up=False)


def _run_script(peer: str, source: Path, output: Path) -> str:
    if importlib.util.find_spec(peer.lower()) is None:
        raise Unavailable(f"{peer} is not installed; it comes with strcol[bench]")
    return processes.python("-c", _SCRIPTS[peer], source, output)
