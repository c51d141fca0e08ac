"""Each way of keeping the rows of a mask: by a take, by column, and as spans of a table."""

import itertools

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strcol
from strcol._engines.arrow import filtering
from tests.cpu.conftest import tuned

CELLS = st.none() | st.text("ab\0", max_size=3), st.none() | st.integers(0, 9)
ROWS = st.lists(st.tuples(*CELLS, st.none() | st.booleans()), max_size=40)
CUTS = st.lists(st.integers(0, 40), max_size=3)
LIMITS = st.fixed_dictionaries(
    {
        "threads": st.integers(1, 3),
        "CPU_ROWS_PER_THREAD": st.just(1),
        "ARROW_FILTERED_RUN_ROWS": st.sampled_from([0, 100, 100]),
        "ARROW_KEPT_CHUNK_ROWS": st.sampled_from([0, 0, 100]),
    }
)


def in_chunks(values, kind, cuts):
    edges = itertools.pairwise([0, *sorted(cuts), None])
    return pa.chunked_array([values[start:stop] for start, stop in edges], kind)


@given(ROWS, CUTS, st.none() | CUTS, LIMITS)
def test_the_rows_are_the_same(engine, rows, text_cuts, number_cuts, limits):
    number_cuts = text_cuts if number_cuts is None else number_cuts
    texts, numbers, flags = ([row[n] for row in rows] for n in range(3))
    columns = in_chunks(texts, pa.string(), text_cuts), in_chunks(numbers, pa.int8(), number_cuts)
    table = pa.table(list(columns), ["text", "number"], metadata={"from": "test"})
    with tuned(**limits):
        kept = strcol.filter(table, pa.array([True, *flags], pa.bool_())[1:], engine=engine)
    assert kept.schema.equals(table.schema, check_metadata=True)
    assert kept.to_pylist() == [{"text": a, "number": b} for a, b, flag in rows if flag]


def test_a_chunk_that_keeps_no_row_keeps_its_categories():
    column = pa.chunked_array(pa.array(it).dictionary_encode() for it in (["a", "b"], ["c"]))
    with tuned(ARROW_KEPT_CHUNK_ROWS=0):
        kept = strcol.filter(column, [True, False, False])
    assert kept.unify_dictionaries().chunk(0).dictionary.to_pylist() == ["a", "b", "c"]


def test_columns_that_are_cut_apart_gain_no_chunks():
    cuts = {"one": [], "two": [20], "three": [7, 30]}
    table = pa.table({name: in_chunks(range(40), pa.int8(), it) for name, it in cuts.items()})
    with tuned(ARROW_KEPT_CHUNK_ROWS=0):
        kept = strcol.filter(table, [True, False] * 20)
    assert [column.num_chunks for column in kept.columns] == [1, 2, 3]


@pytest.mark.parametrize(("run", "is_long"), [(1, False), (8, False), (20, True), (500, True)])
def test_runs_are_judged_by_their_length_and_not_their_share(run, is_long):
    mask = pa.array([row // run % 2 == 1 for row in range(1000)])
    assert filtering._has_long_runs(mask) == is_long


@given(st.integers(0, 9), st.integers(1, 400), st.sets(st.integers(0, 399), max_size=9))
def test_a_few_rows_are_found_among_many(engine, skip, count, rows):
    mask = pa.array([True] * skip + [row in rows for row in range(count)] + [True])[skip:-1]
    with tuned(CPU_PACKED_FLAGS=0):
        kept = strcol.filter(pa.table({"a": range(count), "b": range(count)}), mask, engine=engine)
    assert kept["a"].to_pylist() == sorted(row for row in rows if row < count)
