"""The `strcol` command. Each command imports its work when run, so that `--help` is instant."""

import gc
import sys
from typing import Annotated

import typer

import strcol
from strcol._etl import options, process
from strcol._etl.job import JobError
from strcol._etl.request import Request

app = typer.Typer(
    help="Sort and select the rows of Parquet, Arrow and CSV files: stable, exact and lossless.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich panels would double the time that --help takes.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def main() -> None:
    process.unwind_on_signals()
    # Imports make a great many objects that never die. Looking among them for cycles, as they load
    # and once more at exit, took 0.4 s of a 3 s sort on the native engine.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def run(arguments: list[str]) -> int:
    return process.status_of(lambda: app(arguments, prog_name="strcol", standalone_mode=False))


@app.callback(invoke_without_command=True)
def _strcol(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    if version or context.invoked_subcommand is None:
        typer.echo(f"strcol {strcol.__version__}" if version else context.get_help())
        raise typer.Exit


@app.command()
def sort(
    context: typer.Context,
    inputs: options.Inputs,
    by: options.By,
    where: options.Where = None,
    columns: options.Columns = None,
    limit: options.Limit = None,
    unique: options.Unique = False,
    output: options.Output = None,
    format: options.Format = None,
    overwrite: options.Overwrite = False,
    check: options.Check = False,
    delimiter: options.Delimiter = None,
    encoding: options.Encoding = "utf-8",
    skip_rows: options.SkipRows = 0,
    no_quotes: options.NoQuotes = False,
    drop_empty_rows: options.DropEmptyRows = False,
    decimal_comma: options.DecimalComma = False,
    thousands: options.Thousands = None,
    null_value: options.NullValue = None,
    engine: options.Engine = "auto",
    device: options.Device = None,
    memory_limit: options.MemoryLimit = None,
    tmp_dir: options.TmpDir = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Sort rows by one or more keys. Ties keep their order.

    Example: strcol sort bank.csv --by job --by age:num:desc -o sorted.csv
    """
    from strcol._etl import local, planning

    if check and (output or limit is not None):
        raise JobError("--check reads every row and writes none; leave out -o and --limit")
    with planning.plan(_request(context), writes=not check) as job, process.quiet_if_unread():
        if check:
            _report_order(local.first_disorder(job), unique=unique, filtered=bool(where))
        elif memory_limit is not None or scheduler is not None:
            from strcol._etl import cluster

            cluster.run(job)
        else:
            local.sort(job)


@app.command()
def select(
    context: typer.Context,
    inputs: options.Inputs,
    where: options.Where = None,
    columns: options.Columns = None,
    limit: options.Limit = None,
    output: options.Output = None,
    format: options.Format = None,
    overwrite: options.Overwrite = False,
    delimiter: options.Delimiter = None,
    encoding: options.Encoding = "utf-8",
    skip_rows: options.SkipRows = 0,
    no_quotes: options.NoQuotes = False,
    drop_empty_rows: options.DropEmptyRows = False,
    decimal_comma: options.DecimalComma = False,
    thousands: options.Thousands = None,
    null_value: options.NullValue = None,
    engine: options.Engine = "auto",
    device: options.Device = None,
    tmp_dir: options.TmpDir = None,
) -> None:
    """Copy the rows that meet conditions, in order, from inputs of any size.

    Example: strcol select bank.csv --where 'job in admin.,retired' --where 'age:num>=60'
    """
    from strcol._etl import local, planning

    with planning.plan(_request(context)) as job, process.quiet_if_unread():
        local.select(job)


@app.command()
def explain(
    context: typer.Context,
    inputs: options.Inputs,
    by: options.By,
    where: options.Where = None,
    delimiter: options.Delimiter = None,
    encoding: options.Encoding = "utf-8",
    skip_rows: options.SkipRows = 0,
    no_quotes: options.NoQuotes = False,
    drop_empty_rows: options.DropEmptyRows = False,
    decimal_comma: options.DecimalComma = False,
    thousands: options.Thousands = None,
    null_value: options.NullValue = None,
    engine: options.Engine = "auto",
    device: options.Device = None,
    tmp_dir: options.TmpDir = None,
) -> None:
    """Say how a sort would read its keys, which engine it would run on, and why."""
    from strcol._etl import local, planning

    with planning.plan(_request(context), writes=False) as job:
        typer.echo(local.explain(job))


@app.command()
def demo(
    rows: Annotated[int, typer.Option(min=1, metavar="N", help="Rows to generate.")] = 1_000_000,
) -> None:
    """Sort a generated table on each available engine, and check that they agree."""
    from strcol._etl import demo

    demo.run(rows)


def _request(context: typer.Context) -> Request:
    return Request(**{name: value for name, value in context.params.items() if value is not None})


def _report_order(row: int | None, *, unique: bool, filtered: bool) -> None:
    if row is not None:
        among = " of those that meet --where" if filtered else ""
        fault = "repeats or belongs before" if unique else "belongs before"
        process.say(f"not sorted: data row {row:,}{among} {fault} the row above it")
        raise typer.Exit(process.NOT_SORTED)
