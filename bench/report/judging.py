"""Judge a target on its worst case, or on the geometric mean of its cases."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from bench.counts.figures import AT_MOST
from bench.harness import Row
from bench.report import markdown
from bench.report.results import Measured, Spread

Suites = Mapping[str, Sequence[Measured]]
# A number drawn from one case, with the whole suite at hand to compare it with.
Figure = Callable[[Measured, Sequence[Measured]], Spread]


class Target(NamedTuple):
    title: str
    suite: str
    applies: Callable[[Measured], bool]
    figure: Figure
    at_least: float | None = None
    at_most: float | None = None
    averaged: bool = False


def table(targets: Sequence[Target], suites: Suites, counted: Sequence[list[str]] = ()) -> str:
    lines = [_judge(target, suites.get(target.suite, ())) for target in targets]
    header = ["Figure", "Target", "Measured", "Result", "Worst case"]
    return markdown.table(header, [*lines, *counted])


def judge_counts(rows: Sequence[Row]) -> list[list[str]]:
    values, lines = {row["figure"]: row["value"] for row in rows if "value" in row}, []
    for figure, bound in AT_MOST.items():
        cells = ["", "not counted"]
        if (value := values.get(figure)) is not None:
            shown = str(value) if isinstance(value, int) else markdown.number(value)
            verdict = "" if bound is None else "met" if value <= bound else "**missed**"
            cells = [f"{shown}, counted", verdict]
        lines.append([figure, "none" if bound is None else f"at most {bound:,g}", *cells, ""])
    return lines


def unmeasured(targets: Sequence[Target], suite: str, cases: Sequence[Measured]) -> list[str]:
    """The titles of the targets that a run of `suite` should have measured, and did not."""
    return [each.title for each in targets if each.suite == suite and not _figures(each, cases)]


def _figures(target: Target, suite: Sequence[Measured]) -> dict[str, Spread]:
    try:
        return {case.name: target.figure(case, suite) for case in suite if target.applies(case)}
    except LookupError:
        return {}  # One case that was skipped or failed could have been the worst.


def _judge(target: Target, suite: Sequence[Measured]) -> list[str]:
    is_floor = target.at_least is not None
    bound = target.at_least or target.at_most or 0
    labels = [target.title, f"{'at least' if is_floor else 'at most'} {bound:g}"]
    if not (figures := _figures(target, suite)):
        return [*labels, "", "not measured", ""]
    worst = min if is_floor else max
    combine = statistics.geometric_mean if target.averaged else worst
    low, middle, high = (combine(ends) for ends in zip(*figures.values(), strict=True))
    holds = [end >= bound if is_floor else end <= bound for end in (low, high)]
    verdict = "met" if all(holds) else "level" if any(holds) else "**missed**"
    shown = markdown.number(middle)
    if low < high:
        shown += f" ({markdown.number(low)} to {markdown.number(high)})"
    case = worst(figures, key=lambda name: figures[name].middle)
    return [
        *labels,
        shown,
        verdict,
        f"geometric mean of {len(figures)}" if target.averaged else case,
    ]
