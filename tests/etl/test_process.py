"""What only a whole process can show: signals, limits, terminals and imports."""

import contextlib
import os
import pty
import signal
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import typer
from pyarrow import feather

from tests.etl.processes import MANY_ROWS, STRCOL, in_shell, run

pytestmark = pytest.mark.usefixtures("command")  # for a folder of its own

# Writes its first rows, says so, and then waits to be stopped.
STALLED = """
import sys
from strcol._cli import cli
from strcol._files import reading
tables = reading.Stream.__iter__
def stalled(stream):
    yield from tables(stream)
    print("writing", flush=True)
    sys.stdin.read()
reading.Stream.__iter__ = stalled
cli.main()
"""


def imported_by(*arguments):
    result = run(sys.executable, "-X", "importtime", "-m", "strcol", *arguments)
    assert result.returncode == 0
    return {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}


def test_help_loads_no_data_library():
    modules = imported_by("sort", "--help")
    assert "typer" in modules
    assert not modules & {"pyarrow", "numpy"}
    # The oldest Typer loads Rich even for plain help.
    assert "rich.console" not in modules or typer.__version__.startswith("0.18.")


@pytest.mark.parametrize(
    "arguments",
    [
        ["in.parquet", "--by=k", "-o", "out.parquet", "--engine=native"],
        [
            "in.csv",
            "--by=k:natural",
            "--by=n:num",
            "--where=k in a,b",
            "--where=n:num>0",
            "--unique",
        ],
    ],
)
def test_a_sort_loads_neither_pandas_nor_torch(save, arguments):
    save('k,n\n"b",1e30\na,2\n')
    pq.write_table(pa.table({"k": ["b", "a"] * 20_000, "n": range(40_000)}), "in.parquet")
    modules = imported_by("sort", *arguments)
    assert "pyarrow" in modules
    assert not modules & {"pandas", "pyarrow.dataset", "torch", "dask"}


def test_more_arrow_files_are_sorted_than_may_be_open_at_once(tmp_path):
    for number in range(100):
        feather.write_feather(pa.table({"k": [-number]}), f"{number}.arrow", "uncompressed")
    result = in_shell("sort", ".", "--by=k", ulimit="-n 50")
    assert result.stdout.split() == ["k", *map(str, range(-99, 1))]


def test_the_name_of_the_local_zone_is_not_taken_for_utc(save, monkeypatch):
    monkeypatch.setenv("TZ", "EST5EDT")
    arguments = [*STRCOL, "sort", "in.csv", "--by=t:date=%H.%M %Z"]
    save("t\n12.00 UTC\n10.00 EST\n")
    assert b"%Z reads only UTC and GMT" in run(*arguments).stderr
    save("t\n12.00 UTC\n10.00 GMT\n")
    assert run(*arguments).stdout == b"t\n10.00 GMT\n12.00 UTC\n"


@pytest.mark.parametrize(
    ("number", "output"),
    [(signal.SIGKILL, "in.csv"), (signal.SIGTERM, "parts/"), (signal.SIGINT, "out.parquet")],
)
def test_a_kill_in_mid_write_leaves_no_result(save, tmp_path, number, output):
    arguments = ["select", save(MANY_ROWS), "--where=k=a", "-o", output, "--overwrite"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", STALLED, *arguments], **pipes) as process:
        assert process.stdout.readline() == b"writing\n"
        process.send_signal(number)
        assert process.wait(30) in (-number, 128 + number)
        assert b"Traceback" not in process.stderr.read()
    left = [path.name for path in tmp_path.iterdir()]
    if number == signal.SIGKILL:  # A hidden draft outlives this signal.
        left = [name for name in left if not name.startswith(".")]
    assert left == ["in.csv"]
    assert (tmp_path / "in.csv").read_text() == MANY_ROWS


def test_a_signal_that_arrives_in_a_finalizer_still_ends_the_job(save, tmp_path):
    program = """
import signal
from strcol._cli import cli
from strcol._files import audit
class Doomed:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)
audit.reopen = lambda *_: Doomed()
cli.main()
"""
    result = run(sys.executable, "-c", program, "select", save("k\na\n"), "-o", "out.csv")
    assert (result.returncode, result.stderr) == (128 + signal.SIGTERM, b"")
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_a_signal_between_the_two_renames_of_a_folder_restores_it(save, tmp_path):
    program = """
import pathlib, signal
from strcol._cli import cli
replace = pathlib.Path.replace
def interrupted(path, target):
    replace(path, target)
    if target.name == "previous":
        signal.raise_signal(signal.SIGTERM)
pathlib.Path.replace = interrupted
cli.main()
"""
    only = tmp_path / save("k\nb\na\n", "in/a.csv")
    result = run(sys.executable, "-c", program, "sort", "in", "--by=k", "-o", "in", "--overwrite")
    assert result.returncode == 128 + signal.SIGTERM
    assert sorted(tmp_path.rglob("*")) == [only.parent, only]
    assert only.read_text() == "k\nb\na\n"


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_a_disk_that_fills_leaves_the_earlier_output(save, tmp_path, output):
    save("k\n" + "".join(f"a{number}\n" for number in range(50_000)))
    save("earlier", output)
    result = in_shell("sort", "in.csv", "--by=k", "-o", output, "--overwrite", ulimit="-f 64")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "make room" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", output]
    assert (tmp_path / output).read_text() == "earlier"


def on_a_terminal(*arguments):
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(
        [*STRCOL, *arguments], stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # Linux ends a closed terminal with an error.
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return process.returncode, shown


def test_a_terminal_shows_progress(save):
    status, shown = on_a_terminal("sort", save(MANY_ROWS), "--by=k", "-o", "out.csv")
    assert status == 0
    assert all(word in shown for word in (b"reading", b"sorting", b"writing", b"100%"))


@pytest.mark.parametrize("verb", [["sort", "--by=k"], ["select"]])
def test_an_error_stays_on_one_line_after_a_progress_bar(save, verb):
    status, shown = on_a_terminal(*verb, save(MANY_ROWS), "--where=v:num>1", "-o", "out.csv")
    assert status == 2
    assert shown.partition(b"strcol: error: ")[2].splitlines()[0].endswith(b"leave out :num")
    assert shown.endswith(b"leave out :num\r\n")


def test_the_command_runs_without_the_calls_that_windows_lacks(tmp_path):
    (tmp_path / "in.csv").write_text("k\nb\na\n")
    program = (
        "import os, signal; del signal.SIGHUP, signal.SIGPIPE, os.fchmod, os.O_TMPFILE\n"
        "from strcol._cli import cli; cli.main()"
    )
    arguments = ["sort", "in.csv", "--by=k", "-o", "in.csv", "--overwrite"]
    subprocess.run([sys.executable, "-c", program, *arguments], cwd=tmp_path, check=True)
    assert (tmp_path / "in.csv").read_text() == "k\na\nb\n"


def test_the_command_says_when_it_is_compiling(save, tmp_path):
    save("k\nb\na\n")
    command = [*STRCOL, "sort", "in.csv", "--by=k", "--engine=native"]
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (run(*command, env=variables) for _ in range(2))
    assert first.stderr.count(b"note: compiling the native kernels") == 1
    assert (first.stdout, second.stdout, second.stderr) == (b"k\na\nb\n", b"k\na\nb\n", b"")
