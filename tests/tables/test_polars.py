"""`df.col` on Polars gives Polars back, with every dtype."""

import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal, assert_series_equal

import strcol

PLAIN = pl.DataFrame(
    {
        "text": ["pear", None, "fig", "pear"],
        "category": pl.Series(["b", "c", "a", "b"], dtype=pl.Categorical),
        "enum": pl.Series(["mid", "high", "low", "mid"], dtype=pl.Enum(["low", "mid", "high"])),
        "float": [1.5, float("nan"), -2.0, 1.5],
        "wide": pl.Series([2**100, None, 0, 1], dtype=pl.Int128),
        "list": [["a"], None, [], ["a string too long for a view", None]],
        "col": range(4),
    }
)


@pytest.mark.parametrize("key", ["text", "category", "enum", "float"])
def test_each_verb_on_each_key(key, route):
    ordered = PLAIN.col.tsort(key, ignore_index=True, **route)
    assert_frame_equal(ordered, PLAIN[[2, 0, 3, 1]])
    assert ordered.col.is_sorted(key, **route)
    assert ordered.col.searchsorted(PLAIN[key], key, **route).to_list() == [1, 3, 0, 1]
    assert_frame_equal(PLAIN.col.top_k(1, "col", per=key, **route), PLAIN[:3])
    assert_frame_equal(PLAIN.col.distinct(key, keep="none", **route), PLAIN[1:3])
    assert_series_equal(PLAIN[key].col.rank(**route), pl.Series(key, [2, 4, 1, 2]))
    codes, uniques = PLAIN.col.factorize([key, "col"], **route)
    assert_series_equal(codes, pl.Series(range(4)))
    assert_frame_equal(uniques, PLAIN.select(key, "col"))


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["b", "A", "a"])])
@pytest.mark.parametrize("collation", ["bytes", "casefold"])
@pytest.mark.parametrize("verb", ["distinct", "rank"])
def test_categories_in_chunks_agree_with_arrows(dtype, collation, verb, route):
    parts = (pl.Series(it, dtype=dtype) for it in (["a", None, "b"], ["A", "b", None, "a"]))
    series = pl.concat(parts, rechunk=False)
    wanted = getattr(strcol, verb)(series, collation=collation, **route).to_pylist()
    assert getattr(series.col, verb)(collation=collation, **route).to_list() == wanted


def test_categories_of_their_own_are_a_key_by_default(route):
    fruit = pl.Series(["b", "a"], dtype=pl.Categorical(pl.Categories("fruit")))
    frame = pl.DataFrame({"fruit": fruit, "text": ["x", "y"]})
    assert_frame_equal(frame.col.sort(**route), frame.reverse())


def test_selections(route):
    assert_frame_equal(PLAIN.col.filter(PLAIN["text"] == "pear", **route), PLAIN[[0, 3]])
    assert_series_equal(PLAIN["enum"].col.take([-1, 1], **route), PLAIN["enum"][[3, 1]])
    assert_frame_equal(PLAIN.clear().col.tsort(**route), PLAIN.clear())


def test_an_expression_is_not_taken_for_a_mask():
    with pytest.raises(TypeError, match="compute it first"):
        PLAIN.col.filter(pl.col("text") == "pear")


def test_objects_ride_along_but_cannot_be_keys():
    things = [object(), object()]
    frame = pl.DataFrame({"key": ["b", "a"], "thing": pl.Series(things, dtype=pl.Object)})
    assert frame.col.tsort()["thing"].to_list() == things[::-1]
    with pytest.raises(TypeError, match="Polars Object values"):
        frame.col.tsort("thing")


@pytest.mark.parametrize("imports", ["strcol, polars", "polars, strcol"])
def test_either_order_of_imports(imports):
    program = f"import {imports}; assert polars.Series(['b', 'a']).col.tsort()[0] == 'a'"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_only_the_keys_of_sought_rows_need_a_type_in_arrow(route):
    places = PLAIN.col.tsort("text").col.searchsorted(PLAIN, "text", **route)
    assert places.to_list() == [1, 3, 0, 1]


def test_distinct_keys_keep_names_that_polars_reads_as_patterns_or_as_none():
    frame = pl.DataFrame({"": ["b", "a"], "^x$": ["c", "d"], "*": ["e", "f"]})
    assert frame.col.factorize()[1].columns == frame.columns


def test_a_frame_in_chunks_is_sorted_and_left_in_them(route):
    frame = pl.concat([PLAIN, PLAIN], rechunk=False)
    assert_frame_equal(frame.col.tsort("text", **route), frame[[2, 6, 0, 3, 4, 7, 1, 5]])
    series = frame["text"]
    assert series.col.tsort(**route).to_list() == ["fig"] * 2 + ["pear"] * 4 + [None] * 2
    assert (frame.n_chunks(), series.n_chunks()) == (2, 2)
