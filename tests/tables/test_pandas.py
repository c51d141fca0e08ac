"""pandas Series and DataFrames: every dtype, index and kind of label."""

import datetime
import decimal
import threading
import warnings
import zoneinfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import strcol
from strcol._adapters.pandas_rows import Taking
from strcol._core import tuning
from tests import oracle

STRING_DTYPES = [
    object,
    "category",
    "string[python]",
    "string[pyarrow]",
    pd.StringDtype("python", na_value=np.nan),
    pd.StringDtype("pyarrow", na_value=np.nan),  # "str", from pandas 3
    pd.SparseDtype(object),
    pd.ArrowDtype(pa.string()),
    pd.ArrowDtype(pa.large_string()),
    pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string())),
]
NUMBERS = [3, None, -1, 3, 0]
ORDER = [2, 4, 0, 3, 1]
DAYS = pd.to_datetime(NUMBERS, unit="D")


def objects(convert):
    return pd.Series([None if n is None else convert(n) for n in NUMBERS], dtype=object)


# Each of these sorts as ORDER.
OTHER_KEYS = {
    "int": pd.Series([3, 9, -1, 3, 0]),
    "uint64": pd.Series([2**63, 2**64 - 1, 0, 2**63, 1], dtype="uint64"),
    "float16": pd.Series(NUMBERS, dtype="float16"),
    "float": pd.Series(NUMBERS),
    "Int8": pd.Series(NUMBERS, dtype="Int8"),
    "Float32": pd.Series(NUMBERS, dtype="Float32"),
    "boolean": pd.Series([True, None, False, True, False], dtype="boolean"),
    "sparse": pd.Series(NUMBERS, dtype="Sparse[float]"),
    "datetime": pd.Series(DAYS),
    "zoned": pd.Series(DAYS.tz_localize("Asia/Tokyo")),
    "timedelta": pd.Series(pd.to_timedelta(NUMBERS, unit="s")),
    "period": pd.Series(DAYS.to_period("D")),
    "category": pd.Series(pd.Categorical(NUMBERS, categories=[3, 7, -1, 0])),
    "bins": pd.cut(pd.Series(NUMBERS), [-5, -1, 0, 5]),
    "arrow": pd.Series(NUMBERS, dtype="double[pyarrow]"),
    "objects": objects(int),
    "decimals": objects(decimal.Decimal),
    "dates": objects(lambda n: datetime.date(2020, 1, 5 + n)),
    "bytes": objects(lambda n: bytes([0, 127 + n])),
    "fixed bytes": pd.Series(np.array([b"a\0c", b"b", b"a\0a", b"a\0c", b"a\0b"])),
}
PAYLOADS = {
    "halves": pd.Series([np.nan, -0.0, 1.5, np.inf, 2], dtype=np.float16),
    "small": pd.Series([-128, 0, 1, 2, 127], dtype=np.int8),
    "complex": pd.Series([1j, 2j, 3j, 4j, 5j]),
    "interval": pd.Series(pd.interval_range(0, 5)),
    "anything": pd.Series([{}, [1], len, None, 2.5]),
    "text objects": pd.Series(["a", None, np.nan, pd.NA, "\ud800"], dtype=object),
    "lists": pd.Series([[1], None, [], [2, 3], [4]], dtype=pd.ArrowDtype(pa.list_(pa.int8()))),
}
INDEXES = [
    pd.RangeIndex(10, 20, 2, name="id"),
    pd.Index([7, 7, 1, 7, 1]),
    pd.Index(["v", None, "x", "y", "z"], name="key"),
    pd.Index(["v", None, "x", "y", "z"], dtype="string[pyarrow]"),
    pd.Index([1, "a", None, 2.5, b""], dtype=object),
    pd.CategoricalIndex(list("xyxyz"), ordered=True),
    pd.date_range("2020", periods=5, tz="UTC"),
    pd.period_range("2020", periods=5, freq="M"),
    pd.interval_range(0, 5),
    pd.MultiIndex.from_arrays([list("aabbc"), [1, 2, 1, 2, 1]], names=["letter", None]),
]


