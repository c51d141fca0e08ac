"""`--memory-limit`: the cluster that the command starts for itself, seen from outside."""

import contextlib
import signal
import subprocess
import sys

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bench import spill


def test_more_data_than_the_workers_have_room_for(tmp_path):
    """The libraries take 165 MB of the 300, so 160 MB of rows have to spill."""
    result = spill.measure(tmp_path, "300MB", times=0.5)
    assert result["correct"]
    assert 100e6 < result["peak_workers_bytes"] <= 300e6
    assert sorted(path.name for path in tmp_path.iterdir()) == ["input.parquet", "sorted.parquet"]


@pytest.mark.parametrize(
    ("numbers", "right"),
    [([0, 4, 8], True), ([0, 8, 4], False), ([0, 4, 4], False), ([0, 4], False)],
)
def test_the_benchmark_notices_a_wrong_result(tmp_path, numbers, right):
    others = spill.rows_of(np.array([1, 2, 3, 5, 6, 7]))
    table = pa.concat_tables([spill.rows_of(np.array(numbers)), others]).sort_by("key")
    pq.write_table(table, tmp_path / "result.parquet")
    assert spill.is_stable_sort(tmp_path / "result.parquet", 9) is right


@contextlib.contextmanager
def stalled_sort(tmp_path):
    """A command whose cluster is up, and which waits for its output to be read."""
    (tmp_path / "in.csv").write_text("key\n" + "pear\nfig\n" * 100_000)
    (tmp_path / "spill").mkdir()
    command = [sys.executable, "-m", "strcol", "sort", "in.csv", "--by", "key"]
    command += ["--memory-limit", "300MB", "--tmp-dir", "spill"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
        try:
            assert process.stdout.read(8) == b"key\nfig\n"
            yield process
        finally:
            process.kill()


def test_it_listens_on_loopback_only_and_leaves_nothing_behind(tmp_path):
    with stalled_sort(tmp_path) as process:
        children = psutil.Process(process.pid).children(recursive=True)
        listening = {
            connection.laddr.ip
            for member in [psutil.Process(process.pid), *children]
            for connection in member.net_connections()
            if connection.status == psutil.CONN_LISTEN
        }
        assert listening == {"127.0.0.1"}
        assert list((tmp_path / "spill").iterdir())

        # As a terminal's Ctrl-C does, but only the command itself may act on it.
        for child in children:
            child.send_signal(signal.SIGINT)
        process.terminate()
        # The workers share these pipes, so they close only when every process has gone.
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (128 + signal.SIGTERM, b"")
    assert not list((tmp_path / "spill").iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--memory-limit", "100MB"], "give at least 300MB"),
        (["--memory-limit", "0"], "too small"),
        (["--memory-limit", "300MB", "--engine", "native"], "too small"),
        (["--memory-limit", "lots"], "a size such as 4GB"),
    ],
)
def test_a_limit_that_cannot_work_is_refused(command, save, options, message):
    assert message in command.error("sort", save("key\nb\na\n"), "--by", "key", *options)
