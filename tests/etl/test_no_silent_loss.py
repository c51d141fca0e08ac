"""Commands that could drop or double rows must stop, or say so."""

import datetime
import io
import lzma
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

PEOPLE = 'job,in stock\na,y\nb,n\n"a,b",y\n'


@pytest.mark.parametrize("format", ["arrow", "parquet", "csv.gz", "csv.zst", "csv.bz2"])
def test_a_failed_job_leaves_a_piped_result_unreadable(command, save, format):
    whole = command("select", save("k,v\na,b\n"), "--format", format)
    assert command.output("select", save(whole.out, "whole")) == "k,v\na,b\n"
    failed = command("select", save("k,v\na,b\nragged\n"), "--format", format)
    assert failed.status == 2
    command.error("sort", save(failed.out, "partial"), "--by", "k", "-o", "out.csv")
    assert not Path("out.csv").exists()


def test_an_empty_argument_is_not_the_current_folder(command, save):
    save("k\na\n")
    assert "unset variable" in command.error("sort", "", "--by=k", "-o", ".", "--overwrite")


def test_skipping_ends_with_the_file(command, save):
    assert "empty below" in command.error("select", save("k\na\n"), f"--skip-rows={10**12}")


def test_joined_arrow_streams_are_refused(command, save):
    stream = command("select", save(PEOPLE), "--format", "arrow").out
    assert "more data follows" in command.error("select", save(stream * 2, "two.arrows"))


@pytest.mark.parametrize("text", ["k,v\na,v\n", '\ufeff"k","v"\na,v\n', "\ufeffk,v\na,v\n"])
def test_a_repeated_header_earns_a_note(command, save, text):
    command.output("select", save(text))
    assert "repeats its header" in command("select", save(text * 2)).err


@pytest.mark.parametrize("first", ["\ufeff1,a\r\n", "1,a\r\n"])
def test_a_byte_order_mark_further_down_earns_a_note(command, save, first):
    command.output("select", save(first), "--no-header")
    joined = save(first + "\ufeff2,b\r\n")
    assert "byte order mark in a cell" in command.note("select", joined, "--no-header")


@pytest.mark.parametrize("name", ["b.txt", "b.csv.xz", "000001_0"])
def test_files_passed_over_in_a_folder_earn_a_note(command, save, name):
    save("k\na\n", "in/a.csv")
    save("k\nb\n", f"in/{name}")
    _, out, err = command("select", "in")
    assert out == b"k\na\n"
    assert name in err


def test_a_readme_is_not_read_with_the_text_files_beside_it(command, save):
    save("a\n", "in/a.txt")
    save("About these files\n", "in/README.txt")
    save("b\n", "in/readme_views.txt")
    assert command.output("select", "in", "--no-header") == "a\nb\n"


def test_linked_folders_are_read_and_loops_end(command, save):
    save("k\na\n", "in/a.csv")
    save("k\nb\n", "elsewhere/b.csv")
    Path("in/link").symlink_to("../elsewhere")
    Path("in/loop").symlink_to(".")
    assert command.output("select", "in") == "k\na\nb\n"
    Path("in/gone.csv").symlink_to("nowhere.csv")
    assert "gone.csv" in command.error("select", "in")


@pytest.mark.parametrize(
    ("source", "output"), [("in", "in/all.csv"), ("in/*.csv", "in/all.csv"), ("in", "in/sorted/")]
)
def test_an_earlier_result_is_not_read_in_again(command, save, source, output):
    save("k\nb\na\n", "in/a.csv")
    arguments = ("sort", source, "--by", "k", "-o", output, "--overwrite")
    status, _, note = command(*arguments)
    assert (status, "will take it for input" in note) == (0, True)
    assert "among the inputs" in command.error(*arguments)
    command.output("sort", output, "in/a.csv", "--by", "k", "-o", output, "--overwrite")
    assert command.output("select", output) == "k\na\na\nb\nb\n"


def test_a_result_that_the_shell_lists_beside_its_inputs_is_refused(command, save):
    save("k\na\n", "in/jan/a.csv")
    command.output("sort", "in/jan", "--by=k", "-o", "in/sorted/")
    again = ["sort", "in/jan", "in/sorted", "--by=k", "-o", "in/sorted/", "--overwrite"]
    assert "among the inputs" in command.error(*again)


def test_a_lone_column_with_no_name_keeps_a_header(command, save):
    command.output("select", save(",k\n0,a\n1,b\n"), "--columns=", "-o", "out.csv")
    assert command.output("select", "out.csv") == '""\n0\n1\n'


def test_appending_to_an_input_is_refused(command, save):
    path = Path(save(PEOPLE))
    with path.open("ab") as file:
        arguments = [sys.executable, "-m", "strcol", "select", path]
        result = subprocess.run(arguments, stdout=file, stderr=subprocess.PIPE, check=False)
    assert b"standard output is the input" in result.stderr
    assert path.read_text() == PEOPLE


