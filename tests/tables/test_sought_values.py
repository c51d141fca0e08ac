"""The forms and types of the values that `searchsorted` takes."""

import bisect
import datetime
import uuid
import zoneinfo
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import strcol

WORDS = pa.array(["a", "c", "c", None])
TABLE = pa.table({"job": ["a", "a", "b"], "age": [1, 5, 0]})
GRADES = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)
NOON = pd.Timestamp("2020-01-01 12:00", tz="UTC")
DAYS = pd.Series(pd.date_range("2020", periods=3))
TICK = pd.Timedelta(1, "ns")


@pytest.mark.parametrize(
    "make",
    [list, tuple, iter, np.array, pd.Series, pd.Index, pd.Categorical, pa.array, pa.chunked_array],
)
def test_any_column_of_values(make):
    values = ["d", "c"]
    values = make([values] if make is pa.chunked_array else values)
    assert strcol.searchsorted(WORDS, values).to_pylist() == [3, 1]


@pytest.mark.parametrize(
    ("data", "value", "place"),
    [
        (WORDS, "c", 1),
        (WORDS, b"d", 3),
        (WORDS, None, 3),
        (WORDS, pa.scalar("b"), 1),
        (WORDS[:0], "b", 0),
        (pa.array([b"a", b"\xff"]), "é", 1),
        (pa.array([1, 2, 3], pa.int8()), 2.5, 2),
        (pa.array([1, 2, 3], pa.int8()), np.int64(1000), 3),
        (pa.array([0, 2**63, 2**64 - 1], pa.uint64()), -1, 0),
        (pa.array([0, 2**63, 2**64 - 1], pa.uint64()), 2**63 + 1, 2),
        (pa.array([0.5, np.nan]), np.nan, 1),
        (pd.Series([Decimal("1.5"), Decimal(7)]), Decimal("1.501"), 1),
        (pd.Series([datetime.date(2020, 1, day) for day in (1, 9)]), datetime.date(2020, 1, 5), 1),
        (pd.Series([NOON, NOON + 2 * TICK]), (NOON + TICK).tz_convert("Asia/Tokyo"), 1),
        (pd.Series([Decimal("1.50"), Decimal("2.50")]), 2, 1),
        (pd.Series([1, 2, 3]), Decimal("1.5"), 1),
        (DAYS, np.datetime64("2020-01-02"), 1),
        (DAYS, np.datetime64("2020-01-01T00:01"), 1),
        (DAYS, datetime.date(2020, 1, 3), 2),
        (DAYS.dt.date, np.datetime64("2020-01-02"), 1),
        (DAYS - DAYS[0], np.timedelta64(1, "D"), 1),
        (DAYS.dt.to_period("D"), pd.Period("2020-01-02", "D"), 1),
        (DAYS.dt.to_period("D"), None, 3),
        (pd.Series(["low", "high"], dtype=GRADES), "mid", 1),
        (pd.Series(["a", "z"], dtype="category"), "m", 1),
    ],
)
def test_one_value_gives_an_int(data, value, place, route):
    found = strcol.searchsorted(data, value, **route)
    assert (type(found), found) == (int, place)


@pytest.mark.parametrize("make", [list, np.array, lambda it: pd.Series(it, dtype=object)])
@pytest.mark.parametrize(
    "values",
    [
        [b"\0\1", b"\0\5", b"\1\1"],
        ["a", "a\0b", "b"],
        [NOON, NOON + TICK, NOON + 2 * TICK],
        [TICK, 2 * TICK, 3 * TICK],
        [2**63, 2**63 + 1, 2**63 + 2],
    ],
)
def test_values_arrive_whole(make, values):
    for data in (pd.Series(values), pd.Series(values, dtype=object)):
        assert strcol.searchsorted(data, make(values[::-1])).tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("values", "places"),
    [
        ([datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 5), pd.NaT], [1, 2, 3]),
        ([np.datetime64("2020-01-02"), None, DAYS[2], pd.NA, np.nan], [1, 3, 2, 3, 3]),
        ([np.datetime64("9999-12-31"), np.datetime64("2020-01-02", "ns")], [3, 1]),
        ([pd.Timestamp(np.datetime64("12020-01-01", "s"))], [3]),
        (np.array(["2020-01-02"], "M8[10ms]"), [1]),
        ([np.datetime64("NaT", "D"), pd.NaT], [3, 3]),
        (np.ma.array([datetime.date(2020, 1, 2)] * 2, mask=[False, True]), [1, 3]),
        ([DAYS[2], pa.scalar(None, pa.date32()), pa.scalar(DAYS[1])], [2, 3, 1]),
    ],
)
def test_times_of_any_library_and_unit(values, places):
    assert strcol.searchsorted(DAYS.astype("M8[us]"), values).tolist() == places


