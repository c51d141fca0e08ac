"""The quickest way found to sort with each peer, from Arrow to Arrow with the bytes copied."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from bench.harness import Unavailable
from bench.names import PYARROW


@functools.cache
def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise Unavailable(f"{name} is not installed; it comes with strcol[bench]") from None


@functools.cache
def _duckdb() -> Any:
    return _library("duckdb").connect()


def _pandas_column(column: pa.Array) -> pa.Array:
    pd = _library("pandas")
    series = pd.Series(pd.arrays.ArrowExtensionArray(column), copy=False)
    return pa.array(series.sort_values(kind="stable", ignore_index=True))


def _polars_column(column: pa.Array) -> pa.Array:
    # Series.sort is much quicker than arg_sort and gather.
    return _library("polars").Series(column).sort(nulls_last=True).to_arrow()


def _duckdb_column(column: pa.Array) -> pa.ChunkedArray:
    return _duckdb().from_arrow(pa.table({"key": column})).order("key").to_arrow_table()["key"]


def _stringzilla_order(column: pa.Array) -> pa.Array:
    order = np.empty(len(column), np.uintp)
    _library("stringzilla").Strs(column, view=True).argsort(out=order)
    return order


def _stringzilla_column(column: pa.Array) -> pa.ChunkedArray:
    # StringZilla reads a null as an empty string, so nulls are set aside.
    valid = column.drop_null()
    nulls = pa.nulls(column.null_count, column.type)
    return pa.chunked_array([valid.take(_stringzilla_order(valid)), nulls])


SORT_COLUMN: dict[str, Callable[[pa.Array], Any]] = {
    PYARROW: lambda column: column.sort(),
    "pandas": _pandas_column,
    "Polars": _polars_column,
    "DuckDB": _duckdb_column,
    "StringZilla": _stringzilla_column,
}


def _pandas_table(table: pa.Table, by: str) -> pa.Table:
    frame = table.to_pandas(types_mapper=_library("pandas").ArrowDtype)
    return pa.table(frame.sort_values(by, kind="stable", ignore_index=True))


def _polars_table(table: pa.Table, by: str) -> pa.Table:
    return _library("polars").DataFrame(table).sort(by, maintain_order=True).to_arrow()


def _duckdb_table(table: pa.Table, by: str) -> pa.Table:
    # DuckDB's sort is not stable, so the row number breaks ties.
    numbered = table.append_column("position", pa.array(np.arange(len(table))))
    ordered = _duckdb().from_arrow(numbered).order(f'"{by}", position')
    return ordered.to_arrow_table().drop_columns("position")


SORT_TABLE: dict[str, Callable[[pa.Table, str], pa.Table]] = {
    PYARROW: lambda table, by: table.sort_by(by),
    "pandas": _pandas_table,
    "Polars": _polars_table,
    "DuckDB": _duckdb_table,
    "StringZilla": lambda table, by: table.take(_stringzilla_order(table[by].chunk(0))),
}


def polars_take(column: pa.Array, indices: pa.Array) -> pa.Array:
    polars = _library("polars")
    return polars.Series(column).gather(polars.Series(indices)).to_arrow()
