"""A command, checked against its inputs. It is plain data, so it can travel to a worker.

Whoever runs a job does the same four things:

    table in reading.stream(job)            or reading.stream_source, or reading.load
    steps.with_keys(job, steps.matching(job, table))
    order rows by job.by, job.descending and job.nulls_last, then apply job.unique and job.limit
    writing.write(job, tables, due)         which leaves out the key columns again
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    import pyarrow as pa

Format: TypeAlias = Literal["parquet", "arrow", "csv"]
Operator: TypeAlias = Literal[
    "=", "!=", "<", "<=", ">", ">=", "^=", "in", "not in", "is null", "is not null"
]


class JobError(ValueError):
    """A fault in the command or in its files. The message gives the cause and the way out."""


class Note(UserWarning):
    """Something the user should know, though the result is what was asked for."""


@dataclass(frozen=True)
class Dialect:
    """How a CSV file is spelled."""

    delimiter: str = ","
    quotes: bool = True
    encoding: str = "utf-8"
    byte_order_mark: bool = False
    line_end: str = "\n"
    skip_rows: int = 0
    drop_empty_rows: bool = False


@dataclass(frozen=True)
class Loss:
    """Something that an input holds and the output will not. See `losses`."""

    what: str
    is_grave: bool = False  # a type, an index or a value, for which no input may be replaced
    column: str | None = None  # if it matters only to jobs that read this column


@dataclass(frozen=True)
class Leaf:
    """One column as Parquet stores it. A nested column has several."""

    path: str
    physical: str
    logical: Mapping[str, Any]  # its "Type", and that type's parameters
    groups: tuple[str, ...]  # the logical types of the groups in its column, such as Variant
    codec: str
    has_bloom_filter: bool
    has_page_index: bool


@dataclass(frozen=True)
class Labels:
    """A pandas index level that a file holds in its metadata and a job reads as a column."""

    column: str
    values: range


@dataclass(frozen=True)
class Source:
    """One input file."""

    path: Path
    label: str  # what messages call it
    format: Format
    schema: pa.Schema
    compression: str | None = None  # the first codec of a typed file, or "gzip" around a CSV file
    int96_unit: str = "ns"  # in which to read Parquet's legacy timestamps
    dialect: Dialect = Dialect()
    header: tuple[str, ...] = ()  # a CSV file's header cells, as typed
    partition: tuple[tuple[str, str | None], ...] = ()  # from folders called name=value
    is_named: bool = True  # by an argument of its own, not found in a folder or by a glob
    rows: int | None = None  # as its footer or its headers count them; CSV has neither
    row_groups: int = 0
    repeated: Mapping[str, str] = field(default_factory=dict)  # `name.1` is stored as `name`
    labels: tuple[Labels, ...] = ()
    leaves: Mapping[str, tuple[Leaf, ...]] = field(default_factory=dict)  # of each Parquet column
    has_checksums: bool = False  # on Parquet's pages
    hides_bloom_filters: bool = False  # from an old version of pyarrow
    is_stream: bool = False  # Arrow's stream form
    losses: tuple[Loss, ...] = ()  # whatever the output is


@dataclass(frozen=True)
class Output:
    path: Path | None  # None is standard output
    format: Format
    suffix: str = ""  # of each part, if `path` is a folder
    is_folder: bool = False
    overwrite: bool = False
    compression: str | None = None
    dialect: Dialect = Dialect()
    is_stream: bool = False  # Arrow's stream form
    replaces_input: bool = False

    @property
    def is_arrow_file(self) -> bool:
        return self.format == "arrow" and not self.is_stream


@dataclass(frozen=True)
class SortKey:
    column: str
    descending: bool = False
    nulls_last: bool = True
    numeric: bool = False  # text, to be read as numbers
    collation: str = "bytes"


@dataclass(frozen=True)
class Condition:
    column: str
    operator: Operator
    values: tuple[str, ...]
    numeric: bool = False  # text, to be read as numbers
    collation: str = "bytes"


@dataclass(frozen=True)
class Spelling:
    """How text spells numbers and missing values. It affects keys and conditions, never cells."""

    decimal_comma: bool = False
    thousands: str | None = None
    null_values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Job:
    inputs: tuple[Source, ...]
    output: Output
    schema: pa.Schema  # of every table that is read: the columns the job needs, and no others
    columns: tuple[str, ...]  # of the output
    keys: tuple[SortKey, ...] = ()  # none for `strcol select`
    where: tuple[Condition, ...] = ()  # a row must meet them all
    limit: int | None = None
    unique: bool = False  # keep only the first row of each distinct value of `by`
    # All the values of the category columns that must have one dictionary throughout.
    categories: Mapping[str, pa.Array] = field(default_factory=dict)
    losses: tuple[Loss, ...] = ()  # that only reading the categories ahead could show
    as_typed: bool = False  # CSV to CSV: cells keep their quotes from the reader to the writer
    spelling: Spelling = field(default_factory=Spelling)
    engine: str = "auto"
    device: str | None = None
    memory_limit: str | None = None
    tmp_dir: Path | None = None
    scheduler: str | None = None

    @property
    def by(self) -> list[str]:
        """The columns of `steps.with_keys` to sort by, all in the plain "bytes" collation."""
        return [
            f"__strcol_key_{number}" if self.derives(key) else key.column
            for number, key in enumerate(self.keys)
        ]

    @property
    def descending(self) -> list[bool]:
        return [key.descending for key in self.keys]

    @property
    def nulls_last(self) -> list[bool]:
        return [key.nulls_last for key in self.keys]

    @property
    def restored_names(self) -> Mapping[str, str]:
        """Columns that shared a name do so again in their own format. Others may not allow it."""
        first = self.inputs[0]
        return first.repeated if first.format == self.output.format != "csv" else {}

    @property
    def route(self) -> dict[str, Any]:
        """The keywords that every function of strcol takes."""
        return {"engine": self.engine, "device": self.device}

    @property
    def ordering(self) -> dict[str, Any]:
        """The keywords of `strcol.sort`, less `by`."""
        return {"descending": self.descending, "nulls_last": self.nulls_last} | self.route

    def derives(self, key: SortKey) -> bool:
        """Whether `key` orders by something other than its column as stored."""
        respelled = self.as_typed or bool(self.spelling.null_values)
        return respelled or key.numeric or key.collation != "bytes"
