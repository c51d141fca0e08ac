"""`--memory-limit`: runs on disk merge into what a sort in memory gives, inside the limit."""

import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import feather

from bench import spill
from strcol._cli import memory, spilling
from strcol._files import cells
from tests import oracle
from tests.etl.files import read
from tests.etl.processes import in_shell, run

KEYS = st.none() | st.text("aAb", max_size=2) | st.just("a" * 300)
ROWS = st.lists(st.tuples(KEYS, st.none() | st.integers(0, 3), st.sampled_from("xyz")), max_size=40)

SPILLING = ["--memory-limit=1GB", "--tmp-dir=spill"]

# Says when the named method of the runs is reached, and then waits to be stopped.
STALLED = """
import sys
from strcol._cli import cli, memory, spilling
memory.run_bytes = lambda job: 200_000
name, owner = sys.argv.pop(1), spilling.Runs
method = getattr(owner, name)
def stalled(*given):
    result = method(*given)
    print("reached", flush=True)
    sys.stdin.read()
    return result
setattr(owner, name, stalled)
cli.main()
"""


@pytest.fixture
def room(monkeypatch):
    """Gives runs so few bytes that a handful of rows spill. Returns the options for that."""

    def limit_to(size):
        monkeypatch.setattr(memory, "run_bytes", lambda job: job.memory_limit and size)
        monkeypatch.setattr(cells, "CHUNK_BYTES", 0)
        return ["--memory-limit=1GB", "--tmp-dir=."]

    return limit_to


@given(
    ROWS,
    st.sampled_from([None, 60, 400, 2000]),
    st.sampled_from(["bytes", "casefold"]),
    st.booleans(),
    st.booleans(),
    st.sampled_from([(None, False), (0, False), (3, False), (25, False), (1, True), (4, True)]),
)
def test_any_room_gives_the_stable_sort(command, room, rows, size, collation, desc, unique, most):
    texts, numbers, groups = ([row[n] for row in rows] for n in range(3))
    columns = [pa.array(texts, pa.string()), pa.array(numbers, pa.int8()), pa.array(groups, "str")]
    table = pa.table([*columns, np.arange(len(rows))], ["text", "number", "group", "row"])
    pq.write_table(table, "in.parquet", row_group_size=7)
    limit, per = most
    flags = [f"--by=text{':casefold' * (collation != 'bytes')}{':desc' * desc}"]
    flags += ["--by=number:nulls-first", *["--unique"] * unique, *["--per=group"] * per]
    flags += [f"--limit={limit}"] * (limit is not None) + (room(size) if size else [])
    command.output("sort", "in.parquet", *flags, "-o", "out.parquet", "--overwrite")

    order = oracle.argsort_table(
        [texts, numbers], [desc, False], [True, False], [collation, "bytes"]
    )
    if unique:
        folded = [text and oracle.sort_key(text, collation) for text in texts]
        order = oracle.firsts(order, lambda row: (folded[row], numbers[row]), 1)
    order = oracle.firsts(order, groups.__getitem__, limit) if per else order[:limit]
    assert read("out.parquet").equals(table.take(pa.array(order, pa.int64())))
    assert sorted(path.name for path in Path().iterdir()) == ["in.parquet", "out.parquet"]


@pytest.mark.parametrize("output", ["out.parquet", "out.arrow", "out.arrows"])
def test_types_and_categories_come_through_the_disk(command, room, output):
    if output == "out.parquet" and pa.cpp_version_info.major < 21:
        pytest.skip("this pyarrow cannot write views to Parquet")
    words = [f"a value that no view can hold inline {n * 7 % 600:03}" for n in range(900)]
    levels = pa.array(["low", "mid", "high"])
    columns = {
        "coded": pa.array(words).dictionary_encode(),
        "view": pa.array(words, pa.string_view()),
        "level": pa.DictionaryArray.from_arrays(np.arange(900) % 3, levels, ordered=True),
        "tags": pa.array([[n] * (n % 3) for n in range(900)]),
    }
    with pa.ipc.new_file("in.arrow", pa.table(columns).schema) as file:
        file.write_table(pa.table(columns), 100)
    arguments = ["sort", "in.arrow", "--by=level:desc", "--by=coded"]
    notes = command.note(*arguments, "-o", output, *room(60_000)).splitlines()
    assert len(notes) == (output != "out.arrow")
    assert all("'coded' has too many categories" in note for note in notes)
    command.output(*arguments, "-o", f"whole-{output}")
    assert read(output).schema == read(f"whole-{output}").schema
    assert read(output).to_pylist() == read(f"whole-{output}").to_pylist()


