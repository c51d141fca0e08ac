"""Whole calls on real cuDF frames, over buffers of every layout that libcudf allows."""

import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

pytest.importorskip("cudf")

import cudf
import numpy as np
import pandas as pd
import pyarrow as pa
import pylibcudf as plc
from cudf.core.column import ColumnBase
from hypothesis import given
from hypothesis import strategies as st

import strcol
from strcol._interop import libraries
from tests import oracle
from tests.cudf import host

pytestmark = pytest.mark.usefixtures("host_memory")

VALUES = ["pear", None, "", "é", "a\0", "pear", None, "a\0b", "zz", "a"]
ORDER = oracle.argsort(VALUES)
DAY = datetime.datetime(2020, 1, 2)
UTC = datetime.UTC
HOUR = datetime.timedelta(hours=1)

# Each is an array with a null and a tie, and its cuDF dtype where that is not the plain one.
TYPED = {
    **{
        name: (pa.array([5, None, info.max, info.min, 5, 1], name), None)
        for name in ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
        for info in [np.iinfo(name)]
    },
    **{
        name: (pa.array([0.0, None, -0.0, -np.inf, 0.0, 1.5], name), None)
        for name in ("float32", "float64")
    },
    "bool": (pa.array([True, None, False, True, False, True]), None),
    "Int64": (pa.array([3, None, -1, 3, 0, 9]), pd.Int64Dtype()),
    "arrow": (pa.array([3, None, -1, 3, 0, 9]), pd.ArrowDtype(pa.int64())),
    "duration": (pa.array([HOUR, None, -HOUR, HOUR, 2 * HOUR, -HOUR]), None),
    "zoned": (
        pa.array([DAY.replace(year, tzinfo=UTC) for year in (2020, 1960, 2020, 1999)] + [None]),
        pd.DatetimeTZDtype("us", ZoneInfo("Europe/Paris")),
    ),
    "decimal64": (
        pa.array([Decimal("1.5"), None, Decimal("-2.25"), Decimal("1.5")], pa.decimal64(9, 2)),
        cudf.Decimal64Dtype(9, 2),
    ),
    "category": (pa.array(["pear", None, "fig", "pear", "kiwi", ""]).dictionary_encode(), None),
    "number category": (pa.array([7, None, -1, 7, 3]).dictionary_encode(), None),
    "wide category": (pa.array([f"v{n % 200}" for n in range(210)]).dictionary_encode(), None),
    **{
        name: (pa.array(VALUES), dtype)
        for name, dtype in {
            "object": np.dtype(object),
            "str": pd.StringDtype(na_value=np.nan),
            "string[python]": pd.StringDtype("python"),
            "string[pyarrow]": pd.StringDtype("pyarrow"),
            "large_string": pd.ArrowDtype(pa.large_string()),
        }.items()
    },
}


def assert_same_dtype(result, source):
    assert result.dtype is source.dtype  # Comparing categories would need a device.


@pytest.mark.parametrize("name", TYPED)
@pytest.mark.parametrize("start", [0, 1])
def test_every_type_sorts_by_value_and_keeps_its_dtype(name, start):
    array, dtype = TYPED[name]
    array = array[start:]
    series = host.series(host.column(array, dtype), name="k")
    for ascending, na_position in [(True, "last"), (False, "last"), (False, "first")]:
        result = series.tsort(ascending=ascending, na_position=na_position)
        order = oracle.argsort(array.to_pylist(), not ascending, na_position == "last")
        assert host.read(result.index) == order
        assert host.read(result, array.type) == oracle.pick(array.to_pylist(), order)
        assert result.name == "k"
        assert_same_dtype(result, series)


