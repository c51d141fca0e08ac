"""`factorize`, `searchsorted` and `isin` of a column, against `sorted`, `bisect` and sets."""

import bisect

import pytest
import torch
from hypothesis import given

from strcol import StringColumn, Vocabulary
from tests import oracle, strings
from tests.tensor.pairs import related_arrays


@given(strings.arrays(bounds=(0, 3, 8, 9, 56, 57, 200)))
def test_factorize(anywhere, array):
    values = array.to_pylist()
    wanted = sorted(set(values) - {None})
    codes, uniques, count = StringColumn.from_arrow(array, anywhere).factorize()
    assert codes.tolist() == [-1 if value is None else wanted.index(value) for value in values]
    assert uniques.tolist() == wanted + [None] * (len(values) - len(wanted))
    assert (count.tolist(), count.dtype, codes.dtype) == (len(wanted), torch.int64, torch.int64)


@given(related_arrays())
def test_searchsorted(anywhere, arrays):
    def nulls_last(value):
        return value is None, value or b""

    rows, values = (array.to_pylist() for array in arrays)
    rows = oracle.pick(rows, oracle.argsort(rows))
    column = StringColumn.from_arrow(strings.build(rows, skip=3), anywhere)
    for side, search in (("left", bisect.bisect_left), ("right", bisect.bisect_right)):
        found = column.searchsorted(StringColumn.from_arrow(arrays[1], anywhere), side)
        assert found.tolist() == [search(rows, nulls_last(it), key=nulls_last) for it in values]
        assert found.dtype == torch.int64


def test_searchsorted_takes_a_list_and_refuses_the_unknown(device):
    column = StringColumn.from_list(["a", "c"], device)
    assert column.searchsorted(["b", None, ""]).tolist() == [1, 2, 0]
    with pytest.raises(ValueError, match="side must be one of 'left', 'right', not 'middle'"):
        column.searchsorted(column, side="middle")
    with pytest.raises(TypeError, match="row 0 is int"):
        column.searchsorted([1])
    with pytest.raises(TypeError, match="put one value in a list"):
        column.searchsorted("b")


@given(related_arrays())
def test_isin_a_column(anywhere, arrays):
    column, values = (StringColumn.from_arrow(array, anywhere) for array in arrays)
    present = set(arrays[1].to_pylist()) - {None}
    assert column.isin(values).tolist() == [row in present for row in arrays[0].to_pylist()]


def test_one_very_long_row_is_not_multiplied_by_the_others():
    """At its length for each row, any of these would need 2 TB."""
    rows, giant = 100_000, "m" * 20_000_000
    column = StringColumn.from_list([f"{row:06}" for row in range(rows - 1)] + [giant])
    numbers = torch.arange(rows)
    assert torch.equal(column.factorize()[0], numbers)
    assert torch.equal(column.searchsorted(column), numbers)
    assert torch.equal(Vocabulary(column)(column), numbers)
    assert column.searchsorted(column[-2:], "right").tolist() == [rows - 1, rows]
    assert ((column == column) & column.isin(column) & column.startswith(column)).all()
    for result in (column[numbers], column[numbers >= 0], torch.cat([column])):
        assert len(result.data) == len(column.data)
