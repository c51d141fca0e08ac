"""What folders and globs give as inputs: which files, and which columns."""

import datetime
import functools
import gzip
import os
import shutil
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from tests.etl.files import read
from tests.etl.processes import STRCOL, run

write_dataset = functools.partial(ds.write_dataset, format="parquet")


def write(name, **columns):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), name)


@pytest.mark.parametrize("stored", ["mon", None])
def test_a_folders_name_that_its_file_overrules_is_noted_and_spared(command, stored):
    write("in/day=2024-01-01/p.parquet", k=["a"], day=pa.array([stored], pa.string()))
    assert "differs from its folder's name" in command.note("select", "in", "--where=day=x")
    assert command.output("select", "in", "--columns=k") == "k\na\n"
    assert "write elsewhere" in command.error("sort", "in", "--by=k", "-o", "in", "--overwrite")
    assert Path("in/day=2024-01-01/p.parquet").exists()


def test_every_row_is_compared_before_the_folders_are_replaced(command, save):
    save("k,n\na,1\n", "in/n=1/p.csv")
    save("k,n\n" + "a,2\n" * 500_000 + "a,3\n", "in/n=2/p.csv")
    assert "in/n=2/p.csv differs" in command.error("select", "in", "-o", "in", "--overwrite")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("01", 1),
        ("1.0", 1.0),
        ("0.10000000149011612", np.float32(0.1)),
        ("NaN", float("nan")),
        ("true", True),
        ("1.5", Decimal("1.50")),
        ("a%20b", "a b"),
        ("2024-01-31%20report", "2024-01-31 report"),
        ("12%3A30%20lunch", "12:30 lunch"),
        ("%5CxFF", b"\xff"),
        ("%5B1%5D", [1]),
        ("__HIVE_DEFAULT_PARTITION__", None),
        ("2024-01-31", datetime.date(2024, 1, 31)),
        ("2024-01-31", datetime.datetime(2024, 1, 31, 10, 30)),
        ("2024-01-31%2010%3A30%3A00", datetime.datetime(2024, 1, 31, 10, 30)),
        ("2024-01-31%2010%3A00%3A00%2B01", datetime.datetime(2024, 1, 31, 9, tzinfo=datetime.UTC)),
        ("2024-01", datetime.date(2024, 1, 31)),
        ("2024-02-01", datetime.datetime(2024, 1, 31, 23, tzinfo=datetime.UTC)),
        ("2024-01-31", 20240131),
        ("1d", datetime.timedelta(1)),
        ("infinity", pa.scalar(2**31 - 1, pa.date32())),
        ("10%3A30%3A00.400", datetime.time(10, 30, 0, 400_000)),
    ],
)
def test_a_column_that_agrees_with_its_folder_needs_no_note(command, name, value):
    write(f"in/v={name}/p.parquet", k=["b", "a"], v=[value, value])
    command.output("sort", "in", "--by=k", "-o", "out.parquet")
    assert read("out.parquet")["k"].to_pylist() == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "same", "other"),
    [
        ("01", "1", "10"),
        ("20240131", "2024-01-31", "mon"),
        ("2024-01-31", "2024-01-31T03:00+0100", "mon"),
        ("St_Louis", "St Louis", "St Paul"),
        ("AT", "at", "AZ"),
        ("A+", "A+", "A-"),
        ("v1", "V1", "v2"),
        ("NaT", "", "a"),
        ("10A", "10a", "10B"),
        ("10-20", "10-20", "20-30"),
        ("9007199254740993", "9007199254740993", "9007199254740992"),
        ("2024-01-31", "31.01.2024", "2024-02-01"),
        ("2024-01-31", "2024-02-01 01:00", "2024-02-02 01:00"),
        ("2024", "2024-12-31", "2023-05-05"),
        ("7", "07", "2024-01-01"),
        ("2024-3-5", "2024-03-05", "2024-11-20"),
        ("2024-01-01_old", "2024-01-01_old", "2024-01-01"),
        ("0987-01-01", "0987-01-01 00:00", "9999-12-31 00:00"),
    ],
)
def test_a_cell_may_spell_its_folders_name_another_way(command, save, name, same, other):
    save(f"k,v\na,{same}\n", f"in/v={name}/p.csv")
    assert command.output("select", "in") == f"k,v\na,{same}\n"
    save(f"k,v\na,{same}\na,{other}\n", f"in/v={name}/p.csv")
    assert "differs from its folder's name" in command.note("select", "in")


