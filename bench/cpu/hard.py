"""Columns that drive a careless radix sort to quadratic time or memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import pyarrow as pa

import strcol
from bench import checks, columns
from bench.cpu import memory
from bench.harness import Case, Contender, Settings, Trial, size_label
from bench.names import ENGINES, PYARROW

COLUMNS = {
    "all rows equal": (columns.all_equal, 2_000_000),
    "10 kB shared prefix": (columns.long_prefix, 10_000),
    "each row a prefix of the next": (columns.nested_prefixes, 10_000),
    "one 100 MB string": (columns.one_giant, 100_000),
}


def cases(settings: Settings) -> Iterator[Case]:
    for name, (generate, rows) in COLUMNS.items():
        yield Case("sort", name, size_label(rows), partial(_trial, generate, rows, settings))


def _trial(generate: Callable[[int], pa.Array], rows: int, settings: Settings) -> Trial:
    column = generate(settings.scaled(rows))
    is_right = checks.equals(column.sort())
    contenders = [
        Contender(
            name,
            partial(strcol.sort, column, engine=engine),
            is_right,
            partial(memory.extra_bytes, column, engine, settings),
        )
        for name, engine in ENGINES.items()
    ]
    contenders.append(Contender(PYARROW, column.sort, is_right))
    return Trial(len(column), column.nbytes, contenders)