@given(
    rows=st.lists(
        st.tuples(st.none() | st.text("ab\0é", max_size=9), st.none() | st.integers(-2, 2)),
        max_size=30,
    ),
    descending=st.tuples(st.booleans(), st.booleans()),
    nulls_last=st.tuples(st.booleans(), st.booleans()),
    skipped=st.integers(0, 9),
    k=st.integers(0, 8),
)
def test_the_ordering_verbs_agree_with_the_oracle(rows, descending, nulls_last, skipped, k):
    texts = pa.array([text for text, _ in rows], pa.string())[skipped:]
    numbers = pa.array([number for _, number in rows], pa.int16())[skipped:]
    frame, by = host.frame({"t": texts, "n": numbers}), ["t", "n"]
    values = [texts.to_pylist(), numbers.to_pylist()]
    options = {"descending": descending, "nulls_last": nulls_last}
    order = list(oracle.argsort_table(values, descending, nulls_last))

    result = strcol.sort(frame, by, **options)
    assert host.read(result.index) == order
    assert [host.read(result[name]) for name in by] == [oracle.pick(v, order) for v in values]
    assert strcol.is_sorted(result, by, **options)
    assert strcol.is_sorted(frame, by, **options) == (order == sorted(order))
    assert host.read(strcol.top_k(frame, k, by, **options).index) == order[:k]
    for keep in ("first", "last"):
        kept = strcol.distinct(frame, by, keep=keep)
        assert host.read(kept.index) == oracle.distinct(values, keep)


def test_argsort_gives_an_int64_series():
    positions = strcol.argsort(host.series(VALUES))
    assert isinstance(positions, cudf.Series)
    assert positions.dtype == np.int64
    assert host.read(positions) == ORDER


def test_results_obey_libcudf_and_share_nothing_with_the_input():
    series = host.series(host.with_bytes_under_nulls(VALUES))
    result = strcol.take(series, range(len(VALUES)))
    host.assert_libcudf_can_read(result)
    assert host.read(result) == host.read(series) == VALUES
    assert set(host.pointers(result)).isdisjoint(host.pointers(series))


def test_nan_is_placed_as_a_null_and_kept():
    result = strcol.sort(host.series([np.nan, 2.0, None, -np.nan, 1.0]), descending=True)
    assert host.read(result.index) == [1, 4, 0, 2, 3]
    assert str(host.read(result)) == "[2.0, 1.0, nan, None, nan]"


def test_ordered_categories_sort_as_declared():
    levels = pa.DictionaryArray.from_arrays([2, 0, None, 1], ["low", "mid", "high"], ordered=True)
    assert host.read(host.series(levels).tsort()) == ["low", "mid", "high", None]


def test_the_code_under_a_null_is_never_looked_up():
    valid = pa.array([0, None, 0]).buffers()[0]
    codes = pa.Array.from_buffers(pa.uint8(), 3, [valid, pa.py_buffer(bytes([0, 255, 1]))])
    dtype = cudf.CategoricalDtype(host.index(["b", "a"]))
    assert host.read(host.series(host.column(codes, dtype)).tsort()) == ["a", "b", None]


def test_decimal128_rides_along():
    amounts = pa.array([Decimal(10**30), None, Decimal(-3)], pa.decimal128(38, 0))
    column = host.column(amounts, cudf.Decimal128Dtype(38, 0))
    result = host.frame({"k": ["c", "b", "a"], "amount": column}).col.tsort()
    assert host.read(result["amount"], amounts.type) == [-3, None, 10**30]


def test_the_default_keys_are_the_strings_and_string_categories():
    frame = host.frame(
        {
            "n": [0, 1, 2],
            "tag": pa.array([9, 8, 7]).dictionary_encode(),
            "c": pa.array(["y", "x", "x"]).dictionary_encode(),
            "s": ["a", "c", "b"],
        }
    )
    assert host.read(frame.col.tsort()["n"]) == [2, 1, 0]


def test_a_range_index_follows_its_rows():
    series = host.series(VALUES, index=cudf.RangeIndex(50, 20, -3, name="id"))
    result = series.tsort()
    assert host.read(result.index) == oracle.pick(range(50, 20, -3), ORDER)
    assert result.index.name == "id"
    fresh = series.tsort(ignore_index=True).index
    assert (type(fresh), fresh.start, fresh.stop) == (cudf.RangeIndex, 0, 10)


