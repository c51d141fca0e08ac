"""The options of the commands, with their help."""

from typing import Annotated, Any

import typer

_OUTPUT, _ROWS, _CSV, _ENGINE = "Output", "Rows and columns", "CSV and text", "Engine and scale"


def _option(panel: str, metavar: str | None, help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=help, rich_help_panel=panel, show_default=False, **settings
    )


Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT...",
        help="Parquet, Arrow IPC, CSV or TSV files, folders or globs; - for standard input.",
    ),
]

By = Annotated[
    list[str],
    _option(
        _ROWS,
        "KEY",
        "A column, then any of :desc :nulls-first :num :casefold :natural. Repeat for more keys.",
        "--by",
    ),
]
Where = Annotated[
    list[str] | None,
    _option(
        _ROWS,
        "CONDITION",
        "Keep rows that meet it: job=admin, job!=admin, age:num>=30, name^=Mc, 'job in a,b', "
        "'job is null'. Repeat to require several.",
    ),
]
Columns = Annotated[list[str] | None, _option(_ROWS, "A,B", "Write these columns, in this order.")]
Limit = Annotated[int | None, _option(_ROWS, "N", "Write only the first N rows.", min=0)]
Unique = Annotated[bool, _option(_ROWS, None, "Keep only the first row of each key.", "--unique")]

Output = Annotated[
    str | None,
    _option(
        _OUTPUT,
        "PATH",
        "A file, or a folder/ of ordered parts. Without it, CSV goes to standard output.",
        "--output",
        "-o",
    ),
]
Format = Annotated[
    str | None,
    _option(_OUTPUT, "NAME", "parquet, arrow, csv, tsv or csv.gz, where no suffix says which."),
]
Overwrite = Annotated[
    bool, _option(_OUTPUT, None, "Replace the output, which may be the input.", "--overwrite")
]
Check = Annotated[
    bool,
    _option(_OUTPUT, None, "Write nothing; exit with 1 if the input is not sorted.", "--check"),
]

Delimiter = Annotated[
    str | None, _option(_CSV, "CHAR", "The separator, or 'tab'. Default: found in the header.")
]
Encoding = Annotated[str, _option(_CSV, "NAME", "Such as cp1252 or utf-16. Default: utf-8.")]
SkipRows = Annotated[int, _option(_CSV, "N", "Drop N lines above the header.", min=0)]
NoQuotes = Annotated[bool, _option(_CSV, None, "Quotes are ordinary characters.", "--no-quotes")]
DropEmptyRows = Annotated[
    bool, _option(_CSV, None, "Drop rows that hold only separators.", "--drop-empty-rows")
]
DecimalComma = Annotated[bool, _option(_CSV, None, ":num reads 1,5 as 1.5.", "--decimal-comma")]
Thousands = Annotated[str | None, _option(_CSV, "CHAR", ":num allows this mark between digits.")]
NullValue = Annotated[
    list[str] | None,
    _option(_CSV, "TEXT", "Keys and conditions take this text, such as NA, for null. Repeatable."),
]

Engine = Annotated[str, _option(_ENGINE, "NAME", "auto (the default), arrow, native or cudf.")]
Device = Annotated[str | None, _option(_ENGINE, "NAME", "cpu, cuda or cuda:N.")]
MemoryLimit = Annotated[
    str | None, _option(_ENGINE, "SIZE", "Sort on a local Dask cluster that spills past, say, 4GB.")
]
TmpDir = Annotated[str | None, _option(_ENGINE, "PATH", "Where spilled and piped data is kept.")]
Scheduler = Annotated[str | None, _option(_ENGINE, "ADDRESS", "Sort on a running Dask cluster.")]
