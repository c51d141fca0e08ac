"""Python's comparison operators on a column and a constant."""

import operator

import pyarrow as pa
import pytest
import torch

from strcol import StringColumn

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


def test_they_compile_to_one_graph():
    def work(column):
        return (column == "fig") | ((column != "pear") & (column > "b"))

    column = StringColumn.from_arrow(pa.array(VALUES))
    found = torch.compile(work, fullgraph=True, backend="eager")(column)
    assert found.tolist() == [False, False, True, False, True, False]


def test_a_column_is_still_a_key_by_identity():
    one, other = (StringColumn.from_arrow(pa.array(VALUES)) for _ in range(2))
    assert {one: 1, other: 2}[other] == 2
    assert [None, one, other].index(other) == 2
