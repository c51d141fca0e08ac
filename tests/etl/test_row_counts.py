"""Every row of the inputs reaches the output, or the command fails and leaves no output."""

import random
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from strcol._cli import gathering
from strcol._files import csv, ipc, parquet, reading
from tests import oracle
from tests.etl.files import read

ROWS = 300
TABLE = pa.table({"k": [f"v{n * 7 % 50}" for n in range(ROWS)], "n": range(ROWS)})


def random_piece(rng, start):
    """A few batches, each with its own dictionary, in widths that the piece chooses."""
    codes = rng.choice([pa.int8(), pa.int8(), pa.uint8(), pa.int16(), pa.int32()])
    schema = pa.schema(
        {
            "k": pa.dictionary(codes, pa.string()),
            "text": rng.choice([pa.string(), pa.large_string()]),
            "row": rng.choice([pa.int16(), pa.uint16(), pa.int32(), pa.int64()]),
        }
    )
    batches = []
    for _ in range(rng.randint(1, 3)):
        words = [f"w{n}" for n in rng.sample(range(400), rng.choice([0, 1, 60, 127, 128]))]
        rows = rng.choice([0, 1, 150])
        picks = [rng.choice([None, *range(len(words))]) for _ in range(rows)]
        keys = pa.DictionaryArray.from_arrays(pa.array(picks, codes), pa.array(words, pa.string()))
        texts = [rng.choice([None, "", "é" * 40]) for _ in range(rows)]
        batches.append(pa.record_batch([keys, texts, range(start, start + rows)], schema=schema))
        start += rows
    return pa.Table.from_batches(batches)


@pytest.mark.parametrize("seed", range(40))
def test_split_files_give_exactly_their_rows(command, seed):
    rng = random.Random(seed)
    rows, names = [], []
    for number in range(rng.randint(1, 4)):
        piece = random_piece(rng, len(rows))
        names.append(f"{number}{rng.choice(['.parquet', '.arrows'])}")
        new = pq.ParquetWriter if names[-1].endswith(".parquet") else pa.ipc.new_stream
        with new(names[-1], piece.schema) as writer:
            for batch in piece.to_batches():
                writer.write_batch(batch)
        rows += piece.to_pylist()
    ordered = oracle.pick(rows, oracle.argsort([row["k"] for row in rows]))
    for verb, expected in [(["select"], rows), (["sort", "--by=k"], ordered)]:
        output = verb[0] + rng.choice([".parquet", ".arrow", ".arrows"])
        command.output(*verb, *names, "-o", output)
        assert read(output).to_pylist() == expected
        assert len(read(output).to_pandas()) == len(rows)


def flipped(data, place, bit):
    return data[:place] + bytes([data[place] ^ 1 << bit]) + data[place + 1 :]


@pytest.mark.parametrize("verb", [["select"], ["sort", "--by=k"], ["sort", "--by=k", "--check"]])
def test_a_page_that_pyarrow_passes_over_is_an_error(command, save, verb):
    table = TABLE.select(["k"]).sort_by("k")
    pq.write_table(table, "in.parquet", row_group_size=100, data_page_version="1.0")
    header = pq.read_metadata("in.parquet").row_group(1).column(0).data_page_offset
    save(flipped(Path("in.parquet").read_bytes(), header + 1, 1), "in.parquet")
    assert "where its footer counts" in command.error(*verb, "in.parquet")


@pytest.mark.parametrize("lost", [0, 1])
def test_a_lost_page_is_an_error_where_columns_are_read_apart(command, save, lost):
    table = pa.table({"small pages": range(20_000), "one page": [True] * 20_000})
    pages = {"data_page_size": 8000, "use_dictionary": False, "data_page_version": "1.0"}
    pq.write_table(table, "in.parquet", compression="none", **pages)
    header = pq.read_metadata("in.parquet").row_group(0).column(lost).data_page_offset
    save(flipped(Path("in.parquet").read_bytes(), header + 1, 1), "in.parquet")
    assert "where its footer counts" in command.error("select", "in.parquet", "-o", "out.csv")


def test_a_limit_does_not_hide_a_lost_page(command, save, monkeypatch):
    monkeypatch.setattr(reading, "TABLE_BYTES", 500)
    pages = {"data_page_size": 1, "write_batch_size": 10, "data_page_version": "1.0"}
    pq.write_table(TABLE.select(["k"]), "in.parquet", **pages)
    header = pq.read_metadata("in.parquet").row_group(0).column(0).data_page_offset
    save(flipped(Path("in.parquet").read_bytes(), header + 1, 1), "in.parquet")
    assert "290 rows" in command.error("select", "in.parquet", "--limit=1", "-o", "out.csv")
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("columns", [["k"], ["k", "n"]])
def test_damage_never_changes_the_count_in_silence(command, save, version, columns):
    pq.write_table(TABLE.select(columns), "in.parquet", 100, data_page_version=version)
    data, metadata = Path("in.parquet").read_bytes(), pq.read_metadata("in.parquet")
    chunks = [metadata.row_group(g).column(c) for g in range(3) for c in range(len(columns))]
    headers = [at for c in chunks for at in (c.data_page_offset, c.dictionary_page_offset)]
    rng = random.Random(f"{version}{columns}")
    flips = [(chunks[-1].data_page_offset + 1, bit) for bit in range(8)]
    flips += [(rng.choice(headers) + rng.randrange(14), rng.randrange(8)) for _ in range(40)]
    flips += [(rng.randrange(len(data)), rng.randrange(8)) for _ in range(20)]
    statuses = set()
    for place, bit in flips:
        save(flipped(data, place, bit), "in.parquet")
        verb = rng.choice([["select"], ["sort", "--by=k"]])
        status = command(*verb, "in.parquet", "-o", "out.parquet").status
        statuses.add(status)
        if status == 0:
            assert len(pq.ParquetFile("out.parquet").read()) == ROWS, (place, bit)
            Path("out.parquet").unlink()
        assert not Path("out.parquet").exists()
    assert statuses == {0, 2}


