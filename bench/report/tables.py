"""The tables of times, memory, losses and machines."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence

from bench import names
from bench.harness import Row
from bench.report import markdown
from bench.report.markdown import number
from bench.report.results import Measured


def times(cases: Sequence[Measured]) -> str:
    """Median milliseconds and their spread, with the fastest in bold."""
    contenders = list(dict.fromkeys(name for case in cases for name in case.contenders))
    lines = [
        [case.work, case.data, _rows(case), *(_time(case, name) for name in contenders)]
        for case in cases
    ]
    return markdown.table(["Work", "Data", "Rows", *contenders], lines)


def _rows(case: Measured) -> str:
    counts = [row["rows"] for row in case.contenders.values()]
    return f"{counts[0]:,}" if counts else case.problem


def _time(case: Measured, contender: str) -> str:
    row = case.contenders.get(contender)
    if row is None:
        return ""
    if "median_ms" not in row:
        return "skipped" if "skipped" in row else "**failed**"
    median = number(row["median_ms"])
    with contextlib.suppress(LookupError):
        if contender == case.fastest([case.ours(), case.best_rival()]):
            median = f"**{median}**"
    if len(row["samples_ms"]) == 1:
        return median
    low, middle, high = case.time(contender)
    return f"{median} ±{(high - low) / 2 / middle:.0%}"


def memory(cases: Sequence[Measured]) -> str:
    lines = [
        [
            case.data,
            f"{row['rows']:,}",
            contender,
            number(row["input_bytes"] / 1e6),
            number(row["extra_bytes"] / 1e6),
            number(row["extra_bytes"] / row["rows"]),
        ]
        for case in cases
        for contender, row in case.contenders.items()
        if "extra_bytes" in row
    ]
    header = ["Data", "Rows", "Contender", "Input, MB", "Extra peak, MB", "Extra bytes a row"]
    return markdown.table(header, lines)


def spill(runs: Sequence[Row]) -> str:
    sizes = {"Size": "data_bytes", "Limit": "memory_limit_bytes", "Peak": "peak_bytes"}
    lines = [
        [
            run["data"],
            f"{run['rows']:,}",
            *(number(run[field] / 1e6) for field in sizes.values()),
            number(run["seconds"]),
            *("yes" if run[check] else "**no**" for check in ("within_limit", "correct")),
        ]
        for run in runs
    ]
    titles = [f"{title}, MB" for title in sizes]
    return markdown.table(["Data", "Rows", *titles, "Seconds", "Within limit", "Correct"], lines)


def first_calls(cases: Sequence[Measured]) -> str:
    """Seconds for the first call of each GPU contender that compiles or captures."""
    contenders = [names.EAGER, names.GRAPH, names.COMPILED, names.PRIOR_COMPILED]

    def seconds(case: Measured, contender: str) -> str:
        first_ms = case.contenders.get(contender, {}).get("first_call_ms")
        return number(first_ms / 1e3) if first_ms else ""

    lines = [[case.name, *(seconds(case, name) for name in contenders)] for case in cases]
    return markdown.table(["Case", *contenders], lines)


def losses(cases: Sequence[Measured], contenders: Sequence[str] = ()) -> str:
    """Where a rival beats any of `contenders`, or else strcol's fastest, beyond the spread."""
    lines, is_measured = [], False
    for case in cases:
        with contextlib.suppress(LookupError):
            rival, is_measured = case.best_rival(), True
            ours = [name for name in contenders if name in case.times] or [case.ours()]
            ratios = {name: case.ratio(name, rival) for name in ours}
            lost = [f"{name}, {number(it.middle)}" for name, it in ratios.items() if it.low > 1]
            if lost:
                lines.append([case.name, f"{rival}, {number(case.times[rival])}", "; ".join(lost)])
    if is_measured and not lines:
        return "No measured case."
    return markdown.table(["Case", "Winner, ms", "Our time over the winner's"], lines)


def machines(by_suite: Mapping[str, Row]) -> str:
    suites: dict[tuple[str, ...], list[str]] = {}
    for suite, machine in by_suite.items():
        hardware = "{cpu}, {cores} cores, {memory_gib} GiB, {system}".format(**machine)
        if "gpu" in machine:
            hardware = f"{machine['gpu']}; {hardware}"
        versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
        run = machine["date"]
        if machine["scale"] != 1:
            run += f", **rows scaled by {machine['scale']:g}**"
        suites.setdefault((run, hardware, versions), []).append(suite)
    lines = [[", ".join(sharing), *description] for description, sharing in suites.items()]
    return markdown.table(["Suites", "Run", "Hardware", "Versions"], lines)
