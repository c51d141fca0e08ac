"""The quickest way found to sort with each peer, from Arrow to Arrow with the bytes copied."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from bench.harness import Unavailable
from bench.names import DUCKDB, PANDAS, POLARS, PYARROW


@functools.cache
def library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise Unavailable(f"{name} is not installed; it comes with strcol[bench]") from None


@functools.cache
def _duckdb() -> Any:
    return library("duckdb").connect()


def _pandas_column(column: pa.Array) -> pa.Array:
    pd = library("pandas")
    series = pd.Series(pd.arrays.ArrowExtensionArray(column), copy=False)
    return pa.array(series.sort_values(kind="stable", ignore_index=True))


def _polars_column(column: pa.Array) -> pa.Array:
    # Series.sort is much quicker than arg_sort and gather.
    return library("polars").Series(column).sort(nulls_last=True).to_arrow()


def _duckdb_column(column: pa.Array) -> pa.ChunkedArray:
    return _duckdb().from_arrow(pa.table({"key": column})).order("key").to_arrow_table()["key"]


def _stringzilla_order(column: pa.Array) -> pa.Array:
    order = np.empty(len(column), np.uintp)
    library("stringzilla").Strs(column, view=True).argsort(out=order)
    return order


def _stringzilla_column(column: pa.Array) -> pa.ChunkedArray:
    # StringZilla reads a null as an empty string, so nulls are set aside.
    valid = column.drop_null()
    nulls = pa.nulls(column.null_count, column.type)
    return pa.chunked_array([valid.take(_stringzilla_order(valid)), nulls])


SORT_COLUMN: dict[str, Callable[[pa.Array], Any]] = {
    PYARROW: lambda column: column.sort(),
    PANDAS: _pandas_column,
    POLARS: _polars_column,
    DUCKDB: _duckdb_column,
    "StringZilla": _stringzilla_column,
}


def numbered(table: pa.Table) -> pa.Table:
    """With a column of row numbers, to break ties in a peer that is not stable."""
    return table.append_column("position", pa.array(np.arange(len(table))))


def query(sql: str, table: pa.Table) -> pa.Table:
    """Run DuckDB on `table`, which the query calls t."""
    return _duckdb().from_arrow(table).query("t", sql).to_arrow_table()


def _pandas_table(table: pa.Table, by: list[str]) -> pa.Table:
    frame = table.to_pandas(types_mapper=library("pandas").ArrowDtype)
    return pa.table(frame.sort_values(by, kind="stable", ignore_index=True))


def _polars_table(table: pa.Table, by: list[str]) -> pa.Table:
    return (
        library("polars").DataFrame(table).sort(by, nulls_last=True, maintain_order=True).to_arrow()
    )


def polars_distinct(table: pa.Table, by: list[str] | None = None) -> pa.Table:
    frame = library("polars").DataFrame(table)
    return frame.unique(by, keep="first", maintain_order=True).to_arrow()


def _duckdb_table(table: pa.Table, by: list[str]) -> pa.Table:
    sql = f"SELECT * EXCLUDE position FROM t ORDER BY {', '.join(by)}, position"
    return query(sql, numbered(table))


SORT_TABLE: dict[str, Callable[[pa.Table, list[str]], pa.Table]] = {
    PYARROW: lambda table, by: table.sort_by([(name, "ascending") for name in by]),
    PANDAS: _pandas_table,
    POLARS: _polars_table,
    DUCKDB: _duckdb_table,
    "StringZilla": lambda table, by: table.take(_stringzilla_order(table[by[0]].chunk(0))),
}
