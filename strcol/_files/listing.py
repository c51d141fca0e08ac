"""The files in a folder, or that a glob matches, in the order in which they are read."""

import glob
import os
import re
import stat
from collections.abc import Callable, Set
from pathlib import Path

from strcol._files.formats import FORMATS, suffix_of
from strcol._files.metadata import lake_tables
from strcol._files.model import MARKERS, JobError

_SET_ASIDE = re.compile("_[^=]*")
_ARCHIVES = (".zst", ".bz2")  # Released jobs read every .gz.


def files_of(
    argument: str, note: Callable[[str], None], given: Set[Path] = frozenset()
) -> list[tuple[Path, Path | None]]:
    """Each path, with the folder that was searched for it. Those `given` by name need no note."""
    if argument == "-":
        return [(Path(argument), None)]
    if not argument:  # As a path, it is the current folder.
        raise JobError("an input is empty, as an unset variable is; give a path, or . for here")
    paths = [Path(argument)] if Path(argument).exists() else _matches(argument, note)
    found: dict[Path, Path | None] = {}  # A pattern may name both a folder and the files in it.
    for path in paths:
        for file in _files_in(path, note, given) if path.is_dir() else [path]:
            found.setdefault(file, None if file == path else path)
    if not found:
        raise JobError(
            f"{paths[0]} holds no data file that ends in {', '.join(FORMATS)}; "
            f"name other files with a glob, such as '{paths[0]}/*'"
        )
    return list(found.items())


def _matches(pattern: str, note: Callable[[str], None]) -> list[Path]:
    found = sorted(_expanded(pattern), key=_natural)
    if Path(pattern).name == "**":  # It means files of any suffix.
        found = [match for match in found if not match.is_dir()] or found
    _note_shut(set(filter(_is_shut, _searched_in_vain(pattern, found))), note)
    if not found:
        raise JobError(f"{pattern}: no such file or folder")
    found = [match for match in found if match.name not in MARKERS] or found
    spelled = Path(pattern).parts
    aside = [it for it in found if any(map(_SET_ASIDE.fullmatch, {*it.parts} - {*spelled}))]
    if 0 < len(aside) < len(found):
        note(
            f"{pattern} also reads {aside[0]}; to pass over names that start with _, which may "
            "hold unfinished work, give the folder as the input"
        )
    return found


def _expanded(pattern: str) -> set[Path]:
    return set(map(Path, glob.glob(pattern, recursive=True)))  # noqa: PTH207 (it may be absolute)


def _searched_in_vain(pattern: str, found: list[Path]) -> set[Path]:
    """What the pattern's folders match, with nothing found inside. `glob` hides its errors."""
    inmost = Path(pattern, "*") if pattern.endswith(("**", os.sep)) else Path(pattern)
    wild = [folder for folder in map(str, inmost.parents) if glob.escape(folder) != folder]
    fruitful = {folder for it in {path.parent for path in found} for folder in (it, *it.parents)}
    return {path for folder in wild for path in _expanded(folder)} - {*fruitful, *found}


def _note_shut(shut: Set[Path], note: Callable[[str], None]) -> None:
    if shut:
        note(
            f"passed over {len(shut)} path(s) that cannot be opened, such as {min(shut)}, and any "
            "rows in them; check its permissions, or where it links to"
        )


def _is_shut(path: Path) -> bool:
    try:
        return stat.S_ISDIR(path.stat().st_mode) and not os.access(path, os.R_OK | os.X_OK)
    except FileNotFoundError:  # `glob` matches missing/** though there is no such folder.
        return path.is_symlink()
    except OSError:
        return True


def _files_in(folder: Path, note: Callable[[str], None], given: Set[Path]) -> list[Path]:
    suffixes = {path: suffix_of(path) for path in sorted(_walk(folder, (), note), key=_natural)}
    visible = {path: suffix for path, suffix in suffixes.items() if not _is_readme(path, suffix)}
    # Beside data files, a .txt is a note. Alone, it is the data.
    read = (FORMATS.keys() & visible.values()) - {".txt"} or {".txt"}
    files = [path for path, suffix in visible.items() if suffix in read]
    others = [path for path, suffix in visible.items() if not (suffix in read or path in given)]
    shut = set(filter(_is_shut, others))
    _note_shut(shut, note)
    if passed := [path for path in others if path not in shut]:
        note(
            f"passed over {len(passed)} file(s) in {folder}, such as {passed[0].name}, for their "
            "suffix; to read one, unpack it if it is an archive, and give it as an input"
        )
    copies = set(filter(_is_copy, files))
    if copy := min(copies - given, default=None):
        note(f"passed over {copy}, which may be a copy of {copy.stem}; if not, give it as an input")
    return [path for path in files if path not in copies]


def _is_copy(path: Path) -> bool:
    """`zstd` keeps the file that it compresses, so a folder often has both."""
    if path.suffix.lower() not in _ARCHIVES:
        return False
    original = path.with_suffix("")
    return original.is_file() and original.stat().st_size > 0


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


def _natural(path: Path) -> tuple[list[str | int], str]:
    """Put part-2 before part-10: the order of the inputs decides the order of ties."""
    pieces = re.split(r"([0-9]+)", str(path))
    return [int(piece) if number % 2 else piece for number, piece in enumerate(pieces)], str(path)