def test_a_value_between_two_that_agree_is_compared_too(command, save):
    save("v\n01\n05\n1\n", "in/v=1/p.csv")
    assert "differs from its folder's name" in command.note("select", "in")


def test_a_folder_inside_one_of_the_same_column_is_noted_and_spared(command, save):
    save("k\na\n", "in/y=1/y=1/p.csv")
    assert command.output("select", "in") == "k,y\na,1\n"
    save("k\nb\n", "in/y=1/y=2/p.csv")
    assert "only the inner name" in command.note("select", "in")
    assert command.output("select", "in", "--columns=k") == "k\na\nb\n"
    assert "write elsewhere" in command.error("select", "in", "-o", "in", "--overwrite")


@pytest.mark.parametrize(("pattern", "cause"), [("in/**/*.csv", "y=..."), ("in", "differs")])
def test_the_folders_around_links_are_spared_too(command, save, pattern, cause):
    Path("in/y=1/z=1").mkdir(parents=True)
    Path("in/y=1/z=1/p.csv").symlink_to(Path(save("k,z\na,2\n")).resolve())
    assert cause in command.error("select", pattern, "-o", "in", "--overwrite")


@pytest.mark.parametrize(
    ("source", "content"), [("in", "y\n2\n"), ("in/*/*/*", "y\n2\n"), ("in/y=1", "k\na\n")]
)
def test_the_outer_folder_is_spared_however_the_input_is_named(command, save, source, content):
    save(content, "in/y=1/y=2/p.csv")
    assert "only the inner name" in command.error("select", source, "-o", "in", "--overwrite")


@pytest.mark.parametrize("target", ["out/p.csv", "in/_store/p.csv"])
def test_a_link_in_a_folder_that_is_named_by_a_link_is_spared(command, save, target):
    Path("in/y=1").mkdir(parents=True)
    Path("in/y=1/p.csv").symlink_to(Path(save("k\na\n", target)).resolve())
    Path("link").symlink_to("in")
    assert "y=..." in command.error("select", "link/y=*/p.csv", "-o", "link", "--overwrite")


def test_escapes_that_are_not_utf_8_stay_apart(command, save):
    for escape in ("%E8", "%E9"):
        save("k\na\n", f"in/v={escape}/p.csv")
    assert command.output("select", "in") == "k,v\na,\\xe8\na,\\xe9\n"


def test_named_columns_may_replace_folders_that_give_none(command, save):
    save("k\na\n", "in/y=1/p.csv")
    command.note("select", "in/*/*.csv", "--columns=k", "-o", "in", "--overwrite")
    assert command.output("select", "in") == "k\na\n"


def test_replacing_a_folder_of_links_succeeds(command, save):
    Path("in/links").mkdir(parents=True)
    Path("in/links/p.csv").symlink_to(Path(save("k\na\n")).resolve())
    command.note("select", "in/*/*.csv", "-o", "in", "--overwrite")
    assert command.output("select", "in") == "k\na\n"


def test_stored_nulls_stay_null_when_their_type_is_set_aside(command):
    write("in/k=1/p.parquet", k=[1], v=["a"])
    write("in/k=2/p.parquet", k=pa.nulls(1, pa.string()), v=["b"])
    assert command("sort", "in", "--by=k").out == b"k,v\n1,a\n,b\n"
    status, _, err = command("select", "in", "-o", "in", "--overwrite")
    assert (status, "k=2/p.parquet differs" in err) == (2, True)


