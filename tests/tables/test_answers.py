"""Ranks, ids, look-ups and groups, against pandas and `bisect`."""

import bisect

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strcol
from strcol._core import tuning
from tests import oracle
from tests.tables.drawing import draw_order, rows_of, tables

METHODS = ["min", "max", "dense", "first"]


def as_tuples(keys, options):
    """Each row as integers that Python orders as `sort` would the row."""
    columns = [oracle.places(*each) for each in zip(keys, *options.values(), strict=True)]
    return list(zip(*columns, strict=True))


def as_series(keys, options):
    rows = as_tuples(keys, options)
    return pd.Series([sorted(rows).index(row) for row in rows], dtype="int64")


def ascending(keys, collation):
    return {"descending": [False] * len(keys), "nulls_last": [True] * len(keys)} | {
        "collation": collation
    }


@given(tables(), st.data())
def test_rank(route, drawn, data):
    table, keys = drawn
    options, method = draw_order(data, keys), data.draw(st.sampled_from(METHODS))
    ranks = strcol.rank(table, table.column_names[:-1], method=method, **options, **route)
    assert ranks.type == pa.int64()
    assert ranks.to_pylist() == as_series(keys, options).rank(method=method).tolist()


@given(tables(), st.booleans(), st.data())
def test_factorize(route, drawn, sort, data):
    table, keys = drawn
    by, collation = table.column_names[:-1], draw_order(data, keys)["collation"]
    all_null = np.all([pd.isna(pd.Series(key, dtype=object)) for key in keys], axis=0)
    expected, _ = as_series(keys, ascending(keys, collation)).mask(all_null).factorize(sort=sort)
    codes, uniques = strcol.factorize(table, by, sort=sort, collation=collation, **route)
    assert codes.type == pa.int64()
    assert codes.to_pylist() == expected.tolist()
    firsts = [expected.tolist().index(code) for code in range(expected.max(initial=-1) + 1)]
    assert uniques.schema == table.select(by).schema
    for name, key in zip(by, keys, strict=True):
        assert list(map(oracle.sort_key, uniques[name].to_pylist())) == [
            oracle.sort_key(key[row])
            if key[row] == key[row]
            else pytest.approx(key[row], nan_ok=True)
            for row in firsts
        ]


@given(tables(), st.sampled_from(["first", "last", "none"]), st.data())
def test_distinct(route, drawn, keep, data):
    table, keys = drawn
    collation = draw_order(data, keys)["collation"]
    series = as_series(keys, ascending(keys, collation))
    expected = series.drop_duplicates(keep=keep != "none" and keep)
    result = strcol.distinct(
        table, table.column_names[:-1], keep=keep, collation=collation, **route
    )
    assert rows_of(result) == expected.index.tolist()


@given(tables(), st.integers(0, 4), st.data())
def test_top_k_per(route, drawn, k, data):
    table, keys = drawn
    options = draw_order(data, keys)
    per = data.draw(st.lists(st.sampled_from(range(len(keys))), min_size=1, unique=True))
    frame = pd.DataFrame({number: oracle.places(keys[number]) for number in per})
    expected = frame.take(oracle.argsort_table(keys, **options)).groupby(per).head(k)
    by = table.column_names[:-1]
    result = strcol.top_k(table, k, by, per=oracle.pick(by, per), **options, **route)
    assert rows_of(result) == expected.index.tolist()


