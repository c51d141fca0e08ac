"""An output appears whole or not at all, and nothing is replaced unasked."""

import os
import stat
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from strcol._files import atomic, audit, partitions, reading
from strcol._files.model import JobError, Output


def snapshot():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_overwrite_is_needed_and_may_replace_the_input(command, save):
    Path(save("k\nb\na\n")).chmod(0o600)
    assert "--overwrite" in command.error("sort", "in.csv", "--by", "k", "-o", "in.csv")
    assert snapshot() == {"in.csv": b"k\nb\na\n"}
    command.output("sort", "in.csv", "--by", "k", "-o", "in.csv", "--overwrite")
    assert snapshot() == {"in.csv": b"k\na\nb\n"}
    assert stat.S_IMODE(Path("in.csv").stat().st_mode) == 0o600


def test_a_link_is_written_through(command, save):
    Path("link.csv").symlink_to(save("k\nb\na\n"))
    command.output("sort", "link.csv", "--by", "k", "-o", "link.csv", "--overwrite")
    assert Path("link.csv").is_symlink()
    assert Path("in.csv").read_text() == "k\na\nb\n"


@pytest.mark.parametrize("output", ["in.csv", "new.parquet", "old/", "new/"])
def test_a_bad_row_in_mid_write_changes_nothing(command, save, monkeypatch, output):
    monkeypatch.setattr(reading, "TABLE_BYTES", 64)
    save("k,v\n" + "a,b\n" * 100 + "bad\n")
    save("k,v\nold,row\n", "old/part-000000.csv")
    before = snapshot()
    assert "line 102" in command.error("select", "in.csv", "-o", output, "--overwrite")
    assert snapshot() == before


def test_a_folder_is_replaced_whole(command, save):
    save("k\nb\n", "data/2023.csv")
    save("k\na\n", "data/2024.csv")
    assert "--overwrite" in command.error("sort", "data", "--by", "k", "-o", "data")
    command.output("sort", "data", "--by", "k", "-o", "data", "--overwrite")
    assert snapshot() == {"data": False, "data/part-000000.csv": b"k\na\nb\n"}


def test_a_folder_with_other_work_in_it_is_never_replaced(command, save):
    save("k\nb\na\n")
    save("precious", "out/thesis.csv")
    before = snapshot()
    assert "thesis.csv" in command.error("sort", "in.csv", "--by", "k", "-o", "out", "--overwrite")
    assert snapshot() == before


@pytest.mark.parametrize("name", ["part-{}.csv", "part.{}.csv", "part-00000{}.csv"])
def test_a_part_does_not_replace_the_parts_beside_it(command, save, name):
    first, second = (save("k\na\n", f"data/{name.format(number)}") for number in range(2))
    before = snapshot()
    assert f"{second}, which is not read" in command.error(
        "select", first, "-o", "data", "--overwrite"
    )
    assert snapshot() == before
    command.output("select", first, second, "-o", "data", "--overwrite")
    assert command.output("select", "data") == "k\na\na\n"


def test_earlier_parts_beside_an_input_are_replaced_with_a_note(command, save):
    save("k\nold\n", "data/part-000000.csv")
    today = save("k\nnew\n", "data/today.csv")
    assert "replaced unread" in command.note("select", today, "-o", "data", "--overwrite")
    command.output("select", save("k\nnewer\n"), "-o", "data", "--overwrite")
    assert command.output("select", "data") == "k\nnewer\n"


def test_what_hadoop_and_macos_leave_goes_with_the_folder(command, save):
    save("k\nb\na\n", "data/part-0.csv")
    for name in ("_SUCCESS", "._SUCCESS.crc", ".part-0.csv.crc", ".DS_Store"):
        save("", f"data/{name}")
    command.output("sort", "data", "--by", "k", "-o", "data", "--overwrite")
    assert snapshot() == {"data": False, "data/part-000000.csv": b"k\na\nb\n"}


def test_summaries_that_go_stale_earn_a_note(command, save):
    table, footers = pa.table({"k": ["b", "a"], "n": [1, 1]}), []
    options = {"basename_template": "p{i}.parquet", "metadata_collector": footers}
    pq.write_to_dataset(table, "data", ["n"], **options)
    pq.write_metadata(table.select(["k"]).schema, "data/_metadata", footers)
    part, checksum = "data/n=1/p0.parquet", save("", "data/n=1/.p0.parquet.crc")
    command.output("sort", part, "--by", "k", "-o", "copy.csv")
    said = command.note("sort", part, "--by", "k", "-o", part, "--overwrite")
    assert "data/_metadata still describes" in said
    assert f"{checksum} still describes" in said
    unlisted = save("k\na\n", "data/_reports/r.csv")
    command.output("select", unlisted, "-o", unlisted, "--overwrite")