def test_a_folders_name_never_becomes_a_number(command):
    write("in/zip=00501/p.parquet", k=["a"])
    write("in/zip=2/p.parquet", k=["b"], zip=[2])
    assert "a folder's name is text" in command.error("sort", "in", "--by=zip")


@pytest.mark.parametrize("pattern", ["in/*", "in/*/*.csv", "in/**/*", "in/y=1/p.csv"])
def test_folders_that_give_no_column_are_not_replaced(command, save, pattern):
    name = save("k\na\n", "in/y=1/p.csv")
    assert "y=..." in command.error("select", pattern, "-o", "in", "--overwrite")
    command.output("select", pattern, "-o", name, "--overwrite")
    assert Path(name).read_text() == "k\na\n"


@pytest.mark.parametrize("pattern", ["_in/*", "_in/**/*.csv"])
def test_a_glob_says_when_it_reads_unfinished_work(command, save, pattern):
    save("k\na\n", "_in/part-0.csv")
    assert command.output("select", pattern) == "k\na\n"
    save("k\nb\n", "_in/_temporary/0/part-0.csv")
    assert "also reads _in/_temporary" in command.note("select", pattern)


def test_a_glob_passes_over_an_empty_folder_beside_others(command, save):
    Path("in/a").mkdir(parents=True)
    assert "in/a holds no data file" in command.error("select", "in/*")
    save("k\nb\n", "in/b/p.csv")
    assert command.output("select", "in/*") == "k\nb\n"


@pytest.mark.parametrize("source", ["in", "in/*/*.csv", "in/*/p.csv", "in/**/*.csv", "in/*/"])
def test_a_link_to_a_folder_that_is_gone_earns_a_note(command, save, source):
    save("k\na\n", "in/a/p.csv")
    Path("in/empty").mkdir()
    assert command.output("select", source) == "k\na\n"
    Path("in/b").symlink_to("unmounted")
    status, out, err = command("select", source)
    assert (status, out, err.count("\n")) == (0, b"k\na\n", 1)
    assert "cannot be opened, such as in/b," in err


@pytest.mark.parametrize(
    ("source", "mode", "status", "said"),
    [
        ("in", 0o000, 2, "Permission denied"),
        ("in/*/*.csv", 0o111, 0, "such as in/b,"),
        ("in/*/p.csv", 0o444, 0, "such as in/b,"),
        ("in/**", 0o000, 0, "such as in/b,"),
        ("in/*/", 0o000, 2, "Permission denied"),
        ("in/*/p.csv", 0o111, 0, ""),
    ],
)
def test_a_folder_that_may_not_be_read_is_named(
    by_modes, tmp_path, save, source, mode, status, said
):
    save("k\na\n", "in/a/p.csv")
    save("k\nb\n", "in/b/p.csv")
    (tmp_path / "in/b").chmod(mode)
    result = run(*by_modes, *STRCOL, "select", source, cwd=tmp_path, text=True)
    (tmp_path / "in/b").chmod(0o700)
    assert (result.returncode, "b" in result.stdout) == (status, not said)
    assert (said in result.stderr, result.stderr.count("\n")) == (True, bool(said))


@pytest.fixture
def by_modes():
    """What to put before a command for permissions to bind it."""
    prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    if prefix and (not shutil.which("setpriv") or run(*prefix, "true").returncode):
        pytest.skip("root may use every folder, and cannot give that up here")
    return prefix


def test_a_tmp_dir_that_may_not_be_written_is_named(by_modes, tmp_path):
    (tmp_path / "shut").mkdir(0o555)
    job = [*by_modes, *STRCOL, "select", "-", "--tmp-dir=shut"]
    result = run(*job, cwd=tmp_path, input="k\na\n", text=True)
    assert result.returncode == 2
    assert f"no permission to write in {tmp_path / 'shut'};" in result.stderr


