"""Each verb on a whole table, from Arrow to Arrow, beside pyarrow, Polars and DuckDB."""

import functools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import strcol
from bench import columns
from bench.cpu import peers
from bench.cpu.contest import contest
from bench.harness import Case, Settings, Trial, size_label
from bench.names import DUCKDB, POLARS, PYARROW

ROWS = 1_000_000
TOP = 100


def _polars(table: pa.Table) -> Any:
    return peers.library("polars").DataFrame(table)


def _pyarrow_distinct(table: pa.Table, by: list[str]) -> pa.Table:
    firsts = peers.numbered(table.select(by)).group_by(by).aggregate([("position", "min")])
    return table.take(firsts["position_min"].sort())


def _duckdb_distinct(table: pa.Table, by: list[str]) -> pa.Table:
    # Taking these rows with pyarrow is quicker than DISTINCT ON or QUALIFY.
    sql = f"SELECT min(position) AS first FROM t GROUP BY {', '.join(by)} ORDER BY first"
    return table.take(peers.query(sql, peers.numbered(table.select(by)))["first"])


def _pyarrow_top_k(table: pa.Table, k: int, by: list[str]) -> pa.Table:
    keys = [(name, "ascending") for name in (*by, "position")]
    return table.take(pc.select_k_unstable(peers.numbered(table), k, keys))


def _polars_top_k(table: pa.Table, k: int, by: list[str]) -> pa.Table:
    first = _polars(table.select(by)).lazy().with_row_index().sort([*by, "index"]).head(k)
    return table.take(first.collect()["index"].to_arrow())


def _duckdb_top_k(table: pa.Table, k: int, by: list[str]) -> pa.Table:
    sql = f"SELECT * EXCLUDE position FROM t ORDER BY {', '.join(by)}, position LIMIT {k}"
    return peers.query(sql, peers.numbered(table))


def _polars_filter(table: pa.Table, mask: pa.Array) -> pa.Table:
    return _polars(table).filter(peers.library("polars").Series(mask)).to_arrow()


def _duckdb_filter(table: pa.Table, mask: pa.Array) -> pa.Table:
    return peers.query("SELECT * EXCLUDE keep FROM t WHERE keep", table.append_column("keep", mask))


_RIVALS: dict[str, tuple[Any, ...]] = {
    "sort": tuple(peers.SORT_TABLE[name] for name in (PYARROW, POLARS, DUCKDB)),
    "distinct": (_pyarrow_distinct, peers.polars_distinct, _duckdb_distinct),
    "top_k": (_pyarrow_top_k, _polars_top_k, _duckdb_top_k),
    "filter": (pa.Table.filter, _polars_filter, _duckdb_filter),
}
_KEYS: tuple[tuple[str, list[str]], ...] = (
    ("sort", ["name"]),
    ("sort", ["category"]),
    ("sort", ["category", "name"]),
    ("sort", ["category", "name", "amount"]),
    ("distinct", ["name"]),
    ("distinct", ["category", "quantity"]),
    ("top_k", ["name"]),
    ("top_k", ["category", "name"]),
    ("filter", []),
)


def cases(settings: Settings) -> Iterator[Case]:
    table = functools.cache(partial(columns.mixed_table, settings.scaled(ROWS)))
    for verb, by in _KEYS:
        data = f"by {', '.join(by)}" if by else "half the rows"
        yield Case(verb, data, size_label(ROWS), partial(_trial, verb, by, table))
        if by in (["name"], []):
            chunked = partial(_trial, verb, by, lambda: columns.in_chunks(table()))
            yield Case(verb, f"{data}, in chunks", size_label(ROWS), chunked)


def _trial(verb: str, by: list[str], make_table: Callable[[], pa.Table]) -> Trial:
    table = make_table()
    half = pa.array(columns.seeded(4).random(len(table)) < 0.5)
    arguments = {"top_k": (TOP, by), "filter": (half,)}.get(verb, (by,))
    rivals = dict(zip((PYARROW, POLARS, DUCKDB), _RIVALS[verb], strict=True))
    return contest(getattr(strcol, verb), rivals, table, *arguments)
