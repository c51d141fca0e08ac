"""`--scheduler`: a sort on a running cluster writes what a sort in memory writes."""

import importlib
import os
import signal
import socket
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from strcol._cli import cluster
from strcol._dask import blocks, graph
from strcol._files import writing
from tests import oracle
from tests.dask.clusters import two_workers

ROWS = 1500
KEYS = [None if n % 11 == 0 else "common" if n % 3 else f"F{n * n % 97}" for n in range(ROWS)]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with two_workers(tmp_path_factory.mktemp("workers")) as client:
        yield client


@pytest.fixture
def on_cluster(client, monkeypatch):
    """Options for the cluster, with partitions so small that these inputs make several."""
    monkeypatch.setattr(cluster, "_MIN_PARTITION_BYTES", 15_000)
    monkeypatch.setattr(cluster, "_MAX_PARTITION_BYTES", 15_000)
    monkeypatch.setattr(blocks, "MAX_FAN_OUT", 3)
    return ["--scheduler", client.scheduler.address]


@pytest.fixture
def parquet(tmp_path):
    levels = pa.array(["low", "mid", "high"])
    columns = {
        "key": pa.array(KEYS),
        "row": pa.array(range(ROWS)),
        "level": pa.DictionaryArray.from_arrays(np.arange(ROWS) % 3, levels, ordered=True),
        "tags": pa.array([[n] * (n % 3) for n in range(ROWS)]),
    }
    schema = pa.table(columns).schema.with_metadata({"origin": "test"})
    schema = schema.set(1, pa.field("row", pa.int64(), nullable=False, metadata={"unit": "rows"}))
    pq.write_table(pa.table(columns, schema), tmp_path / "in.parquet", row_group_size=400)
    return "in.parquet"


@pytest.mark.parametrize(
    "options",
    [
        "--by key:desc:nulls-first",
        "--by level --by key:natural:casefold --columns row,tags",
        "--by key --unique",
        "--by key --limit 700 --where row>=100",
        "--by level:desc --by key --unique --limit 40",
        "--by row:desc --limit 2 --per key:casefold",
        "--by key --unique --limit 3 --per level",
        "--by level --by key --null-value mid --null-value common",
        "--by level:casefold --where level!=low",
        "--by key --limit 0",
        "--by key --where key=absent",
    ],
)
def test_parquet_equals_the_sort_in_memory(command, on_cluster, parquet, options):
    command.output("sort", parquet, *options.split(), "-o", "memory.parquet")
    command.output("sort", parquet, *options.split(), "-o", "cluster.parquet", *on_cluster)
    with pq.ParquetFile("cluster.parquet") as ours, pq.ParquetFile("memory.parquet") as theirs:
        assert ours.schema_arrow.equals(theirs.schema_arrow, check_metadata=True)
        assert ours.read().to_pylist() == theirs.read().to_pylist()
        for number in range(ours.num_row_groups):
            sorted_by = ours.metadata.row_group(number).sorting_columns
            assert sorted_by == theirs.metadata.row_group(0).sorting_columns


def test_times_compare_to_the_nanosecond(command, on_cluster, save):
    """Only some partitions hold a year that one word cannot."""
    years = [9999, 1001, *[2024] * (ROWS - 2)]
    times = [f"{year}-01-01 00:00:00.{n * 7919 % ROWS:09}" for n, year in enumerate(years)]
    job = ["sort", save("\n".join(["at", *times, ""])), "--by=at:date=%F %T.%f", *on_cluster]
    assert command.output(*job).splitlines()[1:] == sorted(times)


def test_csv_keeps_every_cell_as_typed(command, on_cluster, save):
    cells = ['"00501"', "1.10", '""', "", "NA", '"two\r\nlines"', '"a;""b"""']
    lines = [f"{cells[n % 7]};{n * 37 % 101 - 50},5;{n}\r\n" for n in range(600)]
    header = "\ufeffcode;amount;row\r\n"
    source = save(header + "".join(lines))
    order = sorted(range(600), key=lambda n: -float(f"{n * 37 % 101 - 50}.5"))
    options = ["--by", "amount:num:desc", "--decimal-comma", "-o", "out.csv"]
    command.output("sort", source, *options, *on_cluster)
    assert Path("out.csv").read_bytes().decode() == header + "".join(oracle.pick(lines, order))


def rows_in_parts():
    parts = [pq.read_table(path) for path in sorted(Path("parts").iterdir())]
    assert len(parts) > 2
    return pa.concat_tables(parts)["row"].to_pylist()