@pytest.mark.parametrize(("current", "folder"), [("in", "."), ("in/sub", "..")])
def test_replacing_the_current_folder_earns_a_note(command, save, monkeypatch, current, folder):
    save("k\nb\na\n", "in/part-0.csv")
    command.output("sort", "in", "--by=k", "-o", "in", "--overwrite")
    Path("in/sub").mkdir()
    monkeypatch.chdir(current)
    said = command.note("sort", folder, "--by=k", "-o", folder, "--overwrite")
    assert "the current folder is replaced" in said


def test_a_file_that_is_found_twice_earns_a_note(command, save):
    name = save("k\na\n", "in/day/p.csv")
    assert command.output("select", name, name) == "k\na\na\n"
    Path("in/latest").symlink_to("day")
    status, out, err = command("select", "in")
    assert (status, out) == (0, b"k\na\na\n")
    assert "in/day/p.csv is found again as in/latest/p.csv" in err


@pytest.mark.parametrize(("suffix", "codec"), [("zst", "zstd"), ("bz2", "bz2")])
def test_an_archive_beside_its_original_is_passed_over(command, save, suffix, codec):
    save("k\na\n", "in/a.csv")
    with pa.output_stream(f"in/a.csv.{suffix}", codec) as archive:
        archive.write(b"k\nold\n")
    status, out, err = command("select", "in")
    assert (status, out, f"a.csv.{suffix}, which may be a copy" in err) == (0, b"k\na\n", True)
    assert command("sort", "in", "--by=k", "-o", "in", "--overwrite")[0] == 2
    assert command("select", "in", f"in/a.csv.{suffix}")[:2] == (0, b"k\na\nold\n")
    save("", "in/a.csv")
    assert command("select", "in")[:2] == (0, b"k\nold\n")


@pytest.mark.parametrize(
    ("name", "is_noted"), [("a.csv.gz", True), ("a.tsv", True), ("b.csv.zst", False)]
)
def test_other_files_are_read_with_a_note_if_they_share_a_name(command, save, name, is_noted):
    save("k\na\n", "in/a.csv")
    with pa.output_stream(f"in/{name}") as file:
        file.write(b"k\nb\n")
    status, out, err = command("select", "in")
    assert (status, out, "if one is a copy" in err) == (0, b"k\na\nb\n", is_noted)


@pytest.mark.parametrize("source", ["in", "in/*", "in/**"])
def test_an_archive_elsewhere_earns_a_note_if_it_starts_as_its_namesake(command, save, source):
    save("k\na\n", "in/a/p.csv")
    save("k\nb\n", "in/b/p.csv")
    save(pa.compress(b"k\nc\n", "zstd", asbytes=True), "in/c/p.csv.zst")
    assert command.output("select", source) == "k\na\nb\nc\n"
    save(pa.compress(b"k\na\n", "zstd", asbytes=True), "in/old/p.csv.zst")
    assert "in/a/p.csv and in/old/p.csv.zst are both read" in command.note("select", source)


@pytest.mark.parametrize("flags", [[], ["--limit=2"], ["--memory-limit=2GB"]])
def test_a_file_with_no_rows_still_gives_its_folders_column(command, flags):
    Path("in/day=1").mkdir(parents=True)
    pd.DataFrame({"v": []}).to_parquet("in/day=1/a.parquet")
    pd.DataFrame({"v": ["b", "a"]}).to_parquet("b.parquet")
    status, out, _ = command("sort", "in", "b.parquet", "--by=v", "--fill-missing", *flags)
    assert (status, out) == (0, b"v,day\na,\nb,\n")