@pytest.mark.parametrize("make", [lambda it: it, pd.Timestamp])
def test_the_hour_that_is_repeated_holds_other_instants(make):
    zone = zoneinfo.ZoneInfo("America/New_York")
    local = [
        datetime.datetime(2020, 11, 1, 1, minute, tzinfo=zone, fold=fold)
        for minute, fold in [(30, 1), (45, 0), (30, 0)]
    ]
    moments = pd.Series(map(make, [*local, local[0].astimezone(datetime.UTC)]), dtype=object)
    assert strcol.rank(moments).tolist() == [3, 2, 1, 3]
    assert strcol.searchsorted(strcol.sort(moments), list(moments)).tolist() == [2, 1, 0, 2]


def test_lists_of_other_libraries_scalars():
    assert strcol.searchsorted(pa.array([1, 2]), [np.float16(1.5), 1]).to_pylist() == [1, 0]
    times = pa.array([datetime.time(1), datetime.time(2)])
    assert strcol.searchsorted(times, list(times)).to_pylist() == [0, 1]


def test_a_level_is_sought_in_the_level_of_a_series():
    series = pd.Series(["z", "y", "0"], pd.Index(["a", "b", "c"], name="g"), name="n")
    assert strcol.searchsorted(series, series, "g").tolist() == [0, 1, 2]
    assert strcol.searchsorted(series, series.rename("g"), "g").tolist() == [3, 3, 0]
    assert strcol.searchsorted(series, series.index, "g").tolist() == [0, 1, 2]


def test_a_multi_index_is_sought_by_its_levels():
    frame = pd.DataFrame({"city": ["a", "b", "b"], "day": [5, 1, 2]})
    sought = pd.MultiIndex.from_tuples([(2, "b"), (9, "a")], names=["day", "city"])
    assert strcol.searchsorted(frame, sought, ["city", "day"]).tolist() == [2, 1]
    assert strcol.searchsorted(frame.set_index("city"), sought, "city").tolist() == [1, 0]
    assert strcol.searchsorted(frame, sought, "city").tolist() == [1, 0]


def test_a_foreign_key_is_sought_by_its_values():
    staff = pd.DataFrame({"boss": ["c", "a"]}, pd.Index(["a", "c"], name="id"))
    ids = pd.Series(["a", "b", "c"], name="id")
    assert strcol.searchsorted(ids, staff.boss).tolist() == [2, 0]
    assert strcol.searchsorted(ids.to_frame(), {"id": staff.boss}).tolist() == [2, 0]


@pytest.mark.parametrize("kind", ["M8[ns]", "M8[D]", "m8[s]"])
def test_nat_is_null_in_a_masked_array_too(kind):
    times = np.array([1, 2, "NaT"], kind)
    sought = np.ma.array(times, mask=[True, False, False])
    assert strcol.searchsorted(pd.Series(times), sought).tolist() == [2, 1, 2]


def test_scalars_and_masked_entries_mix_with_plain_values():
    numbers, sought = pa.array([1, 2, None]), np.ma.array([1, 2], mask=[True, False])
    assert strcol.searchsorted(numbers, list(sought)).to_pylist() == [2, 1]
    assert [strcol.searchsorted(numbers, it) for it in (sought[0], np.array(2))] == [2, 1]
    assert strcol.searchsorted(WORDS, [pa.scalar("d"), "c"]).to_pylist() == [3, 1]
    assert strcol.searchsorted(numbers, [pa.scalar(2), pa.scalar(None)]).to_pylist() == [1, 2]


def test_a_tensor_of_values():
    torch, numbers = pytest.importorskip("torch"), pa.array([1, 2, 5])
    assert strcol.searchsorted(numbers, torch.tensor([2, 7])).to_pylist() == [1, 3]
    assert strcol.searchsorted(numbers, torch.tensor(3)) == 2
    assert strcol.searchsorted(numbers, torch.tensor(2.5).bfloat16()) == 2


def test_periods_held_as_objects():
    months = DAYS.dt.to_period("D")
    assert strcol.searchsorted(months, months.to_numpy()).tolist() == [0, 1, 2]
    assert strcol.searchsorted(months, [months[1], pd.NA]).tolist() == [1, 3]


@pytest.mark.parametrize(
    "data",
    [
        pd.Series(pd.PeriodIndex(["2020-01", "2020-02", None], freq="M")),
        pd.Series([0.0, 1.0, 2.0], dtype="Sparse[float]"),
    ],
)
def test_any_array_of_pandas_may_be_sought(data):
    assert strcol.searchsorted(data, data.unique()).tolist() == [0, 1, 2]


