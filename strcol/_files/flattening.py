"""What is lost when a folder of parts replaces an input that has subfolders."""

import re
from collections.abc import Iterator
from pathlib import Path

from strcol._files.model import FileJob, Loss

# Given a list of columns, pyarrow's `write_dataset` names folders by bare values, and files so.
_PYARROWS_PART = re.compile(r"part-(0|[1-9][0-9]*)\.\w+")


def losses(job: FileJob) -> Iterator[Loss]:
    if not (job.output.replaces_input and (root := job.output.path)):
        return
    places = (place for source in job.inputs for place in source.places_in(root))
    nested = [place.relative_to(root) for place in places if root in place.parent.parents]
    if nested:
        yield Loss(f"the subfolders of {root} are not kept: its rows are in one order")
    if (names := _bare_values(nested))[1:] and not job.picks_columns:
        yield Loss(
            f"subfolders such as {names[0]} and {names[1]} may be the values of a column, as "
            "pyarrow writes one, and only folders called name=value are read as that (if they are "
            "not needed, give --columns)",
            is_grave=True,
        )
    if any("=" in str(path.parent) for path in nested) and (other := _partition_beside(root)):
        yield Loss(
            f"{root.name} would have no subfolders while {other.name} keeps its own, and DuckDB "
            "and Polars cannot read the partitions of such a data set",
            is_grave=True,
        )


def _bare_values(files: list[Path]) -> list[Path]:
    folders = {file.parent.parts for file in files if _PYARROWS_PART.fullmatch(file.name)}
    bare = {tuple(name for name in names if "=" not in name) for names in folders}
    return sorted(Path(*names) for names in bare if names)


def _partition_beside(folder: Path) -> Path | None:
    """Another folder of the same column, if it is partitioned further."""
    column, is_partition, _ = folder.name.partition("=")
    others = (inner.parent for inner in folder.parent.glob("*=*/*=*/")) if is_partition else ()
    return min(
        (it for it in others if it != folder and it.name.startswith(f"{column}=")), default=None
    )
