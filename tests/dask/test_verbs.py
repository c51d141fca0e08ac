"""The lazy verbs against the oracle, however the rows are partitioned."""

import datetime

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strcol
from strcol._dask import blocks, renumber
from tests import oracle
from tests.dask.clusters import STR, assert_holds, collect, cut, partitions, spread

TEXT = st.none() | st.text("aAb\0é19", max_size=3)
COLLATION = st.sampled_from(["bytes", "casefold", "natural", "natural_casefold"])


def pair(strategy):
    return st.lists(strategy, min_size=2, max_size=2)


@st.composite
def tables(draw):
    """Two keys as lists, a frame of them with a jumbled index, and its collection."""
    rows = draw(st.lists(st.tuples(TEXT, st.none() | st.integers(0, 2)), max_size=30))
    text, numbers = [row[0] for row in rows], [row[1] for row in rows]
    dtype = draw(st.sampled_from([STR, "object", "string[python]"]))
    frame = pd.DataFrame(
        {
            "text": pd.Series(text, dtype=dtype),
            "number": pd.Series(numbers, dtype=draw(st.sampled_from(["float64", "Int8"]))),
            "row": np.arange(len(rows)),
        }
    )
    frame.index = pd.Index(np.arange(len(rows)) * 7 % 5, name="label")
    at = sorted(draw(st.lists(st.integers(0, len(rows)), max_size=3)))
    return [text, numbers], frame, cut(frame, at)


@given(tables(), pair(st.booleans()), pair(st.booleans()), pair(COLLATION), st.integers(0, 32))
def test_sort_and_top_k(table, descending, nulls_last, collation, k):
    keys, frame, data = table
    expected = frame.iloc[oracle.argsort_table(keys, descending, nulls_last, collation)]
    options = {"descending": descending, "nulls_last": nulls_last, "collation": collation}
    assert_holds(strcol.sort(data, ["text", "number"], **options), expected)
    assert_holds(strcol.top_k(data, k, ["text", "number"], **options), expected.iloc[:k])


@given(tables(), st.sampled_from(["first", "last"]), st.integers(1, 2))
def test_distinct(table, keep, key_count):
    keys, frame, data = table
    result = strcol.distinct(data, ["text", "number"][:key_count], keep=keep)
    assert_holds(result, frame.iloc[oracle.distinct(keys[:key_count], keep)])


@given(tables(), st.sampled_from(["text", "number", "label"]))
def test_distinct_can_drop_every_key_that_repeats(table, by):
    _, frame, data = table
    repeats = frame.reset_index().duplicated(by, keep=False).to_numpy()
    assert_holds(strcol.distinct(data, by, keep="none"), frame[~repeats])


@given(tables(), st.sampled_from(["number", "label", ["label", "text"]]), st.integers(0, 3))
def test_top_k_per(table, per, k):
    keys, frame, data = table
    ordered = frame.iloc[oracle.argsort(keys[0], descending=True)]
    expected = ordered.groupby(per, dropna=False).head(k)
    assert_holds(strcol.top_k(data, k, "text", per=per, descending=True), expected)
    assert_holds(data.col.top_k(k, "text", per=per, descending=True)["row"], expected["row"])
    if per == "label":
        assert_holds(strcol.top_k(data.text, k, per=per, descending=True), expected.text)


def test_a_collation_brings_equal_keys_together():
    frame = pd.DataFrame({"key": list("aBbAcC") * 3})
    data = dd.from_pandas(frame, npartitions=4)
    assert_holds(strcol.distinct(data, "key", collation="casefold"), frame.iloc[[0, 1, 4]])


@pytest.mark.parametrize(
    "call", [strcol.rank, strcol.factorize, lambda it: strcol.searchsorted(it, "a")]
)
def test_the_other_answers_say_that_they_do_not_work(call):
    with pytest.raises(NotImplementedError, match="does not work on Dask"):
        call(dd.from_pandas(pd.Series(["a"]), npartitions=1))


