"""CSV is lossless, and a file that could be misread is refused with the flag that cures it."""

import csv
import gzip
import re
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strcol._cli import ordering, planning
from strcol._cli.request import Request
from strcol._files import reading
from strcol._files.csv import header as csv_header
from strcol._files.csv import rows as csv_rows
from strcol._files.csv import writing as csv_writing
from tests import oracle

CLEAN = "name,price\nZoë,10.5\nAnn,9.25\nÉva,-3\n"
SORTED = "name,price\nÉva,-3\nAnn,9.25\nZoë,10.5\n"


@st.composite
def cells(draw):
    """A value and one of the ways to type it."""
    value = draw(st.none() | st.text('ab1,;"\r\n é\0\ufeff', max_size=4))
    if value is None:
        return None, ""
    must_quote = not value or value[0] == '"' or any(c in value for c in ",\r\n")
    quoted = must_quote or draw(st.booleans())
    return value, '"' + value.replace('"', '""') + '"' if quoted else value


ROWS = st.lists(st.tuples(cells(), cells()), max_size=12)
LINE_ENDS = st.sampled_from(["\n", "\r\n", "\r"])


def typed(rows, end):
    return "".join(f"{a},{b}{end}" for (_, a), (_, b) in [(("", "k"), ("", '"v"')), *rows])


@given(ROWS, LINE_ENDS, st.booleans())
def test_every_cell_comes_out_as_it_was_typed(command, save, rows, end, last_line_ends):
    content = typed(rows, end)
    save(content if last_line_ends or not rows else content.removesuffix(end))
    assert command("sort", "in.csv", "--by", "k:desc", "-o", "o.csv", "--overwrite").status == 0
    order = oracle.argsort([row[0][0] for row in rows], descending=True)
    assert Path("o.csv").read_bytes().decode() == typed(oracle.pick(rows, order), end)


@given(
    ROWS, st.lists(st.sampled_from(["\n", "\r\n", "\r", "\n\n", "\r\r\n", "\n  \n"]), min_size=12)
)
def test_blank_lines_go_and_line_breaks_in_cells_stay(command, save, rows, ends):
    save(
        typed([], "\n")
        + "".join(f"{a[1]},{b[1]}{end}" for (a, b), end in zip(rows, ends, strict=False))
    )
    assert command("select", "in.csv").out.decode() == typed(rows, "\n")


@given(ROWS, LINE_ENDS, st.sampled_from([1, 9, 40]), st.permutations(range(3)), st.integers(1, 3))
def test_picked_cells_come_out_as_they_were_typed(command, save, rows, end, repeats, order, count):
    """The middle cells are long, for quotes to be counted across words of 64 bytes."""

    def middle(value):
        return '"' + (value or "").replace('"', '""') * repeats + '"'

    lines = [("k", "m", "v"), *((k, middle(value), v) for (value, k), (_, v) in rows)]
    picked = [",".join(oracle.pick(line, order[:count])) for line in lines]
    source = save("".join(",".join(line) + end for line in lines))
    command("select", source, "--columns", picked[0], "-o", "out.csv", "--overwrite")
    assert Path("out.csv").read_bytes().decode() == end.join([*picked, ""])


def test_doubled_carriage_returns_become_crlf(command, save):
    command.output("sort", save("k,v\r\r\nb,1\r\r\na,2\r\r\n"), "--by=k", "-o", "out.csv")
    assert Path("out.csv").read_bytes() == b"k,v\r\na,2\r\nb,1\r\n"


def test_quotes_escaped_by_backslashes_are_named(command, save):
    assert "quotes doubled" in command.error("select", save('k,v\n"a \\"b\\", c",1\n'))
    assert command.output("select", save('k,v\n"C:\\",1\n')) == 'k,v\n"C:\\",1\n'


@given(
    st.lists(st.none() | st.datetimes(datetime(1900, 1, 1), datetime(2037, 1, 1)), max_size=8),
    st.sampled_from(["UTC", "Europe/London", "America/St_Johns", "Africa/Monrovia"]),
)
def test_times_in_a_zone_are_written_with_their_offset(command, times, zone):
    def spelled(time):
        local = time.replace(tzinfo=UTC).astimezone(ZoneInfo(zone))
        if zone == "UTC" or local.utcoffset().seconds % 60:
            return f"{time:%F %T.%f}Z"
        return f"{local:%F %T.%f%z}"

    pq.write_table(pa.table({"at": pa.array(times, pa.timestamp("us", zone))}), "in.parquet")
    cells = command.output("select", "in.parquet").splitlines()[1:]
    assert cells == [spelled(time) if time else "" for time in times]