def test_a_summary_that_goes_with_its_folder_earns_a_note(command, save):
    save("k\na\n", "data/part-0.csv")
    save("", "data/_metadata")
    assert "_metadata describes" in command.note("select", "data", "-o", "data", "--overwrite")


@pytest.mark.parametrize(("private", "mode"), [("data/n=1/p.csv", 0o600), ("data/n=1", 0o700)])
def test_rows_that_were_private_stay_so(command, save, private, mode):
    save("k\nsecret\n", "data/n=1/p.csv")
    save("k\nopen\n", "data/n=2/p.csv")
    Path(private).chmod(mode)
    command.note("select", "data", "-o", "data", "--overwrite")
    assert stat.S_IMODE(Path("data/part-000000.csv").stat().st_mode) == 0o600


def test_parts_keep_the_mode_and_the_owners_of_those_before(command, save):
    old = Path(save("k\nb\na\n", "data/p.csv"))
    old.chmod(0o664)
    Path(save("", "data/.DS_Store")).chmod(0o600)
    owners = (os.getuid(), max(os.getgroups(), default=os.getgid())) if os.getuid() else (123, 456)
    for path in (old, old.parent):
        os.chown(path, *owners)
    command.output("sort", "data", "--by", "k", "-o", "data", "--overwrite")
    part, folder = Path("data/part-000000.csv").stat(), Path("data").stat()
    assert stat.S_IMODE(part.st_mode) == 0o664
    assert (part.st_uid, part.st_gid) == (folder.st_uid, folder.st_gid) == owners


@pytest.mark.parametrize(
    ("replaced", "changed"),
    [("data", "data/part-9.csv"), ("data", "data/p.csv"), ("data/p.csv", "data/p.csv")],
)
@pytest.mark.parametrize("moment", [(partitions, "note_lost"), (audit, "reopen")])
def test_rows_that_arrive_during_a_job_in_place_are_spared(
    command, save, monkeypatch, replaced, changed, moment
):
    save("k\nb\na\n", "data/p.csv")
    step = getattr(*moment)

    def step_as_rows_arrive(*arguments):
        save("k\nb\na\nlate\n", changed)
        step(*arguments)

    monkeypatch.setattr(*moment, step_as_rows_arrive)
    status, _, said = command("sort", replaced, "--by", "k", "-o", replaced, "--overwrite")
    assert status == 2
    assert f"{changed} changed while" in said
    assert Path(changed).read_text() == "k\nb\na\nlate\n"
    assert [path.name for path in Path().iterdir()] == ["data"]


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give files away")
def test_parts_of_mixed_owners_go_to_the_folders_owner_and_to_no_group(command, save):
    for number in (1, 2):
        old = Path(save("k\na\n", f"data/{number}.csv"))
        old.chmod(0o640)
        os.chown(old, 100 + number, 200 + number)
    os.chown("data", 102, 202)
    command.output("select", "data", "-o", "data", "--overwrite")
    part = Path("data/part-000000.csv").stat()
    assert (part.st_uid, stat.S_IMODE(part.st_mode)) == (102, 0o600)


def test_a_job_may_spill_into_the_folder_that_it_replaces(command, save):
    save("k\nb\na\n", "data/p.csv")
    spilling = ["--memory-limit=8GB", "--tmp-dir=data"]
    command.output("sort", "data", "--by", "k", "-o", "data", "--overwrite", *spilling)
    assert snapshot() == {"data": False, "data/part-000000.csv": b"k\na\nb\n"}


def test_lines_that_are_skipped_in_place_earn_a_note(command, save):
    arguments = ["select", save("title\nk\na\n"), "--skip-rows=1"]
    assert command.output(*arguments) == "k\na\n"
    assert "no longer has the lines" in command.note(*arguments, "-o", "in.csv", "--overwrite")


def test_an_output_that_appears_meanwhile_is_not_replaced(tmp_path):
    path = tmp_path / "out.csv"
    with (
        pytest.raises(JobError, match="already exists"),
        atomic.replacing(path, Output(path, "csv")),
    ):
        path.write_text("theirs")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]
