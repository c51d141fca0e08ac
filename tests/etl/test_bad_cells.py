"""The error for a cell that does not fit `:num` or `:date` gives its file and row."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import csv

from strcol._cli import bad_cells
from strcol._files import reading

JOBS = [
    ["sort", "--by=v:num"],
    ["sort", "--by=v:date=%Y", "--limit=2"],
    ["sort", "--by=v:num", "--memory-limit=1GB"],
    ["select", "--where=v:num>5", "--columns=kind"],
    ["select", "--limit=1", "--per=v:num"],
]


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("row", [1, 38, 100])
def test_the_first_bad_cell_that_counts_is_found(command, monkeypatch, job, suffix, row):
    monkeypatch.setattr(reading, "TABLE_BYTES", 256)
    write = csv.write_csv if suffix == "csv" else pq.write_table
    write(pa.table({"kind": ["remark", "year"], "v": ["soon", "2024"]}), f"1.{suffix}")
    cells = ["2024"] * (row - 1) + ["soon"] + ["later"] * (100 - row)
    write(pa.table({"kind": ["year"] * 100, "v": cells}), f"2.{suffix}")
    error = command.error(*job, f"?.{suffix}", "--where=kind=year")
    assert f"2.{suffix}, data row {row}: column 'v' holds 'soon'" in error


def test_a_long_search_is_given_up(command, monkeypatch, save):
    monkeypatch.setattr(bad_cells, "_SEARCHED_SECONDS", -1)
    error = command.error("sort", save("v\n1\n", "1.csv"), save("v\nx\n", "2.csv"), "--by=v:num")
    assert error.startswith("strcol: error: column 'v' holds 'x'")


def test_another_fault_does_not_hide_the_cell(command, monkeypatch, save):
    monkeypatch.setattr(reading, "TABLE_BYTES", 1 << 16)  # One whole row, but several keys.
    rows = "".join(f"{cell},{'w' * (1 << 16)}\n" for cell in "x12")
    job = ["select", save(f"v,wide\n{rows}ragged\n"), "--where=v:num>0"]
    assert "column 'v' holds 'x'" in command.error(*job)


def test_a_header_that_was_read_as_a_row_is_suspected(command, save):
    job = ["--no-header", "--by=1:num"]
    assert "leave out --no-header" in command.error("sort", save("n\n1\n"), *job)
    assert "data row 2: " in command.error("sort", save("1\nn\n"), *job)