@given(ROWS, LINE_ENDS, st.integers(1, 20))
def test_blocks_of_any_size_give_the_same_values(command, save, rows, end, block):
    with planning.plan(Request([save(typed(rows, end))], format="arrow"), sorts=False) as job:
        table = reading.concatenate(reading.Stream(job, block), job.schema)
    assert table.to_pylist() == [{"k": k, "v": v} for (k, _), (v, _) in rows]


@given(st.lists(cells(), max_size=8), st.integers(1, 3))
def test_values_survive_a_trip_through_csv(command, column, width):
    table = pa.table(
        {f"c,{n}": pa.array([v for v, _ in column], pa.string()) for n in range(width)}
    )
    pq.write_table(table, "in.parquet")
    command.output("select", "in.parquet", "-o", "mid.csv", "--overwrite")
    assert command("select", "mid.csv", "-o", "out.parquet", "--overwrite").status == 0
    assert pq.read_table("out.parquet").equals(table)


@given(st.lists(cells(), max_size=20), st.sampled_from([pa.string(), pa.large_string()]))
def test_a_conversion_quotes_only_where_it_must(command, monkeypatch, column, kind):
    def spelled(value):
        is_plain = value is None or (value and not set(value) & set(',"\r\n'))
        return value or "" if is_plain else '"' + value.replace('"', '""') + '"'

    monkeypatch.setattr(csv_writing, "_CELL_BYTES", csv_writing._SPELLED_BYTES // 16)
    values = [value for value, _ in column]
    pq.write_table(pa.table({"n": range(len(values)), "v": pa.array(values, kind)}), "in.parquet")
    lines = (f"{number},{spelled(value)}\n" for number, value in enumerate(values))
    assert command.output("select", "in.parquet") == "n,v\n" + "".join(lines)


def test_nothing_is_inferred(command, save):
    save('k,v\nd,"00501"\nc,02134\nb,1.10\na,NA\nf,""\ne,\n')
    expected = 'k,v\na,NA\nb,1.10\nc,02134\nd,"00501"\ne,\nf,""\n'
    assert command.output("sort", "in.csv", "--by", "k") == expected
    assert "v:num" in command.note("sort", "in.csv", "--by", "v", "-o", "out.parquet")
    values = pq.read_table("out.parquet")["v"].to_pylist()
    assert values == ["", "00501", "02134", "1.10", "NA", None]


def test_bank_file_needs_no_flag(command, data_folder):
    path = data_folder / "bank-additional-full.csv"
    command.output("sort", path, "--by", "job", "--by", "age:num:desc", "-o", "out.csv")
    header, *lines = path.read_bytes().splitlines(keepends=True)
    ages, jobs = zip(
        *(row[:2] for row in csv.reader(map(bytes.decode, lines), delimiter=";")), strict=True
    )
    order = oracle.argsort_table([jobs, list(map(int, ages))], [False, True], [True, True])
    assert Path("out.csv").read_bytes() == b"".join([header, *oracle.pick(lines, order)])


def test_late_decimal_in_a_column_of_integers(command, save, monkeypatch):
    monkeypatch.setattr(csv_rows, "BLOCK_BYTES", 64)
    save("k;n\n" + "a;5229\n" * 99 + "b;5228.1\n")
    assert command.output("sort", "in.csv", "--by", "n:num", "--limit", 1) == "k;n\nb;5228.1\n"


@pytest.mark.parametrize("flags", [[], ["--columns=v,k"], ["--limit=40000"], ["--unique"]])
def test_rows_from_many_long_blocks_are_gathered_in_many_pieces(command, save, monkeypatch, flags):
    monkeypatch.setattr(csv_rows, "BLOCK_BYTES", 1 << 17)
    monkeypatch.setattr(ordering, "_TEXT_BYTES", 1 << 16)
    rows = [
        (f"k{n * 7919 % 50_000}", f'"v,{n}"' if n > 30_000 else "v" * (n % 30))
        for n in range(50_000)
    ]
    source = save("k,v\n" + "".join(f"{k},{v}\n" for k, v in rows))
    kept = [("k", "v"), *sorted(rows)[: 40_000 if "--limit=40000" in flags else None]]
    step = -1 if "--columns=v,k" in flags else 1
    expected = [",".join(row[::step]) for row in kept]
    assert command.output("sort", source, "--by=k", *flags).splitlines() == expected


def test_many_values_with_line_breaks(command, save):
    rows = [f'n{number * 7 % 200_000:06},"first line\nsecond line"\n' for number in range(200_000)]
    save("k,v\n" + "".join(rows))
    assert command.output("sort", "in.csv", "--by", "k") == "k,v\n" + "".join(sorted(rows))


@pytest.mark.parametrize("offset", [2**20 - 1, csv_rows.BLOCK_BYTES])
def test_quoted_crlf_on_the_edge_of_a_block(command, save, offset):
    top = "k,v\n" + "a,b\n" * 1000 + 'z,"'
    value = "x" * (offset - len(top)) + "\r\ny"
    command.output("select", save(f'{top}{value}"\na,b\n'), "--where", "k=z", "-o", "out.parquet")
    assert pq.read_table("out.parquet")["v"].to_pylist() == [value]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n\n" + CLEAN.replace("\n", "\n\n  \n"),
        CLEAN.rstrip(),
        gzip.compress(CLEAN.encode()),
    ],
    ids=["bom", "crlf", "cr", "empty lines", "no last line end", "gzip"],
)
def test_saved_forms_that_need_no_flag(command, save, content):
    assert command.output("sort", save(content), "--by", "price:num") == SORTED


