"""Rewrite the generated blocks of benchmarks.md, and leave its prose alone."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from bench import records
from bench.harness import Row
from bench.names import COUNTS, CPU_SUITES, CUDA_SUITES, DEFAULT, NATIVE, PYARROW
from bench.report import chart, crossovers, judging, markdown, tables, targets
from bench.report.results import Measured, by_case

PAGE = "benchmarks.md"
CHART = "benchmarks.svg"

_BLOCK = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def publish(results: Path, docs: Path) -> None:
    page = docs / PAGE
    text = page.read_text()
    blocks = _blocks(results, docs)
    page.write_text(_BLOCK.sub(lambda found: f"{found[1]}{blocks[found[2]]}\n{found[3]}", text))
    print(f"wrote {page}")


def _blocks(results: Path, docs: Path) -> dict[str, str]:
    machines: dict[str, Row] = {}
    rows: dict[str, list[Row]] = {
        suite: [] for suite in (*CPU_SUITES, "spill", COUNTS, *CUDA_SUITES)
    }
    for suite in rows:
        if (path := results / f"{suite}.jsonl").exists():
            header, *rows[suite] = records.read(path)
            machines[suite] = header["machine"]
    spill, counted = rows.pop("spill"), judging.judge_counts(rows.pop(COUNTS))
    suites = {suite: by_case(its_rows) for suite, its_rows in rows.items()}

    def cases_of(chosen: Sequence[str]) -> list[Measured]:
        return [case for suite in chosen for case in suites[suite]]

    return {suite: tables.times(cases) for suite, cases in suites.items()} | {
        "machines": tables.machines(machines),
        "targets": judging.table(targets.CPU, suites),
        "losses": tables.losses(cases_of(CPU_SUITES), [DEFAULT, NATIVE]),
        "chart": _chart(suites["sort"], docs),
        "memory": tables.memory(cases_of(CPU_SUITES)),
        "spill": tables.spill(spill),
        "cuda-status": _gpu_status(machines.values()),
        "cuda-targets": judging.table(targets.CUDA, suites, counted),
        "cuda-tables": _gpu_tables(suites, cases_of(CUDA_SUITES), rows["cuda-crossovers"]),
    }


def _gpu_tables(suites: judging.Suites, cases: Sequence[Measured], sweeps: Sequence[Row]) -> str:
    """Only the tables that have rows."""
    sections = {
        "cuDF frames": tables.times(suites["cuda-frames"]),
        "Small columns": tables.times(suites["cuda-small"]),
        "Seconds for a first call": tables.first_calls(suites["cuda-small"]),
        "Large columns": tables.times(suites["cuda-large"]),
        "GPU memory": tables.memory(cases),
        "Arrow to Arrow, transfers included": tables.times(suites["cuda-arrow"]),
        "Crossovers": crossovers.table(sweeps),
        "Losses on the GPU": tables.losses(cases),
    }
    filled = [(title, text) for title, text in sections.items() if text != markdown.NOT_MEASURED]
    return "\n\n".join(f"### {title}\n\n{text}" for title, text in filled)


def _gpu_status(machines: Iterable[Row]) -> str:
    gpus = sorted({machine["gpu"] for machine in machines if "gpu" in machine})
    return f"Measured on {', '.join(gpus)}." if gpus else "**GPU times are not yet measured.**"


def _chart(cases: Sequence[Measured], docs: Path) -> str:
    drawn = [case for case in cases if PYARROW in case.times]
    if not drawn:
        return markdown.NOT_MEASURED
    chart.draw(drawn, docs / CHART)
    return f"![Sorting speed of strcol and its peers on each column]({CHART})"