@pytest.fixture(autouse=True, params=["whole", "apart", "by column"])
def _each_way_of_taking(request, monkeypatch):
    """pandas takes a small frame whole, and a large one is taken apart, or column by column."""
    if request.param == "apart":
        monkeypatch.setattr(tuning, "PANDAS_TAKE_ROWS", 0)
        monkeypatch.setattr(tuning, "PANDAS_CHUNKED_SHARE", -1)
    if request.param == "by column":
        monkeypatch.setattr(Taking, "_repays_going_by_column", lambda *_: True)


@pytest.mark.parametrize("dtype", STRING_DTYPES, ids=repr)
@pytest.mark.parametrize("values", [["b", "a"] * 20 + [None, "", "é", "ab"], [None, None], []])
def test_string_dtypes(dtype, values, route):
    series = pd.Series(values, dtype=object, name="fruit").astype(dtype)
    for descending in (False, True):
        order = oracle.argsort(values, descending)
        options = {"descending": descending, **route}
        assert_series_equal(strcol.argsort(series, **options), pd.Series(order, dtype="int64"))
        assert_series_equal(strcol.sort(series, **options), series.take(order))
        assert_series_equal(strcol.top_k(series, 5, **options), series.take(order[:5]))
        assert_frame_equal(strcol.sort(series.to_frame(), **options), series.to_frame().take(order))
    assert_series_equal(strcol.distinct(series, **route), series.take(oracle.distinct([values])))


def test_views_which_pandas_cannot_take(route):
    views = pd.arrays.ArrowExtensionArray(pa.array(["pear", None, "fig"], pa.string_view()))
    result = strcol.sort(pd.DataFrame({"n": [0, 1, 2], "fruit": views}), **route)
    assert result["n"].tolist() == [2, 0, 1]
    assert pa.array(result["fruit"]) == pa.array(["fig", "pear", None], pa.string_view())


@pytest.mark.parametrize("dtype", ["str", object])
def test_an_index_of_views(dtype, route):
    index = pd.Index(pd.arrays.ArrowExtensionArray(pa.array(["x", "y"], pa.string_view())))
    series = pd.Series(["b", "a"], index.rename("id"), dtype, name="key")
    for result in (strcol.sort(series, **route), strcol.sort(series.to_frame(), **route)["key"]):
        assert (result.tolist(), result.dtype, result.name) == (["a", "b"], series.dtype, "key")
        assert (result.index.tolist(), result.index.name) == (["y", "x"], "id")
        assert result.index.dtype == index.dtype


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([datetime.date(2020, 1, 1), datetime.datetime(2020, 1, 1, 5)], "date, datetime"),
        ([datetime.datetime(2020, 1, 1), 3], "datetime, int"),
        ([datetime.date(2020, 1, 1), 3], "date, int"),
        ([1, True], "bool, int"),
        ([1j, 2j], "Arrow has no type"),
        (["a", b"b"], "bytes, str"),
        (["a", None, 1], "int, str"),
        ([pd.Timestamp(1), pd.Timestamp(2, tz="UTC")], "naive"),
    ],
)
def test_objects_are_never_coerced(values, cause):
    with pytest.raises(TypeError, match=cause):
        strcol.sort(pd.Series(values, dtype=object))


@pytest.mark.parametrize(
    ("low", "high"),
    [
        (pd.Timestamp(1), pd.Timestamp(2)),
        (pd.Timedelta(1), pd.Timedelta(2)),
        (datetime.time.fromisoformat("06:00+03:00"), datetime.time.fromisoformat("05:00Z")),
        (9, 10**20),
        (pd.Period("2020"), pd.Period("2021")),
        (np.datetime64("2020-01-01"), np.datetime64("2021-01-01")),
        (decimal.Decimal(1), decimal.Decimal("Infinity")),
        (0, decimal.Decimal("0.01")),
        (decimal.Decimal("0.1"), 0.1),
        (2**63 - 2, 2**63 - 1),
        (datetime.date.min, datetime.date.max),
    ],
)
def test_objects_that_arrow_cannot_hold_order_as_in_python(low, high, route):
    series = pd.Series([high, None, low, high], dtype=object)
    assert strcol.argsort(series, **route).tolist() == [2, 0, 3, 1]
    assert strcol.distinct(series, **route).index.tolist() == [0, 1, 2]