def test_the_folders_of_a_column_may_start_with_an_underscore(command):
    frame = pd.DataFrame({"_day": [2, 1], "v": ["a", "b"]})
    frame.to_parquet("in", partition_cols=["_day"])
    frame.to_parquet("in/_temporary", partition_cols=["_day"])
    assert command.output("sort", "in", "--by=_day:num") == "v,_day\nb,1\na,2\n"
    frame.rename(columns={"_day": "day"}).to_parquet("in", partition_cols=["day"])
    status, out, err = command("sort", "in", "--by=day:num")
    assert (status, out) == (0, b"v,day\nb,1\na,2\n")
    assert "passed over folders such as in/_day=1" in err


def test_only_data_sets_such_folders_aside(command, save):
    save("v\nb\n", "in/year=1/_day=1/part.csv")
    save("v\na\n", "in/year=2/_day=1/part.csv")
    save("{}", "in/year=1/manifest.json")
    Path("in/year=2/logs").mkdir()
    assert command("sort", "in", "--by=v").out == b"v,year,_day\na,2,1\nb,1,1\n"


@pytest.mark.parametrize("pattern", ["in/*", "in/**", "in/**/*"])
def test_a_glob_reads_files_and_folders_once_each(command, save, pattern):
    save("k\na\n", "in/a.csv")
    save("k\nb\n", "in/sub/b.csv")
    save("", "in/_SUCCESS")
    assert command.output("select", pattern) == "k\na\nb\n"


@pytest.mark.parametrize(
    "inputs", [["in/*/*.csv"], ["in/y=1", "in/y=2"], ["in/y=1", "in/y=1/../y=2"]]
)
def test_a_lost_partition_column_earns_a_note(command, save, inputs):
    save("k\na\n", "in/y=1/p.csv")
    save("k\nb\n", "in/y=2/p.csv")
    err = command("select", *inputs).err
    assert "y=..." in err
    assert "/in, as the input" in err


@pytest.mark.parametrize("work", [["select"], ["sort", "--by=k"], ["sort", "--by=k", "--limit=9"]])
@pytest.mark.parametrize(
    ("conditions", "kept"),
    [
        (["n=2"], "b"),
        (["n=7"], ""),
        (["n!=2"], "ac"),
        (["n:num>1", "k!=b"], "c"),
        (["n is null"], "d"),
        (["n in 1,10", "m=x"], "a"),
    ],
)
def test_conditions_on_folders_keep_the_rows_that_meet_them(command, work, conditions, kept):
    folders = ["n=1/m=x", "n=2/m=x", "n=10/m=y", "n=__HIVE_DEFAULT_PARTITION__/m=y"]
    for folder, k in zip(folders, "abcd", strict=True):
        write(f"in/{folder}/p.parquet", k=[k], v=[k.upper()])
    where = [f"--where={it}" for it in conditions]
    status, out, said = command(*work, "in", "--columns=k,v", *where)
    assert (status, bool(said)) == (0, not kept)
    rows = out.decode().split()[1:]
    assert rows == [f"{k},{k.upper()}" for k in kept]


@pytest.mark.parametrize("other", [0, 2])
def test_the_rows_of_folders_that_fail_a_condition_are_not_read(command, save, other):
    save("k,v\na,1\n", "in/n=1/p.csv")
    save("k,v\n" + "b,2\n" * 100 + "ragged\n", f"in/n={other}/p.csv")
    assert command.output("select", "in", "--where=n=1") == "k,v,n\na,1,1\n"
    assert "line 102" in command.error("select", "in", f"--where=n={other}")


@pytest.mark.parametrize(
    ("names", "test", "said"),
    [
        (["2024-01-30 00%3A00", "2024-01-31 00%3A00"], "<=2024-01-31", "like '2024-01-30 00:00'"),
        (["false", "true"], "!=True", "like 'false'"),
        (["02", "10"], " in 2,10", "like '02'"),
        (["9", "10"], ">95", "n:num"),
    ],
)
def test_a_condition_on_folders_is_judged_by_all_their_names(command, save, names, test, said):
    for name in names:
        save("k\na\n", f"in/n={name}/p.csv")
    (line,) = command.note("select", "in", f"--where=n{test}").splitlines()
    assert said in line