def test_filter_drops_rows_whose_flag_is_null():
    frame = pd.DataFrame({"key": list("abcde"), "flag": pd.array([1, None, 0, 1, 1], "boolean")})
    data = dd.from_pandas(frame, npartitions=3)
    result = strcol.filter(data, data.flag)
    assert result.divisions == data.divisions
    assert_holds(result, frame.iloc[[0, 3, 4]])
    assert_holds(strcol.filter(data.key, data.flag), frame.key.iloc[[0, 3, 4]])


def test_a_mask_that_is_in_line_is_taken_however_it_was_made():
    frame = pd.DataFrame({"key": list("dcba"), "n": range(4)})
    data = dd.from_pandas(frame, npartitions=2)
    result = strcol.sort(data, "key")
    totals = result.assign(total=result.n.cumsum())
    for back in (strcol.sort(totals, "n"), totals.set_index("n", divisions=data.divisions)):
        assert_holds(strcol.filter(data, back.total > 5), frame.iloc[:2])
    counts = data.key.value_counts(split_out=1)
    looked_up = dd.map_partitions(
        lambda _, rows: rows.n > 1, counts, result, meta=("n", bool), align_dataframes=False
    )
    assert_holds(strcol.filter(result, looked_up), frame.iloc[[3, 2]])


def test_a_mask_from_before_the_sort_is_refused():
    frame = pd.DataFrame({"key": list("dcba"), "n": range(4)})
    data = dd.from_pandas(frame, npartitions=2)
    result = strcol.sort(data, "key")
    others = [
        strcol.sort(data[["key"]], "key"),
        data.assign(z=1).col.tsort("key", ignore_index=True),
        strcol.sort(strcol.sort(data, "n"), "key"),
    ]
    for rows in (result, result.key, *others):
        with pytest.raises(ValueError, match="before the sort"):
            partitions(strcol.filter(rows, data.n > 2))
    lookalike = strcol.sort(data.assign(key=data.n), "key")
    for rows in (data, lookalike, strcol.sort(data, "key", descending=True)):
        with pytest.raises(ValueError, match="before the sort"):
            partitions(strcol.filter(rows, result.n > 2))
    assert_holds(strcol.filter(result, strcol.sort(data.key) > "b"), frame.iloc[[1, 0]])
    assert_holds(strcol.filter(data, data.n > result.n.mean()), frame.iloc[2:])
    assert_holds(strcol.filter(result, result.n > data.n.mean()), frame.iloc[[3, 2]])
    assert_holds(strcol.filter(result.n.max() - data.n, data.n > 2), 3 - frame.n[3:])


@pytest.mark.parametrize(
    "source", [lambda it: it, lambda it: it.set_index("id"), lambda it: it.groupby("id").first()]
)
@pytest.mark.parametrize(
    "reorder",
    [
        lambda it: strcol.sort(it, "key"),
        lambda it: strcol.sort(it, "key").merge(pd.DataFrame({"n": range(4)}), how="left", on="n"),
        lambda it: strcol.top_k(it, 4, "key"),
        lambda it: strcol.top_k(it, 1, "key", per="n"),
    ],
)
def test_other_steps_do_not_hide_a_sort_from_a_mask(source, reorder):
    frame = pd.DataFrame({"key": list("dcba"), "n": range(4), "id": range(4)})
    data = source(dd.from_pandas(frame, npartitions=1))
    with pytest.raises(ValueError, match="before the sort"):
        partitions(strcol.filter(reorder(data), data.n > 2))


