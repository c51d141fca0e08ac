"""Time and peak memory of the native engine, from 2M to 20M rows."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import strcol
from bench import checks, columns
from bench.cpu import memory
from bench.harness import Case, Contender, Settings, Trial, size_label
from bench.names import NATIVE

SIZES = (2_000_000, 20_000_000)


def cases(settings: Settings) -> Iterator[Case]:
    for data in (columns.FEW, columns.RANDOM):
        for rows in SIZES:
            yield Case("sort", data, size_label(rows), partial(_trial, data, rows, settings))


def _trial(data: str, rows: int, settings: Settings) -> Trial:
    column = columns.GENERATED[data](settings.scaled(rows))
    expected = checks.proven_sorted(column, strcol.argsort(column, engine="native"))
    native = Contender(
        NATIVE,
        partial(strcol.sort, column, engine="native"),
        checks.equals(expected),
        partial(memory.extra_bytes, column, "native", settings),
    )
    return Trial(len(column), column.nbytes, [native])
