"""`select --unique` and `--per`, once the keys that were seen are many."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strcol._cli import archive
from strcol._files import reading
from tests import oracle
from tests.etl.files import read

TEXTS = st.sampled_from([None, "", "a", "A", "a\0", "é", "x" * 200, "x" * 100 + "y" + "x" * 99])
KEYS = {
    "text": (TEXTS, pa.string()),
    "category": (TEXTS, pa.dictionary(pa.int32(), pa.string())),
    "integer": (st.none() | st.integers(-9, 9), pa.int8()),
    "float": (st.sampled_from([None, float("nan"), 0.0, -0.0, 1.5]), pa.float64()),
    "flag": (st.none() | st.booleans(), pa.bool_()),
    "decimal": (st.sampled_from([None, Decimal(1), Decimal(10**30)]), pa.decimal128(38)),
}
ROWS = st.lists(st.fixed_dictionaries({name: it[0] for name, it in KEYS.items()}), max_size=60)


@pytest.fixture(autouse=True)
def _archives_each_table(monkeypatch):
    monkeypatch.setattr(archive, "_LEAST_BYTES", 1)
    monkeypatch.setattr(reading, "TABLE_BYTES", 1024)


def as_key(row, key):
    value = row[key.partition(":")[0]]
    if value is None or value != value:
        return None
    return value.casefold() if ":" in key else value


@given(
    ROWS,
    st.lists(st.sampled_from([*KEYS, "text:casefold"]), min_size=1, max_size=3, unique=True),
    st.integers(1, 3),
)
def test_each_group_keeps_its_first_rows(command, rows, keys, count):
    rows = rows + rows[::-1]
    table = pa.Table.from_pylist(rows, pa.schema({name: it[1] for name, it in KEYS.items()}))
    pq.write_table(table.append_column("row", [np.arange(len(rows))]), "in.parquet", 4)
    flags = [f"--per={key}" for key in keys] + [f"--limit={count}"]
    if count == 1:
        flags = [f"--by={key}" for key in keys] + ["--unique"]
    command.output("select", "in.parquet", *flags, "--columns=row", "-o", "o.arrow", "--overwrite")

    groups = [tuple(as_key(row, key) for key in keys) for row in rows]
    expected = oracle.firsts(range(len(rows)), groups.__getitem__, count)
    assert read("o.arrow")["row"].to_pylist() == expected


def test_new_rows_are_compared_with_few_of_the_old(command, save, monkeypatch):
    compared, find = [], archive.Archive.rivals

    def rivals(self, table):
        found = find(self, table)
        compared.append((sum(map(len, found)), self.rows))
        return found

    monkeypatch.setattr(archive.Archive, "rivals", rivals)
    text = "k\n" + "".join(f"{number}\n" for number in range(3000))
    assert command.output("select", save(text + "7\n2999\n"), "--unique") == text
    found, archived = compared[-1]
    assert found < 100 < 2000 < archived