@given(tables(), st.sampled_from(["left", "right"]), st.booleans(), st.data())
def test_searchsorted(route, drawn, side, by_blocks, data):
    table, keys = drawn
    options = draw_order(data, keys)
    rows, cut = as_tuples(keys, options), data.draw(st.integers(0, len(table)))
    held = sorted(range(cut, len(table)), key=rows.__getitem__)
    find = getattr(bisect, f"bisect_{side}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "NARROWED_ROWS_PER_SOUGHT", 1 if by_blocks else 1000)
        sorted_rows, by = strcol.take(table, held), table.column_names[:-1]
        found = strcol.searchsorted(sorted_rows, table[:cut], by, side=side, **options, **route)
    assert found.type == pa.int64()
    assert found.to_pylist() == [find(oracle.pick(rows, held), row) for row in rows[:cut]]


@pytest.fixture(scope="module", params=[9, 3000, 10**6])
def large(request):
    """Enough rows for dictionaries, hashing, screening, bisection and threads."""
    draw = np.random.default_rng(request.param).integers
    rows = 140_000
    text = pd.Series(draw(request.param, size=rows)).map("a shared prefix {:x}".format)
    return pd.DataFrame(
        {
            "text": text.mask(draw(20, size=rows) == 0),
            "group": pd.Series(draw(5000, size=rows)).mask(draw(50, size=rows) == 0),
            "number": draw(-500, 500, size=rows),
        }
    )


on_the_cpu = pytest.mark.parametrize("engine", ["arrow", "native"])


@on_the_cpu
def test_many_rows_are_ranked_and_numbered_as_in_pandas(large, engine):
    ranks = large.text.rank(method="max", na_option="bottom")
    assert (strcol.rank(large.text, method="max", engine=engine) == ranks).all()
    for sort in (False, True):
        codes, uniques = strcol.factorize(large.text, sort=sort, engine=engine)
        expected = large.text.factorize(sort=sort)
        assert (codes == expected[0]).all()
        assert uniques.tolist() == expected[1].tolist()
    lone = large.col.distinct(["text", "group"], keep="none", engine=engine)
    pd.testing.assert_frame_equal(lone, large.drop_duplicates(["text", "group"], keep=False))


@on_the_cpu
@pytest.mark.parametrize(
    ("k", "by", "per", "descending", "nulls"),
    [
        (1, ["number"], "text", True, "last"),
        (3, ["text", "number"], "group", False, "first"),
        (1, ["text"], "group", True, "last"),
        (40, ["group"], "number", True, "first"),
    ],
)
def test_the_top_of_many_groups(large, engine, k, by, per, descending, nulls):
    ordered = large.sort_values(by, ascending=not descending, na_position=nulls, kind="stable")
    options = {"descending": descending, "nulls_last": nulls == "last", "engine": engine}
    result = large.col.top_k(k, by, per=per, **options)
    pd.testing.assert_frame_equal(result, ordered.groupby(per, dropna=False).head(k))


@on_the_cpu
@pytest.mark.parametrize("side", ["left", "right"])
def test_a_search_of_plain_text_among_many_rows(large, engine, side):
    values = large.text.dropna()
    held, find = sorted(values[9000:]), getattr(bisect, f"bisect_{side}")
    for chunks in ([held], [[], held[:1], held[1:70_000], [], held[70_000:], []]):
        column = pa.chunked_array(chunks, pa.string())
        found = strcol.searchsorted(column, values[:9000], side=side, engine=engine)
        assert found.to_pylist() == [find(held, value) for value in values[:9000]]


def test_a_search_among_many_rows(large):
    by, options = ["text", "number"], {"descending": [True, False], "nulls_last": [False, True]}
    keys = [large[name].astype(object).where(large[name].notna(), None).tolist() for name in by]
    rows = as_tuples(keys, options)
    held = sorted(range(9000, len(large)), key=rows.__getitem__)
    frame, held_rows = large.take(held), oracle.pick(rows, held)
    for count, side in [(20, "left"), (9000, "left"), (9000, "right")]:
        find = getattr(bisect, f"bisect_{side}")
        expected = [find(held_rows, row) for row in rows[:count]]
        for engine in ("arrow", "native"):
            found = frame.col.searchsorted(large[:count], by, side=side, engine=engine, **options)
            assert found.tolist() == expected, (count, side, engine)


def test_a_bytearray_is_one_value():
    assert strcol.searchsorted(pa.array([b"a", b"bc"]), bytearray(b"bc")) == 1


def test_ranks_and_codes_can_be_assigned_to_their_frame():
    frame = pd.DataFrame({"job": pd.Categorical(["b", "a", "b"])}, index=[7, 7, 0])
    codes, uniques = frame.col.factorize()
    assigned = frame.assign(rank=frame.col.rank(), code=codes)
    assert assigned[["rank", "code"]].to_numpy().tolist() == [[2, 0], [1, 1], [2, 0]]
    pd.testing.assert_frame_equal(uniques, frame[:2].reset_index(drop=True))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda it: it.rank(method="average"), ValueError, "'min', 'max', 'dense', 'first'"),
        (lambda it: it.searchsorted(["a"], side="both"), ValueError, "side must be one of 'left'"),
        (lambda it: it.top_k(1, per="team"), KeyError, "'team' for per=.*columns: 'job'"),
        (lambda it: it.top_k(1, per=[]), ValueError, "per is empty"),
        (lambda it: it.factorize(sort="yes"), TypeError, "sort must be True or False"),
        (lambda it: it.distinct(keep=False), ValueError, "'first', 'last', 'none'"),
    ],
)
def test_bad_options(call, error, message):
    with pytest.raises(error, match=message):
        call(pd.DataFrame({"job": ["a"]}).col)
