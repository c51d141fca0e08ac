"""Containers and keys of awkward shapes, each beside the peer that suits it best."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import strcol
from bench import columns
from bench.cpu import peers
from bench.cpu.contest import contest
from bench.harness import Case, Settings, Trial, size_label
from bench.names import PANDAS, POLARS, PYARROW

DECODED = "decoded first"
EARLY_EXIT = "Python, early exit"
_CATEGORIES = 500_000
_TOP = 10


def _half(rows: int) -> Any:
    return columns.seeded(4).random(rows) < 0.5


def _first_half(rows: int) -> Any:
    return np.arange(rows) < rows // 2


def _in_chunks(column: pa.Array, chunks: int) -> list[pa.Array]:
    step = -(-len(column) // chunks)
    return [column[start : start + step] for start in range(0, len(column), step)]


def _sliced_dictionary(verb: str, *more: Any) -> Callable[[int], Trial]:
    def decoded(column: pa.Array, *more: Any) -> Any:
        return getattr(strcol, verb)(column.dictionary_decode(), *more)

    def build(rows: int) -> Trial:
        column = columns.random_letters(_CATEGORIES * rows // 1000, 8, 20).dictionary_encode()
        return contest(getattr(strcol, verb), {DECODED: decoded}, column[:rows], *more)

    return build


def _sliced_categorical(rows: int) -> Trial:
    def decoded(series: Any) -> Any:
        return series.take(strcol.argsort(series.astype(series.cat.categories.dtype)))

    values = columns.random_letters(_CATEGORIES * rows // 1000, 8, 20).dictionary_encode()
    return contest(strcol.sort, {DECODED: decoded}, values.to_pandas()[:rows])


def _many_categories(rows: int) -> Trial:
    def by_polars(frame: Any) -> Any:
        return frame.sort("key", maintain_order=True)

    def ours(frame: Any, engine: str) -> Any:
        return frame.col.tsort("key", engine=engine)

    values = columns.random_letters(rows // 2, 8, 20)
    key = values.take(columns.seeded(5).integers(len(values), size=rows)).dictionary_encode()
    frame = peers.library("polars").DataFrame(pa.table({"key": key, "row": np.arange(rows)}))
    return contest(ours, {POLARS: by_polars}, frame, normalize=lambda it: it["row"].to_arrow())


def _unsorted_floats(rows: int) -> Trial:
    pd = peers.library("pandas")
    series = pd.Series(columns.seeded().random(rows))
    return contest(strcol.is_sorted, {PANDAS: lambda it: it.is_monotonic_increasing}, series)


def _unsorted_text(rows: int) -> Trial:
    def early_exit(column: pa.Array) -> bool:
        start = [value.casefold() for value in column[:1000].to_pylist()]
        return start == sorted(start)

    ours = partial(strcol.is_sorted, collation="casefold")
    return contest(ours, {EARLY_EXIT: early_exit}, columns.random_letters(rows))


def _objects(
    generate: Callable[[int], pa.Array], *, shared: bool = False
) -> Callable[[int], Trial]:
    """Each row has an object of its own, unless equal rows are `shared`, as by `read_csv`."""

    def build(rows: int) -> Trial:
        column = generate(rows)
        series = (column.dictionary_encode() if shared else column).to_pandas().astype(object)
        return contest(strcol.distinct, {PANDAS: lambda it: it.drop_duplicates()}, series)

    return build


def _pandas_filter(rows: int) -> Trial:
    frame = columns.mixed_table(rows).to_pandas()
    return contest(strcol.filter, {PANDAS: lambda it, mask: it[mask]}, frame, _half(rows))


def _pandas_chunks(rows: int) -> Trial:
    frame = columns.in_chunks(columns.mixed_table(rows)).to_pandas()
    mask = columns.seeded(4).random(rows) < 0.001
    return contest(strcol.filter, {PANDAS: lambda it, mask: it[mask]}, frame, mask)


def _range_of_rows(rows: int) -> Trial:
    table, mask = columns.mixed_table(rows), pa.array(_first_half(rows))
    return contest(strcol.filter, {PYARROW: pa.Table.filter}, table, mask)


def _few_rows(rows: int) -> Trial:
    mask = pa.array(columns.seeded(4).random(rows) < 0.05)
    return contest(strcol.filter, {PYARROW: pa.Table.filter}, columns.mixed_table(rows), mask)


def _polars_filter(rows: int) -> Trial:
    polars = peers.library("polars")
    frame, mask = polars.DataFrame(columns.mixed_table(rows)), polars.Series(_half(rows))
    return contest(
        strcol.filter, {POLARS: lambda it, mask: it.filter(mask).to_arrow()}, frame, mask
    )


def _polars_accessor(rows: int) -> Trial:
    def ours(frame: Any, mask: Any, engine: str) -> Any:
        return frame.col.filter(mask, engine=engine)

    polars = peers.library("polars")
    frame, mask = polars.DataFrame(columns.mixed_table(rows)), polars.Series(_half(rows))
    return contest(ours, {POLARS: polars.DataFrame.filter}, frame, mask, normalize=pa.table)


def _polars_chunks(rows: int) -> Trial:
    def ours(frame: Any, engine: str) -> Any:
        return frame.col.tsort("name", engine=engine)

    polars = peers.library("polars")
    frame = polars.from_arrow(columns.in_chunks(columns.mixed_table(rows)), rechunk=False)
    rivals = {POLARS: lambda it: it.sort("name", maintain_order=True)}
    return contest(ours, rivals, frame, normalize=pa.table)


def _compared_chunks(rows: int) -> Trial:
    table = columns.in_chunks(columns.mixed_table(rows))
    return contest(strcol.filter, {PYARROW: pa.Table.filter}, table, pc.less(table["quantity"], 50))


def _wide(rows: int, width: int) -> pa.Table:
    values = columns.random_letters(12, 6, 13)
    picks = columns.seeded().integers(len(values), size=(width, rows))
    return pa.table({f"key{number}": values.take(row) for number, row in enumerate(picks)})


def _wide_sort(rows: int) -> Trial:
    table = _wide(rows, 1000)
    return contest(strcol.sort, {PYARROW: peers.SORT_TABLE[PYARROW]}, table, table.column_names)


def _wide_distinct(rows: int) -> Trial:
    return contest(strcol.distinct, {POLARS: peers.polars_distinct}, _wide(rows, 1000))


def _nested_keys(rows: int) -> Trial:
    words, cities = columns.random_letters(20_000), columns.seeded(7).integers(20_000, size=rows)
    table = pa.table({"country": words.take(cities % 200), "city": words.take(cities)})
    return contest(strcol.distinct, {POLARS: peers.polars_distinct}, table)


def _nine_keys(rows: int) -> Trial:
    frame = _wide(rows, 9).to_pandas()
    sort_values = partial(type(frame).sort_values, kind="stable")
    return contest(strcol.sort, {PANDAS: sort_values}, frame, list(frame.columns))


def _table_sort(table: pa.Table, key: str) -> Trial:
    rivals = {name: peers.SORT_TABLE[name] for name in (PYARROW, POLARS)}
    return contest(strcol.sort, rivals, table, [key])


def _mostly_null(rows: int) -> Trial:
    kept = pa.array(np.arange(rows), mask=columns.seeded(6).random(rows) < 0.98)
    table = pa.table({"note": columns.random_letters(rows).take(kept), "row": np.arange(rows)})
    return _table_sort(table, "note")


def _repeated_phrases(rows: int) -> Trial:
    table = pa.table({"phrase": columns.repeated_phrases(rows), "row": np.arange(rows)})
    return _table_sort(table, "phrase")


def _nullable_numbers(rows: int) -> Trial:
    rng = columns.seeded(12)
    numbers = {name: pa.array(rng.random(rows), mask=rng.random(rows) < 0.2) for name in "abcdef"}
    return _table_sort(pa.table({"name": columns.names(rows), **numbers}), "name")


def _nearly_in_order(arrange: Callable[[Any], Any]) -> Callable[[int], Trial]:
    def build(rows: int) -> Trial:
        times = np.datetime64("2024-01-01", "ms") + 137 * np.arange(rows)
        table = pa.table({"time": arrange(times), "row": np.arange(rows)})
        return _table_sort(table, "time")

    return build


def _with_nulls(values: Any) -> pa.Array:
    return pa.array(values, mask=columns.seeded(11).random(len(values)) < 0.02)


def _by_file_name(values: Any) -> Any:
    files = np.array_split(values, 12)
    return np.concatenate([files[number] for number in sorted(range(12), key=str)])


def _tokens(rows: int) -> Trial:
    rng = columns.seeded(8)
    offsets = np.append(0, rng.integers(200, size=rows).cumsum())
    tokens = rng.integers(50_000, size=offsets[-1], dtype=np.int32)
    lists = pa.LargeListArray.from_arrays(offsets, tokens)
    table = pa.table({"name": columns.names(rows), "tokens": lists})
    return _table_sort(table, "name")


def _tags(rows: int) -> Trial:
    offsets = np.append(0, columns.seeded(8).integers(5, size=rows).cumsum())
    tags = pa.LargeListArray.from_arrays(offsets, columns.few_values(int(offsets[-1])))
    return _table_sort(
        columns.in_chunks(pa.table({"name": columns.names(rows), "tags": tags})), "name"
    )


def _own_categories(rows: int) -> Trial:
    """As Parquet's reader gives them: each row group lists its values as they first occur."""
    groups = [it.dictionary_encode() for it in _in_chunks(columns.few_values(rows), 8)]
    table = pa.table({"id": columns.seeded(8).permutation(rows), "kind": pa.chunked_array(groups)})
    return contest(strcol.sort, {PYARROW: peers.SORT_TABLE[PYARROW]}, table, ["id"])


