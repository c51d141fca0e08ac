"""Notes on text that is compared as text, though the user may have meant something else."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import csv

from strcol._cli import scouting


@pytest.mark.parametrize("gap", ["", "NA", "NaN", r"\N", '""', " ", "#N/A", " -  "])
def test_missing_values_do_not_hide_that_text_looks_numeric(command, save, gap):
    save("k,n\n" + f"a,{gap}\n" * 200 + "b,5\nc,40\n")
    assert "n:num" in command.note("select", "in.csv", "--where=n>=30")


@pytest.mark.parametrize(
    ("cell", "operator", "value"),
    [
        ("7.0", "=", "7"),
        ("7", "!=", "7.00"),
        ("5.50", "=", "5.5"),
        ("00501", "=", "501"),
        ("2024-01-05 10:00", "<=", "2024-01-05"),
        ("True", " in ", "true"),
        ("2024-01-02 10:00", ">=", "2024-01-02T00:00"),
        ("2024-01-02", ">=", "12/31/2030"),
        ("2024-01-02T10:00", "<", "2024-01-02 12:00"),
    ],
)
def test_a_value_that_the_cells_spell_in_another_way_earns_a_hint(
    command, save, cell, operator, value
):
    save(f"k,v\na,\nb,{cell}\n")
    assert f"cells like {cell!r}" in command.note("select", "in.csv", f"--where=v{operator}{value}")
    assert command.note("select", "in.csv", f"--where=v{operator}{cell}") == ""
    assert command.note("select", "in.csv", f"--where=v in {value},{cell}") == ""
    save(f"k,v\na,{value}\nb,{cell}\n")
    assert f"cells like {cell!r}" in command.note("select", "in.csv", f"--where=v={value}")


def test_a_numeric_looking_text_key_earns_one_hint(command, save):
    status, out, err = command("sort", save("n,k\n9,a\n10,b\n"), "--by", "n")
    assert (status, out) == (0, b"n,k\n10,b\n9,a\n")
    assert err.count("\n") == 1
    assert "n:num" in err
    assert "n:num" in command("select", "in.csv", "--where", "n>9").err
    assert command("sort", save("n\n" + "1\n" * 200 + "x\n"), "--by", "n").err == ""


@pytest.mark.parametrize(
    ("cell", "format"),
    [
        ("31.12.2023", "%d.%m.%Y"),
        ("12/31/2023 10:00", "%m/%d/%Y %H:%M"),
        ("01-31-2024", "%m-%d-%Y"),
        ("3-Jan-24", "%d-%b-%y"),
        ("2024/1/15", "%Y/%m/%d"),
        ("Jan-24", "%b-%y"),
        ("01.2024", "%m.%Y"),
        ("1.2024", "%m.%Y"),
        ("9:05", "%H:%M"),
        ("11:05 PM", "%I:%M %p"),
        ("2024-03-01 9:05", "%Y-%m-%d %H:%M"),
        ("2024-03-01 11:05 PM", "%Y-%m-%d %I:%M %p"),
    ],
)
def test_dates_that_will_not_sort_as_text_earn_a_note(command, save, cell, format):
    assert f"'day:date={format}'" in command.note("sort", save(f"day\n{cell}\n"), "--by=day")


@pytest.mark.parametrize(
    "cell",
    [
        "2023-12-31",
        "2023/12/31 10:00",
        "2023-12-31T10:00:00Z",
        "1.2.3",
        "16.0.4266.1001",
        "12-34-5678",
        "10-1234",
        "2023-12-31T10:00:00.250Z\n2023-12-31T10:00:00.000Z",
        "2023-12-31T10:00:00.25+01:00\n2023-12-31T10:00:00+01:00",
        "40/50/60",
        "09:05",
        "10.0.0.100",
    ],
)
def test_other_text_earns_none(command, save, cell):
    assert command.note("sort", save(f"day\n{cell}\n"), "--by=day") == ""


def test_months_that_could_be_numbers_get_both_modifiers(command, save):
    assert "rate:num" in command.note("sort", save("rate\n1.1925\n1.2013\n"), "--by=rate")


def test_the_swiss_apostrophe_leads_to_its_option(command, save):
    save("n\n1\u2019234.50\n")
    assert "n:num" in command.note("sort", "in.csv", "--by=n")
    assert "--thousands" in command.error("sort", "in.csv", "--by=n:num")


def test_days_that_could_be_versions_get_both_modifiers(command, save):
    assert "v:natural" in command.note("sort", save("v\n1.2.10\n1.10.12\n"), "--by=v")


def test_days_that_could_be_months_get_both_formats(command, save):
    assert "or %d/%m/%Y if" in command.note("sort", save("day\n02/01/2024\n"), "--by=day")
    assert "%d/%m" not in command.note("sort", save("day\n02/01/2024\n02/13/2024\n"), "--by=day")


@pytest.mark.parametrize("cell", ["#DIV/0!", "-nan", "."])
def test_a_failed_cell_does_not_hide_that_a_key_is_numeric(command, save, cell):
    assert "looks numeric" in command.note("sort", save(f"age\n9\n{cell}\n10\n"), "--by=age")


@pytest.mark.parametrize(
    ("cell", "test"),
    [
        ("2024-01-30 09:00", ">=2024-01-31"),
        ("Oslo ", "=Paris"),
        ("3.10", "=3.9"),
        (" a", ">=a"),
        ("0A", "=A"),
    ],
)
def test_cells_that_a_condition_judges_rightly_earn_none(command, save, cell, test):
    assert command.note("select", save(f"k,v\na,{cell}\n"), f"--where=v{test}") == ""


def test_categories_in_a_declared_order_earn_none(command):
    months = pa.DictionaryArray.from_arrays([2, 1, 0], ["1", "2", "10"], ordered=True)
    pq.write_table(pa.table({"m": months}), "in.parquet")
    assert command.output("sort", "in.parquet", "--by=m", "--where=m>=2") == "m\n2\n10\n"


def test_padded_cells_earn_a_note_unless_a_value_is_padded_too(command, save):
    save("k, city\na, Rome\n")
    assert "cells like ' Rome'" in command.note("select", "in.csv", "--where=city=Rome")
    assert command.output("select", "in.csv", "--where=city=' Rome'") == "k, city\na, Rome\n"


@pytest.mark.parametrize("cell", ["(5.00)", "5.00-", "9,00 EUR", "\u22125,00", "$ 5"])
def test_amounts_earn_a_note(command, save, cell):
    assert "-1234.5" in command.note("sort", save(f"k;n\na;{cell}\nb;10\n"), "--by=n")


@pytest.mark.parametrize(
    "cell", ["00/00/0000", "[10/Oct/2000:13:55:36 -0700]", "31.01.2024, 10:00", "1/5/24 noon"]
)
def test_dates_in_no_known_format_earn_a_note(command, save, cell):
    save(f"k;day\na;31/01/2024\nb;{cell}\n")
    assert "give its format" in command.note("sort", "in.csv", "--by=day")


@pytest.mark.parametrize("job", [["select", "--where=n>50"], ["sort", "--by=n", "--limit=1"]])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_column_that_later_files_gain_is_judged_there(command, monkeypatch, job, suffix):
    monkeypatch.setattr(scouting, "_SHARE_BYTES", 1)
    write = csv.write_csv if suffix == "csv" else pq.write_table
    write(pa.table({"k": ["a" * 20] * 1_000_000, "old": range(1_000_000)}), f"1.{suffix}")
    write(pa.table({"k": ["b", "c"], "n": ["9", "100"]}), f"2.{suffix}")
    assert "n:num" in command.note(*job, f"*.{suffix}", "--fill-missing")


@pytest.mark.parametrize(
    ("cells", "may_group"), [("950 1.200", True), ("950 12", False), ("0.125 1.200", False)]
)
def test_points_that_may_group_digits_are_pointed_out(command, save, cells, may_group):
    advice = command.note("sort", save("\n".join(["n", *cells.split()])), "--by=n")
    assert ("n:num" in advice, "--thousands . if 1.200" in advice) == (True, may_group)
