"""Bad input gets an error that names the cause."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import strcol

COLUMNS = {"job": ["b", "a", None], "age": [3, 1, 2], "tags": [[1], [], None]}
TRUE = [True] * 3
TEXT = pd.StringDtype(na_value=np.nan)

CASES = [
    ("sort", {"by": "jobs"}, KeyError, "no column 'jobs'.*'job', 'age', 'tags'"),
    ("sort", {"by": ("job", "pay")}, KeyError, "no column 'pay'"),
    ("sort", {"by": [["job"]]}, TypeError, "by must be a column name or a list"),
    ("sort", {"by": []}, ValueError, "by is empty"),
    ("sort", {"by": ["job", "age", "job"]}, ValueError, "duplicate key 'job'"),
    ("sort", {"by": "tags"}, TypeError, "column 'tags' cannot be a key.*list"),
    ("distinct", {"by": "tags"}, TypeError, "column 'tags' cannot be a key"),
    ("sort", {"descending": [True, False]}, ValueError, "descending has 2 value.* for 1 key"),
    ("argsort", {"by": ["job", "age"], "nulls_last": [True]}, ValueError, "nulls_last has 1"),
    ("is_sorted", {"collation": ["bytes"] * 2}, ValueError, "collation has 2"),
    ("sort", {"descending": {False: True}}, TypeError, "descending is a dict"),
    ("sort", {"by": ["job", "age"], "nulls_last": {True, False}}, TypeError, "nulls_last is a set"),
    ("sort", {"by": [("job", "descending")]}, KeyError, "as in descending="),
    ("sort", {"descending": "yes"}, TypeError, "descending must be True or False, not 'yes'"),
    ("sort", {"nulls_last": None}, TypeError, "nulls_last must be True or False"),
    ("explain", {"collation": "de_DE"}, ValueError, "collation must be one of 'bytes'.*'de_DE'"),
    ("sort", {"reverse": True}, TypeError, "reverse"),
    ("top_k", {"k": -1}, ValueError, "k must not be negative"),
    ("top_k", {"k": 1.5}, TypeError, "k must be an integer"),
    ("top_k", {"k": "job", "by": 2}, TypeError, "k must be an integer"),
    ("top_k", {"k": True}, TypeError, "k must be an integer"),
    ("distinct", {"keep": False}, ValueError, "keep must be one of 'first', 'last'"),
    ("take", {"indices": [0, 3]}, IndexError, "index 3 is out of range for 3 rows"),
    ("take", {"indices": [-4]}, IndexError, "index -4 is out of range"),
    ("take", {"indices": [2**70]}, IndexError, "out of range"),
    ("take", {"indices": np.array([2**64 - 1], np.uint64)}, IndexError, "out of range"),
    ("take", {"indices": [0, None]}, ValueError, "must not hold nulls"),
    ("take", {"indices": np.ma.array([0, 1], mask=[0, 1])}, ValueError, "must not hold nulls"),
    ("take", {"indices": [0.0]}, TypeError, "indices must be integers.*cast them"),
    ("take", {"indices": TRUE}, TypeError, r"must be integers, not bool; filter\(\)"),
    ("take", {"indices": np.where(TRUE)}, TypeError, "one flat list"),
    ("take", {"indices": [0, True]}, TypeError, "one type"),
    ("take", {"indices": [0, np.True_]}, TypeError, "one type"),
    ("take", {"indices": [0, np.float16(0.5)]}, TypeError, "must be integers"),
    ("take", {"indices": [0, "a"]}, TypeError, "one type"),
    ("take", {"indices": 1}, TypeError, "must be a list or an array, not int"),
    ("take", {"indices": np.zeros((1, 1), int)}, ValueError, "one dimension"),
    ("take", {"indices": pa.table({"n": [0]})}, TypeError, "one column, not a table"),
    ("filter", {"mask": [True]}, ValueError, "mask has length 1, but the data has 3 rows"),
    ("filter", {"mask": []}, ValueError, "mask has length 0"),
    (
        "filter",
        {"mask": [1, 0, 1]},
        TypeError,
        r"mask must be boolean, not int64; .*0 and 1.*take\(\)",
    ),
    ("filter", {"mask": "job"}, TypeError, "must be a list or an array, not str"),
    ("partition", {"first": TRUE, "second": [True]}, ValueError, "second has length 1"),
    ("partition", {"first": list("abc"), "second": TRUE}, TypeError, "first must be boolean"),
]


@pytest.mark.parametrize("container", [pa.table, pd.DataFrame])
def test_bad_arguments_leave_the_input_untouched(container, route):
    data = container(COLUMNS)
    for function, arguments, error, message in CASES:
        with pytest.raises(error, match=message):
            getattr(strcol, function)(data, **arguments, **route)
    assert data.equals(container(COLUMNS))


@pytest.mark.parametrize("data", [["b", "a"], np.array(["a"]), {"a": ["b"]}, "ab", None])
def test_data_of_another_type(data):
    with pytest.raises(TypeError, match=f"data must be a pyarrow.*not {type(data).__name__}"):
        strcol.sort(data)


def test_an_index_is_no_column():
    with pytest.raises(TypeError, match=r"not DatetimeIndex; .*\.to_series\(\)"):
        strcol.sort(pd.date_range("2024", periods=2))


@pytest.mark.parametrize("container", [pa.table, pd.DataFrame])
def test_no_default_key(container):
    with pytest.raises(ValueError, match=r"no string column.*by=.*'age'"):
        strcol.sort(container({"age": [1]}))


def test_a_key_for_a_lone_column():
    with pytest.raises(ValueError, match="single column"):
        strcol.sort(pa.array(["a"]), "job")


def test_two_columns_with_the_name_of_the_key():
    with pytest.raises(ValueError, match="2 columns have the duplicate name 'a'"):
        strcol.sort(pa.table([["x"], ["y"]], names=["a", "a"]), "a")


@pytest.mark.parametrize(
    "kind", [pa.struct({"a": pa.string()}), pa.map_("str", "str"), pa.month_day_nano_interval()]
)
def test_types_without_an_order_are_refused_even_when_empty(kind):
    with pytest.raises(TypeError, match="has no order"):
        strcol.sort(pa.array([], kind))


def test_a_mask_whose_labels_are_in_another_order():
    series = pd.Series(["b", "a"])
    with pytest.raises(ValueError, match="labels in another order"):
        strcol.filter(strcol.sort(series), series == "a")


@pytest.mark.parametrize("labels", [["y", "x"], [["y", "x"], [1, 0]]])
def test_a_mask_whose_labels_are_not_the_datas_applies_by_position(labels):
    series = pd.Series(["b", "a"], labels)
    assert strcol.filter(series, pd.Series([False, True])).tolist() == ["a"]
    with pytest.raises(ValueError, match="labels in another order"):
        strcol.filter(series, (series == "a")[::-1])


@pytest.mark.parametrize("kinds", [(TEXT, "string"), ("string", TEXT), ("string", object)])
def test_labels_in_another_order_are_found_in_any_kind_of_text(kinds):
    ours, theirs = (pd.Index(["y", None, "x"], dtype=kind) for kind in kinds)
    with pytest.raises(ValueError, match="labels in another order"):
        strcol.filter(pd.Series(["a", "b", "c"], theirs), pd.Series([True] * 3, ours[::-1]))


def test_a_mask_with_fewer_levels_applies_by_position():
    two, three = (pd.MultiIndex.from_arrays([[0, 1]] * levels) for levels in (2, 3))
    kept = strcol.filter(pd.Series(["b", "a"], three), pd.Series([False, True], two))
    assert kept.tolist() == ["a"]


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index([0, 1], "Int64"),
        pd.Index(["y", "x"], pd.ArrowDtype(pa.string())),
        pd.MultiIndex.from_arrays([["y", "x"], [1, 0]]),
    ],
)
def test_a_masks_labels_may_be_of_another_type(labels):
    mask = pd.Series([False, True], labels)
    assert strcol.filter(pd.Series(["b", "a"], [0, 1]), mask).tolist() == ["a"]
