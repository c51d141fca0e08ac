"""Properties of random tables."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strcol
from strcol._core.options import COLLATIONS
from tests import oracle
from tests.tables.drawing import BYTES, TEXT, draw_order, rows_of, tables


@given(tables(), st.data())
def test_ordering_agrees_with_the_oracle(route, drawn, data):
    table, keys = drawn
    options = draw_order(data, keys)
    order = oracle.argsort_table(keys, **options)
    options |= {"by": table.column_names[:-1], **route}
    result = strcol.sort(table, **options)
    assert rows_of(result) == order
    assert result.schema == table.schema
    assert strcol.is_sorted(result, **options)
    assert strcol.is_sorted(table, **options) == (order == sorted(order))
    for k in (1, 2, data.draw(st.integers(0, len(table) + 1))):
        assert rows_of(strcol.top_k(table, k, **options)) == order[:k]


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
