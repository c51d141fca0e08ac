"""The values of conditions, as scripts and other languages write them."""

import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strcol._cli.job import Spelling
from strcol._cli.syntax import parse_condition
from strcol._files.model import JobError


@pytest.fixture
def parsed(caplog):
    def parse(condition):
        caplog.clear()
        with caplog.at_level(logging.INFO, "strcol"):
            return list(parse_condition(condition, ["k", "city"], Spelling()).values), caplog.text

    return parse


@pytest.mark.parametrize(
    ("condition", "values"),
    [
        ("k in a, b c ,d", ["a", "b c", "d"]),
        ("k in a,,b,", ["a", "", "b", ""]),
        ("k in ()", [""]),
        ("k in a\r\n\r\n b c\r\n", ["a", "b c"]),
        ("k in \ufeff1\n2", ["1", "2"]),
        ("k in 'a'\n\"b,\nc\"", ["a", "b,\nc"]),
        ("k in (\n\t'a', 'b',\n\t' c'\n)", ["a", "b", " c"]),
        ("k in ['Ann', \"O'Brien\"]", ["Ann", "O'Brien"]),
        ("k in ('O''Brien')", ["O'Brien"]),
        ("k='O''Brien'", ["O'Brien"]),
        ("k in 's-Gravenhage,'t Zand,5'", ["'s-Gravenhage", "t Zand,5"]),
        ("k in (direct),(not set)", ["(direct)", "(not set)"]),
        ("k in (500) Days (2009)\nUp\n(none)", ["(500) Days (2009)", "Up", "(none)"]),
        ("k in (a :), b)", ["a :)", "b"]),
        ("k in a,\nNew York City,\n", ["a", "New York City"]),
        ("k in (a (1), b)", ["a (1)", "b"]),
        ("k in ('a),', b)", ["a),", "b"]),
        ("k in <18,18-64,>64", ["<18", "18-64", ">64"]),
        ("k<~", ["~"]),
        ("k>=''", [""]),
    ],
)
def test_values(parsed, condition, values):
    assert parsed(condition) == (values, "")


@given(st.lists(st.text("ab,'\" \n()"), min_size=1), st.sampled_from("'\""), st.sampled_from(",\n"))
def test_any_values_can_be_quoted(values, quote, separator):
    listed = separator.join(quote + it.replace(quote, 2 * quote) + quote for it in values)
    for text in (listed, f"({listed})"):
        assert list(parse_condition(f"k in {text}", ["k"], Spelling()).values) == values


@pytest.mark.parametrize(
    "condition",
    [
        "k>=",
        "k:num!=",
        "k=a\nb",
        "k='a' AND \"city\"='b'",
        "k>=1 and <4",
        "k not in 1 2",
        "k in 1;2",
        "k in a@b.c ; blue collar",
        "k in ['a' 'b']",
        "k in ('a','b');",
        "k in {1, 2}",
        'k in a\n"b\nc',
        "k in \u2018a\u2019,\u2018b\u2019",
    ],
)
def test_a_slip_earns_a_note(parsed, condition):
    assert "literally" in parsed(condition)[1]


def test_lines_that_hold_commas_could_be_one_value_or_two(parsed):
    with pytest.raises(JobError, match="both commas and"):
        parsed("city in Paris, TX\nRome")


def test_an_empty_bound_does_not_empty_the_input(command, save):
    job = ["select", save("n\n1\n"), "--where=n:num>=", "-o", "in.csv", "--overwrite"]
    status, _, err = command(*job)
    assert (status, "with nothing" in err) == (2, True)


def test_a_loosely_typed_name_may_hold_an_operator():
    assert (
        parse_condition("price in usd=6", ["Price", "Price in USD"], Spelling()).column
        == "Price in USD"
    )


@pytest.mark.parametrize(
    ("number", "flag"), [("1,5", "--decimal-comma"), ("1,200", "--thousands=,")]
)
def test_a_number_that_a_list_splits_at_its_comma_earns_a_note(command, save, number, flag):
    job = ["select", save(f"k;n\na;{number}\nb;7\n"), flag]
    assert "quote a number" in command.note(*job, f"--where=n:num in {number}")
    assert command.output(*job, f"--where=n:num in '{number}',8, 9") == f"k;n\na;{number}\n"
