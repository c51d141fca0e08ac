"""`df.col` and `Series.tsort` on pandas."""

import itertools
import pickle

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import strcol


@pytest.fixture
def frame():
    columns = {"job": ["b", None, "a", "b", "B", "a"], "age": [30, 40, None, 20, 30, 50]}
    return pd.DataFrame(columns, index=list("uvwxyz"))


def test_tsort_follows_sort_values(frame, route):
    names = ("ascending", "na_position", "ignore_index")
    for values in itertools.product([True, False], ["first", "last"], [False, True]):
        options = dict(zip(names, values, strict=True))
        for by in ("job", ["age", "job"]):
            expected = frame.sort_values(by, kind="stable", **options)
            assert_frame_equal(frame.col.tsort(by, **options, **route), expected)
        expected = frame.job.sort_values(kind="stable", **options)
        assert_series_equal(frame.job.tsort(**options, **route), expected)


def test_options_for_each_key(route):
    frame = pd.DataFrame({"a": ["x", None, "x", "x"], "b": ["q", "r", None, "p"]})
    assert frame.col.tsort(na_position=["last", "first"], **route).index.tolist() == [2, 3, 0, 1]
    result = frame.col.tsort(["a", "b"], ascending=[True, False], **route)
    assert result.index.tolist() == [0, 3, 2, 1]


def test_collation(frame):
    assert frame.col.tsort(collation="casefold").index.tolist() == list("wzuxyv")


def test_the_other_functions_keep_their_names(frame):
    young = frame.age < 35
    assert_frame_equal(frame.col.sort("age"), strcol.sort(frame, "age"))
    assert frame.col.argsort().tolist() == [4, 2, 5, 0, 3, 1]
    assert frame.col.top_k(2, "age").index.tolist() == ["x", "u"]
    assert frame.col.is_sorted() is False
    assert frame.col.explain().engine == "arrow"
    assert frame.col.take([-1]).index.tolist() == ["z"]
    assert_frame_equal(frame.col.filter(young), frame[young])
    assert [len(run) for run in frame.col.partition(young, frame.job == "a")] == [3, 2, 1]
    assert_frame_equal(
        frame.col.distinct("job", keep="last"), frame.drop_duplicates("job", keep="last")
    )


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"ascending": "no"}, TypeError, "ascending must be True or False"),
        ({"ascending": [True, False]}, ValueError, "ascending has 2 value.* for 1 key"),
        ({"na_position": "middle"}, ValueError, "na_position must be one of 'first', 'last'"),
        ({"na_position": []}, ValueError, "na_position has 0 value"),
        ({"ignore_index": "yes"}, TypeError, "ignore_index must be True or False"),
        ({"inplace": True}, TypeError, "inplace"),
    ],
)
def test_bad_options(frame, options, error, message):
    for target in (frame.col, frame.job):
        with pytest.raises(error, match=message):
            target.tsort(**options)


def test_a_missing_column_called_col_is_explained(frame):
    with pytest.raises(AttributeError, match=r"no column called 'col'.*tsort"):
        frame.col.mean()


class TestColumnCalledCol:
    @pytest.fixture
    def frame(self):
        return pd.DataFrame({"col": ["b", "a", "b"], "n": [1, 2, 3]})

    def test_it_is_read(self, frame):
        assert_series_equal(frame.col, frame["col"])
        assert frame.groupby("n").col.first().tolist() == ["b", "a", "b"]
        assert frame.query("col == 'a'").n.tolist() == [2]
        assert_series_equal(pickle.loads(pickle.dumps(frame)).col, frame["col"])

    def test_it_is_assigned(self, frame):
        frame.col = ["x", "y", "z"]
        frame.col += "!"
        assert frame["col"].tolist() == ["x!", "y!", "z!"]

    def test_it_is_sorted(self, frame, route):
        assert_series_equal(frame.col.tsort(**route), frame["col"].take([1, 0, 2]))

    def test_naming_a_key_points_to_the_function(self, frame):
        with pytest.raises(TypeError, match=r"strcol\.sort\(df, by\)"):
            frame.col.tsort("n")
        with pytest.raises(TypeError, match=r"strcol\.sort\(df, by\)"):
            frame.col.tsort(by="n")

    def test_the_accessor_returns_when_it_is_dropped(self, frame):
        del frame["col"]
        assert frame.col.is_sorted("n")


def test_col_can_still_be_a_plain_attribute(frame):
    frame.col = 5
    assert (frame.col, list(frame)) == (5, ["job", "age"])
    del frame.col
    assert frame.col.explain().engine == "arrow"
