"""Pipes and redirects, in each state in which a parent may leave them."""

import os
import select
import signal
import subprocess
import time
import zlib

import pyarrow as pa
import pytest

from tests.etl.processes import MANY_ROWS, STRCOL, in_shell, run

pytestmark = pytest.mark.usefixtures("command")  # for a folder of its own

NOISE = "k\n" + "".join(f"{zlib.crc32(row.to_bytes(4))}\n" for row in range(100_000))


@pytest.fixture(params=["", "1"], ids=["buffered", "unbuffered"])
def _any_buffering(request, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", request.param)


def test_the_demo_ends_as_other_tools_do_when_it_is_not_read():
    source, sink = os.pipe()
    os.close(source)
    with os.fdopen(sink, "wb") as unread:
        status = subprocess.call([*STRCOL, "demo", "--rows=9"], stdout=unread)
    assert status == 128 + signal.SIGPIPE


def test_pipes_carry_any_format(tmp_path):
    first = run(*STRCOL, "select", "-", "--format=parquet", "--tmp-dir=.", input=b"k\nb\na\n")
    second = run(
        *STRCOL, "sort", "-", "--by=k", "--format=arrow", "--tmp-dir=.", input=first.stdout
    )
    assert pa.ipc.open_stream(second.stdout).read_all().to_pydict() == {"k": ["a", "b"]}
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("_any_buffering")
def test_a_reader_that_leaves_early_causes_no_error_message(save):
    arguments = [*STRCOL, "sort", save(MANY_ROWS), "--by=k"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"k,v\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 128 + signal.SIGPIPE


@pytest.mark.usefixtures("_any_buffering")
def test_a_pause_in_mid_write_drops_nothing_from_a_pipe(save):
    arguments = [*STRCOL, "sort", save("b,row\na,row\n" * 20_000), "--no-header", "--by=1"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
        select.select([process.stdout], [], [], 60)  # The rows are more than a pipe holds.
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        process.send_signal(signal.SIGCONT)
        rows = process.stdout.read().splitlines()
    assert process.returncode == 0
    assert rows == [b"a,row"] * 20_000 + [b"b,row"] * 20_000


@pytest.mark.usefixtures("_any_buffering")
@pytest.mark.parametrize("format", ["csv", "csv.gz", "csv.zst", "csv.bz2"])
def test_a_disk_that_fills_under_standard_output_is_an_error(save, format):
    result = in_shell("select", save(NOISE), "--format", format, ulimit="-f 64", redirect=">out")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "make room" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("format", ["csv", "csv.gz", "arrow", "parquet"])
def test_a_signal_ends_a_job_whose_reader_has_stalled(save, number, format):
    arguments = [*STRCOL, "select", save(NOISE), "--format", format]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
        select.select([process.stdout], [], [], 60)
        time.sleep(0.3)  # for the pipe to fill
        process.send_signal(number)
        assert process.wait(30) == 128 + number


def test_a_non_blocking_pipe_is_read_to_its_end():
    source, sink = os.pipe()
    os.set_blocking(source, False)
    os.write(sink, b"k\nb\n")
    arguments = [*STRCOL, "sort", "-", "--by=k"]
    with subprocess.Popen(arguments, stdin=source, stdout=subprocess.PIPE) as process:
        while process.poll() is None and select.select([source], [], [], 0)[0]:
            time.sleep(0.1)
        time.sleep(0.1)  # for it to find the pipe empty
        os.write(sink, b"a\n")
        os.close(sink)
        os.close(source)
        assert process.stdout.read() == b"k\na\nb\n"


def test_a_non_blocking_pipe_that_fills_is_waited_for(save):
    source, sink = os.pipe()
    os.set_blocking(sink, False)
    with subprocess.Popen([*STRCOL, "select", save(MANY_ROWS)], stdout=sink) as process:
        os.close(sink)
        select.select([source], [], [], 60)
        time.sleep(0.3)  # for the pipe to fill
        with os.fdopen(source) as rows:
            assert rows.read() == MANY_ROWS
    assert process.returncode == 0


@pytest.mark.usefixtures("_any_buffering")
@pytest.mark.parametrize("redirect", ["2>&-", "2>/dev/full", "<&-"])
def test_a_job_needs_neither_standard_error_nor_standard_input(save, redirect):
    with_a_note = save("k\n9\n10\n")
    result = in_shell("sort", with_a_note, "--by=k", redirect=redirect)
    assert (result.returncode, result.stdout) == (0, "k\n10\n9\n")
    result = in_shell("sort", "absent.csv", "--by=k", redirect=redirect)
    assert (result.returncode, result.stdout) == (2, "")


@pytest.mark.parametrize(
    ("redirect", "arguments", "advice"),
    [
        (">&-", ["sort", "in.csv"], "name a file"),
        (">&-", ["sort", "in.csv", "-o/proc/self/fd/1"], "name a file"),
        ("<&-", ["sort", "-"], "name a file"),
        (">/dev/full", ["explain", "in.csv"], "make room"),
    ],
)
def test_a_standard_stream_that_cannot_be_used_is_an_error(save, redirect, arguments, advice):
    save("k\na\n")
    result = in_shell(*arguments, "--by=k", redirect=redirect)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert advice in result.stderr


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"])
def test_standard_output_is_appended_to_under_its_other_names(save, tmp_path, name):
    (tmp_path / "link").symlink_to("/dev/stdout")
    log = tmp_path / save("earlier\n", "log")
    in_shell("select", save("k\na\n"), "-o", name, "--format=csv", "--overwrite", redirect=">>log")
    assert log.read_text() == "earlier\nk\na\n"
