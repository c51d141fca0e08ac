"""`python -m bench counts`: what can be known of the GPU path with no GPU. None is a GPU time."""

from __future__ import annotations

import importlib
from collections.abc import Iterator

from bench.harness import Row, Settings, Unavailable


def rows(settings: Settings) -> Iterator[Row]:
    """Gives this process the simulated device, for good."""
    importlib.import_module("tests.simulation").install()
    from bench.counts import host_time, work

    for measure in (work.kernels, work.adaptive, work.frames, host_time.column, host_time.frame):
        try:
            for figure, value in measure(settings):
                yield {"figure": figure, "value": value}
        except Unavailable as error:
            yield {"figure": measure.__name__, "skipped": str(error)}
