"""Decide where a result goes and in what format, and refuse before any work is done."""

import contextlib
import dataclasses
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from strcol._cli.request import Request
from strcol._files import atomic, formats, listing, replaced, writing
from strcol._files.model import CODECS, Dialect, JobError, Output, Source, Stamps, note

_ON_CODECS = "text may add .gz, .zst or .bz2"


def stamps(request: Request) -> Stamps:
    """Of what the output may replace. Call before any input is looked at."""
    if request.overwrite and request.output and not _is_stdout(request.output):
        return replaced.stamps(Path(request.output).resolve())
    return frozenset()


def choose(request: Request, inputs: Sequence[Source], first: Source, delimiter: str) -> Output:
    """What the options leave open is as in the input `first`."""
    if request.output == "":
        raise JobError("-o is empty; give it a path, or leave it out for standard output")
    path = None if request.output is None or _is_stdout(request.output) else Path(request.output)
    is_stream = path is None or writing.is_device(path)
    is_folder = path is not None and not is_stream and _means_folder(request, path)

    if request.format:
        name = f"part.{request.format}"
    elif path is None or is_stream:
        name = "part.txt"
    else:
        name = _name_like(first) if is_folder else path.name
    suffix = formats.suffix_of(Path(name))
    format = formats.FORMATS.get(suffix)
    is_arrow_stream = path is None or suffix == ".arrows"
    # A suffix that is not known, such as .stream, means what it does on the input.
    is_like_input = not request.format and suffix == formats.suffix_of(first.path)
    if format is None and is_like_input and (Path(name).suffix or first.format != "csv"):
        format, is_arrow_stream = first.format, first.is_stream
        if format == "csv" and first.path.suffix.lower() == Path(name).suffix.lower():
            name = _name_like(first)  # Its codec too.
    packings = [it for it in CODECS if any(f"{n}".lower().endswith(it) for n in (name, path))]
    if request.format and len(packings) > 1:
        raise JobError(f"--format {request.format} and {path} name two codecs; make them agree")
    packed = packings[0] if packings else ""
    if format and packed and format != "csv":
        raise JobError(f"only text can be compressed whole, not {format}; leave out the {packed}")
    if format is None and request.format:
        raise JobError(
            f"--format takes parquet, arrow, csv or tsv, not {request.format!r}; {_ON_CODECS}"
        )
    if format is None:
        raise JobError(
            f"cannot tell what format {request.output!r} is; end the output in .parquet, .arrow, "
            f".csv, .tsv or /, or give one of those to --format; {_ON_CODECS}"
        )
    if path is None and format != "csv" and sys.stdout.isatty():
        raise JobError(f"{format} is not for a terminal; give -o, or redirect the output")
    if path is None:
        _check_stdout_is_no_input(inputs)

    model = next((s for s in inputs if s.rows != 0), first)  # An empty file shows no codec.
    compression = model.compression if format == model.format != "csv" else None
    delimiter, has_header = _delimiter(first, suffix, delimiter), not request.no_header
    dialect = dataclasses.replace(
        first.dialect, delimiter=delimiter, quotes=not request.no_quotes, has_header=has_header
    )
    inside: list[Source] = []
    if is_stream:
        dialect = Dialect(delimiter, dialect.quotes, has_header=has_header)
    elif path is not None:
        path = path.resolve()  # Write through a symbolic link, not over it.
        inside = _inside(path, inputs)
        _check_not_swept_up(path, inputs, inside)
        _check_writable(path, inputs, is_folder=is_folder, overwrite=request.overwrite)
        # Whatever reads a stream may not open the file form, so a stream stays one in place.
        is_arrow_stream |= not is_folder and any(source.is_stream for source in inside)
    return Output(
        path,
        format,
        suffix + packed,
        is_folder,
        request.overwrite,
        CODECS.get(packed, compression),
        dialect,
        is_arrow_stream,
        bool(inside),
    )


