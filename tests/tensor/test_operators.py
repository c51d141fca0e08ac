"""Python's comparison operators on a column, and a constant or another column."""

import operator

import pyarrow as pa
import pytest
import torch
from hypothesis import given

from strcol import StringColumn
from tests.tensor.pairs import related_arrays

VALUES = ["pear", None, "fig", "", "fig\0", "apple"]
OPERATORS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


@pytest.mark.parametrize("compare", OPERATORS)
def test_each_gives_a_tensor_in_which_a_null_is_false(device, compare):
    column = StringColumn.from_arrow(pa.array(VALUES), device)
    for constant in ("fig", b"fig"):
        found, reflected = compare(column, constant), compare(constant, column)
        assert found.tolist() == [row is not None and compare(row, "fig") for row in VALUES]
        assert reflected.tolist() == [row is not None and compare("fig", row) for row in VALUES]


@pytest.mark.parametrize("compare", OPERATORS)
def test_a_value_from_an_arrow_array_is_a_constant_too(compare):
    array = pa.array(VALUES)
    column = StringColumn.from_arrow(array)
    for constant in (array[2], bytearray(b"fig")):
        assert torch.equal(compare(column, constant), compare(column, "fig"))
    with pytest.raises(TypeError, match="is_valid"):
        compare(column, array[1])


def test_isin_skips_the_nulls_of_an_arrow_array():
    found = StringColumn.from_list(VALUES).isin(pa.array(["fig", None]))
    assert found.tolist() == [value == "fig" for value in VALUES]


@given(related_arrays(same_length=True))
def test_columns_compare_row_by_row(anywhere, arrays):
    left, right = (StringColumn.from_arrow(array, anywhere) for array in arrays)
    pairs = list(zip(*(array.to_pylist() for array in arrays), strict=True))
    tests = {compare: compare for compare in OPERATORS}
    for ours, theirs in (tests | {StringColumn.startswith: bytes.startswith}).items():
        wanted = [None not in pair and theirs(*pair) for pair in pairs]
        assert ours(left, right).tolist() == wanted, ours


def test_the_other_column_must_match_in_length_and_device():
    column = StringColumn.from_list(VALUES)
    with pytest.raises(ValueError, match="has length 5, but the column has 6 rows"):
        column.eq(column[1:])
    with pytest.raises(ValueError, match="is on meta, but the column is on cpu"):
        column.lt(column.to("meta"))


def test_they_compile_to_one_graph():
    def work(column):
        return (column == "fig") | ((column != "pear") & (column > "b"))

    column = StringColumn.from_arrow(pa.array(VALUES))
    found = torch.compile(work, fullgraph=True, backend="eager")(column)
    assert found.tolist() == [False, False, True, False, True, False]


def test_a_column_is_still_a_key_by_identity():
    one, other = (StringColumn.from_arrow(pa.array(VALUES)) for _ in range(2))
    assert {one: 1, other: 2}[other] == 2
    assert [None, other].index(other) == 1
