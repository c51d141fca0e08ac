"""Properties of random tables."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strcol
from strcol._core.options import COLLATIONS
from tests import oracle
from tests.tables.layouts import STRING_LAYOUTS

TEXT = st.lists(st.sampled_from([*"aAb\0/:0019éÉßİ", "ss", "123456789", "p" * 30]), max_size=5).map(
    "".join
)
BYTES = st.lists(st.sampled_from([0, 48, 57, 65, 97, 0x89, 0xC3, 255]), max_size=9).map(bytes)
KINDS = [
    *((TEXT, make) for make in STRING_LAYOUTS.values()),
    (BYTES, lambda values: pa.array(values, pa.binary())),
    (st.integers(-(2**63), 2**63 - 1), lambda values: pa.array(values, pa.int64())),
    (st.floats(), lambda values: pa.array(values, pa.float64())),
    (st.booleans(), lambda values: pa.array(values, pa.bool_())),
    (st.datetimes(), lambda values: pa.array(values, pa.timestamp("us"))),
]


@st.composite
def tables(draw):
    """A table of keys that often tie, with a last column of row numbers; and the keys' values."""
    rows = draw(st.integers(0, 40))
    columns, keys = {}, []
    for number in range(draw(st.integers(1, 3))):
        values, make = draw(st.sampled_from(KINDS))
        pool = draw(st.lists(values | st.none(), min_size=1, max_size=8))
        key = draw(st.lists(st.sampled_from(pool), min_size=rows, max_size=rows))
        cut = draw(st.integers(0, rows))
        columns[f"key{number}"] = pa.chunked_array([make([None, *key[:cut]])[1:], make(key[cut:])])
        keys.append(key)
    return pa.table({**columns, "row": pa.array(range(rows), pa.int64())}), keys


def rows_of(table):
    return table["row"].to_pylist()


@given(tables(), st.data())
def test_ordering_agrees_with_the_oracle(route, drawn, data):
    table, keys = drawn
    choices = {"descending": [False, True], "nulls_last": [True, False], "collation": COLLATIONS}
    options = {
        name: [data.draw(st.sampled_from(values)) for _ in keys] for name, values in choices.items()
    }
    order = oracle.argsort_table(keys, **options)
    options |= {"by": table.column_names[:-1], **route}
    result = strcol.sort(table, **options)
    assert rows_of(result) == order
    assert result.schema == table.schema
    assert strcol.is_sorted(result, **options)
    assert strcol.is_sorted(table, **options) == (order == sorted(order))
    for k in (1, 2, data.draw(st.integers(0, len(table) + 1))):
        assert rows_of(strcol.top_k(table, k, **options)) == order[:k]


@given(tables(), st.sampled_from(["first", "last"]))
def test_distinct_agrees_with_the_oracle(route, drawn, keep):
    table, keys = drawn
    result = strcol.distinct(table, table.column_names[:-1], keep=keep, **route)
    assert rows_of(result) == oracle.distinct(keys, keep)


@given(st.lists(st.tuples(TEXT, st.booleans() | st.none(), st.booleans() | st.none())))
def test_the_runs_of_a_partition_are_a_stable_permutation(route, rows):
    text, first, second = ([row[field] for row in rows] for field in range(3))
    table = pa.table({"text": pa.array(text, pa.string()), "row": range(len(rows))})
    places = [0 if one else 1 if two else 2 for one, two in zip(first, second, strict=True)]
    runs = strcol.partition(table, first, second, **route)
    for number, run in enumerate(runs):
        assert rows_of(run) == [row for row, place in enumerate(places) if place == number]
        assert run["text"].to_pylist() == oracle.pick(text, rows_of(run))
    assert strcol.filter(table, first, **route) == runs[0]


@pytest.mark.parametrize("collation", COLLATIONS[1:])
@given(st.lists(TEXT | st.text(max_size=3) | st.none()) | st.lists(BYTES))
def test_collations_agree_with_the_oracle(route, collation, values):
    positions = strcol.argsort(pa.array(values), collation=collation, **route)
    assert positions.to_pylist() == oracle.argsort(values, collation=collation)


@pytest.mark.parametrize(
    ("collation", "values", "expected"),
    [
        ("natural_casefold", "f10 F3 f2 é z", "f2 F3 f10 z é"),
        ("natural", "f10 F3 f02 f2 f", "F3 f f02 f2 f10"),
        ("natural", f"{10**30} {10**30 - 1} 9 -5", f"-5 9 {10**30 - 1} {10**30}"),
        ("casefold", "Straße strast STRASSE strasr", "strasr Straße STRASSE strast"),
    ],
)
def test_collations_leave_the_values_as_they_are(collation, values, expected, route):
    result = strcol.sort(pa.array(values.split()), collation=collation, **route)
    assert result.to_pylist() == expected.split()
