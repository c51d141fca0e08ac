"""Time contenders side by side: warm, synchronised, in turn, with every result checked."""

from __future__ import annotations

import os
import re
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
MIN_SAMPLES = 3
MAX_SAMPLES = 25
# Scaling stops here, so that a small run still has ties and several words to sort.
MIN_SCALED_ROWS = 200

Row = dict[str, Any]


class Unavailable(Exception):
    """A case or a contender cannot run on this machine. The message says why."""


def _data_folder() -> Path:
    return Path(os.environ.get("STRCOL_DATA") or ROOT.parent / "shared" / "data")


@dataclass(frozen=True)
class Settings:
    scratch: Path
    device: str = "cpu"
    scale: float = 1.0
    seconds: float = 0.5  # a contender that has its fewest samples stops after this much time
    cases: str = ""  # regular expressions
    contenders: str = ""
    deadline: float = float("inf")  # on the clock of `time.monotonic`
    data: Path = field(default_factory=_data_folder)

    def scaled(self, size: int) -> int:
        return max(round(size * self.scale), min(size, MIN_SCALED_ROWS))

    def synchronize(self) -> None:
        if self.device == "cuda":
            import torch

            torch.cuda.synchronize()


@dataclass(frozen=True)
class Contender:
    name: str
    run: Callable[[], Any]
    is_right: Callable[[Any], bool]
    # Measures the peak memory beyond input and output, in bytes, apart from the timed calls.
    extra_bytes: Callable[[], int] | None = None
    min_samples: int = MIN_SAMPLES


@dataclass(frozen=True)
class Trial:
    """A case whose data has been built."""

    rows: int
    input_bytes: int
    contenders: Sequence[Contender]
    warm_up: bool = True  # a whole process keeps nothing from one call to the next


@dataclass(frozen=True)
class Case:
    work: str
    data: str
    size: str
    build: Callable[[], Trial]

    @property
    def name(self) -> str:
        return f"{self.work}, {self.data}, {self.size}"


def size_label(rows: int) -> str:
    return f"{rows // 10**6}M" if rows and rows % 10**6 == 0 else f"{rows:,}"


def run_case(case: Case, settings: Settings) -> Iterator[Row]:
    """One row for each contender. A failure becomes a row too, so that the others survive it."""
    labels = {"work": case.work, "data": case.data, "size": case.size}
    try:
        _check_deadline(settings)
        trial = case.build()
    except Exception as error:
        yield labels | _describe(error)
        return
    chosen = [each for each in trial.contenders if re.search(settings.contenders, each.name)]
    tallies = [_Tally(contender, settings) for contender in chosen]
    if trial.warm_up:
        for tally in tallies:
            tally.warm_up()
    for turn in range(MAX_SAMPLES):
        waiting = [tally for tally in tallies if tally.wants_sample()]
        # Reversing every other round keeps anyone from always following the same rival.
        for tally in reversed(waiting) if turn % 2 else waiting:
            tally.sample()
    for tally in tallies:
        yield labels | {"rows": trial.rows, "input_bytes": trial.input_bytes} | tally.finish()


class _Tally:
    """What has been measured of one contender so far."""

    def __init__(self, contender: Contender, settings: Settings) -> None:
        self.contender = contender
        self.settings = settings
        self.samples_ms: list[float] = []
        self.measured: Row = {}
        self.failure: Row = {}

    def warm_up(self) -> None:
        self.measured["first_call_ms"] = self._timed_call()

    def wants_sample(self) -> bool:
        spent = sum(self.samples_ms) / 1e3
        wanted = len(self.samples_ms) < self.contender.min_samples or spent < self.settings.seconds
        return wanted and not self.failure

    def sample(self) -> None:
        if (elapsed_ms := self._timed_call()) is not None:
            self.samples_ms.append(elapsed_ms)

    def finish(self) -> Row:
        name = {"contender": self.contender.name}
        if self.failure:
            return name | self.failure
        if self.contender.extra_bytes:
            try:
                self.measured["extra_bytes"] = self.contender.extra_bytes()
            except Exception as error:
                self.measured |= _describe(error)
        times = {"median_ms": statistics.median(self.samples_ms), "samples_ms": self.samples_ms}
        return name | times | self.measured

    def _timed_call(self) -> float | None:
        try:
            _check_deadline(self.settings)
            self.settings.synchronize()
            start = time.perf_counter()
            result = self.contender.run()
            self.settings.synchronize()
            elapsed = time.perf_counter() - start
            if self.contender.is_right(result):
                return round(elapsed * 1e3, 4)
            self.failure = {"error": "wrong result"}
        except Exception as error:
            self.failure = _describe(error)
        return None


def _check_deadline(settings: Settings) -> None:
    if time.monotonic() > settings.deadline:
        raise Unavailable("the run is out of time; raise --minutes")


def _describe(error: Exception) -> Row:
    if isinstance(error, Unavailable):
        return {"skipped": str(error)}
    return {"error": f"{type(error).__name__}: {error}"[:500]}
