"""Sort real and generated columns, and a whole table, beside every peer."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pyarrow as pa

import strcol
from bench import checks, columns
from bench.cpu import peers
from bench.harness import MIN_SAMPLES, Case, Contender, Settings, Trial, size_label
from bench.names import ENGINES

ROWS = 2_000_000


def cases(settings: Settings) -> Iterator[Case]:
    for name in columns.REAL:
        yield Case("sort", name, "real", partial(_real, name, settings))
    yield Case("sort table", "Bank by job", "real", partial(_bank_table, settings))
    for name in columns.GENERATED:
        yield Case("sort", name, size_label(ROWS), partial(_generated, name, settings))


def _real(name: str, settings: Settings) -> Trial:
    return _trial(columns.real(name, settings))


def _generated(name: str, settings: Settings) -> Trial:
    return _trial(columns.GENERATED[name](settings.scaled(ROWS)))


def _trial(column: pa.Array) -> Trial:
    is_right = checks.equals(column.sort())
    sorts = {name: partial(strcol.sort, engine=engine) for name, engine in ENGINES.items()}
    contenders = [
        Contender(name, partial(sort, column), is_right, min_samples=_min_samples(name))
        for name, sort in (sorts | peers.SORT_COLUMN).items()
    ]
    return Trial(len(column), column.nbytes, contenders)


def _min_samples(contender: str) -> int:
    # pandas calls pyarrow's sort, which takes seconds and is sampled fully under its own name.
    return 1 if contender == "pandas" else MIN_SAMPLES


def _bank_table(settings: Settings) -> Trial:
    table = columns.real_table(columns.BANK_JOB, settings).combine_chunks()
    is_right = checks.equals(table.sort_by("job"))
    sorts = {name: partial(strcol.sort, engine=engine) for name, engine in ENGINES.items()}
    contenders = [
        Contender(name, partial(sort, table, ["job"]), is_right)
        for name, sort in (sorts | peers.SORT_TABLE).items()
    ]
    return Trial(len(table), table.nbytes, contenders)
