"""The speed and memory targets."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from bench import names
from bench.columns import BANK_JOB, FEW, RANDOM, REBUILT_JOB, URLS
from bench.names import DEFAULT, DUCKDB, EAGER, ENGINES, NATIVE, PANDAS, PYARROW
from bench.report.judging import Figure, Target
from bench.report.results import Measured, Spread

Applies = Callable[[Measured], bool]

_VERBS_OF_PYARROW = ("sort", "argsort", "top_k", "take", "filter", "distinct")


def _time_of(numerator: str, *, over: str) -> Figure:
    return lambda case, _: case.ratio(numerator, over)


def _lead_of(contender: str) -> Figure:
    return lambda case, _: case.ratio(case.best_rival(), contender)


def _lag_of(contender: str) -> Figure:
    return lambda case, _: case.ratio(contender, case.best_rival())


def _sibling(suite: Sequence[Measured], work: str, data: str, size: str) -> Measured:
    return {(case.work, case.data, case.size): case for case in suite}[work, data, size]


def _sort_over_top_k(contender: str) -> Figure:
    return lambda case, suite: (
        _sibling(suite, "sort", case.data, case.size).time(contender).over(case.time(contender))
    )


def _growth(contender: str) -> Figure:
    return lambda case, suite: case.time(contender).over(
        _sibling(suite, case.work, case.data, "2M").time(contender)
    )


def _extra_bytes(contender: str, *, per: str) -> Figure:
    return lambda case, _: Spread.of(
        [case.contenders[contender]["extra_bytes"] / case.contenders[contender][per]]
    )


def _over_prior(case: Measured, _: Sequence[Measured]) -> Spread:
    return case.ratio(names.PRIOR_COMPILED, case.ours())


def _over_cudf(case: Measured, _: Sequence[Measured]) -> Spread:
    return case.ratio(case.fastest([names.CUDF, names.STAND_IN]), NATIVE)


def _every(_: Measured) -> bool:
    return True


def _is_large(case: Measured) -> bool:
    return case.size == "2M" or case.data == "English words"


def _of_size(*sizes: str) -> Applies:
    return lambda case: case.size in sizes


def _of_data(data: str) -> Applies:
    return lambda case: case.data == data


def _is_2m_distinct(work: str) -> Applies:
    return lambda case: (case.work, case.data, case.size) == (work, RANDOM, "2M")


def _leads(
    what: str, suite: str, applies: Applies, contender: str, *, mean: float, worst: float
) -> Iterator[Target]:
    title, figure = f"{what}, {contender}: speed over the fastest peer", _lead_of(contender)
    yield Target(f"{title}, on average", suite, applies, figure, at_least=mean, averaged=True)
    yield Target(f"{title}, at worst", suite, applies, figure, at_least=worst)


def _for_both(
    title: str, suite: str, applies: Applies, figure: Callable[[str], Figure], **bound: Any
) -> Iterator[Target]:
    for contender in ENGINES:
        yield Target(title.format(contender), suite, applies, figure(contender), **bound)


CPU = [
    *(
        Target(
            f"`df.col.tsort` of {' and '.join(sizes)} rows: time over `sort_values`",
            "accessor",
            _of_size(*sizes),
            _time_of(DEFAULT, over=PANDAS),
            at_most=bound,
        )
        for sizes, bound in ((["100", "1,000"], 1.5), (["10,000"], 1), (["1M"], 0.4))
    ),
    *_leads("Tables", "tables", _every, DEFAULT, mean=1.7, worst=1),
    *_leads("Tables", "tables", _every, NATIVE, mean=3, worst=1),
    *_leads("Columns of 300,000 rows and more", "sort", _is_large, DEFAULT, mean=1.5, worst=1),
    *_leads("Columns of 300,000 rows and more", "sort", _is_large, NATIVE, mean=3, worst=2),
    Target(
        "The MDN columns, our better engine: speed over the fastest peer",
        "sort",
        lambda case: case.data.startswith("MDN"),
        lambda case, _: case.ratio(case.best_rival(), case.ours()),
        at_least=1,
    ),
    Target(
        "Few values, strcol default: speed over pyarrow",
        "sort",
        lambda case: case.data in (BANK_JOB, FEW),
        _time_of(PYARROW, over=DEFAULT),
        at_least=3,
    ),
    Target(
        "Each verb, strcol default: time over pyarrow's own call",
        "verbs",
        lambda case: case.work in _VERBS_OF_PYARROW,
        _time_of(DEFAULT, over=PYARROW),
        at_most=1.15,
    ),
    Target(
        "`take`, strcol native: speed over pyarrow",
        "verbs",
        _is_2m_distinct("take"),
        _time_of(PYARROW, over=NATIVE),
        at_least=2,
    ),
    *_for_both(
        "`top_k` of 100, {}: speed over its `sort`",
        "verbs",
        _is_2m_distinct("top_k"),
        _sort_over_top_k,
        at_least=8,
    ),
    Target(
        "Ranks, ids, look-ups and groups, strcol default: speed over the fastest peer",
        "answers",
        lambda case: case.work != names.LATEST,
        _lead_of(DEFAULT),
        at_least=1,
    ),
    Target(
        "The same, strcol native, on average",
        "answers",
        lambda case: case.work != names.LATEST,
        _lead_of(NATIVE),
        at_least=2,
        averaged=True,
    ),
    Target(
        "The latest row per id, strcol default: time over `groupby.idxmax`",
        "answers",
        lambda case: case.work == names.LATEST,
        _lag_of(DEFAULT),
        at_most=1,
    ),
    *_for_both("Awkward shapes, {}: time over the peer's", "shapes", _every, _lag_of, at_most=2),
    Target("Eager `StringColumn`: time over pyarrow", "tensors", _every, _lag_of(EAGER), at_most=3),
    *_for_both("{}: time for 20M rows over 2M", "scaling", _of_size("20M"), _growth, at_most=15),
    *_for_both(
        "{}: peak bytes a row beyond input and output",
        "scaling",
        lambda case: case.work == "sort",
        partial(_extra_bytes, per="rows"),
        at_most=40,
    ),
    *_for_both("Hard cases, {}: time over pyarrow", "hard", _every, _lag_of, at_most=3),
    *_for_both(
        "Hard cases, {}: extra memory over the input's size",
        "hard",
        _every,
        partial(_extra_bytes, per="input_bytes"),
        at_most=2,
    ),
    *(
        Target(
            f"The command, {data}: time over {peer}",
            "files",
            _of_data(data),
            _time_of(DEFAULT, over=peer),
            at_most=bound,
        )
        for data, peer, bound in (
            ("Parquet to Parquet", DUCKDB, 1),
            ("CSV to CSV", DUCKDB, 1.1),
            ("CSV to CSV, all text quoted", DUCKDB, 1.1),
            ("--limit 10", DUCKDB, 1.5),
            ("--memory-limit 400MB", DUCKDB, 2),
            ("CSV of 1,000 columns", PYARROW, 2),
            ("3,000 Parquet files", PYARROW, 2),
        )
    ),
    *(
        Target(
            f"{title}: seconds",
            "startup",
            _of_data(data),
            lambda case, _: case.time(case.ours()).over(Spread.of([1e3])),
            at_most=seconds,
        )
        for title, data, seconds in (
            ("`strcol --help`", "no data", 0.5),
            ("The first native call, with an empty cache", "empty numba cache", 5.5),
        )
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