@pytest.mark.parametrize("null", [None, pd.NA, pd.NaT, float("nan")])
@pytest.mark.parametrize("make", [int, datetime.date.fromordinal])
def test_any_null_among_plain_objects(make, null, route):
    series = pd.Series([make(2), null, make(1), None], dtype=object)
    assert strcol.rank(series, method="dense", **route).tolist() == [2, 3, 1, 3]
    assert strcol.searchsorted(series.iloc[[2, 0, 1]], series, **route).tolist() == [1, 2, 0, 2]


@pytest.mark.parametrize("null", [None, pd.NA, pd.NaT, float("nan")])
@pytest.mark.parametrize(
    ("low", "high"), [(1, 2**70), (1.5, 2**70), (np.False_, True), ("a", np.str_("b"))]
)
def test_any_null_among_objects_of_one_order(low, high, null, route):
    series = pd.Series([null, high, low], dtype=object)
    assert strcol.argsort(series, **route).tolist() == [2, 1, 0]
    assert series[0] is null


@pytest.mark.parametrize("null", [np.datetime64("NaT", "s"), np.float32("nan")])
def test_numpys_nulls_beside_a_nan_among_dates(null, route):
    days = [datetime.date(2020, 1, day) for day in (2, 1)]
    series = pd.Series([np.nan, *days, null], dtype=object)
    assert strcol.argsort(series, **route).tolist() == [2, 1, 0, 3]


def test_datetime_objects_are_ordered_as_moments(route):
    zone, first = zoneinfo.ZoneInfo("America/New_York"), datetime.datetime.min
    late, early = (
        datetime.datetime(2020, 11, 1, 1, minute, tzinfo=zone, fold=fold)
        for minute, fold in [(10, 1), (50, 0)]
    )
    moments = [late, None, early, late.astimezone(datetime.UTC), first.replace(tzinfo=zone)]
    ranks = strcol.rank(pd.Series(moments, dtype=object), method="dense", **route)
    assert ranks.tolist() == [3, 4, 2, 3, 1]
    for mixed in ([late, first], [first, late]):
        with pytest.raises(TypeError, match="offset-naive"):
            strcol.argsort(pd.Series(mixed, dtype=object), **route)


def test_large_integers_stay_exact_after_a_nan(route):
    series = pd.Series([float("nan"), 2**53 + 1, 2**53], dtype=object)
    assert strcol.argsort(series, **route).tolist() == [2, 1, 0]


@pytest.mark.parametrize("dtype", ["Int64", "float64", "datetime64[s, UTC]", "Sparse[float]"])
def test_row_labels_are_not_searched_for_attributes(dtype, monkeypatch):
    """pandas would hash them all, and a label such as "sparse" would pass for its accessor."""
    labels, asked = pd.Index(["sparse", "b", "c"], dtype=object), []
    frame = pd.DataFrame(
        {"k": pd.array([1, 2, 3]).astype(dtype), "is": [True, False, True]}, labels
    )
    monkeypatch.setattr(pd.Index, "__contains__", lambda it, name: asked.append(len(it)))
    assert strcol.filter(frame, frame["is"]).index.tolist() == ["sparse", "c"]
    assert strcol.top_k(frame, 1, "k", descending=True).index.tolist() == ["c"]
    assert strcol.searchsorted(frame["k"], frame["k"]).tolist() == [0, 1, 2]
    assert len(labels) not in asked