@pytest.mark.parametrize("name", ["part-numbers.csv", "part-1.docx"])
def test_overwrite_spares_files_that_only_resemble_parts(command, save, name):
    save("mine", f"out/{name}")
    assert "would delete" in command.error("select", save(PEOPLE), "-o", "out", "--overwrite")


@pytest.mark.parametrize("name", ["in.csv.xz", "in.xlsx", "in.jsonl.gz"])
def test_other_formats_are_not_taken_for_csv(command, save, name):
    assert "not supported" in command.error("select", save("[1]\n[2]\n", name))


def zipped(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("in.csv", data)
    return file.getvalue()


@pytest.mark.parametrize(
    ("pack", "kind"),
    [
        (lzma.compress, "xz"),
        (zipped, "zip"),
        (lambda it: pa.compress(it, "lz4").to_pybytes(), "LZ4"),
    ],
)
def test_an_archive_called_csv_is_not_blamed_on_its_encoding(command, save, pack, kind):
    assert kind in command.error("select", save(pack(b"name\nfig\n")))


@pytest.mark.parametrize(
    "condition", ["job in a,b and job=a", "job=a & job=b", "job=a, in stock=y", "job=a|(job=b)"]
)
def test_joined_conditions_are_refused(command, save, condition):
    assert "repeat --where" in command.error("select", save(PEOPLE), "--where", condition)


@pytest.mark.parametrize(
    "value", ["a,b", "a|b", "a or b", "a*", "a%", "~a", "NULL", "", "1..5", "“a”"]
)
def test_a_value_that_looks_like_syntax_earns_a_note_unless_quoted(command, save, value):
    noted = command("select", save(PEOPLE), "--where", f"job!={value}")
    assert "literally" in noted.err
    assert noted.out.decode() == command.output("select", "in.csv", "--where", f"job!='{value}'")


@pytest.mark.parametrize("condition", ['"in stock" <> y', "job in 'x or job=a',b"])
def test_sql_spellings(command, save, condition):
    assert command.output("select", save(PEOPLE), "--where", condition) == "job,in stock\nb,n\n"


@pytest.mark.parametrize("condition", ["time>=09:30", "float in 0,7"])
def test_conditions_on_times_of_day_and_signed_zeros(command, condition):
    times = [datetime.time(9), datetime.time(10)]
    pq.write_table(pa.table({"k": ["a", "b"], "time": times, "float": [1.0, -0.0]}), "in.pq")
    assert command.output("select", "in.pq", "--columns", "k", "--where", condition) == "k\nb\n"


@pytest.mark.parametrize(
    ("source", "output", "is_found"),
    [
        ("in/**/*.csv", "in/new/", True),
        ("i*", "in/all.parquet", True),
        ("in", "in/_all.csv", False),
        ("in/*.csv", "in/all.parquet", False),
        ("in/*.csv", "in/new/", False),
        ("in/a.csv", "in/all.csv", False),
    ],
)
def test_an_output_earns_a_note_only_where_its_input_would_find_it(
    command, save, source, output, is_found
):
    save("k\na\n", "in/a.csv")
    assert ("take it for input" in command.note("select", source, "-o", output)) == is_found


@pytest.mark.parametrize(
    ("marker", "kind"),
    [
        ("_delta_log/0.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/a", "Hudi"),
    ],
)
def test_the_files_of_a_table_with_a_log_are_not_taken_for_its_rows(command, save, marker, kind):
    save("{}", f"lake/t/{marker}")
    Path("lake/t/data").mkdir()
    part = "lake/t/data/part-0.parquet"
    pq.write_table(pa.table({"k": ["a"]}), part)
    for folder in ("lake/t", "lake"):
        assert f"{kind} table" in command.error("select", folder)
    advised = "lake/t/**/part*.parquet" if kind == "Delta" else "lake/t/**/*.parquet"
    assert repr(advised) in command.error("select", "lake/t")
    for files in ("lake/t/data", "lake/t/**/part*.parquet", part):
        assert "deleted rows" in command.note("select", files)
    assert "write elsewhere" in command.error("select", part, "-o", part, "--overwrite")


def test_an_offset_that_has_seconds_does_not_move_a_time_in_csv(command):
    times = pa.array([-2_840_097_600_000, 0, None], pa.timestamp("ms", "America/New_York"))
    pq.write_table(pa.table({"t": times, "n": [1, 2, 3]}), "in.parquet")
    found = command.output("select", "in.parquet").splitlines()
    assert found[1:] == ["1880-01-01 12:00:00.000Z,1", "1969-12-31 19:00:00.000-0500,2", ",3"]


@pytest.mark.parametrize("kind", [pa.timestamp("us"), pa.timestamp("ms", "UTC"), pa.date32()])
def test_a_time_that_arrow_would_misspell_is_refused(command, kind):
    infinity = 2 ** (kind.bit_width - 1) - 1
    pq.write_table(pa.table({"t": pa.array([0, infinity], kind)}), "in.parquet")
    assert "beyond the year 32767" in command.error("select", "in.parquet", "-o", "out.csv")
    assert not Path("out.csv").exists()
