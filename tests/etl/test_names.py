"""How keys, conditions and `--columns` find their columns."""

import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.mark.parametrize("header", ["AMOUNT", " amount ", "Amount\t"])
def test_a_name_matches_without_case_and_outer_spaces(command, save, header):
    save(f"K,{header}\nx,10\ny,9\nz,1\n")
    flags = ["--by=amount:num", "--where=amount:num > 2", "--columns=amount, k", "--delimiter=,"]
    assert command.output("sort", "in.csv", *flags) == f"{header},K\n9,y\n10,x\n"


def test_an_exact_name_wins_and_two_loose_ones_are_refused(command, save):
    save("Ab,AB\nx,q\ny,p\n")
    assert command.output("sort", "in.csv", "--by=AB") == "Ab,AB\ny,p\nx,q\n"
    for flag in ("--by=ab:desc", "--where=ab=x", "--columns=ab"):
        assert "'Ab' or 'AB'" in command.error("sort", "in.csv", "--by=Ab", flag)


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.arrow"])
def test_a_repeated_key_changes_nothing(command, save, name):
    command.output("select", save("a,v\nb,x\na,y\nB,z\nb,w\n"), "-o", name)
    keys = ["--by=a", "--by=a:desc"]
    assert command("sort", name, *keys, "--check").status == 1
    command.output("sort", name, *keys, "-o", name, "--overwrite")
    command.output("sort", name, *keys, "--check")
    assert command.output("select", name) == "a,v\nB,z\na,y\nb,x\nb,w\n"
    read_two_ways = ["--by=a:casefold", "--by=a:desc", "--unique"]
    assert command.output("sort", name, *read_two_ways) == "a,v\na,y\nb,x\nB,z\n"


@pytest.mark.parametrize("flags", [[], ["--per=k", "--memory-limit=1GB"]])
def test_no_column_clashes_with_the_numbers_that_a_job_gives_its_rows(command, save, flags):
    command.output("select", save("k,__strcol_row,row\na,7,x\na,8,y\n"), "-o", "in.parquet")
    found = command.output("sort", "in.parquet", "--by=row:desc", "--limit=1", *flags)
    assert found == "k,__strcol_row,row\na,8,y\n"


@pytest.mark.parametrize("name", ["line", "__strcol_line", "__strcol numbers of n"])
def test_no_column_clashes_with_the_lines_and_keys_that_a_job_adds(command, save, name):
    found = command.output("sort", save(f"{name},n\nb,1\na,10\na,9\n"), "--by", name, "--by=n:num")
    assert found == f"{name},n\na,9\na,10\nb,1\n"


def test_a_key_with_no_order_goes_by_its_own_name(command):
    pq.write_table(pa.table({"m": [[1]]}), "in.parquet")
    assert "column 'm' cannot" in command.error("sort", "in.parquet", "--by=m", "--null-value=NA")


def test_a_path_that_is_not_text_is_named_as_the_fault(command, save):
    path = save(b"PAR1", os.fsdecode(b"\xff.parquet"))
    assert "its path is not UTF-8" in command.error("sort", path, "--by=k")
