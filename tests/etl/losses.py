"""What the command owes its user where an output cannot hold all of an input."""

from pathlib import Path

VERBS = [["select"], ["sort", "--by=k"]]


def assert_is_noted_and_spared(command, name, words, *flags):
    assert words in command.note("select", name, *flags, "-o", "elsewhere.parquet")
    before = Path(name).read_bytes()
    error = command.error("select", name, *flags, "-o", name, "--overwrite")
    assert words in error
    assert "write elsewhere" in error
    assert Path(name).read_bytes() == before
