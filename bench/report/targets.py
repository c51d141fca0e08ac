"""The speed and memory targets, each judged on its worst case."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from bench import names
from bench.columns import BANK_JOB, FEW, RANDOM, REBUILT_JOB, SORTED, URLS
from bench.counts.figures import AT_MOST
from bench.harness import Row
from bench.names import DEFAULT, NATIVE, PYARROW
from bench.report import markdown
from bench.report.results import Measured

Suites = Mapping[str, Sequence[Measured]]
# A number drawn from one case, with the whole suite at hand to compare it with.
Figure = Callable[[Measured, Sequence[Measured]], float]

_REPETITIVE = (BANK_JOB, FEW, "Zipf", "city time zones")
_VERBS_OF_PYARROW = ("sort", "argsort", "top_k", "take", "filter", "distinct")


class Target(NamedTuple):
    title: str
    suite: str
    applies: Callable[[Measured], bool]
    figure: Figure
    at_least: float | None = None
    at_most: float | None = None
    averaged: bool = False


def _time_of(numerator: str, *, over: str) -> Figure:
    return lambda case, _: case.ratio(numerator, over)


def _native_over_best_peer(case: Measured, _: Sequence[Measured]) -> float:
    return case.ratio(case.best_rival(), NATIVE)


def _sibling(suite: Sequence[Measured], work: str, data: str, size: str) -> Measured:
    return {(case.work, case.data, case.size): case for case in suite}[work, data, size]


def _sort_over_top_k(contender: str) -> Figure:
    def figure(case: Measured, suite: Sequence[Measured]) -> float:
        return (
            _sibling(suite, "sort", case.data, case.size).times[contender] / case.times[contender]
        )

    return figure


def _growth(case: Measured, suite: Sequence[Measured]) -> float:
    return case.times[NATIVE] / _sibling(suite, "sort", case.data, "2M").times[NATIVE]


def _extra_bytes(contender: str, *, per: str) -> Figure:
    return lambda case, _: (
        case.contenders[contender]["extra_bytes"] / case.contenders[contender][per]
    )


def _over_prior(case: Measured, _: Sequence[Measured]) -> float:
    return case.ratio(names.PRIOR_COMPILED, case.ours())


def _over_cudf(case: Measured, _: Sequence[Measured]) -> float:
    return case.ratio(case.fastest([names.CUDF, names.STAND_IN]), NATIVE)


def _every(_: Measured) -> bool:
    return True


def _is_large(case: Measured) -> bool:
    return case.size == "2M" or case.data == "English words"


def _is_2m_distinct(work: str) -> Callable[[Measured], bool]:
    return lambda case: (case.work, case.data, case.size) == (work, RANDOM, "2M")


CPU = [
    Target(
        "Default engine, few values: speed over pyarrow",
        "sort",
        lambda case: case.data in (BANK_JOB, FEW),
        _time_of(PYARROW, over=DEFAULT),
        at_least=3,
    ),
    Target(
        "Default engine, distinct values: time over pyarrow",
        "sort",
        lambda case: case.work == "sort" and case.data not in _REPETITIVE,
        _time_of(DEFAULT, over=PYARROW),
        at_most=1.1,
    ),
    Target(
        "Default engine, each verb: time over pyarrow's own call",
        "verbs",
        lambda case: case.work in _VERBS_OF_PYARROW,
        _time_of(DEFAULT, over=PYARROW),
        at_most=1.15,
    ),
    Target(
        "Native, 300,000 rows and more: speed over the fastest peer on each",
        "sort",
        _is_large,
        _native_over_best_peer,
        at_least=2,
        averaged=True,
    ),
    Target(
        "Native, each such shuffled column: speed over the fastest peer",
        "sort",
        lambda case: _is_large(case) and case.data != SORTED,
        _native_over_best_peer,
        at_least=1,
    ),
    Target(
        "Native `take`: speed over pyarrow",
        "verbs",
        _is_2m_distinct("take"),
        _time_of(PYARROW, over=NATIVE),
        at_least=2,
    ),
    *(
        Target(
            f"`top_k` of 100, {contender}: speed over its `sort`",
            "verbs",
            _is_2m_distinct("top_k"),
            _sort_over_top_k(contender),
            at_least=8,
        )
        for contender in names.ENGINES
    ),
    Target(
        "Native: time for 20M rows over 2M",
        "scaling",
        lambda case: case.size == "20M",
        _growth,
        at_most=14,
    ),
    Target(
        "Native: peak bytes a row beyond input and output",
        "scaling",
        _every,
        _extra_bytes(NATIVE, per="rows"),
        at_most=40,
    ),
    *(
        Target(
            f"Hard cases, {contender}: time over pyarrow",
            "hard",
            _every,
            _time_of(contender, over=PYARROW),
            at_most=3,
        )
        for contender in names.ENGINES
    ),
    *(
        Target(
            f"Hard cases, {contender}: extra memory over the input's size",
            "hard",
            _every,
            _extra_bytes(contender, per="input_bytes"),
            at_most=2,
        )
        for contender in names.ENGINES
    ),
    Target(
        "Parquet to Parquet, default engine: time over pyarrow",
        "files",
        _every,
        _time_of(DEFAULT, over=PYARROW),
        at_most=1,
    ),
    Target(
        "Parquet to Parquet, native: speed over the fastest peer",
        "files",
        _every,
        _native_over_best_peer,
        at_least=1,
    ),
    Target(
        "`strcol --help`: seconds",
        "startup",
        lambda case: case.work == "strcol --help",
        lambda case, _: case.times[DEFAULT] / 1e3,
        at_most=0.5,
    ),
]

CUDA = [
    Target(
        "`df.col.tsort` on keys of up to 56 bytes: speed over `sort_values`",
        names.FRAMES_SUITE,
        lambda case: case.data != URLS,
        _time_of(names.SORT_VALUES, over=names.TSORT),
        at_least=1,
    ),
    Target(
        "Sort 40,000 Bank `job` strings: speed over the prior design compiled",
        "cuda-small",
        lambda case: (case.work, case.data) == ("sort", REBUILT_JOB),
        _over_prior,
        at_least=3,
    ),
    Target(
        "Select 5,000 of them: speed over the prior design compiled",
        "cuda-small",
        lambda case: case.work == "select 5,000",
        _over_prior,
        at_least=2,
    ),
    Target(
        "10M and 100M rows: speed over cuDF or its stand-in",
        "cuda-large",
        lambda case: case.size != "1M",
        _over_cudf,
        at_least=5,
    ),
    Target(
        "Order of 10M and 100M random strings: time over one int64 `torch.sort`",
        "cuda-large",
        lambda case: case.size != "1M" and case.data == RANDOM,
        _time_of(names.ORDER_ONLY, over=names.INT64_SORT),
        at_most=2.5,
    ),
    Target(
        "Peak bytes a row beyond input and output",
        "cuda-large",
        _every,
        _extra_bytes(NATIVE, per="rows"),
        at_most=64,
    ),
]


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


def unmeasured(suite: str, cases: Sequence[Measured]) -> list[str]:
    """The titles of the GPU targets that a run of `suite` should have measured, and did not."""
    return [each.title for each in CUDA if each.suite == suite and not _figures(each, cases)]


def _figures(target: Target, suite: Sequence[Measured]) -> dict[str, float]:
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
    worst = (min if is_floor else max)(figures, key=figures.__getitem__)
    figure = figures[worst]
    if target.averaged:
        figure = statistics.geometric_mean(figures.values())
        worst = f"geometric mean of {len(figures)}"
    met = figure >= bound if is_floor else figure <= bound
    return [*labels, markdown.number(figure), "met" if met else "**missed**", worst]