def test_a_mask_is_judged_by_the_order_that_its_sorts_gave_it():
    frame = pd.DataFrame({"key": list("dcba"), "n": range(4)})
    data = dd.from_pandas(frame, npartitions=2)
    result = strcol.sort(data, "key")
    renamed = strcol.sort(data.rename(columns={"key": "name"}), "name")
    for rows in (renamed, strcol.sort(result, "key"), strcol.sort(data, ["key", "n"])):
        assert_holds(strcol.filter(rows.n, result.n > 1), frame.n.iloc[[3, 2]])
    with pytest.raises(ValueError, match="before the sort"):
        partitions(strcol.filter(data, strcol.sort(strcol.sort(data, "n"), "key").n > 1))


@given(st.lists(st.sampled_from("abc"), min_size=6, max_size=6), st.data())
def test_a_mask_picks_its_own_rows_or_is_refused(keys, draws):
    sides = [dd.from_pandas(pd.DataFrame({"key": keys, "n": range(6)}), npartitions=2)] * 2
    sorts = st.tuples(st.sampled_from([0, 1]), st.sampled_from(["key", "n"]), st.booleans())
    for side, key, descending in draws.draw(st.lists(sorts, max_size=4)):
        sides[side] = strcol.sort(sides[side], key, descending=descending)
    try:
        outcome = sorted(strcol.filter(sides[0], sides[1].n < 2).compute().n)
    except ValueError as error:
        outcome = str(error)
    assert outcome == [0, 1] or ("before the sort" in outcome and sides[0] is not sides[1])


@pytest.mark.parametrize(
    ("keys", "labels", "has_divisions"),
    [("bbaa", [0, 1, 0, 1], False), ("badc", [0, 0, 1, 1], True)],
)
def test_labels_that_repeat_do_not_vouch_for_a_mask(keys, labels, has_divisions):
    frame = pd.DataFrame({"key": list(keys), "n": range(4)}, index=labels)
    data = dd.from_pandas(frame, npartitions=2, sort=has_divisions)
    with pytest.raises(ValueError, match="before the sort"):
        partitions(strcol.filter(strcol.sort(data, "key"), data.n > 2))


def test_a_collection_is_not_computed_to_find_names_in_it():
    data = dd.from_pandas(pd.DataFrame({"key": ["key"]}))
    with pytest.raises(TypeError, match="per must be a column name"):
        strcol.top_k(data, 1, "key", per=data.key)


def test_every_engine_gives_the_same_order(route):
    values = [None if n % 7 == 0 else str(n * n % 23) for n in range(100)]
    column = pd.Series(values, name="key")
    data = spread(column, 3)
    assert_holds(strcol.sort(data, **route), column.iloc[oracle.argsort(values)])
    assert_holds(strcol.distinct(data, **route), column.iloc[oracle.distinct([values])])


@pytest.mark.gpu
def test_cudf_partitions():
    cudf = pytest.importorskip("cudf")
    dask_cudf = pytest.importorskip("dask_cudf")
    values = [None if n % 7 == 0 else str(n * n % 23) for n in range(100)]
    data = dask_cudf.from_cudf(cudf.DataFrame({"key": values, "row": range(100)}), npartitions=3)
    for result, rows in [
        (strcol.sort(data), oracle.argsort(values)),
        (strcol.top_k(data, 5), oracle.argsort(values)[:5]),
        (strcol.distinct(data, "key"), oracle.distinct([values])),
        (strcol.filter(data, data.row < 40), list(range(40))),
    ]:
        assert cudf.concat(partitions(result))["row"].to_arrow().to_pylist() == rows


@pytest.mark.parametrize("count", [4, 10])
def test_an_exchange_in_stages(monkeypatch, count):
    monkeypatch.setattr(blocks, "MAX_FAN_OUT", 3)
    values = [str(n * n % 41) for n in range(300)]
    column = pd.Series(values)
    data = spread(column, count)
    assert_holds(strcol.sort(data), column.iloc[oracle.argsort(values)])
    assert_holds(strcol.top_k(data, 40), column.iloc[oracle.argsort(values)[:40]])
    assert_holds(strcol.distinct(data, keep="last"), column.iloc[oracle.distinct([values], "last")])


