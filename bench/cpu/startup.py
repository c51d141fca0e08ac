"""What a fresh process pays: the help text, and imports and compilation for the first sort."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from bench import checks, columns
from bench.cpu import processes
from bench.harness import Case, Contender, Settings, Trial, size_label
from bench.names import DEFAULT, NATIVE, PYARROW

ROWS = 40_000

_SCRIPT = """
import sys
import pyarrow as pa
batch = pa.ipc.open_file(sys.argv[1]).get_batch(0)
column = batch["key"]
{sort}
with pa.ipc.new_file(sys.argv[2], batch.schema) as writer:
    writer.write(pa.record_batch([result], batch.schema))
"""
_SORTS = {
    DEFAULT: "import strcol; result = strcol.sort(column)",
    NATIVE: "import strcol; result = strcol.sort(column, engine='native')",
    PYARROW: "result = column.sort()",
}


def cases(settings: Settings) -> Iterator[Case]:
    size = size_label(ROWS)
    yield Case("strcol --help", "no data", "0", _help)
    yield Case("first sort", "warm numba cache", size, partial(_warm_cache, settings))
    yield Case("first sort", "empty numba cache", size, partial(_empty_cache, settings))


def _help() -> Trial:
    run = partial(processes.run, processes.STRCOL, "--help")
    return Trial(0, 0, [Contender(DEFAULT, run, lambda text: "sort" in text)])


def _warm_cache(settings: Settings) -> Trial:
    # The warm-up call fills the cache.
    column, is_right = _write_input(settings)
    contenders = [Contender(name, partial(_sort, name, settings), is_right) for name in _SORTS]
    return Trial(len(column), column.nbytes, contenders)


def _empty_cache(settings: Settings) -> Trial:
    def sort() -> Path:
        return _sort(NATIVE, settings, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=settings.scratch))

    column, is_right = _write_input(settings)
    contenders = [Contender(NATIVE, sort, is_right, min_samples=1)]
    return Trial(len(column), column.nbytes, contenders, warm_up=False)


def _write_input(settings: Settings) -> tuple[pa.Array, Callable[[Path], bool]]:
    column = columns.random_letters(settings.scaled(ROWS))
    batch = pa.record_batch({"key": column})
    with pa.ipc.new_file(str(settings.scratch / "input.arrow"), batch.schema) as writer:
        writer.write(batch)
    is_sorted_column = checks.equals(column.sort())

    def is_right(path: Path) -> bool:
        result = pa.ipc.open_file(path.read_bytes()).get_batch(0)["key"]
        path.unlink()
        return is_sorted_column(result)

    return column, is_right


def _sort(contender: str, settings: Settings, **environment: str) -> Path:
    source, output = settings.scratch / "input.arrow", settings.scratch / "output.arrow"
    processes.python("-c", _SCRIPT.format(sort=_SORTS[contender]), source, output, **environment)
    return output
