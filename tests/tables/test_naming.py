"""List-likes and index levels as keys."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import strcol

FLAT = pd.DataFrame(
    {"city": ["b", "a", None, "a"], "day": [1, 2, 1, 0], "job": list("yxxy"), "n": range(4)}
)
INDEXED = FLAT.set_index(["city", "day"])


@pytest.mark.parametrize(
    "make",
    [tuple, iter, np.array, pd.Index, pd.Series, pa.array, lambda it: dict.fromkeys(it).keys()],
)
def test_any_list_like(make):
    result = FLAT.col.tsort(make(["job", "day"]), ascending=[False, True])
    assert result.n.tolist() == [3, 0, 2, 1]
    assert FLAT.col.top_k(1, "n", per=make(["job"])).n.tolist() == [0, 1]


@pytest.mark.parametrize("make", [tuple, np.array, pd.Series, pa.array])
def test_any_list_like_of_options(make):
    options = {"descending": make([True, False]), "collation": make(["casefold", "bytes"])}
    assert strcol.argsort(FLAT, ["job", "day"], **options).tolist() == [3, 0, 2, 1]


def test_an_array_of_no_dimensions_is_one_option():
    assert strcol.argsort(FLAT, ["job", "day"], descending=np.array(True)).tolist() == [0, 3, 1, 2]


def test_a_tuple_is_one_label_first():
    frame = pd.DataFrame([[1, 1, 0], [0, 0, 1]], columns=pd.Index(["a", "b", ("a", "b")]))
    assert frame.col.argsort(("a", "b")).tolist() == [0, 1]
    assert frame.col.argsort(("b", "a")).tolist() == [1, 0]
    with pytest.raises(KeyError, match="no column 'c'"):
        frame.col.argsort(("a", "c"))


def test_a_set_has_no_first_key():
    with pytest.raises(TypeError, match="which key comes first"):
        FLAT.col.tsort({"job", "day"})


def test_values_given_for_names():
    with pytest.raises(KeyError, match="per takes the names of columns, not their values"):
        FLAT.col.top_k(1, "n", per=FLAT.job)
    numbers = pd.Series(range(1000))
    with pytest.raises(ValueError, match=r"per=\[0, .{,30}\] was given for a single column"):
        strcol.top_k(numbers, 1, per=numbers % 7)


def test_a_nested_list_is_shown():
    with pytest.raises(TypeError, match=r"a list of names, not \[\['job', 'day'\]\]"):
        FLAT.col.tsort([["job", "day"]])


@pytest.mark.parametrize("by", ["city", ["job", "day"], ["day", "city"]])
def test_levels_sort_as_in_pandas(by, route):
    expected = INDEXED.sort_values(by, kind="stable")
    pd.testing.assert_frame_equal(INDEXED.col.tsort(by, **route), expected)


def test_levels_serve_every_verb(route):
    assert INDEXED.col.distinct("city", **route).n.tolist() == [0, 1, 2]
    assert strcol.top_k(INDEXED.n, 1, per="day", descending=True, **route).tolist() == [3, 2, 1]
    assert strcol.sort(INDEXED.job, ["day", "job"], **route).tolist() == list("yxyx")
    codes, uniques = INDEXED.col.factorize(["job", "day"], sort=True, **route)
    assert codes.tolist() == [3, 1, 0, 2]
    assert uniques.to_dict("list") == {"job": list("xxyy"), "day": [1, 2, 0, 1]}
    assert INDEXED.col.tsort("day").col.searchsorted([1, 2], "day", **route).tolist() == [1, 3]


@pytest.mark.parametrize(
    "level",
    [
        pd.Index(["b", None, "B", "a"], dtype=object),
        pd.Index(["b", None, "B", "a"], dtype="string"),
        pd.Index(["b", "a", "b", "B"], dtype=object),
        pd.Index([0.0, np.nan, -1.5, -0.0]),
        pd.Index([3, None, 2**62, -1], dtype="Int64"),
        pd.to_datetime(["2024-01-02", None, "2020-01-01", "2030-01-01"], utc=True),
        pd.PeriodIndex(["2024", None, "2020", "2030"], freq="Y"),
        pd.CategoricalIndex(["b", None, "c", "a"], ["c", "b", "a"]),
        pd.CategoricalIndex(["b", None, "c", "a"], ["c", "b", "a"], ordered=True),
        pd.Index(["b", "c", "B", "a", 1], dtype=object),
        pd.Index(["b", "c", "B", "a", "\udc80"], dtype=object),
    ],
)
@pytest.mark.parametrize("collation", ["bytes", "casefold"])
def test_a_level_is_the_key_that_its_values_are(level, collation, route):
    """Unchecked levels, such as `groupby` makes, may be in any order and list nulls."""
    codes = [3, 1, -1, 0, 2, 0, 3, -1]
    levels = {"levels": [level, range(8)], "codes": [codes, range(8)], "names": ["k", "n"]}
    frame = pd.DataFrame({"v": range(8)}, pd.MultiIndex(**levels, verify_integrity=False))
    flat = pd.DataFrame({"k": frame.index.get_level_values("k")})
    options = {"by": "k", "collation": collation, **route}
    assert frame.col.argsort(**options).tolist() == flat.col.argsort(**options).tolist()
    assert frame.col.factorize(**options)[0].tolist() == flat.col.factorize(**options)[0].tolist()


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_a_level_of_large_integers_stays_exact_beside_a_null(dtype, route):
    """A frame that was filtered keeps the levels of the rows that it lost."""
    ids = np.arange(2**60, 2**60 + 10, dtype=dtype)
    index = pd.MultiIndex([ids, ["a"]], [[3, -1, 1, 2], [0] * 4], names=["id", "k"])
    frame = pd.DataFrame({"v": range(4)}, index)
    ordered = frame.col.tsort("id", **route)
    assert ordered.v.tolist() == [2, 3, 0, 1]
    assert ordered.col.searchsorted([2**60 + 2], "id", **route).tolist() == [1]
    assert frame.col.distinct("id", **route).v.tolist() == [0, 1, 2, 3]
    assert frame.col.factorize("id", **route)[1].id.tolist() == ids[[3, 1, 2]].tolist()


def test_a_level_with_no_order_still_has_groups():
    frame = pd.DataFrame({"k": pd.Categorical(["a", 1, "a"]), "n": range(3), "v": range(3)})
    assert frame.set_index(["k", "n"]).col.distinct("k").v.tolist() == [0, 1]


def test_a_column_wins_over_a_level():
    frame = pd.DataFrame({"key": [1, 0]}, index=pd.RangeIndex(2, name="key"))
    assert frame.col.argsort("key").tolist() == [1, 0]


def test_a_missing_key_lists_the_levels_too():
    with pytest.raises(KeyError, match="columns: 'job', 'n'; index levels: 'city', 'day'"):
        INDEXED.col.tsort("town")
