"""Input that is sorted, or nearly so, or reversed takes a shortcut to the same order."""

import itertools

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strcol
from strcol._core import tuning
from strcol._core.order import Key, Order
from strcol._kernels.cpu import ordering, presorted
from tests import oracle
from tests.cpu.conftest import tuned

ROWS = st.lists(st.tuples(st.none() | st.text("ab", max_size=2), st.none() | st.integers(0, 2)))
FLAGS = st.lists(st.booleans(), min_size=2, max_size=2)


@pytest.mark.parametrize("engine", ["arrow", "native"])
@pytest.mark.parametrize("reverse", [False, True])
@given(ROWS.filter(len), ROWS, FLAGS, FLAGS, st.integers(1, 2))
def test_the_order_is_the_same(engine, reverse, start, added, descending, nulls_last, count):
    options = {"descending": descending[:count], "nulls_last": nulls_last[:count]}
    order = oracle.argsort_table(list(zip(*start, strict=True))[:count], **options)
    rows = oracle.pick(start, order)
    text, numbers = zip(*(rows[::-1] if reverse else rows + added), strict=True)
    table = pa.table({"text": pa.array(text, pa.string()), "number": pa.array(numbers, pa.int8())})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "CPU_SORTED_CHECK_ROWS", 0)
        patch.setattr(tuning, "CPU_APPENDED_SHARE", 0 if reverse else 1)
        keys = {"by": table.column_names[:count], "engine": engine, **options}
        found, ranks = strcol.argsort(table, **keys), strcol.rank(table, **keys)
    order = oracle.argsort_table([text, numbers][:count], **options)
    assert found.to_pylist() == order
    rows = list(zip(*[text, numbers][:count], strict=True))
    assert ranks.to_pylist() == [oracle.pick(rows, order).index(row) + 1 for row in rows]


@given(st.data(), st.booleans(), st.booleans(), st.sampled_from([1, 2]))
def test_a_few_rows_out_of_place(engine, data, descending, nulls_last, count):
    options = {"descending": [descending] * count, "nulls_last": [nulls_last] * count}
    rows = [(text, number) for text in (None, *"abc") for number in (None, 1, 2)] * 8
    rows = oracle.pick(rows, oracle.argsort_table(list(zip(*rows, strict=True))[:count], **options))
    for place, row in data.draw(st.dictionaries(st.integers(0, 95), st.sampled_from(rows))).items():
        rows[place] = row
    columns = [list(it) for it in zip(*rows, strict=True)][:count]
    if data.draw(st.booleans()):
        columns[0] = [it and ord(it) for it in columns[0]]
    table = pa.table(columns, names=["first", "second"][:count])
    with tuned(CPU_SORTED_CHECK_ROWS=0, CPU_APPENDED_SHARE=0, CPU_ROWS_PER_STRAY=4):
        keys = {"by": table.column_names, "engine": engine, **options}
        found, ranks = strcol.argsort(table, **keys), strcol.rank(table, **keys)
    assert found.to_pylist() == (order := oracle.argsort_table(columns, **options))
    rows = [row[:count] for row in rows]
    assert ranks.to_pylist() == [oracle.pick(rows, order).index(row) + 1 for row in rows]


def test_only_the_rows_out_of_place_are_sorted(kernels, monkeypatch):
    values, sizes, runs = [f"{n // 3:06}" for n in range(40_000)], [], ordering.runs
    values[100], values[20_000], values[30_000] = values[35_000], None, values[7]
    values[19_999] = values[36_000]  # It is in order with both its neighbours.
    monkeypatch.setattr(
        ordering, "runs", lambda *given: sizes.append(len(given[1][0].column)) or runs(*given)
    )
    found = presorted.by_shortcut(kernels, [Key(pa.chunked_array([values]), Order())])
    assert (found.tolist(), sizes) == (oracle.argsort(values), [8])


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("kind", ["int64", "uint32", "float32"])
@pytest.mark.parametrize("layout", ["overlapping", "apart", "descending"])
def test_stretches_of_numbers_are_merged(kernels, monkeypatch, layout, kind, descending):
    ties = np.arange(60_000) // 7
    values = {
        "overlapping": np.concatenate([ties[::3], ties[::2], ties[5::4]]),
        "apart": np.concatenate([np.split(ties, 30)[n * 7 % 30] for n in range(30)]),
        "descending": np.append(np.arange(60_000)[::-1], [30_000, 30_000]),
    }[layout]
    values = (values.max() - values if descending else values).tolist()
    column = pa.chunked_array([values[:50], values[50:]], kind)
    found = presorted.by_shortcut(kernels, [Key(column, Order(descending))])
    assert found.tolist() == oracle.argsort(values, descending=descending)

    monkeypatch.delattr(ordering, "runs")
    rows, begins = presorted.runs(kernels, [Key(column, Order(descending))])
    assert rows.tolist() == found.tolist()
    pairs = itertools.pairwise(oracle.pick(values, rows.tolist()))
    assert begins.tolist() == [True, *(a != b for a, b in pairs), True]


def test_many_stretches_that_overlap_are_left_to_the_sort(kernels):
    column = pa.chunked_array([np.arange(60_000) % 3000])
    assert presorted.by_shortcut(kernels, [Key(column, Order())]) is None


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("nulls_last", [False, True])
@pytest.mark.parametrize("make", [int, "{:06}".format])
def test_values_that_are_in_order_around_their_nulls(kernels, make, descending, nulls_last):
    values = [make(n // 3) if n % 50 else None for n in range(40_000)]
    key = Key(pa.chunked_array([values]), Order(descending, nulls_last))
    expected = oracle.argsort(values, descending=descending, nulls_last=nulls_last)
    assert presorted.by_shortcut(kernels, [key]).tolist() == expected


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("nulls_last", [False, True])
@pytest.mark.parametrize(
    "values",
    [
        [n // 3 if n % 50 else None for n in range(40_000)],
        [None if n % 10 else f"{n * 7919 % 1000:06}" for n in range(40_000)],
    ],
    ids=["in order", "mostly null"],
)
def test_nulls_are_one_run_that_is_not_sorted(kernels, monkeypatch, values, descending, nulls_last):
    nulls, runs = [], ordering.runs
    monkeypatch.setattr(
        ordering, "runs", lambda *given: nulls.append(given[1][0].column.null_count) or runs(*given)
    )
    key = Key(pa.chunked_array([values]), Order(descending, nulls_last))
    rows, begins = presorted.runs(kernels, [key])
    assert rows.tolist() == oracle.argsort(values, descending=descending, nulls_last=nulls_last)
    changes = [a != b for a, b in itertools.pairwise(oracle.pick(values, rows))]
    assert begins.tolist() == [True, *changes, True]
    assert not any(nulls)