@pytest.mark.parametrize("dtype", ["float32", "Float64", "datetime64[s, UTC]", "timedelta64[ns]"])
def test_one_value_is_sought_among_many_floats_or_times(dtype):
    series = pd.Series([*range(5000), None], dtype="Int64").astype(dtype)
    assert strcol.searchsorted(series, series.iloc[[1234, -1]]).tolist() == [1234, 5000]
    by_level = series.to_frame("k").set_index("k")
    assert strcol.searchsorted(by_level, series.iloc[77], "k", side="right") == 78


@pytest.mark.parametrize("dtype", ["float64", "Int64", object])
def test_a_search_takes_no_labels_and_copies_no_attrs(dtype):
    labels = pd.arrays.ArrowExtensionArray(pa.array(["a"] * 5000, pa.string_view()))
    series = pd.Series(range(5000), labels, dtype=dtype)
    series.attrs["lock"] = threading.Lock()
    assert strcol.searchsorted(series, 77) == 77


def test_distinct_keys_keep_the_name_of_the_columns(route):
    frame = pd.DataFrame({"a": ["x", "x"], "b": [1, 2]}).rename_axis(columns="field")
    assert_frame_equal(strcol.factorize(frame, "a", **route)[1], frame[["a"]].head(1))


def test_a_sparse_mask(route):
    mask = pd.Series([False, True], dtype="Sparse[bool]")
    assert strcol.filter(pd.Series(["a", "b"]), mask, **route).tolist() == ["b"]
    assert strcol.filter(pd.Series(["a", "b"]), mask.array, **route).tolist() == ["b"]


def test_every_spelling_of_null(route):
    series = pd.Series([np.nan, "b", None, pd.NA, "a", pd.NaT], dtype=object)
    assert strcol.argsort(series, **route).tolist() == [4, 1, 0, 2, 3, 5]
    assert strcol.distinct(series, **route).index.tolist() == [0, 1, 4]


@pytest.mark.parametrize("dtype", [object, "string[python]", "str"])
def test_nuls_within_strings(dtype, route):
    series = pd.Series(["a\0c", "a", "a\0b", "a\0"], dtype=dtype)
    assert strcol.argsort(series, **route).tolist() == [1, 3, 2, 0]


@pytest.mark.parametrize(("ordered", "order"), [(True, [1, 3, 0, 2]), (False, [0, 1, 3, 2])])
def test_categories(ordered, order, route):
    dtype = pd.CategoricalDtype(["low", "unused", "mid", "high"], ordered)
    series = pd.Series(["high", "low", None, "mid"], dtype=dtype)
    assert_series_equal(strcol.sort(series, **route), series.take(order))


@pytest.mark.parametrize("key", OTHER_KEYS)
def test_other_dtypes_as_keys_and_payloads(key, route):
    frame = pd.DataFrame({"text": list("vwxyz"), **OTHER_KEYS, **PAYLOADS})
    assert_frame_equal(strcol.sort(frame, key, **route), frame.take(ORDER))


def test_fixed_bytes_keep_their_dtype(route):
    frame = pd.DataFrame({"key": pd.array(list("c~acb"), "string[pyarrow]")})
    frame["code"] = OTHER_KEYS["fixed bytes"]
    assert strcol.sort(frame, "key", **route)["code"].dtype == "S3"


@pytest.mark.parametrize("kept", [[], [1, 7], range(1, 10)])
def test_any_column_is_filtered_beside_strings_in_chunks(kept, route):
    part = pd.DataFrame({"text": pd.array(list("vwxyz"), "string[pyarrow]"), **OTHER_KEYS})
    for frame in (pd.concat([part, part]), pd.concat([part.assign(**PAYLOADS)] * 2)):
        result = strcol.filter(frame, [row in kept for row in range(10)], **route)
        assert_frame_equal(result, frame.take(list(kept)))


