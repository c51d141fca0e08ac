"""How keys, conditions and `--columns` find their columns."""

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
