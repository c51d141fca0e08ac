"""Raw rows on disk: one JSON Lines file a suite, whose first line describes the machine."""

from __future__ import annotations

import datetime
import importlib.metadata
import json
import os
import platform
import re
import subprocess
from pathlib import Path

import strcol
from bench.harness import ROOT, Row, Settings

RESULTS = ROOT / "bench" / "results"

_LIBRARIES = re.compile(
    r"pyarrow|numpy|numba|torch|triton|pandas|polars|duckdb|stringzilla|cudf-cu\d+|cuda-cccl"
)


def describe_machine(settings: Settings) -> Row:
    installed = {each.name.lower(): each.version for each in importlib.metadata.distributions()}
    versions = {name: installed[name] for name in sorted(installed) if _LIBRARIES.fullmatch(name)}
    machine = {
        "date": datetime.date.today().isoformat(),
        "cpu": _cpu_name(),
        "cores": os.cpu_count(),
        "memory_gib": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30),
        "system": f"{platform.system()} {platform.machine()}",
        "versions": {"python": platform.python_version(), "strcol": strcol.__version__} | versions,
        "commit": _commit(),
        "scale": settings.scale,
    }
    if settings.device == "cuda":
        import torch

        machine["gpu"] = torch.cuda.get_device_name()
    return machine


def _cpu_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return found[1] if found else platform.processor()


def _commit() -> str | None:
    if not (ROOT / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.strip()


def start(path: Path, machine: Row) -> None:
    """Replace the file of one suite."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"machine": machine}) + "\n")


def append(path: Path, row: Row) -> None:
    """Save a row at once, so that an interrupted run keeps what it measured."""
    with path.open("a") as file:
        file.write(json.dumps(row) + "\n")


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text().splitlines()]