@pytest.mark.parametrize("index", INDEXES, ids=lambda index: str(index.dtype))
@pytest.mark.parametrize("dtype", ["str", object])
def test_the_index_follows_its_rows(index, dtype, route):
    frame = pd.DataFrame({"n": range(5), "key": pd.Series(list("c~acb"), dtype=dtype)})
    frame.index = index
    assert_frame_equal(strcol.sort(frame, "key", **route), frame.take(ORDER))
    assert_series_equal(strcol.sort(frame["key"], **route), frame["key"].take(ORDER))
    assert_frame_equal(strcol.filter(frame, frame["n"] > 2, **route), frame.take([3, 4]))
    assert_frame_equal(strcol.take(frame, [], **route), frame.take([]))


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index([2, 0, 1]),
        pd.RangeIndex(3),
        pd.Index(["same", "key", "same"], name="fields"),
        pd.Index([None, 1.5, "a"], dtype=object),
        pd.Index([1.0, np.nan, 2.0]),
        pd.Index(["a", np.nan, "b"], dtype=pd.StringDtype("pyarrow", na_value=np.nan)),
        pd.Index([0, ("a", "b"), 1], dtype=object),
        pd.date_range("2020", periods=3),
        pd.CategoricalIndex(["c", "b", "a"]),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["outer", "inner"]),
    ],
    ids=lambda labels: repr(labels[1]),
)
def test_labels_of_any_kind(labels, route):
    frame = pd.DataFrame({0: range(5), 1: list("c~acb"), 2: list("vwxyz")})
    frame.columns = labels
    for by in (labels[1], [labels[1]], None):
        assert_frame_equal(strcol.sort(frame, by, **route), frame.take(ORDER))


def test_a_plain_name_finds_its_column_beside_those_of_two_levels(route):
    rows = pd.DataFrame({"k": list("babc"), "v": [1, 2, 3, 4]})
    frame = rows.groupby("k", as_index=False).agg({"v": ["sum", "max"]})
    for by in ("k", [("v", "sum"), "k"]):
        expected = frame.sort_values(by, ascending=False, kind="stable")
        assert_frame_equal(frame.col.tsort(by, ascending=False, **route), expected)
    with pytest.raises(KeyError, match="no column 'v'"):
        frame.col.tsort("v")
    with pytest.raises(KeyError, match=r"write the tuple \('v', 'sum'\)"):
        frame.col.tsort(["v", "sum"])
    for name in ("k", ("k", "")):
        wanted = {name: pd.Series(["c", "a"], index=[7, 5])}
        for values in (wanted, pd.DataFrame(wanted)):
            assert strcol.searchsorted(frame, values, "k", **route).to_dict() == {7: 2, 5: 0}
    beside_a_level = pd.Series(["c", "a"], index=pd.Index(["b", "b"], name="k"))
    by_level = frame.set_index([("k", "")]).rename_axis([("k", "")])
    assert strcol.searchsorted(by_level, beside_a_level, [("k", "")], **route).tolist() == [2, 0]


@pytest.mark.parametrize("dtype", ["interval", "category", object])
@pytest.mark.parametrize("unit", [1, 0.5, pd.Timedelta(days=1)])
@pytest.mark.parametrize("descending", [False, True])
def test_intervals_order_by_their_ends(dtype, unit, descending, route):
    ends = [(2, 10), (-1, 3), None, (2, 3), (10, 11), (2, 10), (-1, 0)]
    bins = pd.Series([it and pd.Interval(it[0] * unit, it[1] * unit) for it in ends]).astype(dtype)
    rows = sorted((n for n, it in enumerate(ends) if it), key=ends.__getitem__, reverse=descending)
    assert_series_equal(strcol.sort(bins, descending=descending, **route), bins.take([*rows, 2]))
    assert strcol.distinct(bins, **route).index.tolist() == [0, 1, 2, 3, 4, 6]


def test_options_that_are_labelled_in_another_order_are_refused():
    frame = pd.DataFrame({"k": list("bab"), "v": [3, 1, 2]})
    ascending = pd.Series({"v": False, "k": True})
    with pytest.raises(ValueError, match=r"pass ascending\[\['k', 'v'\]\]"):
        frame.col.tsort(["k", "v"], ascending=ascending)
    assert frame.col.tsort(["k", "v"], ascending=ascending[["k", "v"]]).index.tolist() == [1, 0, 2]
    years, descending = frame.set_axis([2024, 2023], axis=1), pd.Series({2023: True, 2024: False})
    with pytest.raises(ValueError, match="applies by position"):
        strcol.sort(years, [2024, 2023], descending=descending)
    numbered = frame.set_axis([1, 0], axis=1)
    assert strcol.argsort(numbered, [1, 0], descending=pd.Series([False, True])).tolist() == [
        1,
        0,
        2,
    ]