def write_users(name, rows):
    """Few of the categories are in use, and they are not listed in order."""
    users = pa.array([f"user{n * 7 % 5000}" for n in range(5000)])
    column = pa.DictionaryArray.from_arrays(np.arange(rows) % 90, users)
    nested = pa.ListArray.from_arrays(np.arange(rows + 1), column)
    table = pa.table({"n": -np.arange(rows), "user": column, "users": nested})
    feather.write_feather(table, name, chunksize=rows // 10)
    return table


@pytest.mark.parametrize(("size", "is_kept"), [(2_500_000, True), (500_000, False)])
def test_categories_are_kept_whole_or_noted(command, room, size, is_kept):
    table = write_users("in.arrow", 100_000).drop_columns("users")
    arguments = ["sort", "in.arrow", "--by=n", "--columns=n,user", *room(size)]
    said = command.note(*arguments, "-o", "out.parquet")
    result = read("out.parquet")["user"].combine_chunks()
    assert result.to_pylist() == table["user"].to_pylist()[::-1]
    assert result.dictionary.equals(table["user"].chunk(0).dictionary) is is_kept
    assert ("'user' has too many categories" not in said) is is_kept

    command.output(*arguments, "-o", "out.arrow")
    assert read("out.arrow")["user"].chunk(0).dictionary.equals(table["user"].chunk(0).dictionary)


@pytest.mark.parametrize("limit", [[], ["--limit=700"]])
def test_categories_that_differ_between_files_are_listed_as_in_memory(command, room, limit):
    for number, listed in enumerate(["zxb", "mby", "qwa"]):
        coded = pa.DictionaryArray.from_arrays(np.arange(900, dtype=np.int8) % 2 * 2, list(listed))
        table = pa.table({"n": np.arange(900) - 900 * number, "c": coded})
        feather.write_feather(table, f"{number}.arrow")
    command.output("sort", "*.arrow", "--by=n", "-o", "out.parquet", *limit, *room(20_000))
    assert read("out.parquet")["c"].combine_chunks().dictionary.to_pylist() == list("zxbmyqwa")


def test_a_dictionary_that_batches_share_does_not_make_them_short(command, room, monkeypatch):
    table, batches, tables_of = write_users("in.arrow", 50_000), [], spilling._tables_of
    monkeypatch.setattr(
        spilling, "_tables_of", lambda path: (batches.append(it) or it for it in tables_of(path))
    )
    flags = ["--by=n", "--columns=n,users", "-o", "out.arrow", *room(1_000_000)]
    command.output("sort", "in.arrow", *flags)
    assert read("out.arrow")["users"].to_pylist() == table["users"].to_pylist()[::-1]
    assert 0 < len(batches) < 500


def test_categories_that_the_output_lists_whole_are_spilled_as_codes(command, room, monkeypatch):
    table, kinds, tables_of = write_users("in.arrow", 50_000), set(), spilling._tables_of
    monkeypatch.setattr(
        spilling, "_tables_of", lambda path: (kinds.add(it[1].type) or it for it in tables_of(path))
    )
    flags = ["--by=user:desc", "--by=n", "--columns=n,user", "-o", "out.arrow", *room(300_000)]
    command.output("sort", "in.arrow", *flags)
    users = table["user"].to_pylist()
    order = oracle.argsort_table([users, table["n"].to_pylist()], [True, False], [True, True])
    assert read("out.arrow").equals(table.select(["n", "user"]).take(order))
    assert kinds == {pa.int64()}


def test_one_run_too_many_costs_a_merge_of_only_two(command, room, monkeypatch):
    pq.write_table(pa.table({"n": -np.arange(9000)}), "in.parquet", 1000)
    merged, rounds = [], spilling.Runs._rounds
    monkeypatch.setattr(
        spilling.Runs, "_rounds", lambda self, runs: merged.append(len(runs)) or rounds(self, runs)
    )
    monkeypatch.setattr(spilling.Runs, "_held_of", lambda self, _: self._batches_room // 6)
    command.output("sort", "in.parquet", "--by=n", "-o", "out.arrow", *room(32_000))
    assert read("out.arrow")["n"].to_pylist() == list(range(-8999, 1))
    assert merged == [2, 6]


def test_footers_count_towards_the_limit(command, room, monkeypatch):
    table = pa.table({f"c{n}": np.arange(600) for n in range(50)})
    pq.write_table(table, "in.parquet", 1)
    arguments = ["sort", "in.parquet", "--by=c0", "--columns=c0", "--memory-limit=220MB"]
    assert "may take 231MB" in command.note(*arguments)

    pq.write_table(table, "in.parquet")
    monkeypatch.setattr(memory, "_FOOTER_BYTES", 2_000_000)
    arguments = ["sort", "in.parquet", "--by=c0", *room(200_000)]
    assert "or write a folder" in command.note(*arguments, "-o", "out.parquet")
    command.output(*arguments, "-o", "out/")


def test_csv_comes_through_the_disk_as_typed(command, room, save):
    cells = ['"00501"', "1.10", '""', "", "NA", '"two\r\nlines"', '"a;""b"""']
    amounts = [f"{n * 37 % 101 - 50}.{'5' * (n // 20)}" for n in range(600)]
    lines = [f"{cells[n % 7]};{amounts[n]};{n}\r\n" for n in range(600)]
    source = save("code;amount;row\r\n" + "".join(lines))
    command.output("sort", source, "--by=amount:num", "-o", "out.csv", *room(8000))
    command.output("sort", source, "--by=amount:num", "-o", "whole.csv")
    assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_a_run_that_loses_rows_is_an_error(command, room, save, monkeypatch):
    tables_of = spilling._tables_of
    monkeypatch.setattr(spilling, "_tables_of", lambda path: iter(list(tables_of(path))[1:]))
    arguments = [save("\nk".join(map(str, range(500)))), "--by=0", "--unique", "-o", "out.csv"]
    assert "are due" in command.error("sort", *arguments, *room(4000))
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("kind", spill.KINDS)
def test_the_whole_process_stays_inside_the_smallest_limit(tmp_path, kind):
    result = spill.measure(kind, tmp_path, 220 * 10**6, times=1.2)
    assert result["correct"]
    assert 50e6 < result["peak_bytes"] <= 220e6
    assert sorted(path.name for path in tmp_path.iterdir()) == ["input.parquet", "sorted.parquet"]


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("in.arrow", "--memory-limit=220MB"),
        ("in.csv", "--memory-limit=220MB"),
        ("in.csv", "--limit=9"),
    ],
)
def test_other_formats_are_read_in_bounded_memory(command, name, flag):
    spill.generate(spill.KINDS["skewed keys"], Path("in.parquet"), 300e6)
    command.output("select", "in.parquet", "-o", name)
    assert spill.watch("sort", name, "--by=key", flag, "-o", f"out-{name}")["peak_bytes"] < 220e6