def test_a_bin_is_sought_beside_a_null():
    bins = pd.cut(pd.Series([1, 5, None]), [0, 3, 6])
    assert strcol.searchsorted(bins, [bins[1], None]).tolist() == [1, 2]
    with pytest.raises(TypeError, match=r"left: int64.*but the values are.*left: double"):
        strcol.searchsorted(bins, [pd.Interval(3.0, 6.0)])
    with pytest.raises(TypeError, match="search the edges of the bins"):
        strcol.searchsorted(bins, [1.5])


def test_both_kinds_of_timedelta_in_one_column():
    spans = pd.Series([pd.Timedelta(days=1) + TICK, datetime.timedelta(1), TICK], dtype=object)
    assert strcol.argsort(spans).tolist() == [2, 1, 0]
    assert strcol.searchsorted(pd.Series(spans[::-1].tolist()), spans).tolist() == [2, 1, 0]


def test_the_last_date_has_a_place_among_nanoseconds():
    times = DAYS.dt.as_unit("ns") + TICK
    ends = [datetime.date.min, DAYS[1].date(), datetime.date.max, None]
    assert strcol.searchsorted(times, ends).tolist() == [0, 1, 3, 3]
    assert strcol.searchsorted(pa.array(ends), times).to_pylist() == [1, 2, 2]
    spans = pd.Series([-TICK, TICK])
    assert strcol.searchsorted(spans, [datetime.timedelta(10**6)]).tolist() == [2]


def test_places_can_be_assigned_to_the_values():
    data, values = pd.DataFrame({"k": ["a", "b", "c"]}), pd.DataFrame({"k": ["c", "a"]}, [7, 0])
    for sought in (values, values.k):
        assert values.assign(place=strcol.searchsorted(data, sought)).place.tolist() == [2, 0]


def test_several_keys_are_matched_by_name():
    values = {"age": [3, -1], "other": [0, 0], "job": ["a", "b"]}
    for form in (dict, pa.table, pd.DataFrame):
        assert strcol.searchsorted(TABLE, form(values), ["job", "age"]).to_pylist() == [1, 2]
    assert strcol.searchsorted(TABLE, {"job": "a", "age": 9}, ["job", "age"]).to_pylist() == [2]


@pytest.mark.parametrize(
    ("data", "values", "by", "error", "message"),
    [
        (TABLE, [1], "job", TypeError, "'job' cannot be searched: it holds string.*are int64"),
        (TABLE, ["1"], "age", TypeError, "it holds int64, but the values are .*string"),
        (TABLE, [True], "age", TypeError, "the values are bool"),
        (TABLE, ["a", 1], "job", TypeError, "values must be a column of one type"),
        (TABLE, ["a"], ["job", "age"], ValueError, "one column, but there are 2 keys"),
        (TABLE, TABLE.select([0]), ["job", "age"], KeyError, "same keys.*no column 'age'"),
        (TABLE, {"job": ["a"]}, ["job", "age"], KeyError, "values has no key 'age'"),
        (TABLE, {"job": ["a"], "age": []}, ["job", "age"], ValueError, "differ in length"),
        (pa.array([2**53 + 1]), [0.5], None, ValueError, "no type holds both exactly"),
        (pd.Series([NOON]), [NOON.tz_localize(None)], None, TypeError, "tz=UTC"),
        (DAYS.dt.to_period("D"), 2021, None, TypeError, "the values are int64"),
        (DAYS.dt.to_period("D"), DAYS.dt.to_period("M"), None, TypeError, r"\[D\].*\[M\]"),
        (WORDS, TABLE, None, ValueError, "values is a table, but the data is one column"),
        (DAYS, [np.datetime64("9999"), DAYS[0] + TICK], None, TypeError, "too far off"),
        (WORDS, np.array([["abc"]]), None, TypeError, "values must be a column"),
        (TABLE, ("a", 1), ["job", "age"], ValueError, "pass a table or a dict"),
        (DAYS.dt.time, [pa.scalar(1, pa.time64("ns")), NOON.time()], None, TypeError, "nanosec"),
        (DAYS, [DAYS[0], NOON], None, TypeError, "a zone and datetimes with no zone"),
        (DAYS, pd.Series([DAYS[0], NOON]), None, TypeError, "a zone and datetimes with no zone"),
        (DAYS, [DAYS[0], 5], None, TypeError, "no zone and ints"),
        (DAYS.dt.time, [NOON.timetz()], None, TypeError, "times of day with a zone"),
        (TABLE, [2**63, -1], "age", ValueError, "no 64-bit type"),
        (TABLE, [Decimal(1), Decimal("Infinity")], "age", ValueError, "no infinity"),
        (DAYS.dt.tz_localize(None), [NOON], None, TypeError, "drop their time zone"),
        (pd.Series([NOON]), [NOON.replace(tzinfo=None)], None, TypeError, "give them a time zone"),
        (DAYS, ["2024-01-02"], None, TypeError, "to_datetime"),
        (pd.Series(["low"], dtype=GRADES), ["top"], None, ValueError, "'top' is not among"),
    ],
)
def test_values_that_do_not_fit(data, values, by, error, message):
    with pytest.raises(error, match=message):
        strcol.searchsorted(data, values, by)


