"""Run a command as a child process."""

from __future__ import annotations

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from bench.harness import ROOT

STRCOL = Path(sysconfig.get_path("scripts")) / "strcol"


def run(*command: str | Path, **environment: str) -> str:
    """The command's standard output. A failure raises, with the last line of its errors."""
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True
    )
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise RuntimeError(f"a child process ended with status {done.returncode}: {last_line}")
    return done.stdout


def python(*arguments: str | Path, **environment: str) -> str:
    return run(sys.executable, *arguments, **environment)