@pytest.mark.parametrize("layout", ["categories", "runs"])
def test_long_values_that_are_stored_once_become_csv_in_bounded_memory(command, layout):
    """Spelled out, the rows take 200 MB."""
    values, rows = pa.array(["short", None, "long" * 1000]), np.arange(100_000)
    column = pa.DictionaryArray.from_arrays(np.minimum(rows // 25_000, 2), values)
    if layout == "runs":
        column = pa.RunEndEncodedArray.from_arrays([25_000, 50_000, 100_000], values)
    feather.write_feather(pa.table({"k": rows, "v": column}), "in.arrow")
    arguments = ["sort", "in.arrow", "--by=k", "-o", "out.csv", "--memory-limit=220MB"]
    assert spill.watch(*arguments)["peak_bytes"] < 220e6
    with Path("out.csv").open() as lines:
        cells = ["short", "", "long" * 1000, "long" * 1000]
        assert next(lines) == "k,v\n"
        assert all(
            line == f"{n},{cells[n // 25_000]}\n" for n, line in zip(rows, lines, strict=True)
        )


@pytest.mark.parametrize("verb", [["select", "--where=k!=b"], ["sort", "--by=k:casefold"]])
def test_one_long_category_does_not_claim_memory_for_every_row(command, verb):
    values = ["LONG" * 250_000] + ["a"] * 200_000
    feather.write_feather(pa.table({"k": pa.array(values).dictionary_encode()}), "in.arrow")
    result = in_shell(*verb, "in.arrow", ulimit="-v 20000000")
    assert result.stdout.split() == [
        "k",
        *(sorted(values, key=str.lower) if "sort" in verb else values),
    ]


def test_a_key_derived_from_long_categories_stays_inside_the_limit(command):
    codes = np.arange(30_000) % 3
    column = pa.DictionaryArray.from_arrays(codes, [letter * 4000 for letter in "aBc"])
    feather.write_feather(pa.table({"k": column, "n": np.arange(30_000)}), "in.arrow")
    arguments = ["in.arrow", "--by=k:casefold", "--columns=n", "-o", "out.arrow"]
    assert spill.watch("sort", *arguments, "--memory-limit=220MB")["peak_bytes"] < 220e6
    assert read("out.arrow")["n"].to_pylist() == sorted(range(30_000), key=codes.__getitem__)


@pytest.mark.parametrize("key", ["n", "k"])
def test_views_that_share_their_bytes_count_for_every_row(command, key):
    """A join in Polars leaves such views. Spelled out, the rows take 240 MB."""
    values = pa.array([letter * 4000 for letter in "abc"], pa.string_view())
    codes = np.arange(60_000) % 3
    cells = pa.py_buffer(np.frombuffer(values.buffers()[1], "V16", 3)[codes].tobytes())
    column = pa.Array.from_buffers(values.type, len(codes), [None, cells, *values.buffers()[2:]])
    with pa.ipc.new_file("in.arrow", pa.schema({"k": values.type, "n": pa.int64()})) as file:
        file.write(pa.record_batch({"k": column, "n": -np.arange(len(codes))}))
    arguments = ["in.arrow", f"--by={key}", "-o", "out.arrow", "--memory-limit=220MB"]
    assert spill.watch("sort", *arguments)["peak_bytes"] < 220e6
    order = sorted(range(len(codes)), key=codes.__getitem__ if key == "k" else int.__neg__)
    assert read("out.arrow")["n"].to_pylist() == [-row for row in order]


def test_the_pages_of_many_columns_count_towards_the_limit(command):
    draw = np.random.default_rng(0).random
    pq.write_table(pa.table({f"c{n}": draw(130_000) for n in range(60)}), "in.parquet")
    arguments = ["sort", "in.parquet", "--by=c0", "-o", "out.parquet", "--overwrite"]
    assert "may take 368MB" in command.note(*arguments, "--limit=1", "--memory-limit=250MB")
    assert spill.watch(*arguments, "--memory-limit=369MB")["peak_bytes"] <= 369e6


@pytest.mark.parametrize(
    ("numbers", "right"),
    [([0, 4, 8], True), ([0, 8, 4], False), ([0, 4, 4], False), ([0, 4], False)],
)
def test_the_benchmark_notices_a_wrong_result(tmp_path, numbers, right):
    kind = spill.KINDS["skewed keys"]
    table = kind.rows_of(np.array([*numbers, 1, 2, 3, 5, 6, 7])).sort_by("key")
    pq.write_table(table, tmp_path / "result.parquet")
    assert spill.is_stable_sort(kind, tmp_path / "result.parquet", 9) is right


@pytest.fixture
def over_earlier(tmp_path, save):
    """The arguments of a sort that spills, and would replace an earlier result."""
    save("key\n" + "pear\nfig\n" * 50_000)
    save("earlier", "out.csv")
    (tmp_path / "spill").mkdir()
    yield ["sort", "in.csv", "--by=key", *SPILLING, "--output=out.csv", "--overwrite"]
    assert (tmp_path / "out.csv").read_text() == "earlier"


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("stage", ["add", "_within_bound"], ids=["spill", "merge"])
def test_a_kill_leaves_the_earlier_output(tmp_path, over_earlier, stage, stop):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, "-c", STALLED, stage, *over_earlier]
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
        assert process.stdout.readline() == b"reached\n"
        assert list(tmp_path.glob("spill/*/*/*.arrows"))
        process.send_signal(stop)
        assert process.communicate(timeout=60)[1] == b""
    if stop == signal.SIGTERM:
        assert process.returncode == 128 + stop
        assert sorted(path.name for path in tmp_path.rglob("*")) == ["in.csv", "out.csv", "spill"]


@pytest.mark.parametrize("most_bytes", [1000, 400_000], ids=["spill", "merge"])
def test_a_full_disk_leaves_the_earlier_output(tmp_path, over_earlier, most_bytes):
    result = subprocess.run(
        [sys.executable, "-B", "-c", STALLED, "__init__", *over_earlier],
        cwd=tmp_path,
        input=b"",
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes)),
        check=False,
    )
    assert (result.returncode, result.stderr.count(b"\n")) == (2, 1)
    assert b"make room" in result.stderr
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["in.csv", "out.csv", "spill"]


