"""A constant may be far longer than any row."""

import operator

import pytest

from strcol import StringColumn
from tests import strings


@pytest.mark.parametrize("longest", [3, 56, 57, 80])
@pytest.mark.parametrize("byte", [b"\0", b"a"])
def test_a_huge_constant_compares_as_python_does(anywhere, longest, byte):
    values = [byte * longest, byte * (longest - 1), None, b"", b"b", byte * (longest - 1) + b"\xff"]
    column, huge = StringColumn.from_arrow(strings.build(values), anywhere), byte * 600_000
    tests = {name: getattr(operator, name) for name in ("eq", "lt", "le", "gt", "ge")}
    for name, test in (tests | {"startswith": bytes.startswith}).items():
        wanted = [row is not None and test(row, huge) for row in values]
        assert getattr(column, name)(huge).tolist() == wanted, name
    assert column.isin([huge, b"b"]).tolist() == [row == b"b" for row in values]
