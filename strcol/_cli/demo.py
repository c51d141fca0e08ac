"""Sort a generated table on every engine that this machine has, and compare the results."""

import time
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rich.console import Console
from rich.table import Table

import strcol
from strcol._core.options import EngineName
from strcol._files import text
from strcol._files.model import JobError
from strcol._interop.arrow import buffers

_ROUTES: Sequence[tuple[EngineName, str]] = [
    ("arrow", "cpu"),
    ("native", "cpu"),
    ("native", "cuda"),
    ("cudf", "cuda"),
]
_CITIES = ["Accra", "Bogotá", "Hanoi", "Kraków", "Lagos", "Lima", "Osaka", "Pune", "Zürich"]
_KEYS = ["city", "customer"]
_TIMED_RUNS = 3


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1, which here means "not sorted".


def run(rows: int) -> None:
    console = _Console(highlight=False, markup=False)
    table = generate(rows)
    console.print(f"Sorting {rows:,} generated rows by {' and '.join(_KEYS)}. The default route:")
    console.print(f"{strcol.explain(table, _KEYS)!r}\n")

    report = Table("engine", "device", "first call", f"best of {_TIMED_RUNS} more", box=None)
    results, absent = {}, []
    for engine, device in _ROUTES:
        try:
            strcol.explain(table, _KEYS, engine=engine, device=device)
        except RuntimeError as error:
            absent.append(f"Not run: {str(error).partition(';')[0]}.")
            continue
        seconds = []
        with console.status(f"{engine} on {device}"):
            for _ in range(1 + _TIMED_RUNS):
                start = time.perf_counter()
                results[engine, device] = strcol.sort(table, _KEYS, engine=engine, device=device)
                seconds.append(time.perf_counter() - start)
        report.add_row(engine, device, f"{seconds[0]:.3f} s", f"{min(seconds[1:]):.3f} s")
    console.print(report)
    console.print("\nA first call includes imports and compilation.", *absent, sep="\n")

    expected = table.sort_by([(key, "ascending") for key in _KEYS])
    for (engine, device), result in results.items():
        if not result.equals(expected):
            raise JobError(f"{engine} on {device} disagrees with pyarrow's sort; this is a bug")
    console.print(f"All {len(results)} engines agree with pyarrow's own stable sort, row for row.")


def generate(rows: int) -> pa.Table:
    """Orders with few cities, some of them null, and many customers, most of whom return."""
    random = np.random.default_rng(0)
    cities = text.array_of(_CITIES).take(buffers.from_numpy(random.choice(len(_CITIES), rows)))
    cities = text.null_where(buffers.from_numpy(random.random(rows) < 0.02), cities)
    numbers = buffers.from_numpy(random.integers(rows // 4 + 1, size=rows) * 7919 % 10**8)
    customers = pc.binary_replace_slice(numbers.cast(pa.string()), 0, 0, "C-")
    orders = buffers.from_numpy(np.arange(rows))
    return pa.Table.from_arrays([orders, cities, customers], ["order", *_KEYS])