def test_more_runs_than_files_may_be_open(tmp_path, save):
    rows = [f"{number * 7 % 10},{number}\n" for number in range(400_000)]
    (tmp_path / "spill").mkdir()
    job = ["sort", save("key,row\n" + "".join(rows)), "--by=key", *SPILLING]
    program = "from strcol._cli import cli, memory; memory.run_bytes = lambda _: 10**6; cli.main()"
    result = run(
        *(sys.executable, "-c", program, *job),
        cwd=tmp_path,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (14, 14)),
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines(keepends=True)[1:] == sorted(rows, key=lambda row: row[0])
    assert not list(tmp_path.glob("spill/*"))


@pytest.mark.parametrize(
    ("text", "size"),
    [("4GB", 4e9), ("1.5 gib", 1.5 * 2**30), ("500M", 5e8), ("3e8", 3e8), ("300000kB", 3e8)],
)
def test_sizes(text, size):
    assert memory.parse_limit(text) == size


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--memory-limit", "100MB"], "give at least 220MB"),
        (["--memory-limit", "0"], "too small"),
        (["--memory-limit", "300MB", "--engine", "native"], "give at least 420MB"),
        (["--memory-limit", "lots"], "a size such as 4GB"),
    ],
)
def test_a_limit_that_cannot_work_is_refused(command, save, options, message):
    assert message in command.error("sort", save("key\nb\na\n"), "--by", "key", *options)


