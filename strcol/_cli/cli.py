"""The `strcol` command. Each command imports its work when run, so that `--help` is instant."""

import importlib.util
import inspect
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

import strcol
from strcol._cli import process, stdio
from strcol._cli.request import INPUTS_HELP, Request, signature
from strcol._files.model import JobError

_OF_SORT_ALONE = ("check", "memory_limit", "scheduler")
_OF_RESULTS = ("columns", "limit", "per", "unique", "output", "format", "overwrite")

app = typer.Typer(
    help="Sort and select the rows of Parquet, Arrow and CSV files: stable, exact and lossless.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich panels would double the time that --help takes.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def main() -> None:
    stdio.prepare()
    process.end_on_signals()
    process.start_lean()
    sys.exit(run(sys.argv[1:]))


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


def _command(*without: str) -> Callable[[Callable[[Request], None]], None]:
    """Register a command that has all the options of a request but these."""

    def register(function: Callable[[Request], None]) -> None:
        def call(**options: Any) -> None:
            request = Request(**options)
            process.set_heap(gives_back=bool(request.memory_limit))
            with process.quiet_if_unread():
                function(request)

        call.__signature__ = signature(without)  # type: ignore[attr-defined]
        app.command(function.__name__, help=f"{inspect.getdoc(function)}\n\n{INPUTS_HELP}")(call)

    return register


@_command()
def sort(request: Request) -> None:
    """Sort rows by one or more keys. Ties keep their order.

    Example: strcol sort bank.csv --by job --by age:num:desc -o sorted.csv
    """
    from strcol._cli import pipeline, planning

    with planning.plan(request, writes=not request.check) as job:
        if request.check:
            _report_order(pipeline.first_disorder(job), unique=job.unique)
        elif job.scheduler is None:
            pipeline.sort(job)
        elif all(map(importlib.util.find_spec, ("distributed", "pandas"))):
            from strcol._cli import cluster

            cluster.run(job)
        else:
            raise JobError("--scheduler needs Dask; install strcol's dask extra")


@_command(*_OF_SORT_ALONE)
def select(request: Request) -> None:
    """Copy the rows that meet conditions, in order. Inputs may be of any size.

    Example: strcol select bank.csv --where 'job in admin.,retired' --where 'age:num>=60'
    """
    from strcol._cli import pipeline, planning

    with planning.plan(request, sorts=False) as job:
        pipeline.select(job)


@_command(*_OF_SORT_ALONE, *_OF_RESULTS)
def explain(request: Request) -> None:
    """Say how a sort would read its keys, on which engine, and why."""
    from strcol._cli import pipeline, planning

    with planning.plan(request, writes=False) as job:
        typer.echo(pipeline.explain(job))


@app.command()
def demo(
    rows: Annotated[int, typer.Option(min=1, metavar="N", help="Rows to generate.")] = 1_000_000,
) -> None:
    """Sort a generated table on each engine, and check they agree."""
    from strcol._cli import demo

    with process.quiet_if_unread():
        demo.run(rows)


def _report_order(row: str | None, *, unique: bool) -> None:
    if row is not None:
        fault = "repeats or belongs before" if unique else "belongs before"
        stdio.say(f"not sorted: {row} {fault} the row above it")
        raise typer.Exit(process.NOT_SORTED)
