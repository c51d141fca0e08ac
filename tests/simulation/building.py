"""C++ libraries, built on first use and kept under a hash of what they were built from."""

import ctypes
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

from filelock import FileLock

_COMPILER = ["g++", "-std=c++20", "-march=native", "-shared", "-fPIC"]


def build(source, *options):
    """Load `source`, which may include any header in its folder."""
    texts = map(Path.read_text, [source, *sorted(source.parent.glob("*.h"))])
    # The listing names the instruction sets that `native` stands for on this processor.
    target = subprocess.check_output(["g++", "-march=native", "-Q", "--help=target"], text=True)
    digest = hashlib.sha256("".join([target, *options, *texts]).encode()).hexdigest()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "strcol"
    cache.mkdir(parents=True, exist_ok=True)
    path = cache / f"{source.stem}-{digest[:16]}.so"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                built = Path(scratch) / path.name
                subprocess.run([*_COMPILER, source, *options, "-o", built], check=True)
                built.rename(path)
    return ctypes.CDLL(path)