@pytest.mark.parametrize(("rows", "status"), [("a\nb\n", 0), ("b\na\n", 1)])
def test_a_check_runs_under_a_limit_too_small_to_sort(command, save, rows, status):
    job = ["sort", save(f"key\n{rows}"), "--by=key", "--check", "--memory-limit=200MB"]
    assert command(*job).status == status


@pytest.mark.parametrize(
    ("files", "columns", "rows", "job"),
    [(1, 200, 100_000, "sort --by=1 --memory-limit=260MB"), (1200, 7, 3000, "select --limit=1")],
)
def test_many_columns_or_files_do_not_splinter_the_heap(command, files, columns, rows, job):
    lines = [",".join(map(str, range(columns))), *[",".join(["123"] * columns)] * rows, ""]
    packed = pa.compress("\n".join(lines).encode(), "gzip", asbytes=True)
    for number in range(files):
        Path(f"{number}.csv.gz").write_bytes(packed)
    assert spill.watch(*job.split(), "*.gz", "-o", "out.arrow")["peak_bytes"] < 260e6


def test_the_footers_of_many_files_do_not_pile_up(command):
    table = pa.table({f"c{number}": range(20) for number in range(30)})
    pq.write_table(table, "0.parquet", row_group_size=2)
    for number in range(1, 800):
        shutil.copy("0.parquet", f"{number}.parquet")
    assert spill.watch("select", "*.parquet", "--limit=1", "-o", "out.csv")["peak_bytes"] < 220e6