@pytest.mark.parametrize("mark", ";\t|")
def test_separator_is_found_and_kept(command, save, mark):
    save(CLEAN.replace(",", mark).replace("Ann", "Lee, Ann"))
    expected = SORTED.replace(",", mark).replace("Ann", "Lee, Ann")
    assert command.output("sort", "in.csv", "--by", "price:num") == expected


@pytest.mark.parametrize(
    ("content", "advice", "flags"),
    [
        ("Prices\n" + CLEAN, "--skip-rows 1", ["--skip-rows", 1]),
        ("Prices,\n,\n" + CLEAN, "--skip-rows 2", ["--skip-rows", 2]),
        ("\ufeffsep=,\n" + CLEAN, "--skip-rows 1", ["--skip-rows", 1]),
        (CLEAN.encode("cp1252"), "--encoding", ["--encoding", "cp1252"]),
        (CLEAN.encode("utf-16"), "--encoding", ["--encoding", "utf-16"]),
        (CLEAN.encode("utf-16-le"), "--encoding", ["--encoding", "utf-16-le"]),
    ],
)
def test_saved_forms_that_need_a_flag(command, save, content, advice, flags):
    assert advice in command.error("sort", save(content), "--by", "price:num")
    assert command.output("sort", "in.csv", "--by", "price:num", *flags) == SORTED


@pytest.mark.parametrize("rows", [1, 100_000])
def test_a_damaged_character_is_shown(command, save, rows):
    save(b"k\n" + "Zoë\n".encode() * rows + b"Andr\xc3\nBo\n")
    assert re.search(r"0xc3 after '.*Zoë\\nAndr'", command.error("sort", "in.csv", "--by=k"))


def test_rows_that_hold_another_separator_are_no_title(command, save):
    content = "name\nDoe; John\nAbe; Al\n"
    assert command.output("select", save(content)) == content


def test_a_file_is_written_the_way_it_was_saved(command, save):
    def as_saved(content):
        return content.replace(",", ";").replace("\n", "\r\n")

    for encoding, flag in [("utf-8-sig", "utf-8"), ("cp1252", "cp1252"), ("utf-16", "utf-16")]:
        save(as_saved(CLEAN).encode(encoding))
        command.output(
            "sort", "in.csv", "--by", "price:num", "--encoding", flag, "-o", "in.csv", "--overwrite"
        )
        assert Path("in.csv").read_bytes() == as_saved(SORTED).encode(encoding)


def test_two_possible_separators_are_not_guessed_between(command, save):
    save("name;price, EUR\nb;1,5\na;2,5\n")
    assert "--delimiter" in command.error("sort", "in.csv", "--by", "name")
    out = command.output("sort", "in.csv", "--by", "name", "--delimiter", ";")
    assert out == "name;price, EUR\na;2,5\nb;1,5\n"