def test_tasks_grow_slower_than_the_square_of_the_partitions():
    data = dd.from_pandas(pd.Series(["a"] * 256), npartitions=256)
    assert len(strcol.sort(data).optimize().dask) < 256**2 / 5


def test_uneven_and_periodic_input_gives_even_partitions():
    column = pd.Series([str(n % 16) for n in range(65_536)])
    parts = partitions(strcol.sort(cut(column, [0, 5, 65_000])))
    assert [len(part) for part in parts] == pytest.approx([16_384] * 4, rel=0.1)


def test_distinct_rows_from_the_start_of_the_input_are_spread_evenly():
    frame = pd.DataFrame({"key": np.arange(4000) % 200})
    result = strcol.distinct(dd.from_pandas(frame, npartitions=8), "key")
    assert list(map(len, partitions(result))) == [25] * 8
    assert result.tail(2)["key"].tolist() == [198, 199]


def test_categories_that_differ_between_partitions():
    values = [["pear", "fig"], ["kiwi", None, "fig"], ["apple"]]
    parts = [pd.DataFrame({"key": pd.Categorical(v), "other": pd.Categorical(v)}) for v in values]
    data = collect(parts).clear_divisions()
    data["key"] = data.key.cat.as_unknown()
    for result, expected in [
        (strcol.sort(data, "key"), ["apple", "fig", "fig", "kiwi", "pear", "null"]),
        (strcol.top_k(data, 3, "key"), ["apple", "fig", "fig"]),
        (strcol.distinct(data, "key"), ["pear", "fig", "kiwi", "null", "apple"]),
    ]:
        joined = pd.concat(partitions(result))
        assert (joined.dtypes == "category").all()
        for name in joined:
            assert joined[name].astype(object).fillna("null").tolist() == expected


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(list("zzyxy"), name="key"),
        pd.CategoricalIndex(list("zzyxy")),
        pd.to_datetime([3, 1, 2, 2, 0], utc=True),
        pd.MultiIndex.from_arrays([list("zzyxy"), [1, 1, 2, 3, 4]], names=["a", "b"]),
    ],
    ids=lambda index: type(index).__name__,
)
def test_index_and_payloads_travel_unchanged(index):
    frame = pd.DataFrame(
        {
            "key": list("cabab"),
            0: [{"a": 1}, [2], None, 3.5, "x"],
            "big": pd.array([2**62 + 1, None, 1, 2, 3], "Int64"),
            "kind": pd.Categorical(list("qrqrq"), categories=list("rsq")),
        }
    ).set_index(index)
    assert_holds(strcol.sort(spread(frame, 3), "key"), frame.iloc[[1, 3, 2, 4, 0]])


def test_renumber_counts_across_partitions():
    column = pd.Series(list("dbcab"), index=list("vwxyz"))
    assert_holds(renumber(cut(column, [2, 2, 3])), column.reset_index(drop=True))


def test_ignore_index_numbers_the_whole_result():
    frame = pd.DataFrame({"key": list("dbcab")}, dtype=STR)
    expected = pd.DataFrame({"key": list("abbcd")}, dtype=STR)
    assert_holds(spread(frame, 3).col.tsort(ignore_index=True), expected)
    assert_holds(spread(frame.key, 3).tsort(ignore_index=True), expected.key)


def test_no_key_means_the_string_columns():
    frame = pd.DataFrame({"n": [1, 2, 3], "a": list("yxx"), "b": list("aqp")})
    frame = frame.astype({"a": STR, "b": STR})
    assert_holds(spread(frame, 2).col.tsort(), frame.iloc[[2, 1, 0]])
    frame["day"] = datetime.date(2026, 1, 1)
    with pytest.raises(ValueError, match="object column 'day'"):
        spread(frame, 2).col.tsort()


