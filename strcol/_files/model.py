"""What is known of the inputs and the output. It is plain data, so it can travel to a worker."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    import pyarrow as pa

Format: TypeAlias = Literal["parquet", "arrow", "csv"]
# Some files, each with its size and the time when it was last written.
Stamps: TypeAlias = frozenset[tuple[Path, int, int]]

# What writers put beside the parts of a data set.
MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")
# The suffixes of compressed text, and pyarrow's names for their codecs.
CODECS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}
# Starts the name of each column that a job adds. Unicode reserves it for a program's own use.
OWN = "\ufdd0"
LINE, ROW = f"{OWN}line", f"{OWN}row"


class JobError(ValueError):
    """A fault in the command or in its files. The message gives the cause and the way out."""


def note(message: str) -> None:
    """Say something that the user should know, though the result is what was asked for."""
    logging.getLogger("strcol").info(message)


@dataclass(frozen=True)
class Dialect:
    """How a CSV file is spelled."""

    delimiter: str = ","
    quotes: bool = True
    encoding: str = "utf-8"
    byte_order_mark: str = ""
    line_end: str = "\n"
    skip_rows: int = 0
    has_header: bool = True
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

    number: int  # among all the leaves of its file
    path: str
    physical: str
    logical: Mapping[str, Any] = field(hash=False)  # its "Type", and that type's parameters
    groups: tuple[str, ...]  # the logical types of the groups in its column, such as Variant
    codec: str = "snappy"
    has_bloom_filter: bool = False
    has_page_index: bool = False


@dataclass(frozen=True)
class Source:
    """One input file, or the piece of one from `start` to `stop`."""

    path: Path
    label: str  # what messages call it
    format: Format
    schema: pa.Schema
    compression: str | None = None  # the first codec of a typed file, or the one around a CSV file
    int96_unit: str = "ns"  # in which to read Parquet's legacy timestamps
    dialect: Dialect = Dialect()
    header: tuple[str, ...] = ()  # a CSV file's header cells, as typed
    partition: tuple[tuple[str, str | None], ...] = ()  # from folders called name=value
    overruled: Mapping[str, str] = field(default_factory=dict)  # such folders of stored columns
    is_named: bool = True  # by an argument of its own, not found in a folder or by a glob
    is_ruled_out: bool = False  # by a condition, so its rows need not be read
    rows: int | None = None  # as its footer or its headers count them; CSV has neither
    group_rows: tuple[int, ...] = ()  # in each row group or batch
    start: int = 0  # counts those groups or, in CSV, the bytes of its text as UTF-8
    stop: int | None = None
    repeated: Mapping[str, str] = field(default_factory=dict)  # `name.1` is stored as `name`
    # The pandas index levels that it holds in its metadata, and that a job reads as columns.
    labels: Mapping[str, range] = field(default_factory=dict)
    leaves: Mapping[str, tuple[Leaf, ...]] = field(default_factory=dict)  # of each Parquet column
    leaf_sizes: Sequence[int] = ()  # in the first row group, uncompressed
    has_checksums: bool = False  # on Parquet's pages
    hides_bloom_filters: bool = False  # from an old version of pyarrow
    is_stream: bool = False  # Arrow's stream form
    losses: tuple[Loss, ...] = ()  # whatever the output is

    @property
    def groups(self) -> range:
        return range(len(self.group_rows))[self.start : self.stop]

    @property
    def is_blank(self) -> bool:
        """Whether it has neither rows nor columns, as a job may leave on a day with no data."""
        return self.rows == 0 and (self.format == "csv" or not self.schema.names)

    def piece(self, start: int, stop: int) -> Source:
        return replace(self, start=start, stop=stop)

    def leaves_of(self, names: Iterable[str]) -> list[Leaf]:
        return [leaf for name in names for leaf in self.leaves.get(name, ())]

    def sizes_of(self, names: Iterable[str]) -> list[int]:
        sizes = self.leaf_sizes
        return [sizes[it.number] for it in self.leaves_of(names) if it.number < len(sizes)]

    def places_in(self, folder: Path) -> list[Path]:
        """Where the resolved `folder` holds this file, or a link by which it was reached."""
        places = [self.path.resolve()]
        if places[0] != self.path:
            places += (it.resolve() / self.path.relative_to(it) for it in self.path.parents)
        return [
            it for it in dict.fromkeys(places) if it.is_relative_to(folder) and ".." not in it.parts
        ]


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
    stamps: Stamps = frozenset()  # of what it replaces, as the job began

    @property
    def is_arrow_file(self) -> bool:
        return self.format == "arrow" and not self.is_stream


@dataclass(frozen=True, kw_only=True)
class FileJob:
    """What a job reads and writes, whatever it does to the rows in between."""

    inputs: tuple[Source, ...]
    output: Output
    schema: pa.Schema  # of every table that is read: the columns the job needs, and no others
    columns: tuple[str, ...]  # of the output
    picks_columns: bool = False  # whether the user named them, and so means to drop the others
    # From CSV to CSV, the column `LINE` holds each row as it was typed, and ready to write.
    as_typed: bool = False
    # The leading keys that order the output as it is stored: name, descending and nulls last.
    sorted_by: tuple[tuple[str, bool, bool], ...] = ()
    # All the values of the category columns that must have one dictionary throughout.
    categories: Mapping[str, pa.Array] = field(default_factory=dict)
    losses: tuple[Loss, ...] = ()  # that only reading the categories ahead could show

    @property
    def carried(self) -> tuple[str, ...]:
        """The columns of a table that the writer needs."""
        return (LINE,) if self.as_typed else self.columns

    @property
    def restored_names(self) -> Mapping[str, str]:
        """Columns that shared a name do so again in their own format. Others may not allow it."""
        first = self.inputs[0]
        return first.repeated if first.format == self.output.format != "csv" else {}
