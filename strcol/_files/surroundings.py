"""What the folders and files around the inputs hold, and a result does not keep."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from strcol._files import formats, partitions
from strcol._files.metadata import pandas_index
from strcol._files.model import CODECS, FileJob, Loss, Output, Source

# Given a list of columns, pyarrow names folders by their bare values, and its files in these ways.
# A number, a time or an escape such as %20 is seldom a name that a person chose.
_VALUE = r"[0-9][0-9-]*( [0-9:.Z]+)?|[^/=]*%[0-9A-F]{2}[^/=]*"
_UNDER_A_VALUE = re.compile(rf"(.*/)?({_VALUE})/(.*/)?(part|[0-9a-f]{{32}})-[0-9]+\.\w+")


def losses(job: FileJob) -> Iterator[Loss]:
    with contextlib.suppress(OSError):  # The current folder may be gone already.
        if (path := job.output.path) and Path.cwd().is_relative_to(path):
            yield Loss(f"the current folder is replaced; cd to {path} to see the result")
    if job.output.replaces_input and (replaced := job.output.path):
        yield from _of_subfolders(job, replaced)
        yield from _of_summaries(replaced)
        yield from _of_names(job, replaced)
    elif not job.picks_columns and (found := [it for it in job.inputs if not it.is_named]):
        root, paths = partitions.in_one_folder(found)
        files = (path.relative_to(root) for path in paths)
        yield from itertools.islice(filter(None, map(_of_bare_value, found, files)), 1)


def _of_subfolders(job: FileJob, root: Path) -> Iterator[Loss]:
    for source in job.inputs:
        places = (it for it in source.places_in(root) if root in it.parent.parents)
        for file in (place.relative_to(root) for place in places):
            yield Loss(f"the subfolders of {root} are not kept: its rows are in one order")
            if _has_bare_folder(file) and not job.picks_columns:
                yield _of_bare_value(source, file) or Loss(
                    "no column records which subfolder a row was in, unless it is called name=value"
                )
            if "=" in root.name and "=" in file.parts[0]:
                yield Loss(
                    "other readers fail on, or misread, a data set whose partitions differ in "
                    f"depth, so replace the folders beside {root.name} too"
                )


def _has_bare_folder(file: Path) -> bool:
    return any("=" not in name for name in file.parent.parts)


def _of_bare_value(source: Source, file: Path) -> Loss | None:
    """A bare name may be a value or a mere label. None unless there are signs of a value."""
    if _has_bare_folder(file) and (
        _UNDER_A_VALUE.fullmatch(file.as_posix()) or pandas_index.lacks_columns(source)
    ):
        return Loss(
            f"the subfolder {file.parent} seems to hold a column's value, but only folders called "
            "name=value are read as one (to keep it, name them so; to drop it, give --columns)",
            is_grave=True,
        )
    return None


def _of_names(job: FileJob, replaced: Path) -> Iterator[Loss]:
    """What read the files before may look for their suffix, or unpack them."""
    for source in job.inputs:
        if (loss := _of_name(source, job.output)) and source.places_in(replaced):
            yield loss


def _of_name(source: Source, output: Output) -> Loss | None:
    if source.format != output.format:
        return None
    kind, last = formats.suffix_of(source.path), source.path.suffix.lower()
    before, after = kind + last if last in CODECS else kind, output.suffix
    if output.is_folder and kind in formats.FORMATS and before != after:
        return Loss(f"the parts now end in {after}, not {before}; --format chooses their suffix")
    if output.format == "csv" and source.compression and not output.compression:
        return Loss(f"{output.path} is no longer compressed, since its name does not ask for that")
    return None


def _of_summaries(replaced: Path) -> Iterator[Loss]:
    """Parquet's list of a data set's row groups, and Hadoop's checksum of a file."""
    if (inner := replaced / "_metadata").is_file():
        yield Loss(f"{inner} describes the files that are replaced, so it is not kept")
    # `Path.is_file` would raise where the checksum's name is too long to exist.
    checksums = filter(os.path.isfile, [replaced.with_name(f".{replaced.name}.crc")])
    lists = (it / "_metadata" for it in replaced.parents if _lists(it, replaced))
    for stale in (*checksums, *lists):
        yield Loss(f"{stale} still describes {replaced} as it was; delete it, or write it again")


def _lists(folder: Path, inner: Path) -> bool:
    """Whether the folder has a summary that names this path, as it does each of its parts."""
    summary, name = folder / "_metadata", os.fsencode(inner.relative_to(folder).as_posix())
    return summary.is_file() and os.access(summary, os.R_OK) and name in summary.read_bytes()
