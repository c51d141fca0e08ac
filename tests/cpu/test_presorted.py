"""Input that is sorted, reversed or appended to takes a shortcut to the same order."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strcol
from strcol._core import tuning
from tests import oracle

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