def test_a_folders_name_that_is_no_number_is_a_fault_only_above_rows(command, save):
    save("k\na\n", "in/n=1/p.csv")
    save("k\n", "in/n=x/p.csv")
    assert command.output("select", "in", "--where=n:num=1") == "k,n\na,1\n"
    save("k\nb\n", "in/n=x/p.csv")
    assert "not a number" in command.error("select", "in", "--where=n:num=1")


def test_a_folder_that_fails_a_condition_still_gives_its_categories(command):
    for n, k in enumerate("ab"):
        write(f"in/n={n}x/p.parquet", k=pa.array([k]).dictionary_encode())
    command.output("sort", "in", "--by=k", "--where=n=0x", "-o", "out.parquet")
    assert pd.read_parquet("out.parquet")["k"].cat.categories.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("table", "write_all"),
    [
        (pa.table({"k": ["b", "a"], "p": [2023, 2024]}), write_dataset),
        (pa.table({"k": ["b", "a"], "p": [7, 7]}), pq.write_to_dataset),
        (pa.table({"k": ["b", "a"], "p": pd.to_datetime(["2023", "2024"])}), write_dataset),
        (pa.table(pd.DataFrame({"k": ["b", "a"], "p": ["north", "south"]})), write_dataset),
    ],
)
def test_pyarrows_folders_with_bare_names_are_not_replaced(command, table, write_all):
    write_all(table, "in", partitioning=["p"])
    in_place = ["sort", "in", "--by=k", "-o", "in", "--overwrite"]
    assert "seems to hold a column's value" in command.error(*in_place)
    kept = ds.dataset("in", partitioning=ds.partitioning(table.select(["p"]).schema)).to_table()
    assert kept["p"].to_pylist() == table["p"].to_pylist()
    assert "subfolders" in command.note(*in_place, "--columns=k")


@pytest.mark.parametrize("values", [[2023, 2024], pd.to_datetime(["2023", "2024"])])
def test_bare_values_earn_a_note_wherever_the_output_goes(command, values):
    write_dataset(pa.table({"k": ["b", "a"], "p": values}), "in", partitioning=["p"])
    for given in ("in", "in/*/*.parquet"):
        assert "seems to hold a column's value" in command.note("select", given)
    assert command.output("select", "in", "--columns=k") == "k\nb\na\n"


def test_folders_of_batches_may_be_replaced(command):
    for name in ("jan", "feb"):
        write_dataset(pa.table(pd.DataFrame({"k": [name]})), f"in/{name}")
    assert command.output("select", "in") == "k\nfeb\njan\n"
    assert "no column records" in command.note("select", "in", "-o", "in", "--overwrite")
    assert pq.read_table("in")["k"].to_pylist() == ["feb", "jan"]


def test_flattening_one_partition_earns_a_note(command, save):
    for name in ("y=1/m=1", "y=1/m=2", "y=2/m=1"):
        save("k\nb\na\n", f"in/{name}/p.csv")

    def said_in_place(folder):
        return command.note("sort", folder, "--by=k", "-o", folder, "--overwrite")

    assert said_in_place("in/y=1/m=1") == ""
    assert "beside y=1 too" in said_in_place("in/y=1")
    assert "beside" not in said_in_place("in")


def test_a_condition_that_no_folder_meets_shows_their_spelling(command, save):
    save("k\na\n", "in/b=False/p.csv")
    save("k\nb\n", "in/b=True/p.csv")
    assert "like 'False'" in command.note("select", "in", "--where=b=true")
    assert command.output("select", "in", "--where=b=True") == "k,b\nb,True\n"
    assert command.output("select", "in", "--where=b is null") == "k,b\n"
    save("k,b\nc,maybe\n", "in/p.csv")
    assert command.output("select", "in", "--where=b=maybe") == "k,b\nc,maybe\n"