def test_rows_of_bare_separators_are_kept_with_a_note(command, save):
    save(CLEAN + ",\n")
    status, out, err = command("sort", "in.csv", "--by", "price:num")
    assert (status, out.decode()) == (0, SORTED + ",\n")
    assert "--drop-empty-rows" in err
    assert command.output("sort", "in.csv", "--by", "price:num", "--drop-empty-rows") == SORTED


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("c", "1 cell(s)"),
        ("(5 rows affected)", "a footer"),
        ("c,d,e", "3 cell(s)"),
        ('c,"open', "never closed"),
        ('c,"a" and b', "after its closing quote"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_bad_row_is_named_by_its_line(command, save, monkeypatch, row, cause, end):
    monkeypatch.setattr(csv_rows, "BLOCK_BYTES", 16)
    monkeypatch.setattr(csv_header, "_SAMPLE_CHARACTERS", 16)
    save(("k,v\n" + 'a,"two\nlines"\n' * 5 + f"\n{row}\ny,z\n").replace("\n", end))
    message = command.error("sort", "in.csv", "--by", "k")
    assert "in.csv, line 13: " in message
    assert cause in message


def test_quotes_as_ordinary_characters(command, save):
    save('k\tv\n"b" side\t"\n"c\tx\n', "in.tsv")
    assert "--no-quotes" in command.error("sort", "in.tsv", "--by", "k")
    out = command.output("sort", "in.tsv", "--by", "k:desc", "--no-quotes")
    assert out == 'k\tv\n"c\tx\n"b" side\t"\n'


def test_ordinary_quotes_stay_as_typed_in_partition_folders(command, save):
    save('k\n5" disk\n', "data/day=1/a.tsv")
    assert command.output("select", "data", "--no-quotes") == 'k\tday\n5" disk\t1\n'
    save('k\n3" disk\n', "data/day=/a.tsv")
    assert "without --no-quotes" in command.note("select", "data", "--no-quotes")
    assert command.output("select", "data", "--no-quotes", "--columns=k") == 'k\n5" disk\n3" disk\n'


@pytest.mark.parametrize(
    ("name", "written"),
    [("day=1/a.tsv", 'k,day\n"5"" disk",1\n'), ("day=1,2/a.csv", 'k,day\n"5"" disk","1,2"\n')],
)
def test_a_conversion_that_quotes_ordinary_quotes_says_so(command, save, name, written):
    save('k\n5" disk\n', f"data/{name}")
    assert "without --no-quotes" in command.note("select", "data", "--no-quotes", "-o", "out.csv")
    assert Path("out.csv").read_text() == written


def test_stray_quotes_that_join_rows_of_tsv_earn_a_note(command, save):
    save('k\tv\nb\t"Hi\na\tx\nd\t12"\n\n', "in.tsv")
    assert "--no-quotes" in command.note("select", "in.tsv", "--where=k=a")
    assert command.output("select", "in.tsv", "--where=k=a", "--no-quotes") == "k\tv\na\tx\n"
    assert command.note("select", save('k\tv\nb\t"two\nlines"\nc\t"a\tb"\n\n', "in.tsv")) == ""


def test_stray_quotes_that_join_rows_between_bars_earn_a_note(command, save):
    assert "--no-quotes" in command.note("select", save('k|unit\nb|"\na|cm\nd|"\n'))
    assert command.note("select", save('k|v\nb|"two\nlines"\nc|"a|b"\n')) == ""


def test_a_separator_that_ends_each_row_but_not_the_header_is_named(command, save):
    assert "add one to the header" in command.error("select", save("k,v\na,1,\nb,2,\n"))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_no_mark_is_named_with_its_byte_order(command, save, encoding):
    assert f"--encoding {encoding}" in command.error("select", save("k\na\n".encode(encoding)))


def test_repeated_and_empty_header_names(command, save):
    save("a,a,,\n2,x,,\n1,y,,\n")
    assert "'a.1', 'a.2'" in command.error("sort", "in.csv", "--by", "a")
    assert command.output("sort", "in.csv", "--by", "a.2:desc") == "a,a,,\n1,y,,\n2,x,,\n"


def test_file_names_ask_for_a_conversion(command, save):
    command.output("select", save('k,v\n"a,b",c\td\n'), "-o", "out.tsv.gz")
    assert gzip.decompress(Path("out.tsv.gz").read_bytes()) == b'k\tv\na,b\t"c\td"\n'
    command.output("select", "out.tsv.gz", "-o", "back.csv")
    assert Path("back.csv").read_bytes() == Path("in.csv").read_bytes()


def test_a_header_alone_and_no_header(command, save):
    assert command.output("sort", save("k,v\n"), "--by", "k:num", "--unique") == "k,v\n"
    assert "is empty" in command.error("sort", save(""), "--by", "k")


def test_limit_on_the_size_of_a_row(command, save):
    fits = "a," + "x" * (csv_rows.MAX_ROW_CHARACTERS - 2) + "\n"
    assert command.output("sort", save("k,v\nb,c\n" + fits), "--by", "k") == f"k,v\n{fits}b,c\n"
    message = command.error("sort", save('k,v\nb,c\nd,"' + fits + "e,f\n"), "--by", "k")
    assert "line 3: the row passes the limit of 33,554,432 characters" in message


def test_limit_on_the_number_of_columns(command, save):
    save("k" + "," * csv_header.MAX_COLUMNS)
    assert "limit of 100,000 columns" in command.error("sort", "in.csv", "--by", "k")


@pytest.mark.parametrize("order", ["be", "le"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_wide_encodings_keep_their_byte_order(command, save, encoding, order):
    save("\ufeffk\né\na\n".encode(f"{encoding}-{order}"))
    command.output("sort", "in.csv", "--by=k", "--encoding", encoding, "-o", "out.csv")
    assert Path("out.csv").read_bytes() == "\ufeffk\na\né\n".encode(f"{encoding}-{order}")
