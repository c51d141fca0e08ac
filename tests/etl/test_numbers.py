"""`:num` orders text as exact numbers."""

import itertools
import operator
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from strcol._cli import numbers
from strcol._cli.job import Spelling
from strcol._files.model import JobError
from tests import oracle

SHORT = st.from_regex(r"[+-]?([0129]{1,3}\.?[0129]{0,3}|\.[019]{1,3})", fullmatch=True)
LONG = st.from_regex(
    r"-?(9{18})?[019]{1,2}(\.0{17}[01]{0,3})?([eE][+-]?[0149]{1,3})?", fullmatch=True
)
OTHER = st.sampled_from([None, "", "NaN", "inf", "-Infinity", " 1 ", "-0", "0e5"])
DIGITS = st.from_regex(r"[0189]{1,19}", fullmatch=True)
COLUMNS = st.lists(SHORT | LONG | OTHER) | st.lists(SHORT | OTHER) | st.lists(DIGITS)
TESTS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">=": operator.ge,
    " in NaN,": operator.eq,
    " not in NaN,": operator.ne,
}


@pytest.mark.parametrize("keys_of", [numbers.exact_keys, numbers.narrowest_keys])
@given(COLUMNS, st.integers(0, 5))
@example(["9007199254740993", "9007199254740992", "9007199254740992.5"], 1)
@example(["9999999999999999999", "9223372036854775808", "9999999999999999998", "7"], 1)
@example(["1e400", "1e399", "1e-400", "0", "-1e-400", "-0.12", "-0.123", "-1e999999999"], 0)
def test_keys_order_and_tie_as_the_numbers_do(keys_of, texts, cut):
    column = pa.chunked_array([texts[:cut], texts[cut:]], pa.string())
    keys = keys_of(column, "n", Spelling()).to_pylist()
    values = [Decimal(text) if text else None for text in texts]
    for descending in (False, True):
        assert oracle.argsort(keys, descending) == oracle.argsort(values, descending)


@given(COLUMNS, st.sampled_from(list(TESTS)), SHORT | LONG | DIGITS, st.booleans())
@example(["9007199254740993", "9007199254740992"], "<", "9007199254740992.5", False)
@example(["-1e-400", "0.0", "0.30000000000000004"], "<", "0", False)
@example(["1.0", "0.30000000000000004", "0.3000000000000000444"], "=", "1", False)
@example(["0.1", "0.2"], ">=", "0.10000000000000000001", False)
@example(["-0.0", "0", None, "1"], " in NaN,", "0", True)
@example(["0.0", "-0", "", "1"], " not in NaN,", "-0", False)
def test_conditions_compare_exact_numbers(command, texts, test, bound, is_binary):
    column = pa.array(texts, pa.binary() if is_binary else pa.string())
    pq.write_table(pa.table({"row": range(len(texts)), "n": column}), "in.parquet")
    out = command.output("select", "in.parquet", "--columns=row", f"--where=n:num{test}{bound}")
    values = [Decimal(text or "NaN") for text in texts]
    kept = (n for n, it in enumerate(values) if not it.is_nan() and TESTS[test](it, Decimal(bound)))
    assert out.split() == ["row", *map(str, kept)]


@given(st.text("-./019", min_size=1, max_size=5))
def test_a_cell_of_digits_and_marks_is_a_number_if_python_reads_it(cell):
    column = pa.chunked_array([["-1.5", cell]])
    try:
        expected = float(cell)
    except ValueError:
        with pytest.raises(JobError, match="not a number"):
            numbers.narrowest_keys(column, "n", Spelling())
    else:
        assert numbers.narrowest_keys(column, "n", Spelling()).to_pylist() == [-1.5, expected]


@given(
    st.sampled_from([(10, 2), (38, 18), (38, 37), (70, 2)]),
    st.sampled_from(list(TESTS)),
    SHORT | LONG,
)
@example((10, 2), "=", "1e-41")
@example((10, 2), "<", str(2**128 + 1))
@example((38, 18), "<", "9" * 39)
@example((10, 2), ">=", "1e-9999999")
def test_decimals_compare_with_bounds_of_any_size(command, digits, test, bound):
    values = [Decimal(text) for text in ("-5", "0", "0.01", "1", "9.99")]
    kind = pa.decimal128(*digits) if digits[0] <= 38 else pa.decimal256(*digits)
    pq.write_table(pa.table({"row": range(5), "n": pa.array(values, kind)}), "in.parquet")
    out = command.output("select", "in.parquet", "--columns=row", f"--where=n{test}{bound}")
    kept = (n for n, value in enumerate(values) if TESTS[test](value, Decimal(bound)))
    assert out.split() == ["row", *map(str, kept)]


@pytest.mark.parametrize(
    ("cells", "advice", "flags"),
    [
        (["-0,5", "2,25", "10"], "--decimal-comma", ["--decimal-comma"]),
        (["999.5", "1,000", "1,000,000.5"], "--thousands", ["--thousands", ","]),
        (["999,5", "1.000", "1.000,5"], "--thousands", ["--thousands", ".", "--decimal-comma"]),
        (["9", "1\u00a0000"], "--thousands", ["--thousands", "\u00a0"]),
        (["9", "1\u00a0000", "2\u202f000", "3 000"], "--thousands", ["--thousands", " "]),
        (["9", "10", "NA"], "--null-value", ["--null-value", "NA"]),
    ],
)
def test_other_spellings_need_their_flag(command, save, cells, advice, flags):
    rows = [f"x;{cell}\n" for cell in cells]
    save("k;n\n" + "".join(reversed(rows)))
    assert "n:num" in command.note("sort", "in.csv", "--by", "n")
    assert advice in command.error("sort", "in.csv", "--by", "n:num")
    assert command.output("sort", "in.csv", "--by", "n:num", *flags) == "k;n\n" + "".join(rows)


