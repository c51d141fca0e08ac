"""Ranks, ids, look-ups and groups, beside pandas, pyarrow and Polars."""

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
from bench.names import LATEST, PANDAS, POLARS, PYARROW

ROWS = 1_000_000
_TOP = 3


def _pandas(column: pa.Array) -> Any:
    pd = peers.library("pandas")
    return pd.Series(pd.arrays.ArrowExtensionArray(column), copy=False)


def _polars(column: pa.Array) -> Any:
    return peers.library("polars").Series(column)


def _rank(column: pa.Array) -> Trial:
    rivals = {
        PYARROW: partial(pc.rank, tiebreaker="min"),
        PANDAS: lambda it: pa.array(_pandas(it).rank(method="min")),
        POLARS: lambda it: _polars(it).rank("min").to_arrow(),
    }
    return contest(strcol.rank, rivals, column)


def _factorize(column: pa.Array) -> Trial:
    def pyarrow(column: pa.Array) -> tuple[pa.Array, pa.Array]:
        encoded = column.dictionary_encode()
        return encoded.indices, encoded.dictionary

    def polars(column: pa.Array) -> tuple[pa.Array, pa.Array]:
        uniques = (series := _polars(column)).unique(maintain_order=True)
        codes = series.cast(peers.library("polars").Enum(uniques)).to_physical()
        return codes.to_arrow(), uniques.to_arrow()

    def pandas(column: pa.Array) -> tuple[pa.Array, ...]:
        return tuple(map(pa.array, _pandas(column).factorize()))

    return contest(strcol.factorize, {PYARROW: pyarrow, PANDAS: pandas, POLARS: polars}, column)


def _search(column: pa.Array, *, rows_per_value: int) -> Trial:
    rivals = {
        POLARS: lambda it, values: _polars(it).search_sorted(_polars(values), "left").to_arrow(),
        PANDAS: lambda it, values: pa.array(_pandas(it).searchsorted(_pandas(values).array)),
    }
    if hasattr(pc, "search_sorted"):
        rivals[PYARROW] = pc.search_sorted
    values = column[: max(1, len(column) // rows_per_value)]
    return contest(strcol.searchsorted, rivals, column.sort(), values)


def _lone_rows(column: pa.Array) -> Trial:
    def pyarrow(column: pa.Array) -> pa.Array:
        tally = column.value_counts()
        return tally.field("values").filter(pc.equal(tally.field("counts"), 1))

    rivals = {
        PYARROW: pyarrow,
        PANDAS: lambda it: pa.array(_pandas(it).drop_duplicates(keep=False)),
        POLARS: lambda it: (series := _polars(it)).filter(series.is_unique()).to_arrow(),
    }
    return contest(partial(strcol.distinct, keep="none"), rivals, column)


def _log(ids: pa.Array) -> pa.Table:
    """No two times are equal, so that every peer keeps the same rows."""
    generator = columns.seeded(5)
    times = pa.array(generator.permutation(len(ids))).cast(pa.timestamp("ms"))
    return pa.table({"id": ids, "time": times, "amount": generator.random(len(ids))})


def _top_per_group(ids: pa.Array) -> Trial:
    def pandas(table: pa.Table) -> pa.Table:
        first = table.to_pandas().sort_values("time").groupby("id", sort=False).head(_TOP)
        return pa.Table.from_pandas(first, preserve_index=False)

    def polars(table: pa.Table) -> pa.Table:
        pl = peers.library("polars")
        frame = pl.DataFrame(table).lazy()
        if _has_few_groups(table):
            first = frame.group_by("id").agg(pl.all().bottom_k_by("time", _TOP))
            frame = first.explode("time", "amount").sort("time")
        else:
            frame = frame.sort("time").filter(pl.int_range(pl.len()).over("id") < _TOP)
        return frame.collect().to_arrow()

    ours = partial(strcol.top_k, k=_TOP, by="time", per="id")
    return contest(ours, {PANDAS: pandas, POLARS: polars}, _log(ids))


def _has_few_groups(table: pa.Table) -> bool:
    """Which of two recipes is the quicker in Polars depends on this."""
    return pc.count_distinct(table["id"][:1000]).as_py() < 100


def _latest(ids: pa.Array) -> Trial:
    def ours(frame: Any, engine: str) -> Any:
        return frame.col.top_k(1, "time", per="id", descending=True, engine=engine)

    def idxmax(frame: Any) -> Any:
        return frame.loc[frame.groupby("id", sort=False)["time"].idxmax()]

    def in_order(frame: Any) -> Any:
        return frame.sort_values("time")

    return contest(ours, {PANDAS: idxmax}, _log(ids).to_pandas(), normalize=in_order)


_WORK: dict[str, Callable[[pa.Array], Trial]] = {
    "rank": _rank,
    "factorize": _factorize,
    "searchsorted, as many values": partial(_search, rows_per_value=1),
    "searchsorted, 1 in 100": partial(_search, rows_per_value=100),
    'distinct, keep="none"': _lone_rows,
    f"top_k of {_TOP} per id": _top_per_group,
    LATEST: _latest,
}


def cases(settings: Settings) -> Iterator[Case]:
    for data in (columns.FEW, "Zipf", columns.NAMES):
        column = functools.cache(partial(columns.GENERATED[data], settings.scaled(ROWS)))
        for work, build in _WORK.items():
            yield Case(work, data, size_label(ROWS), partial(_trial, build, column))


def _trial(build: Callable[[pa.Array], Trial], column: Callable[[], pa.Array]) -> Trial:
    return build(column())
