"""Read each GPU threshold's crossover from its sweep."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from bench.harness import Row
from bench.names import ABOVE, BELOW
from bench.report import markdown
from bench.report.results import Measured, by_case
from strcol._core import tuning


def table(rows: Sequence[Row]) -> str:
    sweeps = itertools.groupby(by_case(rows), key=lambda case: (case.work, case.data))
    lines = [
        [f"`{threshold}`", f"{getattr(tuning, threshold):,}", data, finding(list(sweep))]
        for (threshold, data), sweep in sweeps
    ]
    return markdown.table(["Threshold", "Set to", "Data", "Measured"], lines)


def finding(sweep: Sequence[Measured]) -> str:
    if sweep[-1].times and not sweep[-1].contenders.keys() & {BELOW, ABOVE}:
        return f"{sweep[-1].fastest(sweep[-1].times)} is fastest"
    compared = [case for case in sweep if case.times.keys() == {BELOW, ABOVE}]
    if not compared:
        return "not measured"
    # The last size at which the smaller path wins, so that one noisy sample below it is ignored.
    wins = [index for index, case in enumerate(compared) if case.ratio(BELOW, ABOVE).middle <= 1]
    if not wins:
        return f"crossover below {compared[0].size}"
    if wins[-1] == len(compared) - 1:
        return f"crossover above {compared[-1].size}"
    return f"crossover between {compared[wins[-1]].size} and {compared[wins[-1] + 1].size}"
