"""A progress bar on standard error, if that is a terminal."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

    from strcol._cli.job import Job

# Close it when a command ends: a stream that an error cuts short is left holding its bar.
bars = contextlib.ExitStack()


def shown(
    job: Job,
    title: str,
    tables: Iterable[pa.Table],
    rows: int | None = None,
    *,
    writes: bool = False,
) -> Iterator[pa.Table]:
    """Count rows as they pass, unless this step `writes` them to the same screen."""
    is_hidden = writes and job.output.path is None
    with stage(None if is_hidden else title, rows) as advance:
        for table in tables:
            yield table
            advance(len(table))


@contextlib.contextmanager
def stage(title: str | None, rows: int | None = None) -> Iterator[Callable[[int], None]]:
    if not (title and sys.stderr.isatty()):
        yield lambda _: None
        return

    from rich import console, progress

    with progress.Progress(
        "{task.description}",
        progress.BarColumn(),
        progress.TaskProgressColumn(text_format_no_percentage="{task.fields[done]}"),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        bars.callback(bar.stop)
        bar.console.show_cursor()  # A signal would leave it hidden.
        task = bar.add_task(title, total=rows, done="")

        def advance(count: int) -> None:
            bar.update(task, advance=count, done=f"{bar.tasks[0].completed + count:,.0f} rows")

        yield advance
