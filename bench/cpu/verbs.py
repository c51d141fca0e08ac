"""Each verb on a column, beside each peer that has it, on few and on distinct values."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

import strcol
from bench import checks, columns
from bench.cpu import peers
from bench.cpu.contest import contest
from bench.harness import Case, Settings, Trial, size_label
from bench.names import DUCKDB, POLARS, PYARROW

SIZES = (40_000, 2_000_000)
TOP = 100
# pyarrow has no call of its own for some verbs, so its nearest recipe runs under this name.
RECIPE = "pyarrow recipe"


class Verb(NamedTuple):
    rivals: dict[str, Callable[..., Any]]  # The first gives the expected answer.
    arguments: Callable[[pa.Array], tuple[Any, ...]] = lambda column: (column,)


def _mask(column: pa.Array, stream: int) -> pa.Array:
    return pa.array(columns.seeded(stream).random(len(column)) < 0.5)


def _indices(column: pa.Array) -> pa.Array:
    return pa.array(columns.seeded(3).integers(len(column), size=len(column)))


def _top_k(column: pa.Array, k: int) -> pa.Array:
    return column.take(pc.bottom_k_unstable(column, k))


def _partition(column: pa.Array, first: pa.Array, second: pa.Array) -> tuple[pa.Array, ...]:
    masks = first, pc.and_not(second, first), pc.invert(pc.or_(first, second))
    return tuple(column.filter(mask) for mask in masks)


def _polars(method: str, **options: Any) -> Callable[..., Any]:
    def call(*arrays: pa.Array) -> Any:
        series, *others = map(peers.library("polars").Series, arrays)
        result = getattr(series, method)(*others, **options)
        return result if isinstance(result, bool) else result.to_arrow()

    return call


def _polars_top_k(column: pa.Array, k: int) -> pa.Array:
    return peers.library("polars").Series(column).bottom_k(k).sort().to_arrow()


def _duckdb(sql: str) -> Callable[..., Any]:
    def call(column: pa.Array, mask: Any = None) -> pa.ChunkedArray:
        table = pa.table({"key": column} | ({"keep": mask} if "keep" in sql else {}))
        return peers.query(sql, peers.numbered(table) if "position" in sql else table).column(0)

    return call


VERBS = {
    "sort": Verb({name: peers.SORT_COLUMN[name] for name in (PYARROW, POLARS, DUCKDB)}),
    "argsort": Verb(
        {
            PYARROW: pc.array_sort_indices,
            POLARS: _polars("arg_sort"),
            DUCKDB: _duckdb("SELECT position FROM t ORDER BY key, position"),
        }
    ),
    "top_k": Verb(
        {
            PYARROW: _top_k,
            POLARS: _polars_top_k,
            DUCKDB: _duckdb(f"FROM t ORDER BY key LIMIT {TOP}"),
        },
        lambda column: (column, TOP),
    ),
    "take": Verb({PYARROW: pc.take, POLARS: _polars("gather")}, lambda it: (it, _indices(it))),
    "filter": Verb(
        {
            PYARROW: pc.filter,
            POLARS: _polars("filter"),
            DUCKDB: _duckdb("SELECT key FROM t WHERE keep"),
        },
        lambda column: (column, _mask(column, 4)),
    ),
    "distinct": Verb(
        {
            PYARROW: pc.unique,
            POLARS: _polars("unique", maintain_order=True),
            DUCKDB: _duckdb("SELECT key FROM t GROUP BY key ORDER BY min(position)"),
        }
    ),
    "partition": Verb({RECIPE: _partition}, lambda it: (it, _mask(it, 4), _mask(it, 5))),
    # Sorted input, since on any other the answer is known after a few rows.
    "is_sorted": Verb(
        {RECIPE: checks.is_ascending, POLARS: _polars("is_sorted")}, lambda it: (it.sort(),)
    ),
}


def cases(settings: Settings) -> Iterator[Case]:
    for rows in SIZES:
        for data in (columns.FEW, columns.RANDOM):
            column = functools.cache(partial(columns.GENERATED[data], settings.scaled(rows)))
            for verb in VERBS:
                yield Case(verb, data, size_label(rows), partial(_trial, verb, column))


def _trial(name: str, make_column: Callable[[], pa.Array]) -> Trial:
    verb = VERBS[name]
    return contest(getattr(strcol, name), verb.rivals, *verb.arguments(make_column()))