class Survey(pd.DataFrame):
    _metadata = ["year"]  # noqa: RUF012

    @property
    def _constructor(self):
        return Survey


@pytest.mark.parametrize("columns", [["key"], ["n", "key"], ["n"]])
def test_attrs_flags_and_subclass_survive(columns, route):
    frame = Survey({"n": [1, 0], "key": ["b", "a"]})[columns]
    frame.year, frame.attrs = 2014, {"source": ["bank"]}
    frame.flags.allows_duplicate_labels = False
    result = strcol.sort(frame, columns[-1], **route)
    assert (type(result), result.year, result.attrs) == (Survey, 2014, {"source": ["bank"]})
    assert not result.flags.allows_duplicate_labels
    uniques = strcol.factorize(frame, columns[-1], **route)[1]
    assert (type(uniques), uniques.attrs) == (pd.DataFrame, {"source": ["bank"]})
    assert strcol.sort(frame[columns[-1]], **route).attrs == {"source": ["bank"]}


class Trades(pd.DataFrame):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        assert {"key", "price"} <= set(self.columns)

    @property
    def _constructor(self):
        return Trades


def test_a_subclass_that_checks_its_columns_sees_only_whole_frames(route, monkeypatch):
    monkeypatch.setattr(tuning, "PANDAS_TAKE_ROWS", 0)
    frame = Trades({"price": objects(float), "key": pd.array(list("c~acb"), "string[pyarrow]")})
    result = strcol.sort(frame, "key", **route)
    assert type(result) is Trades
    assert_frame_equal(result, frame.take(ORDER))


def test_uniques_keep_attrs_that_cannot_be_compared():
    frame = pd.DataFrame({"a": list("xyx"), "b": list("pqp")})
    frame.attrs["bins"] = np.arange(3)
    _, uniques = strcol.factorize(frame)
    assert uniques.to_dict("list") == {"a": ["x", "y"], "b": ["p", "q"]}
    assert uniques.attrs["bins"].tolist() == frame.attrs["bins"].tolist() == [0, 1, 2]


def test_a_mask_may_be_categorical():
    jobs = pd.Series(["admin", "cook", None, "admin"], dtype="category")
    mask = jobs.map({"admin": True, "cook": False}, na_action="ignore")
    assert mask.dtype == "category"
    assert strcol.filter(jobs, mask).index.tolist() == [0, 3]


def test_values_that_cannot_be_sought_are_blamed():
    with pytest.raises(TypeError, match="of values cannot be sought"):
        strcol.searchsorted(pd.Series(["x"]), pd.Series(["x", 1]))


@pytest.mark.parametrize("width", [3, 120])
def test_a_block_of_numbers(width, route):
    frame = pd.DataFrame(np.arange(5.0 * width).reshape(5, width), copy=False)
    frame.insert(1, "key", pd.array(list("c~acb"), "string[pyarrow]"))
    result = strcol.sort(frame, **route)
    assert_frame_equal(result, frame.take(ORDER))
    with warnings.catch_warnings(action="error"):  # pandas warns of a frame in many pieces.
        result["more"] = 0


