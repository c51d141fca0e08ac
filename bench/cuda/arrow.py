"""Arrow in and Arrow out by way of the GPU, transfers included, beside the CPU engines."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterator
from functools import partial

import pyarrow as pa

import strcol
from bench import checks, columns, names
from bench.cuda import data
from bench.harness import Case, Contender, Settings, Trial, Unavailable, size_label

SIZES = (40_000, 1_000_000, 10_000_000)
# Beyond this the Arrow engine needs many seconds for distinct values, and is not the best CPU path.
DEFAULT_ENGINE_MAX_ROWS = 1_000_000


def cases(settings: Settings) -> Iterator[Case]:
    for rows in SIZES:
        for name in (columns.FEW, columns.RANDOM, columns.PREFIXED):
            yield Case("sort Arrow", name, size_label(rows), partial(_trial, name, rows, settings))


def _trial(name: str, rows: int, settings: Settings) -> Trial:
    column = columns.GENERATED[name](settings.scaled(rows))
    order = data.stable_order(data.from_arrow(column, settings.device))
    is_right = checks.equals(checks.proven_sorted(column, pa.array(order.cpu().numpy())))
    runs = {
        names.THROUGH_GPU: partial(_native, column, settings.device),
        names.NATIVE: partial(_native, column, "cpu"),
    }
    if rows <= DEFAULT_ENGINE_MAX_ROWS or name == columns.FEW:
        runs[names.DEFAULT] = partial(strcol.sort, column)
    entered = [Contender(contender, run, is_right) for contender, run in runs.items()]
    return Trial(len(column), column.nbytes, entered)


def _native(column: pa.Array, device: str) -> pa.Array:
    if device == "cpu" and importlib.util.find_spec("numba") is None:
        raise Unavailable("numba is not installed")
    return strcol.sort(column, engine="native", device=device)
