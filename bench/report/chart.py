"""One chart: each contender's sorting speed on each column, relative to pyarrow."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from bench.names import DEFAULT, NATIVE, PYARROW
from bench.report.results import Measured

# Marker, colour and area. Shapes differ too, so the chart does not rest on colour.
_STYLES = {
    NATIVE: ("o", "#0072b2", 90),
    DEFAULT: ("o", "#9ad0f0", 90),
    "Polars": ("s", "#d55e00", 30),
    "DuckDB": ("D", "#e69f00", 26),
    "StringZilla": ("^", "#009e73", 36),
    "pandas": ("x", "#555555", 30),
}


def draw(cases: Sequence[Measured], path: Path) -> None:
    """Every case must have a time for pyarrow."""
    figure = Figure(figsize=(9, 1.6 + 0.34 * len(cases)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(1, color="black", linewidth=1, label=PYARROW)
    for name, (marker, colour, area) in _STYLES.items():
        lines = [line for line, case in enumerate(cases) if name in case.times]
        speeds = [cases[line].ratio(PYARROW, name).middle for line in lines]
        axes.scatter(speeds, lines, area, colour, marker=marker, label=name, zorder=3)
    labels = [f"{case.data} ({case.contenders[PYARROW]['rows']:,} rows)" for case in cases]
    axes.set_yticks(range(len(cases)), labels)
    axes.invert_yaxis()
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("Sorting speed as a multiple of pyarrow's (further right is faster)")
    axes.grid(color="#e5e5e5")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=7, frameon=False, columnspacing=1)
    # Fixed ids and no date, so that the same rows give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "strcol", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})
