"""The command as a process of its own."""

import subprocess
import sys

STRCOL = [sys.executable, "-m", "strcol"]
MANY_ROWS = "k,v\n" + "b,row\na,row\n" * 50_000


def run(*arguments, **options):
    return subprocess.run(arguments, capture_output=True, timeout=60, check=False, **options)


def in_shell(*arguments, ulimit="", redirect=""):
    script = f"ulimit {ulimit}; " * bool(ulimit) + f'exec "$@" {redirect}'
    return run("sh", "-c", script, "sh", *STRCOL, *arguments, text=True)
