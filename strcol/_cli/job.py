"""What a command does to the rows between reading and writing them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from strcol._files.model import OWN, FileJob, JobError

Operator: TypeAlias = Literal[
    "=", "!=", "<", "<=", ">", ">=", "^=", "in", "not in", "is null", "is not null"
]
RANGES = ("<", "<=", ">", ">=")
# From a period's start on, and before it, whole values compare as rounded ones would.
HALF_OPEN = (">=", "<")


class BadCellError(JobError):
    """A cell is not what its column's modifier says."""


@dataclass(frozen=True)
class Reading:
    """A column, and what its text is taken for."""

    column: str
    numeric: bool = False
    date_format: str | None = None
    collation: str = "bytes"

    @property
    def is_parsed(self) -> bool:
        return bool(self.numeric or self.date_format)

    @property
    def manner(self) -> str:
        """In words; empty for a column that is taken as it is stored."""
        if self.is_parsed:
            return "numbers" if self.numeric else f"dates in {self.date_format}"
        return "" if self.collation == "bytes" else f"{self.collation} order"


@dataclass(frozen=True)
class SortKey(Reading):
    descending: bool = False
    nulls_last: bool = True


@dataclass(frozen=True, kw_only=True)
class Condition(Reading):
    operator: Operator
    values: tuple[str, ...]


@dataclass(frozen=True)
class Spelling:
    """How text spells numbers and missing values. It affects keys and conditions, never cells."""

    decimal_comma: bool = False
    thousands: str | None = None
    null_values: tuple[str, ...] = ()

    @property
    def has_commas(self) -> bool:
        return self.decimal_comma or self.thousands == ","


@dataclass(frozen=True, kw_only=True)
class Job(FileJob):
    """Rows meet `where`, are made `unique`, are ordered if it `sorts`, and then are limited."""

    sorts: bool = True
    keys: tuple[SortKey, ...] = ()
    where: tuple[Condition, ...] = ()
    unique: bool = False  # keep only the first row of each value of the keys
    limit: int | None = None
    per: tuple[SortKey, ...] = ()  # the limit is for each value of these
    spelling: Spelling = field(default_factory=Spelling)
    engine: str = "auto"
    device: str | None = None
    memory_limit: int | None = None
    tmp_dir: Path | None = None
    scheduler: str | None = None

    @property
    def deciding(self) -> dict[str, SortKey]:
        """The keys by name. One that reads a column as an earlier one does sees only ties."""
        first: dict[str, SortKey] = {}
        for key in self.keys:
            first.setdefault(self.name_of(key), key)
        return first

    @property
    def by(self) -> list[str]:
        return list(self.deciding)

    @property
    def groups(self) -> list[str] | None:
        return list(dict.fromkeys(map(self.name_of, self.per))) or None

    @property
    def route(self) -> dict[str, Any]:
        """The keywords that every function of strcol takes."""
        return {"engine": self.engine, "device": self.device}

    @property
    def ordering(self) -> dict[str, Any]:
        """The keywords of `strcol.sort`, for a table from `steps.with_keys`."""
        keys = self.deciding.values()
        descending, nulls_last = [k.descending for k in keys], [k.nulls_last for k in keys]
        return {"by": self.by, "descending": descending, "nulls_last": nulls_last} | self.route

    def derives(self, key: Reading) -> bool:
        """Whether `key` orders by something other than its column as stored."""
        return bool(key.manner or self.spelling.null_values)

    def name_of(self, key: Reading) -> str:
        """The column that holds a key, in a table from `steps.with_keys`."""
        return f"{OWN}{key.manner} of {key.column}" if self.derives(key) else key.column
