"""What is lost when a folder of parts replaces an input that has subfolders."""

import re
from collections.abc import Iterator
from pathlib import Path

from strcol._files.metadata import pandas_index
from strcol._files.model import FileJob, Loss, Source

# Given a list of columns, pyarrow names folders by their bare values, and its files in these ways.
_UNDER_A_NUMBER = re.compile(r"(.*/)?[0-9][0-9-]*/(.*/)?(part|[0-9a-f]{32})-[0-9]+\.\w+")


def losses(job: FileJob) -> Iterator[Loss]:
    if not (job.output.replaces_input and (root := job.output.path)):
        return
    for source in job.inputs:
        places = (it for it in source.places_in(root) if root in it.parent.parents)
        for file in (place.relative_to(root) for place in places):
            yield Loss(f"the subfolders of {root} are not kept: its rows are in one order")
            if any("=" not in name for name in file.parent.parts) and not job.picks_columns:
                yield _of_bare_names(source, file)
            if "=" in root.name and "=" in file.parts[0]:
                yield Loss(
                    "DuckDB and Polars misread a data set whose partitions differ in depth, so "
                    f"replace the folders beside {root.name} too"
                )


def _of_bare_names(source: Source, file: Path) -> Loss:
    """Such a name may be a value or a mere label. Only signs of a value stop the job."""
    if pandas_index.lacks_columns(source) or _UNDER_A_NUMBER.fullmatch(file.as_posix()):
        return Loss(
            f"the subfolder {file.parent} seems to hold a column's value, but only folders called "
            "name=value are read as one (to drop it, give --columns)",
            is_grave=True,
        )
    return Loss("no column records which subfolder a row was in, unless it is called name=value")
