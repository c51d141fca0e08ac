"""Arrow in and Arrow out by way of the GPU, transfers included, beside the CPU engines."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import strcol
from bench import checks, columns, names
from bench.cuda import data
from bench.harness import Case, Contender, Settings, Trial, Unavailable, size_label

SIZES = (40_000, 1_000_000, 10_000_000)
TABLE = "a table of six columns, by name"


def cases(settings: Settings) -> Iterator[Case]:
    for rows in SIZES:
        for name in (columns.FEW, columns.RANDOM, columns.PREFIXED, TABLE):
            yield Case("sort Arrow", name, size_label(rows), partial(_trial, name, rows, settings))


def _trial(name: str, rows: int, settings: Settings) -> Trial:
    build, by = (columns.mixed_table, "name") if name == TABLE else (columns.GENERATED[name], None)
    values = build(settings.scaled(rows))
    key = values[by].chunk(0) if by else values
    order = data.stable_order(data.from_arrow(key, settings.device)).cpu().numpy()
    sort, is_right = partial(strcol.sort, values, by), checks.equals(values.take(order))
    runs = {
        names.THROUGH_GPU: partial(_native, sort, settings.device),
        names.NATIVE: partial(_native, sort, "cpu"),
        names.DEFAULT: sort,
    }
    entered = [Contender(contender, run, is_right) for contender, run in runs.items()]
    return Trial(len(values), values.nbytes, entered)


def _native(sort: Callable[..., Any], device: str) -> Any:
    if device == "cpu" and importlib.util.find_spec("numba") is None:
        raise Unavailable("numba is not installed")
    return sort(engine="native", device=device)
