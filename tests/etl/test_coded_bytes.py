"""Types that arrive as bytes are read for what they mean, or refused."""

import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

duckdb = pytest.importorskip("duckdb")


def exported(values, name="in.arrow"):
    """A file with the values as `key`, and their places as `row`."""
    with duckdb.connect(config={"arrow_lossless_conversion": True}) as connection:
        rows = connection.sql(
            f"select unnest({values}) as key, unnest(range(len({values}))) as row"
        )
        if name.endswith(".parquet"):
            rows.write_parquet(name)
        else:
            table = pa.table(rows)
            with pa.ipc.new_file(name, table.schema) as file:
                file.write_table(table)
    return name


def test_huge_integers_are_numbers(command):
    source = exported(f"[256, 1, {-(2**100)}, 100]::hugeint[]")
    expected = f"key\n{-(2**100)}\n1\n100\n256\n"
    for options in ([], ["--null-value=NA"], ["--limit=9"]):
        assert command.output("sort", source, "--by=key", "--columns=key", *options) == expected
    assert command.output("select", source, "--where=key>1", "--columns=row") == "row\n0\n3\n"


@pytest.mark.parametrize(
    ("values", "name"),
    [
        ("['2 hours', '1 hour', '2 hours']::interval[]", "in.parquet"),
        ("['101', '0', '101']::bit[]", "in.arrow"),
    ],
)
def test_bytes_with_no_order_still_show_equal_rows(command, values, name):
    job = exported(values, name), "--columns=row"
    assert "show only whether two rows are equal" in command.error("sort", *job, "--by=key")
    assert "as bytes" in command.error("select", *job, "--where=key>1")
    assert command.output("select", *job, "--by=key", "--unique") == "row\n0\n1\n"
    assert command.output("sort", *job, "--by=row", "--per=key", "--limit=1") == "row\n0\n1\n"
    assert command.output("select", *job, "--where=key is null") == "row\n"


def test_what_has_no_spelling_is_not_written_as_csv(command):
    assert "holds DuckDB's bit as bytes" in command.error("select", exported("['1']::bit[]"))
    assert "24:00" in command.error("select", exported("['24:00']::time[]", "in.parquet"))


def test_a_uuid_has_no_case(command):
    ids = [uuid.UUID(int=number) for number in b"aZA"]
    pq.write_table(pa.table({"id": pa.array([it.bytes for it in ids], pa.uuid())}), "in.parquet")
    result = command.output("sort", "in.parquet", "--by=id:casefold", "--unique")
    assert result.split() == ["id", *sorted(map(str, ids))]
    found = command.output("select", "in.parquet", f"--where=id:casefold={str(ids[1]).upper()}")
    assert found.split() == ["id", str(ids[1])]
    assert "holds UUIDs" in command.error("sort", "in.parquet", "--by=id:natural")


def test_a_marker_that_is_meant_for_numbers_gets_a_note(command):
    pq.write_table(pa.table({"n": [5, -999]}), "in.parquet")
    assert "is for text" in command.note("sort", "in.parquet", "--by=n", "--null-value=-999")
    assert command.output("sort", "in.parquet", "--by=n", "--null-value=NA") == "n\n-999\n5\n"