def _vectors(rows: int) -> Trial:
    rng, size = columns.seeded(9), 256
    is_null = rng.random(rows) < 0.01
    numbers = pa.array(rng.random(rows * size, np.float32), mask=is_null.repeat(size))
    vectors = pa.FixedSizeListArray.from_arrays(numbers, size, mask=pa.array(is_null))
    table = pa.table({"name": columns.names(rows), "vector": vectors})
    return _table_sort(table, "name")


def _numbers_sought(values_per_row: int, *, in_order: bool) -> Callable[[int], Trial]:
    def ours(data: Any, values: Any, engine: str) -> Any:
        return data.col.searchsorted(values, engine=engine)

    def build(count: int) -> Trial:
        series, rng = peers.library("polars").Series, columns.seeded(10)
        data, values = np.sort(rng.random(1 + count // values_per_row)), rng.random(count)
        both = series(data), series(np.sort(values) if in_order else values)
        rivals = {POLARS: series.search_sorted}
        return contest(ours, rivals, *both, normalize=lambda it: it.to_arrow().cast(pa.int64()))

    return build


def _levels(ours: Callable[..., Any], theirs: Callable[[Any], Any]) -> Callable[[int], Trial]:
    def build(rows: int) -> Trial:
        frame = columns.mixed_table(rows).to_pandas().set_index(["category", "name"])
        return contest(partial(ours, by=["category", "name"]), {PANDAS: theirs}, frame)

    return build


def _chunked_top_k(rows: int) -> Trial:
    column = pa.chunked_array(_in_chunks(columns.random_letters(rows), 10_000))
    rivals = {PYARROW: lambda it, k: it.take(pc.bottom_k_unstable(it, k))}
    return contest(strcol.top_k, rivals, column, _TOP)


def _dictionary_chunks(mask_of: Callable[[int], Any]) -> Callable[[int], Trial]:
    def build(rows: int) -> Trial:
        chunks = [it.dictionary_encode() for it in _in_chunks(columns.few_values(rows), 5000)]
        column, mask = pa.chunked_array(chunks), pa.array(mask_of(rows))
        return contest(strcol.filter, {PYARROW: pc.filter}, column, mask)

    return build


_SLICED = "dictionary of 500,000, sliced"
_LEVELS = "two levels of a pandas MultiIndex"
_CASES: list[tuple[str, str, int, Callable[[int], Trial]]] = [
    ("sort", "pandas categorical of 500,000, sliced", 1000, _sliced_categorical),
    ("sort", _SLICED, 1000, _sliced_dictionary("sort")),
    ("top_k", _SLICED, 1000, _sliced_dictionary("top_k", _TOP)),
    ("distinct", _SLICED, 1000, _sliced_dictionary("distinct")),
    ("is_sorted", _SLICED, 1000, _sliced_dictionary("is_sorted")),
    ("sort", "Polars categorical, half as many values as rows", 1_000_000, _many_categories),
    ("is_sorted", "unsorted floats in pandas", 1_000_000, _unsorted_floats),
    ("is_sorted", "unsorted, under casefold", 1_000_000, _unsorted_text),
    ("distinct", "12 values as objects", 1_000_000, _objects(columns.few_values)),
    (
        "distinct",
        "12 objects that rows share",
        1_000_000,
        _objects(columns.few_values, shared=True),
    ),
    ("distinct", "names as objects", 1_000_000, _objects(columns.names)),
    ("filter", "pandas frame", 1000, _pandas_filter),
    ("filter", "pandas frame", 1_000_000, _pandas_filter),
    ("filter", "pandas frame in chunks, 1 row in 1,000", 1_000_000, _pandas_chunks),
    ("filter", "a range of a table's rows", 1_000_000, _range_of_rows),
    ("filter", "1 in 20 of a table's rows", 1_000_000, _few_rows),
    ("filter", "Polars frame to pyarrow", 1_000_000, _polars_filter),
    ("filter", "Polars frame through df.col", 1_000_000, _polars_accessor),
    ("sort", "Polars frame in chunks, through df.col", 1_000_000, _polars_chunks),
    ("filter", "chunks, by a comparison of them", 1_000_000, _compared_chunks),
    ("distinct", "200 countries and their 20,000 cities", 1_000_000, _nested_keys),
    ("sort", "1,000 keys", 2000, _wide_sort),
    ("distinct", "1,000 keys", 2000, _wide_distinct),
    ("sort", "9 keys in pandas", 200_000, _nine_keys),
    ("sort", "a key that is 98% null", 1_000_000, _mostly_null),
    ("sort", "long phrases, each in about 10 rows", 300_000, _repeated_phrases),
    ("sort", "six columns of floats, each 20% null", 1_000_000, _nullable_numbers),
    ("sort", "times in order, 2% null", 1_000_000, _nearly_in_order(_with_nulls)),
    ("sort", "times from 12 files, joined by name", 1_000_000, _nearly_in_order(_by_file_name)),
    ("sort", "a list of about 100 tokens in each row", 300_000, _tokens),
    ("sort", "a list of about 2 tags in each row, in chunks", 1_000_000, _tags),
    ("sort", "8 chunks, each with its own categories", 1_000_000, _own_categories),
    ("sort", "a vector of 256 floats in each row, 1% null", 100_000, _vectors),
    ("searchsorted", "floats among ten edges", 1_000_000, _numbers_sought(10**5, in_order=False)),
    ("searchsorted", "sorted floats among as many", 1_000_000, _numbers_sought(1, in_order=True)),
    ("sort", _LEVELS, 1_000_000, _levels(strcol.sort, lambda it: it.sort_index(kind="stable"))),
    (
        "distinct",
        _LEVELS,
        1_000_000,
        _levels(strcol.distinct, lambda it: it[~it.index.duplicated()]),
    ),
    ("top_k", "10,000 chunks", 1_000_000, _chunked_top_k),
    ("filter", "5,000 dictionary chunks", 1_000_000, _dictionary_chunks(_half)),
    ("filter", "5,000 dictionary chunks, half emptied", 1_000_000, _dictionary_chunks(_first_half)),
]


def cases(settings: Settings) -> Iterator[Case]:
    for work, data, rows, build in _CASES:
        yield Case(work, data, size_label(rows), partial(build, settings.scaled(rows)))