@pytest.fixture
def unreadable():
    """A collection that fails if anything computes it."""
    meta = pd.DataFrame({"key": ["a"], "n": [1]}).astype({"key": STR}).iloc[:0]
    return dd.from_map(lambda n: n / 0, [1, 2], meta=meta)


def test_nothing_is_computed_until_asked(unreadable):
    results = [
        strcol.sort(unreadable),
        strcol.top_k(data=unreadable, k=2),
        strcol.distinct(unreadable, "key"),
        strcol.filter(unreadable, unreadable.n > 0),
        unreadable.col.tsort(ignore_index=True),
    ]
    for result in results:
        assert result.optimize().dtypes.equals(unreadable.dtypes)
        with pytest.raises(ZeroDivisionError):
            result.compute()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda d: strcol.sort(d, "kee"), KeyError, "columns: 'key', 'n'"),
        (lambda d: strcol.sort(d, collation="french"), ValueError, "collation"),
        (lambda d: strcol.sort(d, descending=[True, False]), ValueError, "one per key"),
        (lambda d: strcol.sort(d, engine="fast"), ValueError, "engine"),
        (lambda d: strcol.sort(d, ascending=True), TypeError, "ascending"),
        (lambda d: strcol.top_k(d, -1), ValueError, "negative"),
        (lambda d: strcol.distinct(d, keep="any"), ValueError, "keep"),
        (lambda d: strcol.filter(d, [True]), TypeError, "Dask Series"),
        (lambda d: strcol.filter(d, d.n), TypeError, "boolean"),
        (lambda d: strcol.filter(d, d.n.partitions[0] > 0), ValueError, "1 partition"),
        (lambda d: strcol.argsort(d), NotImplementedError, "argsort does not work on Dask"),
        (lambda d: strcol.is_sorted(d), NotImplementedError, "--check"),
        (lambda d: strcol.explain(d), NotImplementedError, "partitions"),
        (lambda d: strcol.take(d, [0]), NotImplementedError, "filter"),
        (lambda d: strcol.partition(d, d.n > 0, d.n > 1), NotImplementedError, "filter"),
    ],
)
def test_bad_calls_fail_before_any_work(unreadable, call, error, message):
    with pytest.raises(error, match=message):
        call(unreadable)


@pytest.mark.parametrize("empty", [{"key": [], "id": []}, None])
def test_the_made_up_types_of_an_empty_partition_change_no_value(empty):
    frame = pd.DataFrame({"key": pd.array(["b", "a"], STR), "id": [2**60 + 2, 2**60 + 1]})
    data = collect([frame, pd.DataFrame(empty, columns=["key", "id"])])
    for result in (strcol.sort(data, "key"), strcol.top_k(data, 2, "key")):
        pd.testing.assert_frame_equal(result.compute(), frame.take([1, 0]), check_exact=True)
    assert strcol.distinct(data, "id").compute().id.tolist() == frame.id.tolist()


def test_labels_that_are_objects_stay_so():
    frame = pd.DataFrame({"key": [3, 2, 1, 0]}, pd.Index([2**60 + 1, None, 2.5, 5], dtype=object))
    with dask.config.set({"dataframe.convert-string": False}):
        parts = partitions(strcol.sort(spread(frame, 2), "key"))
    assert [label for part in parts for label in part.index] == [5, 2.5, None, 2**60 + 1]
    assert [part.index.dtype for part in parts] == [object, object]


def test_a_multiindex_of_one_level_stays_one():
    frame = pd.DataFrame({"key": [3, 2, 1, 0]}, pd.MultiIndex.from_arrays([range(4)], names=["id"]))
    assert_holds(strcol.sort(spread(frame, 2), "key"), frame[::-1])


def test_partitions_of_two_dtypes_all_get_the_wider():
    parts = [pd.DataFrame({"key": [0, 1], "n": [1, 2]}), pd.DataFrame({"key": [2, 3], "n": 0.5})]
    assert [part.n.dtype for part in partitions(strcol.sort(collect(parts), "key"))] == [float] * 2