def note_if_lines_are_gone(request: Request, inputs: Sequence[Source], output: Output) -> None:
    """Call once the output is written. A second run of the same job would drop more."""
    texts = [source for source in inputs if source.format == "csv"]
    if request.skip_rows and output.replaces_input and output.path and _inside(output.path, texts):
        note(f"{output.path} no longer has the lines that --skip-rows drops")


def note_if_among_inputs(request: Request, inputs: Sequence[Source], output: Output) -> None:
    """Call once the output is written."""
    if not (path := output.path) or output.replaces_input:
        return
    read = {source.label for source in inputs}
    for argument in request.inputs:
        try:
            files = [file for file, _ in listing.files_of(argument, note=lambda _: None)]
        except JobError:  # It named links, in the folder that was replaced.
            continue
        if any(file.resolve().is_relative_to(path) for file in files if str(file) not in read):
            note(
                f"the output {path} lies inside the input {argument}, so whatever reads that "
                "next will take it for input; move it, or write elsewhere"
            )


def _is_stdout(name: str) -> bool:
    """Opened anew, these links would be a different file from the one that the shell set up."""
    link = Path(os.path.realpath(Path(name).parent), Path(name).name)
    if name == "-" or link in (Path("/dev/stdout"), Path("/dev/fd").resolve() / "1"):
        return True
    return link.is_symlink() and link.exists() and _is_stdout(str(link.parent / link.readlink()))


def _means_folder(request: Request, path: Path) -> bool:
    if path.is_dir() or (request.output or "").endswith(os.sep):
        return True
    return not (path.exists() or path.suffix or request.format)


def _name_like(source: Source) -> str:
    if source.format != "csv":
        return f"part.{source.format}"
    suffix = ".tsv" if source.dialect.delimiter == "\t" else ".csv"
    return f"part{suffix}" + "".join(it for it in CODECS if CODECS[it] == source.compression)


def _delimiter(first: Source, suffix: str, asked: str) -> str:
    """The input's separator, unless the two file names ask for a conversion."""
    if suffix == ".tsv":
        return "\t"
    if first.format != "csv":
        return asked or ","
    if suffix == ".csv" and formats.suffix_of(first.path) == ".tsv":
        return ","
    return first.dialect.delimiter


def _check_writable(
    path: Path, inputs: Sequence[Source], *, is_folder: bool, overwrite: bool
) -> None:
    if not path.parent.is_dir():
        raise JobError(f"cannot write {path}: there is no folder {path.parent}; create it first")
    for folder in filter(Path.is_dir, (path.parent, path)):
        if not os.access(folder, os.W_OK):
            raise JobError(f"cannot write {path}: no permission to write in {folder}")
    if is_folder and path.is_file():
        raise JobError(f"{path} is a file, not a folder; give -o another name")
    atomic.check_vacant(path, overwrite=overwrite)
    if is_folder and path.is_dir():
        replaced.check_folder(path, inputs)


def _inside(path: Path, inputs: Sequence[Source]) -> list[Source]:
    return [source for source in inputs if source.places_in(path)] if path.exists() else []


def _check_stdout_is_no_input(inputs: Sequence[Source]) -> None:
    """With `>> input`, a job would read its own rows back until the disk is full."""
    with contextlib.suppress(OSError):  # Standard output need not be a file.
        stdout = os.fstat(sys.stdout.fileno())
        for source in inputs:
            if os.path.samestat(stdout, source.path.stat()):
                raise JobError(
                    f"standard output is the input {source.label}; to replace that file, "
                    "give it to -o with --overwrite"
                )


def _check_not_swept_up(path: Path, inputs: Sequence[Source], inside: list[Source]) -> None:
    """Run again, `sort data -o data/all.csv` would read its first result and double each row."""
    found = sum(not source.is_named for source in inputs)
    if 0 < len(inside) < found and not any(source.is_named for source in inside):
        raise JobError(
            f"the output {path} lies among the inputs, so a result would be read in again; write "
            "elsewhere, name the input files one by one, or delete it if it is an earlier result"
        )