@pytest.mark.parametrize("verb", [["select"], ["sort", "--by=k"]])
@pytest.mark.parametrize("group", [0, 1])
def test_a_footer_on_which_pyarrow_would_abort_is_an_error(command, save, verb, group):
    """A column's counts of null and other values become three numbers, where two are due."""
    pq.write_table(pa.table({"k": [1, 2, 3, None, None] * 2}), "in.parquet", 5)
    parts = Path("in.parquet").read_bytes().split(b"\x19\x26\x04\x06")
    if len(parts) != 3:
        pytest.skip("this pyarrow does not write those counts")
    counts = [b"\x19\x26\x04\x06"] * 2
    counts[group] = b"\x19\x36\x04\x06\x00"
    data = parts[0] + counts[0] + parts[1] + counts[1] + parts[2]
    footer_bytes = int.from_bytes(data[-8:-4], "little") + 1
    save(data[:-8] + footer_bytes.to_bytes(4, "little") + b"PAR1", "in.parquet")
    assert "cannot read in.parquet" in command.error(*verb, "in.parquet", "-o", "out.parquet")


def test_a_result_that_is_short_of_rows_is_not_kept(command, save, monkeypatch):
    monkeypatch.setattr(gathering, "pieces", lambda table, *_: [table[1:]])
    error = command.error("sort", save("k\nb\na\n"), "--by=k", "-o", "in.csv", "--overwrite")
    assert "1 rows where 2 are due" in error
    assert Path("in.csv").read_text() == "k\nb\na\n"


@pytest.mark.parametrize("fault", ["short", "cut"])
@pytest.mark.parametrize("is_folder", [False, True])
@pytest.mark.parametrize(("writer", "suffix"), [(parquet, "parquet"), (ipc, "arrow"), (csv, "csv")])
def test_a_result_that_does_not_read_back_replaces_nothing(
    command, save, monkeypatch, writer, suffix, is_folder, fault
):
    Path("data").mkdir()
    path = Path(f"data/a.{suffix}")
    command.output("select", save("k,v\nb,1\na,2\n"), "-o", path)
    before, write = path.read_bytes(), writer.write

    def faulty(job, schema, tables, file):
        write(job, schema, (table[fault == "short" :] for table in tables), file)
        file.truncate(file.tell() - 3 * (fault == "cut"))

    monkeypatch.setattr(writer, "write", faulty)
    output = path.parent if is_folder else path
    assert "read back" in command.error("select", path, "-o", output, "--overwrite")
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def peak_bytes(folder, *arguments):
    """The most that Arrow holds in a command of its own, from in.parquet to out.arrow."""
    program = (
        "import sys, pyarrow; from strcol._cli import cli\n"
        "assert cli.run([*sys.argv[1:], 'in.parquet', '-o', 'out.arrow']) == 0\n"
        "print(pyarrow.default_memory_pool().max_memory())"
    )
    return int(subprocess.check_output([sys.executable, "-c", program, *arguments], cwd=folder))


@pytest.mark.parametrize("layout", ["dictionary", "category", "list", "delta"])
def test_long_values_that_are_stored_once_are_read_in_bounded_memory(tmp_path, layout):
    """Spelled out, the 3,000 rows take 300 MB."""
    values = pa.array(["short", *(letter * 100_000 for letter in "abc")])
    column = pa.DictionaryArray.from_arrays([0] * 9 + [1, 2, 3] * 997, values)
    options = {"store_schema": layout == "category"}
    if layout == "list":
        column = pa.ListArray.from_arrays(range(3001), column)
    if layout == "delta":
        column = pa.chunked_array([values.take([1] * 100)] * 30)
        options |= {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    pq.write_table(pa.table({"k": column}), tmp_path / "in.parquet", **options)
    flags = ["--where=k!=x"] if layout == "category" else []
    assert peak_bytes(tmp_path, "select", "--limit=1", *flags) < 150e6
    assert len(read(tmp_path / "out.arrow")) == 1


@pytest.mark.parametrize(
    ("rows", "limit"), [(2000, 1), pytest.param(8000, 8000, marks=pytest.mark.slow)]
)
def test_long_values_that_are_stored_once_sort_under_a_memory_limit(tmp_path, rows, limit):
    """The file has 2 MB, and each row 100 kB."""
    rng = random.Random(0)
    values = sorted(rng.randbytes(50_000).hex() for _ in range(20))
    codes = rng.choices(range(20), k=rows)
    table = pa.table({"k": pa.DictionaryArray.from_arrays(codes, values), "n": range(rows)})
    pq.write_table(table, tmp_path / "in.parquet", store_schema=False)
    flags = ["--by=k", "--columns=n", f"--limit={limit}", "--memory-limit=300MB"]
    assert peak_bytes(tmp_path, "sort", *flags) < 150e6
    expected = sorted(range(rows), key=codes.__getitem__)[:limit]
    assert read(tmp_path / "out.arrow")["n"].to_pylist() == expected
