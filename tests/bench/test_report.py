import shutil

import numpy as np
import pytest

from bench import records
from bench.__main__ import main
from bench.columns import BANK_JOB, FEW
from bench.harness import ROOT
from bench.names import ABOVE, BELOW, DEFAULT, INT64_SORT, NATIVE, ORDER_ONLY, PYARROW, STAND_IN
from bench.report import crossovers, judging, tables, targets
from bench.report.results import by_case

PAGE = ROOT / "docs" / "benchmarks.md"


def rows_of(data, size, times, work="sort"):
    labels = {"work": work, "data": data, "size": size, "rows": 10}
    return [
        labels
        | {"contender": name, "median_ms": np.median(ms), "samples_ms": np.ravel(ms).tolist()}
        for name, ms in times.items()
    ]


def verdict(title, rows):
    (target,) = [target for target in targets.CPU if title in target.title]
    line = judging.table([target], {"sort": by_case(rows)}).splitlines()[-1]
    return line.strip("| ").split(" | ")[2:]


def report(results, docs):
    shutil.copy(PAGE, docs)
    assert main(["report", "--results", str(results), "--docs", str(docs)]) == 0
    return (docs / PAGE.name).read_text()


@pytest.mark.parametrize(("ms", "result"), [(10, ["3.00", "met"]), (12, ["2.50", "**missed**"])])
def test_a_target_is_judged_on_its_worst_case(ms, result):
    rows = rows_of(FEW, "2M", {DEFAULT: 1, PYARROW: 30})
    rows += rows_of(BANK_JOB, "real", {DEFAULT: ms, PYARROW: 30})
    assert verdict("Few values", rows) == [*result, "sort, Bank job, real"]


@pytest.mark.parametrize("samples", [[8, 9.5, 12], [8, 10.5, 12]])
def test_a_margin_inside_the_spread_is_level(samples):
    assert verdict("Few values", rows_of(FEW, "2M", {DEFAULT: samples, PYARROW: 30}))[1] == "level"


def test_a_skipped_case_leaves_its_target_open():
    rows = rows_of(FEW, "2M", {DEFAULT: 1, PYARROW: 30})
    rows.append({"work": "sort", "data": BANK_JOB, "size": "real", "skipped": "absent"})
    assert "not measured" in verdict("Few values", rows)


def test_the_mean_is_over_the_fastest_peer_on_each_column():
    rows = rows_of(FEW, "2M", {NATIVE: 1, DEFAULT: 1, PYARROW: 50, "Polars": 2})
    rows += rows_of("UUIDs", "2M", {NATIVE: 1, PYARROW: 8, "Polars": 50})
    assert verdict("more, strcol native: speed over the fastest peer, on", rows)[:2] == [
        "4.00",
        "met",
    ]


def test_losses_count_only_contenders_that_do_the_whole_work():
    rows = rows_of("won", "1M", {NATIVE: 2, STAND_IN: 3, INT64_SORT: 1})
    rows += rows_of("lost", "1M", {NATIVE: 6, ORDER_ONLY: 1, STAND_IN: 3})
    _, _, line = tables.losses(by_case(rows)).splitlines()
    assert line.startswith("| sort, lost, 1M |")
    assert line.endswith("| strcol native, 2.00 |")


def test_a_loss_of_the_default_engine_is_listed_though_the_native_one_wins():
    rows = rows_of("lost", "1M", {DEFAULT: 6, NATIVE: 1, PYARROW: 3})
    rows += rows_of("level", "1M", {DEFAULT: [2, 4, 5], NATIVE: 1, PYARROW: 3})
    _, _, line = tables.losses(by_case(rows), [DEFAULT, NATIVE]).splitlines()
    assert line == "| sort, lost, 1M | pyarrow, 3.00 | strcol default, 2.00 |"


@pytest.mark.parametrize(
    ("below_ms", "found"),
    [
        ([1, 1, 9], "between 1 and 2"),
        ([9, 1, 9], "between 1 and 2"),
        ([9, 9], "below 0"),
        ([1, 1], "above 1"),
    ],
)
def test_a_crossover_follows_the_last_win_of_the_smaller_path(below_ms, found):
    rows = [
        row
        for size, ms in enumerate(below_ms)
        for row in rows_of(FEW, str(size), {BELOW: ms, ABOVE: 5})
    ]
    assert crossovers.finding(by_case(rows)) == f"crossover {found}"


def test_a_spill_run_that_broke_its_limit_is_shown_as_such():
    run = {"data": "long values", "rows": 9, "seconds": 2, "within_limit": False, "correct": True}
    run |= {"data_bytes": 4e9, "memory_limit_bytes": 1e9, "peak_bytes": 2e9}
    assert tables.spill([run]).endswith("| 9 | 4,000 | 1,000 | 2,000 | 2.00 | **no** | yes |")


def test_a_run_becomes_tables_and_a_chart(tmp_path):
    flags = ["--scale", "0.00001", "--seconds", "0", "--contender", "default|pyarrow"]
    assert main(["sort", *flags, "--results", str(tmp_path)]) == 0
    text = report(tmp_path, tmp_path)
    assert "| sort | UUIDs | 200 |" in text
    assert "rows scaled by 1e-05" in text
    assert "GPU times are not yet measured" in text
    assert "UUIDs (200 rows)" in (tmp_path / "benchmarks.svg").read_text()


def test_the_published_page_matches_the_published_rows(tmp_path):
    assert report(records.RESULTS, tmp_path) == PAGE.read_text(), "run: python -m bench report"