def test_results_are_writable_and_apart_from_the_input(route):
    frame = pd.DataFrame({"key": ["a", "b"], "n": [1, 2]})
    before = frame.copy()
    result = strcol.sort(frame, **route)
    result.loc[0, :] = ["z", 9]
    result.index.name = result.columns.name = "renamed"
    positions = strcol.argsort(frame, **route)
    positions[0] = 5
    assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("values", "error", "cause"),
    [
        (["a", "\ud800"], ValueError, "lone surrogate"),
        (["a", 1], TypeError, "int, str"),
        ([1.5, "a"], TypeError, "float, str"),
        (["a", b"a"], TypeError, "bytes, str"),
        (["a", True], TypeError, "bool, str"),
        (["a", ["b"]], TypeError, "list, str"),
    ],
)
@pytest.mark.parametrize("dtype", [object, "category"])
def test_objects_without_an_order_name_the_column(values, error, cause, dtype, route):
    series = pd.Series(values, dtype=object, name="notes")
    if dtype == "category" and not isinstance(values[1], list):
        series = pd.Series(pd.Categorical.from_codes([0, 1], pd.Index(series)), name="notes")
    for data in (series, series.to_frame()):
        with pytest.raises(error, match=f"column 'notes'.*{cause}"):
            strcol.sort(data, **route)


@pytest.mark.parametrize("dtype", [">i4", ">u8", ">f8"])
def test_big_endian_keys(dtype, route):
    series = pd.Series(np.array([256, 1, 2], dtype))
    assert strcol.argsort(series, **route).tolist() == [1, 2, 0]
    assert strcol.sort(series, **route).tolist() == [1, 2, 256]


@pytest.mark.parametrize("columns", [1, tuning.PANDAS_SEPARATE_COLUMNS + 1])
def test_big_endian_numbers_ride_along(columns, route):
    numbers = {f"n{number}": np.array([256, 1], ">i4") for number in range(columns)}
    others = {"kind": pd.Categorical(["x", "y"]), "note": pd.Series(["p", "q"], dtype=object)}
    frame = pd.DataFrame({"key": ["b", "a"]} | numbers | others, copy=False)
    result = strcol.sort(frame, "key", **route)
    assert result.dtypes.equals(frame.dtypes)
    assert [result[name].tolist() for name in numbers] == [[1, 256]] * columns
    for name in others:
        pd.testing.assert_series_equal(result[name], frame[name].take([1, 0]))


def test_timestamps_beside_datetimes_and_na():
    values = [pd.Timestamp("2020-01-02"), datetime.datetime(2020, 1, 1), pd.NA]
    assert strcol.argsort(pd.Series(values, dtype=object)).tolist() == [1, 0, 2]


@pytest.mark.parametrize("kind", ["integer", "block"])
@pytest.mark.parametrize(
    ("values", "dtype"), [([2**60 + 1, np.nan, 2**60], "int64"), ([True, np.nan, False], "bool")]
)
def test_sparse_values_beside_gaps_stay_exact(values, dtype, kind, route):
    dtype = pd.SparseDtype(dtype, np.nan)
    sparse = pd.arrays.SparseArray(np.array(values, object), dtype=dtype, kind=kind)
    frame = pd.DataFrame({"text": list("abc"), "key": sparse, "n": pd.array([1, 2, 3])})
    for result in (strcol.sort(frame, "key", **route).key, strcol.sort(frame.key, **route)):
        assert result.dtype == dtype
        assert result.index.tolist() == [2, 0, 1]
        assert result.array.sp_values.tolist() == values[::-2]


@pytest.mark.parametrize("dtype", ["uint8", "uint64", "float32"])
def test_sparse_numbers_are_not_widened_to_suit_their_fill_value(dtype, route):
    top = 2**60 if dtype == "uint64" else 9
    sparse = pd.arrays.SparseArray(np.array([top + 1, 0, top], dtype), fill_value=0)
    result = strcol.sort(pd.DataFrame({"key": sparse}), "key", **route).key
    assert result.dtype == sparse.dtype
    assert result.index.tolist() == [1, 2, 0]
    assert result.array.sp_values.tolist() == [top, top + 1]


def test_a_gap_in_a_sparse_mask_drops_its_row(route):
    flags = np.array([True, np.nan, False], object)
    mask = pd.Series(pd.arrays.SparseArray(flags, dtype=pd.SparseDtype(bool, np.nan)))
    assert strcol.filter(pd.Series(list("abc")), mask, **route).tolist() == ["a"]