@pytest.mark.parametrize("name", ["str", "uint16", "category", "zoned", "duration"])
def test_any_index_follows_its_rows(name):
    array, dtype = TYPED[name]
    index = host.index(host.column(array[:3], dtype), name="id")
    result = host.frame({"k": ["c", "b", "a"]}, index).col.tsort()
    assert host.read(result.index, array.type) == array[:3].to_pylist()[::-1]
    assert (type(result.index), result.index.name) == (type(index), "id")
    assert_same_dtype(result.index, index)


def test_a_multiindex_follows_its_rows():
    levels = {"a": host.column(pa.array(["x", "y", None])), "b": host.column(pa.array([1, 2, 3]))}
    result = host.series(["c", "b", "a"], index=cudf.MultiIndex._from_data(levels)).tsort()
    assert list(result.index.names) == ["a", "b"]
    assert [host.read(level) for level in result.index._columns] == [[None, "y", "x"], [3, 2, 1]]


def test_a_frequency_does_not_outlive_the_order_of_its_rows():
    index = host.index([DAY, DAY + HOUR, DAY + 2 * HOUR])
    index._freq = cudf.DateOffset(hours=1)
    assert host.series(["b", "c", "a"], index=index).tsort().index.freq is None
    assert index.freq is not None


def test_labels_and_attrs_are_kept():
    frame = host.frame({7: VALUES, 3: range(10)})
    frame.attrs["source"] = "survey"
    result = frame.col.tsort(7)
    assert host.read(result[3]) == ORDER
    assert (list(result), result.attrs) == ([7, 3], {"source": "survey"})


def test_a_column_called_col_is_still_a_column():
    frame = host.frame({"col": VALUES, "n": range(10)})
    assert host.pointers(frame.col) == host.pointers(frame["col"])
    assert host.read(frame.col.tsort().index) == ORDER
    with pytest.raises(TypeError, match=r"strcol\.sort\(df, by\)"):
        frame.col.tsort("n")


@pytest.mark.parametrize("kind", ["int8", "int64", "uint8", "uint32", "uint64"])
def test_take_with_cudf_indices(kind):
    indices = [199, 0, 199] if kind.startswith("u") else [-1, 0, -1]
    series = host.series([f"v{n}" for n in range(200)])
    result = strcol.take(series, host.series(pa.array(indices, kind)))
    assert host.read(result) == ["v199", "v0", "v199"]


def test_labels_do_not_share_the_indices_they_came_from():
    indices = host.series([2, 0])
    labels = strcol.take(host.series(VALUES), indices).index
    assert labels._column.plc_column.data().ptr != indices._column.plc_column.data().ptr


def test_take_no_rows_and_no_columns():
    assert host.read(strcol.take(host.frame({"k": VALUES, "n": range(10)}), [])["k"]) == []
    bare = strcol.take(host.frame({}, cudf.RangeIndex(5, 9)), [3, 0])
    assert (bare.shape, host.read(bare.index)) == ((2, 0), [8, 5])


@pytest.mark.parametrize("wrap", [list, host.series], ids=["list", "cudf"])
def test_filter_and_partition_read_a_null_as_false(wrap):
    series = host.series(["a", "b", "c", "d"])
    hidden_true = pa.array([True, None, True, True]).buffers()[0], pa.py_buffer(bytes([0b1011]))
    first = pa.Array.from_buffers(pa.bool_(), 4, list(hidden_true))
    first = wrap(first.to_pylist() if wrap is list else first)
    assert host.read(strcol.filter(series, first)) == ["a", "d"]
    runs = strcol.partition(series, first, wrap([True, True, None, False]))
    assert [host.read(run) for run in runs] == [["a", "d"], ["b"], ["c"]]