@pytest.mark.parametrize("source", ["in.parquet", "in.arrow", "in.csv"])
def test_workers_read_and_write_the_files_that_they_can_reach(
    command, on_cluster, parquet, monkeypatch, source
):
    command.output("select", parquet, "--columns=key,row", "-o", source, "--overwrite")
    # The workers are processes of their own, so these are gone from the command alone.
    monkeypatch.delattr(writing, "_encode")
    monkeypatch.delattr("distributed.Client.scatter")
    command.output("sort", source, "--by=key", "-o", "parts/", "--format=parquet", *on_cluster)
    assert list(map(int, rows_in_parts())) == oracle.argsort(KEYS)


def test_a_row_group_that_would_crowd_a_worker_is_read_by_the_command(
    command, on_cluster, parquet, monkeypatch
):
    pq.write_table(pq.read_table(parquet, columns=["key", "row"]), parquet)
    monkeypatch.setattr(cluster, "_task_bytes", lambda *_: 150_000)
    monkeypatch.delattr(cluster, "_read")
    command.output("sort", parquet, "--by=key", "-o", "parts/", *on_cluster)
    assert rows_in_parts() == oracle.argsort(KEYS)


@pytest.mark.parametrize("suffix", ["gz", "zst", "bz2"])
def test_text_that_unpacks_to_far_more_is_read_by_the_command(
    command, on_cluster, monkeypatch, suffix
):
    with pa.output_stream(name := f"log.csv.{suffix}") as file:
        file.write(b"key\n" + b"the same line again\n" * 5000 + b"first\n")
    monkeypatch.delattr(cluster, "_read")
    assert command.output("sort", name, "--by=key", "--limit=1", *on_cluster) == "key\nfirst\n"


def test_rows_pass_through_the_command_if_workers_cannot_reach_the_files(
    command, on_cluster, parquet, monkeypatch
):
    monkeypatch.setattr(writing, "PART_BYTES", 15_000)
    # Under this name, each worker finds a folder of its own.
    monkeypatch.setattr(Path, "resolve", Path.absolute)
    arguments = [f"/proc/self/cwd/{parquet}", "--by=key", "-o", "/proc/self/cwd/parts/"]
    command.output("sort", *arguments, *on_cluster)
    assert rows_in_parts() == oracle.argsort(KEYS)


@pytest.mark.parametrize("flag", ["--where=key=absent", "--limit=0"])
@pytest.mark.parametrize("per", [[], ["--limit=0", "--per=level"]])
def test_a_folder_of_no_rows_has_a_part_with_the_schema(command, on_cluster, parquet, flag, per):
    command.output("sort", parquet, "--by=key", flag, *per, "-o", "parts/", *on_cluster)
    assert pq.read_table("parts").equals(pq.read_table(parquet)[:0])


def test_notes_from_the_workers_reach_the_user(command, on_cluster, save):
    arguments = ["sort", save("k,v\n" + "a,b\n" * 9000 + ",\n"), "--by=k", "-o", "out.csv"]
    assert "has empty rows" in command.note(*arguments, *on_cluster)


def test_a_key_is_judged_by_its_first_values_however_late(command, on_cluster, save):
    save("n,code\n" + ",x\n" * 50_000 + "9,7\n100,8\n" * 20_000)
    notes = command.note("sort", "in.csv", "--by=n", "--by=code", *on_cluster)
    assert ("n:num" in notes, "code:num" in notes) == (True, False)


def test_pieces_are_sized_as_read_not_as_stored(command, on_cluster, monkeypatch):
    table = pa.table({"key": [letter * 1000 for letter in "ba" * 100]})
    pq.write_table(table, "in.parquet", row_group_size=50, write_statistics=False)
    assert Path("in.parquet").stat().st_size < 15_000
    counts, sort = [], graph.sort
    monkeypatch.setattr(graph, "sort", lambda *given: counts.append(len(given[1])) or sort(*given))
    command.output("sort", "in.parquet", "--by=key", "-o", "out.parquet", *on_cluster)
    assert counts == [4]


def test_views_and_large_dictionaries(command, on_cluster):
    values = [f"a value that no view can hold inline {n * 7 % 600:03}" for n in range(600)]
    table = pa.table(
        {"key": pa.array(values).dictionary_encode(), "view": pa.array(values, pa.string_view())}
    )
    with pa.ipc.new_file("in.arrow", table.schema) as file:
        file.write_table(table)
    command.output("sort", "in.arrow", "--by", "key", "-o", "out.arrow", *on_cluster)
    with pa.ipc.open_file("out.arrow") as file:
        result = file.read_all()
    assert result.schema == table.schema
    assert result["key"].to_pylist() == result["view"].to_pylist() == sorted(values)


