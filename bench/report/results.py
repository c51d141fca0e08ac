"""The raw rows of a suite, grouped by case."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bench.harness import Row


class Spread(NamedTuple):
    """A figure, between the ends that the noise of its run allows."""

    low: float
    middle: float
    high: float

    @classmethod
    def of(cls, samples: Sequence[float]) -> Spread:
        """The 20th, 50th and 80th percentiles."""
        if len(samples) == 1:
            return cls(samples[0], samples[0], samples[0])
        low, *_, high = statistics.quantiles(samples, n=5, method="inclusive")
        return cls(low, statistics.median(samples), high)

    def over(self, other: Spread) -> Spread:
        return Spread(self.low / other.high, self.middle / other.middle, self.high / other.low)


@dataclass
class Measured:
    """One case. Asking for a contender that has no times raises a LookupError."""

    work: str
    data: str
    size: str
    contenders: dict[str, Row] = field(default_factory=dict)
    problem: str = ""  # why the whole case did not run

    @property
    def name(self) -> str:
        return f"{self.work}, {self.data}, {self.size}"

    @property
    def times(self) -> dict[str, float]:
        rows = self.contenders.items()
        return {name: row["median_ms"] for name, row in rows if "median_ms" in row}

    def fastest(self, names: Iterable[str]) -> str:
        times = self.times
        return sorted(times.keys() & set(names), key=times.__getitem__)[0]

    def ours(self) -> str:
        """strcol's fastest contender."""
        return self.fastest(name for name in self.times if _is_ours(name) and _is_whole(name))

    def best_rival(self) -> str:
        return self.fastest(name for name in self.times if not _is_ours(name) and _is_whole(name))

    def time(self, contender: str) -> Spread:
        return Spread.of(self.contenders[contender]["samples_ms"])

    def ratio(self, numerator: str, denominator: str) -> Spread:
        return self.time(numerator).over(self.time(denominator))


def _is_ours(contender: str) -> bool:
    return contender.startswith("strcol")


def _is_whole(contender: str) -> bool:
    """Whether it does the case's whole work, which limits and bare orders do not."""
    return not contender.startswith("limit") and not contender.endswith("order only")


def by_case(rows: Iterable[Row]) -> list[Measured]:
    cases: dict[tuple[str, str, str], Measured] = {}
    for row in rows:
        key = row["work"], row["data"], row["size"]
        case = cases.setdefault(key, Measured(*key))
        if "contender" in row:
            case.contenders[row["contender"]] = row
        else:
            case.problem = "skipped" if "skipped" in row else "failed"
    return list(cases.values())