@pytest.mark.parametrize(
    ("verb", "selector", "error", "message"),
    [
        ("take", pa.array([0, None]), ValueError, "indices must not hold nulls"),
        ("take", pa.array([0, 10]), IndexError, "index 10 is out of range"),
        ("take", pa.array([2**64 - 1], "uint64"), IndexError, "18446744073709551615 is out of"),
        ("take", pa.array([0.5]), TypeError, "indices must be integers, not double"),
        ("take", pa.array([True]), TypeError, "indices must be integers"),
        ("filter", pa.array([True]), ValueError, "length 1, but the data has 10 rows"),
        ("filter", pa.array(range(10)), TypeError, "mask must be boolean"),
        ("filter", pa.array(VALUES), TypeError, "mask must be boolean, not (large_)?string"),
    ],
)
def test_a_bad_selector_is_named(verb, selector, error, message):
    series = host.series(VALUES)
    with pytest.raises(error, match=message):
        getattr(strcol, verb)(series, host.series(selector))
    assert host.read(series) == VALUES


def test_a_bad_key_is_named():
    field = host.column(pa.array([1, 2])).plc_column
    struct = plc.Column(plc.DataType(plc.TypeId.STRUCT), 2, None, None, 0, 0, [field])
    frame = host.frame({"s": ColumnBase.create(struct, cudf.StructDtype({"x": np.dtype("i8")}))})
    with pytest.raises(TypeError, match=r"column 's' cannot be a key: its type, .* has no order"):
        frame.col.tsort("s")
    with pytest.raises(KeyError, match=r"no column 'k' \(columns: 's'\)"):
        frame.col.tsort("k")


@pytest.mark.parametrize(("length", "engine"), [(0, "native"), (56, "native"), (57, "cudf")])
def test_the_route_follows_the_longest_valid_row_of_the_slice(length, engine):
    rows = host.with_bytes_under_nulls(["z" * 80, None, "y" * length, ""])[1:]
    route = strcol.explain(host.frame({"k": rows, "payload": ["p" * 70] * 3}), "k")
    assert (route.engine, route.max_bytes) == (engine, length)


def test_long_keys_sort_natively_on_request():
    values = ["x" * 70 + tail for tail in ("b", "", "a\0", "a")]
    assert host.read(host.series(values).tsort(engine="native").index) == [1, 3, 2, 0]


def test_without_a_cuda_torch_the_route_is_cudf(monkeypatch):
    monkeypatch.setattr(libraries, "torch_sees_gpu", lambda: False)
    route = strcol.explain(host.series(VALUES))
    assert (route.engine, route.max_bytes) == ("cudf", None)


@pytest.mark.parametrize("engine", ["native", "cudf"])
@pytest.mark.parametrize(("last", "on_host"), [("Z`", False), ("Straße", True)])
def test_ascii_is_folded_on_the_device(monkeypatch, engine, last, on_host):
    from strcol._interop.cudf.column import DeviceColumn

    copies, to_arrow = [], DeviceColumn.to_arrow
    monkeypatch.setattr(DeviceColumn, "to_arrow", lambda self: copies.append(1) or to_arrow(self))
    values = ["b", "[", None, "A", "@", "a", "{", "", "STRASSE", "B", last]
    series = host.series(pa.array(["É", *values])[1:])
    result = strcol.sort(series, collation="casefold", engine=engine)
    order = oracle.argsort([value and value.casefold() for value in values])
    assert (host.read(result), bool(copies)) == (oracle.pick(values, order), on_host)
    assert host.read(series) == values


def test_a_key_is_not_ranked_on_the_gpu_unless_it_is_sorted_there():
    from tests.simulation.libcudf import calls

    series = host.series(pa.array(["b", "a", "b"]).dictionary_encode())
    calls.clear()
    strcol.explain(series)
    assert host.read(strcol.argsort(series, device="cpu")) == [1, 0, 2]
    assert not [name for name in calls if "sort" in name]
