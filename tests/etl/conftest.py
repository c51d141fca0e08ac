import re
from typing import NamedTuple

import pytest

from strcol._cli import cli

# Whether this is said depends on the tests that ran before.
_COMPILING = re.compile("strcol: note: compiling the native kernels.*\n")


class Outcome(NamedTuple):
    status: int
    out: bytes
    err: str


class Command:
    """Runs `strcol` in this process, from the test's own folder."""

    def __init__(self, capture):
        self._capture = capture

    def __call__(self, *arguments):
        status = cli.run([str(argument) for argument in arguments])
        out, err = self._capture.readouterr()
        return Outcome(status, out, _COMPILING.sub("", err.decode()))

    def output(self, *arguments):
        """The standard output of a command that succeeds without a word."""
        status, out, err = self(*arguments)
        assert (status, err) == (0, "")
        return out.decode()

    def note(self, *arguments):
        """What a command that succeeds has to say."""
        status, _, err = self(*arguments)
        assert status == 0, err
        assert all(line.startswith("strcol: note: ") for line in err.splitlines())
        return err

    def error(self, *arguments):
        """The one line with which a command fails."""
        status, _, err = self(*arguments)
        assert status == 2
        assert err.startswith("strcol: error: ")
        assert err.count("\n") == 1
        return err


@pytest.fixture
def command(capsysbinary, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STRCOL_TRACEBACK", raising=False)
    return Command(capsysbinary)


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes, exactly, to a file in the test's folder, and returns its name."""

    def write(content, name="in.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write