def test_ordered_categories_in_folders_earn_a_note(command):
    sizes = pd.Categorical(["lo", "hi"], ["lo", "hi"], ordered=True)
    pd.DataFrame({"k": ["a", "b"], "size": sizes}).to_parquet("in", partition_cols=["size"])
    assert "folders' names keep no order" in command.note("sort", "in", "--by=size")
    assert command.output("sort", "in", "--by=k", "--columns=k") == "k\na\nb\n"


def test_folders_of_arrow_strings_keep_their_pandas_dtype(command):
    frame = pd.DataFrame({"k": ["a", "b"], "s": ["x", "y"]}, dtype=pd.ArrowDtype(pa.string()))
    frame.to_parquet("in", partition_cols=["s"])
    assert "dtype" not in command.note("sort", "in", "--by=k", "-o", "in", "--overwrite")
    assert pd.read_parquet("in")["s"].tolist() == ["x", "y"]


def test_dates_in_folders_are_said_to_be_written_as_text(command):
    write("in/day=2024-01-01/p.parquet", k=["a"])
    assert "is written as text" in command.note("select", "in", "-o", "out.parquet")


def test_a_file_that_is_also_named_is_not_said_to_be_passed_over(command, save):
    save("k\nb\n", "in/1.csv")
    save("k\na\n", "in/2.txt")
    assert "such as 2.txt" in command.note("select", "in")
    assert command.output("select", "in", "in/2.txt") == "k\nb\na\n"


def test_csv_in_partition_folders_comes_out_as_it_was_typed(command, save):
    save('"zip",land\n"00501","NA"\n7,NA\n', "in/a%2Cb=x%22y/p.csv")
    save('"zip",land\n8,""\n', "in/a%2Cb=__HIVE_DEFAULT_PARTITION__/p.csv")
    rows = ['"zip",land,"a,b"', '"00501","NA","x""y"', '7,NA,"x""y"', '8,"",']
    assert command.output("sort", "in", "--by=a,b").splitlines() == rows
    assert command.output("select", "in", "--columns=a,b") == '"a,b"\n\n"x""y"\n"x""y"\n'


def test_an_empty_file_is_replaced_by_the_rows_beside_it(command, save):
    inputs = save("", "all.csv"), save("k\nb\na\n", "new.csv")
    command.note("sort", *inputs, "--by=k", "-o", "all.csv", "--overwrite")
    assert Path("all.csv").read_text() == "k\na\nb\n"


@pytest.mark.parametrize(("name", "text"), [("a.csv", "k\tn\na\t1\n"), ("a.txt", "k|n\na|1\n")])
def test_parts_that_change_their_suffix_in_place_are_noted(command, save, name, text):
    save(text, f"in/{name}")
    job, suffix = ["sort", "in", "--by=k", "-o", "in", "--overwrite"], name[1:]
    command.output(*job, f"--format={suffix[1:]}")
    assert Path(f"in/part-000000{suffix}").read_text() == text
    assert f"not {suffix}" in command.note(*job)


def test_text_that_is_unpacked_in_place_is_noted(command, save):
    save(gzip.compress(b"k\nb\na\n"))
    job = ["sort", "in.csv", "--by=k", "-o", "in.csv", "--overwrite"]
    assert "no longer compressed" in command.note(*job)


def test_a_glob_in_a_missing_folder_is_not_blamed_on_permissions(command):
    assert "no such file or folder" in command.error("select", "missing/**/*.csv")


def test_a_column_of_a_folder_that_is_itself_the_input_says_where_it_is(command, save):
    save("k\na\n", "in/day=1/p.csv")
    error = command.error("select", "in/day=1", "--where=day=1")
    assert f"the folder above them, {Path('in').absolute()}," in error