@pytest.mark.parametrize(
    "make",
    [
        "{:05}".format,
        int,
        datetime.date.fromordinal,
        lambda number: Decimal(number) / 8,
        lambda number: Decimal(number) / 8 if number < 9 else number**4,
    ],
)
@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("nulls", [0, 3000])
def test_a_few_values_among_many_objects(make, side, nulls, route):
    rows = [(group, make(2 + 2 * (row // 3))) for group in (0, 1) for row in range(900)]
    wanted = [(group, make(number)) for group in (0, 1) for number in (1, 2, 3, 300, 600, 601)]
    data = pd.DataFrame(rows + [(1, None)] * nulls, dtype=object).astype({0: int})
    for held in (data, data.set_index([0, 1]), data.set_index(1)):
        found = strcol.searchsorted(held, pd.DataFrame(wanted), [0, 1], side=side, **route)
        assert found.tolist() == [getattr(bisect, f"bisect_{side}")(rows, it) for it in wanted]


def test_a_set_has_no_order():
    with pytest.raises(TypeError, match="values is a set"):
        strcol.searchsorted(WORDS, {"a", "c"})


@pytest.mark.parametrize(
    "categories", [pd.interval_range(0, 3)[::-1], pd.period_range("2020", periods=3, freq="M")]
)
def test_ordered_categories_of_any_type(categories, route):
    column = pd.Series(pd.Categorical.from_codes([0, 0, 2, -1], categories, ordered=True))
    assert strcol.searchsorted(column, column, **route).tolist() == [0, 0, 2, 3]
    assert strcol.searchsorted(column, categories[1], **route) == 2


def test_a_dict_of_series_gives_its_index_to_the_places():
    frame = TABLE.to_pandas()
    wanted = pd.DataFrame({"name": ["b", "a", "a"], "years": [0, 1, 5]}, index=[2, 0, 1])
    values = {"unused": pd.Series([7]), "job": list(wanted["name"]), "age": wanted["years"]}
    places = strcol.searchsorted(frame, values, ["job", "age"])
    assert wanted.assign(place=places)["place"].tolist() == [2, 0, 1]
    with pytest.raises(ValueError, match="different indexes"):
        strcol.searchsorted(frame, values | {"job": wanted["name"].sort_index()}, ["job", "age"])


def test_arrow_scalars_of_one_class_and_several_types():
    decimals = [pa.scalar(Decimal("1.5")), pa.scalar(Decimal("2.25"))]
    assert strcol.searchsorted(pa.array([1, 2, 5]), decimals).to_pylist() == [1, 2]
    coded = list(pa.array(["b", None, "d"]).dictionary_encode())
    assert strcol.searchsorted(WORDS, coded).to_pylist() == [1, 3, 3]
    ticks = pa.array([1001], pa.time64("ns"))
    with pytest.raises(TypeError, match="nanoseconds"):
        strcol.searchsorted(ticks, list(ticks.dictionary_encode()))


def test_a_uuid_is_not_sought_by_its_spelling():
    ids = [uuid.UUID(int=number << 125) for number in range(8)]
    column = pa.array([it.bytes for it in ids], pa.uuid())
    assert strcol.searchsorted(column, [it.bytes for it in ids]).to_pylist() == list(range(8))
    with pytest.raises(TypeError, match=r"uuid\.UUID\(text\)\.bytes"):
        strcol.searchsorted(column, list(map(str, ids)))


def test_no_collation_applies_to_a_uuid():
    column = pa.array([letter * 16 for letter in (b"A", b"Z", b"a")], pa.uuid())
    assert strcol.distinct(column, collation="casefold") == column
    assert strcol.searchsorted(column, column, collation="casefold").to_pylist() == [0, 1, 2]


def test_the_array_of_a_pandas_column_keeps_its_nanoseconds():
    times = pd.arrays.ArrowExtensionArray(pa.array([1, 2, 3, None], pa.time64("ns")))
    assert strcol.searchsorted(pd.Series(times), times).tolist() == [0, 1, 2, 3]


def test_values_may_have_a_column_whose_label_is_missing():
    values = pd.DataFrame([[0, "b"]], columns=pd.Index([pd.NA, "k"], dtype=object))
    assert strcol.searchsorted(pd.DataFrame({"k": ["a", "b"]}), values, "k").tolist() == [1]
