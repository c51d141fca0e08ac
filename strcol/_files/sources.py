"""Find the files that a command names."""

import contextlib
import dataclasses
import glob
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from strcol._files import cleanup, pipes
from strcol._files.formats import FORMATS, describe, suffix_of
from strcol._files.metadata import lake_tables
from strcol._files.model import Dialect, JobError, Source, note
from strcol._files.writing import is_device

MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def find(
    argument: str, dialect: Dialect, tmp_dir: Path | None, copies: contextlib.ExitStack
) -> Iterator[Source]:
    """The files behind one argument: a file, a folder, a glob, a pipe or `-`."""
    named = Path(argument)
    for path, folder in files_of(argument, note):
        label = "standard input" if argument == "-" else str(path)
        is_named = path == named
        if argument == "-" or is_device(path):
            # Parquet is read from its end, and a header more than once.
            with pipes.Waiting(os.dup(0) if argument == "-" else path) as pipe:
                path = copies.enter_context(cleanup.scratch(tmp_dir)) / "input"
                with path.open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
        source = dataclasses.replace(describe(path, label, dialect), is_named=is_named)
        yield _with_partition(source, folder, path) if folder else source


def files_of(argument: str, note: Callable[[str], None]) -> Iterator[tuple[Path, Path | None]]:
    """Each path, with the folder that was searched for it."""
    path = Path(argument)
    if argument != "-" and path.is_dir():
        yield from ((file, path) for file in _files_in(path, note))
    elif argument == "-" or path.exists():
        yield path, None
    elif matches := glob.glob(argument, recursive=True):  # noqa: PTH207 (it may be absolute)
        found = sorted({Path(match) for match in matches}, key=_natural)
        # A pattern that ends in ** names both a folder and the files in it.
        if path.name == "**":
            found = [match for match in found if not match.is_dir()] or found
        for match in [match for match in found if match.name not in MARKERS] or found:
            yield from files_of(str(match), note)
    else:
        raise JobError(f"{argument}: no such file or folder")


def _files_in(folder: Path, note: Callable[[str], None]) -> list[Path]:
    suffixes = {path: suffix_of(path) for path in sorted(_walk(folder, (), note), key=_natural)}
    visible = {path: suffix for path, suffix in suffixes.items() if not _is_readme(path, suffix)}
    # Beside data files, a .txt is a note. Alone, it is the data.
    read = (FORMATS.keys() & visible.values()) - {".txt"} or {".txt"}
    files = [path for path, suffix in visible.items() if suffix in read]
    if not files:
        raise JobError(
            f"{folder} holds no data file that ends in {', '.join(FORMATS)}; "
            f"name other files with a glob, such as '{folder}/*'"
        )
    if passed := [path for path, suffix in visible.items() if suffix not in read]:
        note(
            f"passed over {len(passed)} file(s) in {folder}, such as {passed[0].name}, for their "
            "suffix; to read one, give it as an input"
        )
    return files


def _is_readme(path: Path, suffix: str) -> bool:
    name = path.name.upper()
    return name == "README.TXT" if suffix in FORMATS else name.startswith("README")


def _is_data(path: Path) -> bool:
    return (suffix := suffix_of(path)) in FORMATS and not _is_readme(path, suffix)


def _walk(path: Path, above: tuple[Path, ...], note: Callable[[str], None]) -> list[Path]:
    """Unlike `rglob`, follow links, and fail on a folder that cannot be listed."""
    if not path.is_dir():
        return [path]
    if (resolved := path.resolve()) in above:
        return []
    lake_tables.refuse(path)
    above, entries = (*above, resolved), list(path.iterdir())
    shown = [it for it in entries if not it.name.startswith((".", "_"))]
    hidden = [it for it in entries if it.name.startswith("_") and "=" in it.name and it.is_dir()]
    files = [file for it in shown for file in _walk(it, above, note)]
    # Alone, folders such as _day=1 are a column's. Beside other data, they have been set aside.
    if hidden and any(map(_is_data, files)):
        note(f"passed over folders such as {min(hidden)}, since other data stands beside them")
        return files
    return files + [file for it in hidden for file in _walk(it, above, note)]


def note_lost_partitions(inputs: Sequence[Source]) -> None:
    """Files picked from folders such as `year=2024` lack the column that tells them apart."""
    root = Path(os.path.commonpath([source.path.parent for source in inputs]))
    for source in inputs:
        whole = _with_partition(source, root, source.path)
        if lost := dict(whole.partition).keys() - dict(source.partition).keys():
            note(
                f"the folders called {min(lost)}=... do not become a column; for that, give "
                f"the folder above them, {root}, as the input"
            )
            return


def _natural(path: Path) -> tuple[list[str | int], str]:
    """Put part-2 before part-10: the order of the inputs decides the order of ties."""
    pieces = re.split(r"([0-9]+)", str(path))
    return [int(piece) if number % 2 else piece for number, piece in enumerate(pieces)], str(path)


def _with_partition(source: Source, root: Path, path: Path) -> Source:
    """Folders called `year=2024` hold a column that the files in them leave out."""
    pairs = (part.split("=", 1) for part in path.parts[len(root.parts) : -1] if "=" in part)
    named = {unquote(name): unquote(value) for name, value in pairs}
    partition = tuple(
        (name, None if value == _NULL_PARTITION else value)
        for name, value in named.items()
        if name not in source.schema.names
    )
    return dataclasses.replace(source, partition=partition) if named else source