@pytest.mark.parametrize(
    ("cell", "flags"),
    [
        ("1.234", ["--decimal-comma"]),
        ("1,5", ["--thousands", ","]),
        ("0,125", ["--thousands", ","]),
        ("0x10", []),
        ("1e", []),
    ],
)
def test_a_cell_that_does_not_fit_the_flags_is_refused(command, save, cell, flags):
    message = command.error("sort", save(f"k;n\nx;1\nx;{cell}\n"), "--by", "n:num", *flags)
    assert f"column 'n' holds {cell!r}" in message
    assert ("reads whole groups" in message) == ("--thousands" in flags)
    assert "--decimal-comma" in message or not flags


@pytest.mark.parametrize(
    ("key", "value", "gap"), [("v:num", "1", "NaN"), ("v:date=%d.%m.%Y", "01.02.2024", "")]
)
@pytest.mark.parametrize("stored", [pa.string(), pa.binary(), pa.dictionary(pa.int8(), pa.utf8())])
def test_is_null_finds_the_cells_that_sort_as_nulls(command, key, value, gap, stored):
    cells = pa.array([value, "", "  ", None, gap, " -  "]).cast(stored)
    pq.write_table(pa.table({"k": list("abcdef"), "v": cells}), "in.parquet")
    job = ["in.parquet", "--columns=k", "--null-value=-"]
    assert command.output("sort", *job, f"--by={key}:nulls-first").split() == list("kbcdefa")
    assert command.output("select", *job, f"--where={key} is null").split() == list("kbcdef")
    assert command.output("select", *job, f"--where={key} is not null").split() == list("ka")


@pytest.mark.parametrize("key", ["v:num", "v:date=%Y"])
@pytest.mark.parametrize("cell", [b"caf\xe9", b"\xa0", b"\xed\xa0\x80", b"\xe0\x80\xa0"])
def test_bytes_that_are_not_text_are_neither_null_nor_parsed(command, key, cell):
    cells = [cell, "\u00a0".encode(), None, b"2024"]
    pq.write_table(pa.table({"k": list("abcd"), "v": cells}), "in.parquet")
    job = ["in.parquet", "--columns=k", "--null-value=-"]
    assert command.output("select", *job, f"--where={key} is null").split() == list("kbc")
    assert "column 'v' holds '(bytes that are not UTF-8)'" in command.error(
        "sort", *job, f"--by={key}"
    )


@pytest.mark.parametrize("cells", ['$950.00\n"-$1,200.00"', "9.5%\n10%", '"9,50 €"\n7'])
def test_amounts_with_symbols_earn_a_hint(command, save, cells):
    assert "without its symbols" in command.note("sort", save(f"v\n{cells}\n"), "--by=v")


@pytest.mark.parametrize(("test", "said"), [(">1.000", "a decimal one"), ("!=NaN", "'is null'")])
def test_a_bound_that_may_be_meant_otherwise_earns_a_note(command, save, test, said):
    job = ["select", save("k;n\na;2,5\n"), "--decimal-comma"]
    assert said in command.note(*job, f"--where=n:num{test}")
    assert command.output(*job, "--where=n:num>1.5") == "k;n\na;2,5\n"


@pytest.mark.parametrize("coded", [False, True])
@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_only_the_rows_that_meet_conditions_on_text_are_parsed(command, coded, order):
    values = pa.array(["10", "Bob", "3", "Al", None, "70", "8"])
    kinds = ["price", "name", "price", None, "price", "price", "price"]
    table = pa.table({"kind": kinds, "v": values.dictionary_encode() if coded else values})
    pq.write_table(table, "in.parquet")
    tests = ["kind=price", "v:num>5", "v:num<50"]
    flags = [f"--where={tests[it]}" for it in order]
    assert command.output("select", "in.parquet", "--columns=v", *flags) == "v\n10\n8\n"
    assert "'Bob'" in command.error("select", "in.parquet", "--where=kind=name", "--where=v:num>5")


def test_is_null_does_not_need_the_other_cells_to_be_numbers(command, save):
    assert command.output("select", save('v\nx\n""\n'), "--where=v:num is not null") == "v\nx\n"


def test_a_bound_that_no_stored_float_can_meet_is_named(command):
    pq.write_table(pa.table({"n": [0.5, float("nan")]}), "in.parquet")
    assert "NaN counts as null" in command.note("select", "in.parquet", "--where=n=nan")
    assert "given '1,5'" in command.error("select", "in.parquet", "--where=n>1,5")


def test_a_bound_on_stored_floats_that_could_be_thousands_earns_a_note(command):
    pq.write_table(pa.table({"n": [0.5, 2.0]}), "in.parquet")
    job = ["select", "in.parquet", "--thousands=.", "--decimal-comma"]
    status, out, err = command(*job, "--where=n>0.625")
    assert (status, out) == (0, b"n\n2\n")
    (only_note,) = err.splitlines()
    assert only_note.endswith("stored numbers are written with a point")
    command.output(*job, "--where=n>0.625", "--output=out.parquet")
    _, out, err = command(*job, "--where=n>1.000")
    assert (out, "a decimal one" in err) == (b"n\n2\n", True)
