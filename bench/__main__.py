"""The command line: `python -m bench [SUITE ...]` measures, `python -m bench report` publishes."""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import re
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from bench import counts, records
from bench.harness import ROOT, Row, Settings, run_case
from bench.names import COUNTS, CPU_SUITES, CUDA_SUITES, FRAMES_SUITE
from bench.report import judging, markdown, targets
from bench.report.results import by_case

# Leaves time for the call under way to end inside 8 minutes.
CUDA_MINUTES = 7.0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description="Measure strcol beside its peers, or write the docs from the saved rows.",
        epilog="A full run of a suite replaces bench/results/SUITE.jsonl. A run that is narrowed "
        "or scaled, or that rehearses a cuda suite on the CPU, is saved only with --results.",
    )
    add = parser.add_argument
    add("suites", nargs="*", help=f"{', '.join(CPU_SUITES + CUDA_SUITES)}; or counts, or report")
    add("--device", choices=["cpu", "cuda"], default="cpu", help="picks the default suites too")
    add("--case", default="", metavar="REGEX", help="only cases like 'sort, UUIDs, 2M'")
    add("--contender", default="", metavar="REGEX", help="only contenders like 'native|Polars'")
    add("--scale", type=float, default=1.0, help="multiply every row count by this")
    add("--seconds", type=float, default=0.5, help="time for each contender, after 3 samples")
    add("--minutes", type=float, help=f"skip what is left by then (cuda: {CUDA_MINUTES:g})")
    add("--results", type=Path, metavar="FOLDER", help="where the raw rows are kept")
    add("--docs", type=Path, default=ROOT / "docs", metavar="FOLDER", help="where report writes")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.suites == ["report"]:
        from bench.report.page import publish

        publish(options.results or records.RESULTS, options.docs)
        return 0

    if options.suites == [COUNTS]:
        return _count(options.scale, options.results)

    suites = options.suites or _default_suites(options.device)
    if problem := _find_problem(suites, options):
        parser.error(problem)
    minutes = options.minutes or (CUDA_MINUTES if options.device == "cuda" else float("inf"))
    rows, unmeasured = [], []
    with tempfile.TemporaryDirectory(prefix="strcol-bench-") as scratch:
        settings = Settings(
            scratch=Path(scratch),
            device=options.device,
            scale=options.scale,
            seconds=options.seconds,
            cases=options.case,
            contenders=options.contender,
            deadline=time.monotonic() + minutes * 60,
        )
        for suite in suites:
            its_rows = _run_suite(suite, settings, options.results)
            rows += its_rows
            if options.device == "cuda" and not (options.case or options.contender):
                unmeasured += judging.unmeasured(targets.CUDA, suite, by_case(its_rows))
    if not rows:
        parser.error("nothing matches --case and --contender")
    failures = sum("error" in row for row in rows)
    if failures:
        print(f"{failures} measurement(s) failed", file=sys.stderr)
    for title in unmeasured:
        print(f"a headline figure was not measured: {title}", file=sys.stderr)
    return 1 if failures or unmeasured else 0


def _count(scale: float, folder: Path | None) -> int:
    with tempfile.TemporaryDirectory(prefix="strcol-bench-") as scratch:
        settings = Settings(scratch=Path(scratch), scale=scale)
        rows = list(counts.rows(settings))
    for row in rows:
        print(f"{row['figure']}: {row.get('skipped') or markdown.number(row['value'])}")
    if folder or scale == 1:
        path = (folder or records.RESULTS) / f"{COUNTS}.jsonl"
        records.start(path, records.describe_machine(settings))
        for row in rows:
            records.append(path, row)
    return int(any("skipped" in row for row in rows))


def _default_suites(device: str) -> Sequence[str]:
    if device == "cpu":
        return CPU_SUITES
    if importlib.util.find_spec("cudf"):
        return CUDA_SUITES
    print(f"{FRAMES_SUITE} is left out: cuDF is not installed", file=sys.stderr)
    return [suite for suite in CUDA_SUITES if suite != FRAMES_SUITE]


def _find_problem(suites: Sequence[str], options: argparse.Namespace) -> str | None:
    allowed = CUDA_SUITES if options.device == "cuda" else CPU_SUITES + CUDA_SUITES
    if unknown := [suite for suite in suites if suite not in allowed]:
        return f"no suite {unknown[0]!r} on {options.device}; choose from {', '.join(allowed)}"
    if options.scale <= 0:
        return f"--scale must be above 0, not {options.scale:g}"
    for pattern in (options.case, options.contender):
        try:
            re.compile(pattern)
        except re.error as error:
            return f"{pattern!r} is not a regular expression: {error}"
    if options.device == "cuda":
        import torch

        if not torch.cuda.is_available():
            return (
                "torch finds no CUDA device. To rehearse a suite on the CPU, run: "
                "python -m bench cuda-small --scale 0.001"
            )
    return None


def _run_suite(suite: str, settings: Settings, folder: Path | None) -> list[Row]:
    device, _, name = suite.rpartition("-")
    device = device or "cpu"
    # Imported by name, so that a GPU run needs none of the CPU peers.
    module = importlib.import_module(f"bench.{device}.{name}")
    narrowed = settings.cases or settings.contenders or settings.scale != 1
    if folder is None and not narrowed and settings.device == device:
        folder = records.RESULTS
    path = folder / f"{suite}.jsonl" if folder else None

    started = time.monotonic()
    rows: list[Row] = []
    for case in module.cases(settings):
        if not re.search(settings.cases, case.name):
            continue
        if time.monotonic() > settings.deadline and not rows:
            path = None  # a suite that never began keeps its earlier file
        print(case.name, flush=True)
        for row in run_case(case, settings):
            print(_format(row), flush=True)
            if path and not rows:
                records.start(path, records.describe_machine(settings))
            if path:
                records.append(path, row)
            rows.append(row)
    if hasattr(module, "summarize"):
        print(module.summarize(rows))
    saved = f"saved in {path}" if path and rows else "not saved"
    print(f"== {suite}: {time.monotonic() - started:.0f} s, {saved}\n", flush=True)
    return rows


def _format(row: Row) -> str:
    parts = [f"  {row.get('contender', ''):<34}"]
    if samples := row.get("samples_ms"):
        spread = f"({min(samples):.3f} to {max(samples):.3f}, n={len(samples)})"
        parts.append(f"{row['median_ms']:>11.3f} ms  {spread}")
    if "extra_bytes" in row:
        parts.append(f"{row['extra_bytes'] / row['rows']:.1f} extra bytes a row")
    parts += [f"{kind}: {row[kind]}" for kind in ("skipped", "error") if kind in row]
    return "  ".join(parts)


if __name__ == "__main__":
    sys.exit(main())
