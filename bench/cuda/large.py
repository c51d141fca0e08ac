"""Columns of 1M to 100M rows that are already on the device."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch

from bench import columns, names
from bench.cuda import contenders, data
from bench.harness import Case, Contender, Settings, Trial, size_label
from strcol._core.tuning import STATIC_MAX_BYTES

SIZES = (1_000_000, 10_000_000, 100_000_000)
# The prior design holds several int64 values for every byte, which 100M rows have no room for.
PRIOR_MAX_ROWS = 10_000_000
# At 100M rows, the other columns fill 10 GB a copy, or take the host minutes to generate.
AT_EVERY_SIZE = (columns.FEW, columns.RANDOM, columns.PREFIXED)


def cases(settings: Settings) -> Iterator[Case]:
    for rows in SIZES:
        for name in data.GENERATED:
            if name in AT_EVERY_SIZE or rows < SIZES[-1]:
                yield Case("sort", name, size_label(rows), partial(_trial, name, rows, settings))


def _trial(name: str, rows: int, settings: Settings) -> Trial:
    contenders.start_afresh()
    column = data.GENERATED[name](settings.scaled(rows), settings.device)
    order = data.stable_order(column)
    is_right = data.equals(data.gather(column, order))
    ours = contenders.as_strcol(column)
    sort = partial(contenders.engine_sort, ours)
    memory = partial(_extra_bytes, sort) if settings.device == "cuda" else None
    entered = [
        Contender(names.NATIVE, sort, is_right, memory),
        Contender(
            names.ORDER_ONLY,
            partial(contenders.engine_order, ours),
            lambda result: torch.equal(result.long(), order),
        ),
        contenders.cudf_sort(column, is_right),
    ]
    eager, compiled = contenders.prior_sorts(column, is_right)
    if rows <= PRIOR_MAX_ROWS and ours.max_bytes <= STATIC_MAX_BYTES:
        entered.append(eager)
        # Compiling for few cases keeps the whole run inside its time.
        if rows == PRIOR_MAX_ROWS and name in AT_EVERY_SIZE:
            entered.append(compiled)
    return Trial(column.rows, column.nbytes, entered + contenders.limits(column))


def _extra_bytes(sort: Callable[[], Any]) -> int:
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    result = sort()
    return torch.cuda.max_memory_allocated() - before - result.offsets.nbytes - result.data.nbytes
