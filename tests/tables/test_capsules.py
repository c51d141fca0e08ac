"""Polars, DuckDB and other exporters of the Arrow PyCapsule interface come back as pyarrow."""

import duckdb
import polars as pl
import pyarrow as pa
import pytest

import strcol


def test_polars_series(route):
    result = strcol.sort(pl.Series(["pear", None, "fig"]), **route)
    assert result == pa.chunked_array([["fig", "pear", None]], pa.string_view())


@pytest.mark.parametrize("key", ["text", "category", "enum"])
def test_polars_frame(key, route):
    frame = pl.DataFrame(
        {
            "text": ["pear", None, "fig"],
            "category": pl.Series(["b", "c", "a"], dtype=pl.Categorical),
            "enum": pl.Series(["mid", "high", "low"], dtype=pl.Enum(["low", "mid", "high"])),
            "list": [["a"], None, ["a string too long for a view", None]],
            "array": pl.Series([["a"], ["b"], None], dtype=pl.Array(pl.String, 1)),
            "struct": [{"name": "x"}, {"name": None}, None],
            "nothing": [None] * 3,
        }
    )
    result = strcol.sort(frame, key, **route)
    assert result.schema.equals(pa.table(frame).schema, check_metadata=True)
    assert pl.from_arrow(result).equals(frame[[2, 0, 1]])


def test_polars_selectors(route):
    frame = pl.DataFrame({"n": [2, None, 0]})
    assert strcol.filter(frame, frame["n"] > 1, **route)["n"].to_pylist() == [2]
    assert strcol.take(frame, frame["n"].drop_nulls(), **route)["n"].to_pylist() == [0, 2]


@pytest.mark.parametrize(("condition", "expected"), [("true", [3, 1, 2]), ("false", [])])
def test_duckdb_relation(condition, expected, route):
    rows = "(1, 'pear', map {'a': 1}), (2, null, null), (3, 'fig', map {'b': 2})"
    with duckdb.connect() as connection:
        relation = connection.sql(f"from (values {rows}) t(n, fruit, tags) where {condition}")
        result = strcol.sort(relation, **route)
    assert isinstance(result, pa.Table)
    assert result["n"].to_pylist() == expected


@pytest.mark.parametrize(
    "values",
    [
        f"[256, 1, null, -5, {2**127 - 1}, {-(2**64)}, 256, 2]::hugeint[]",
        f"['256', '1', null, '{2**128 - 1}', '{2**64}', '256', '2']::uhugeint[]",
        "['9:00:00+00', '1:00:00-09', null, '10:00:00+01', '0:30:00+15', '9:00:00+00']::timetz[]",
    ],
)
def test_duckdbs_opaque_numbers_are_in_its_order(values, route):
    with duckdb.connect(config={"arrow_lossless_conversion": True}) as connection:
        table = pa.table(connection.sql(f"select unnest({values}) as key"))
        table = table.append_column("row", pa.array(range(len(table))))[1:]
        connection.register("rows", table)
        order = [
            row for (row,) in connection.sql("select row from rows order by key, row").fetchall()
        ]
    result = strcol.sort(table, "key", collation="casefold", **route)
    assert result["row"].to_pylist() == order
    assert strcol.searchsorted(result, result, "key", **route).to_pylist() == [*range(len(table))]


class Exporter:
    def __init__(self, data):
        self.__data = data

    def __arrow_c_array__(self, requested_schema=None):
        return self.__data.__arrow_c_array__(requested_schema)


def test_exporters_of_one_array(route):
    assert strcol.sort(Exporter(pa.array(["b", "a"])), **route) == pa.array(["a", "b"])
    batch = pa.record_batch({"key": ["b", "a"]}, metadata={"source": "test"})
    result = strcol.sort(Exporter(batch), **route)
    assert result.equals(batch.take([1, 0]), check_metadata=True)


def test_a_stream_is_read_once(route):
    table = pa.table({"key": ["c", "a", "b"]})
    assert strcol.sort(table.to_reader(1), **route) == table.sort_by("key")


def test_structs_with_nulls_are_refused_with_a_way_out():
    series = pl.Series([{"a": "b"}, None])
    with pytest.raises(ValueError, match="chunked_array"):
        strcol.take(series, [1])
    assert strcol.take(pa.chunked_array(series), [1]).to_pylist() == [None]


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([object(), object()], pl.Object),
        ([1, 2], pl.Int128),
        ([[1], []], pl.List(pl.UInt128)),
        ([{"a": 1}, None], pl.Struct({"a": pl.Int128})),
    ],
)
def test_polars_types_that_arrow_lacks_are_refused_by_name(values, dtype):
    series = pl.Series("odd", values, dtype)
    for data in (series, pl.DataFrame({"key": ["b", "a"], "odd": series})):
        with pytest.raises(TypeError, match="column 'odd' holds Polars"):
            strcol.sort(data)
