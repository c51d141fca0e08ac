"""Time and peak memory of both engines, from 2M to 20M rows."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pyarrow as pa

import strcol
from bench import checks, columns
from bench.cpu import memory
from bench.cpu.contest import contest
from bench.harness import Case, Contender, Settings, Trial, size_label
from bench.names import ENGINES, PYARROW

SIZES = (2_000_000, 20_000_000)


def cases(settings: Settings) -> Iterator[Case]:
    for data in (columns.FEW, columns.RANDOM):
        for rows in SIZES:
            yield Case("sort", data, size_label(rows), partial(_sort, data, rows, settings))
    for rows in SIZES:
        yield Case("take", columns.RANDOM, size_label(rows), partial(_take, settings.scaled(rows)))


def _sort(data: str, rows: int, settings: Settings) -> Trial:
    column = columns.GENERATED[data](settings.scaled(rows))
    is_right = checks.equals(checks.proven_sorted(column, strcol.argsort(column)))
    contenders = [
        Contender(
            name,
            partial(strcol.sort, column, engine=engine),
            is_right,
            partial(memory.extra_bytes, column, engine, settings),
        )
        for name, engine in ENGINES.items()
    ]
    return Trial(len(column), column.nbytes, contenders)


def _take(rows: int) -> Trial:
    indices = pa.array(columns.seeded(3).permutation(rows))
    return contest(strcol.take, {PYARROW: pa.Array.take}, columns.random_letters(rows), indices)
