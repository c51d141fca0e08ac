"""A command as the user typed it. Each option is declared once, here, with its help."""

import dataclasses
import inspect
from collections.abc import Sequence
from typing import Any

import typer


def _option(default: Any, metavar: str | None, help: str, *names: str, **settings: Any) -> Any:
    shown = typer.Option(
        default, *names, metavar=metavar, help=help, show_default=False, **settings
    )
    return dataclasses.field(default=default, metadata={"typer": shown})


def _flag(name: str, help: str) -> Any:
    return _option(False, None, help, name)


# Typer's own line for an argument would show its Python type.
_INPUTS = typer.Argument(metavar="INPUT", hidden=True)
INPUTS_HELP = "INPUT: Parquet, Arrow IPC, CSV or TSV files, folders or globs; - for standard input."


@dataclasses.dataclass(frozen=True)
class Request:
    inputs: Sequence[str] = dataclasses.field(metadata={"typer": _INPUTS})
    by: Sequence[str] = _option(
        (),
        "KEY",
        "A column, then any of :desc :nulls-first :num :casefold :natural :locale=de "
        ":date=%d.%m.%Y. Repeat for more keys. select uses them for --unique alone.",
    )
    where: Sequence[str] = _option(
        (),
        "CONDITION",
        "Keep rows that meet it: job=admin, job!=admin, age:num>=30, name^=Mc, 'job in a,b', "
        "'job is null'. Repeat to require several.",
    )
    columns: Sequence[str] = _option((), "A,B", "Write these columns, in this order. Repeatable.")
    limit: int | None = _option(None, "N", "Write only the first N rows.", min=0)
    per: Sequence[str] = _option((), "COLUMN", "Apply --limit to each value of this. Repeatable.")
    unique: bool = _flag("--unique", "Keep the first row of each key; with no --by, of equal rows.")
    output: str | None = _option(
        None, "PATH", "A file, or a folder/ of parts. Default: standard output.", "--output", "-o"
    )
    format: str | None = _option(
        None, "NAME", "parquet, arrow, csv or tsv, or such as csv.zst, where no suffix says which."
    )
    overwrite: bool = _flag("--overwrite", "Replace the output, which may be the input.")
    check: bool = _flag("--check", "Write nothing; exit with 1 if the input is not sorted.")
    fill_missing: bool = _flag("--fill-missing", "Give nulls to the files that lack a column.")
    delimiter: str | None = _option(None, "CHAR", "The separator, or 'tab'. Default: found.")
    encoding: str = _option("utf-8", "NAME", "Such as cp1252 or utf-16. Default: utf-8.")
    skip_rows: int = _option(0, "N", "Drop N lines above the header.", min=0)
    no_header: bool = _flag("--no-header", "Text has no header, in or out. Columns are 1, 2, ...")
    no_quotes: bool = _flag("--no-quotes", "Quotes are ordinary characters.")
    drop_empty_rows: bool = _flag("--drop-empty-rows", "Drop rows that hold only separators.")
    decimal_comma: bool = _flag("--decimal-comma", ":num reads 1,5 as 1.5.")
    thousands: str | None = _option(None, "CHAR", ":num allows this mark between digits.")
    null_value: Sequence[str] = _option(
        (), "TEXT", "Keys and conditions take this text, such as NA, for null. Repeatable."
    )
    engine: str = _option("auto", "NAME", "auto (the default), arrow, native or cudf.")
    device: str | None = _option(None, "NAME", "cpu, cuda or cuda:N.")
    memory_limit: str | None = _option(None, "SIZE", "Stay under, say, 4GB, by using the disk.")
    tmp_dir: str | None = _option(None, "PATH", "Where spilled and piped data is kept.")
    scheduler: str | None = _option(None, "ADDRESS", "Sort on a running Dask cluster.")


def signature(without: Sequence[str]) -> inspect.Signature:
    """The fields of a request, as the parameters from which Typer makes a command's options."""
    return inspect.Signature(
        [
            inspect.Parameter(
                field.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=field.metadata["typer"],
                annotation=list[str] if field.type == Sequence[str] else field.type,
            )
            for field in dataclasses.fields(Request)
            if field.name not in without
        ]
    )