def test_categories_are_kept_whole_or_noted(command, client, monkeypatch):
    users = pd.Categorical(["user7", "user3"], [f"user{n}" for n in range(5000)])
    pd.DataFrame({"n": [1, 0], "user": users}).to_parquet("in.parquet")
    arguments = ["sort", "in.parquet", "--by=n", "--scheduler", client.scheduler.address]
    command.output(*arguments, "-o", "whole.parquet")
    pd.testing.assert_extension_array_equal(
        pd.read_parquet("whole.parquet")["user"].array, users[::-1]
    )
    monkeypatch.setattr(cluster, "_MAX_PARTITION_BYTES", 100_000)
    assert "too many categories" in command.note(*arguments, "-o", "trimmed.parquet")


def test_an_index_and_wider_codes_cross_the_cluster(command, on_cluster):
    frames = [
        pd.DataFrame(
            {"key": pd.Categorical([f"{n * 7 % 100:02}{letter}" for n in range(600)])},
            pd.RangeIndex(start, start + 600, name="id"),
        )
        for letter, start in (("a", 1000), ("b", 5000))
    ]
    for number, frame in enumerate(frames):
        frame.to_parquet(f"{number}.parquet", row_group_size=250)
    command.output("sort", "?.parquet", "--by=key", "-o", "out.parquet", *on_cluster)
    expected = pd.concat(frames).sort_values("key", kind="stable")
    result = pd.read_parquet("out.parquet")
    assert list(result["key"].items()) == list(expected["key"].items())


@pytest.mark.parametrize("output", ["out.csv", "parts/"])
def test_a_partition_that_goes_astray_is_an_error(
    command, on_cluster, parquet, monkeypatch, output
):
    sort = graph.sort
    monkeypatch.setattr(graph, "sort", lambda *given: sort(*given)[1:])
    arguments = ["--by=row", "--columns=row", "-o", output]
    assert "1,500 are due" in command.error("sort", parquet, *arguments, *on_cluster)
    assert not Path(output).exists()


def test_a_fault_on_a_worker_reads_as_it_does_in_memory(command, on_cluster, save):
    arguments = ["sort", save("n\n" + "1\n" * 2000 + "one\n"), "--by", "n:num", "-o", "out.csv"]
    assert command.error(*arguments, *on_cluster) == command.error(*arguments)
    assert not Path("out.csv").exists()


def test_a_scheduler_that_does_not_answer(command, save, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}"
        error = command.error("sort", save("key\na\n"), "--by", "key", "--scheduler", address)
    assert f"no Dask scheduler answers at '{address}'" in error


def test_workers_without_strcol_are_named(command, client, on_cluster, save, monkeypatch):
    monkeypatch.delattr(cluster, "_load")  # Or a fault would have the test wait for a worker.
    name = cluster.__name__
    client.run(lambda: sys.modules.update({"aside": importlib.import_module(name), name: None}))
    try:
        error = command.error("sort", save("key\na\n"), "--by", "key", *on_cluster)
    finally:
        client.run(lambda: sys.modules.update({name: sys.modules.pop("aside")}))
    assert "cannot import strcol" in error


def test_a_restart_of_the_cluster_is_not_blamed_on_memory(
    command, client, on_cluster, parquet, monkeypatch
):
    fetch = cluster._fetched

    def after_a_restart(parts):
        client.restart()
        return fetch(parts)

    monkeypatch.setattr(cluster, "_fetched", after_a_restart)
    error = command.error("sort", parquet, "--by=key", "--columns=row", *on_cluster)
    assert "stopped or restarted" in error


def test_a_scheduler_excludes_a_memory_limit(command, on_cluster, save):
    arguments = ["sort", save("key\na\n"), "--by", "key", "--memory-limit", "1GB"]
    assert "give only one" in command.error(*arguments, *on_cluster)


@pytest.fixture
def worker_dies(client, monkeypatch):
    """Kills a worker that holds rows, once all are read and before any is sorted."""
    sort = cluster._sorted

    def after_a_death(client, job, parts, *others):
        client.gather(parts)
        (holder,) = client.who_has(parts[:1])[parts[0].key]
        os.kill(client.run(os.getpid)[holder], signal.SIGKILL)
        return sort(client, job, parts, *others)

    monkeypatch.setattr(cluster, "_sorted", after_a_death)
    yield
    client.wait_for_workers(2)


@pytest.mark.usefixtures("worker_dies")
def test_the_work_of_a_killed_worker_is_done_again(command, on_cluster, parquet):
    command.output("sort", parquet, "--by=key", "-o", "parts/", *on_cluster)
    assert rows_in_parts() == oracle.argsort(KEYS)


@pytest.mark.usefixtures("worker_dies")
def test_losing_rows_that_the_command_sent_is_a_clear_failure(command, on_cluster, parquet):
    Path("out.csv").write_text("earlier")
    arguments = ["--by", "key", "--columns", "row", "-o", "out.csv", "--overwrite"]
    message = command.error("sort", f"/proc/self/cwd/{parquet}", *arguments, *on_cluster)
    assert "worker was killed" in message
    assert Path("out.csv").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["in.parquet", "out.csv"]
