"""A progress bar on standard error, if that is a terminal."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from strcol._etl.job import Job

Rows = TypeVar("Rows", bound=Sized)


class Stage:
    """One step of a job, which counts rows as they pass."""

    def __init__(self, advance: Callable[[int], None]) -> None:
        self.advance = advance

    def count(self, tables: Iterable[Rows]) -> Iterator[Rows]:
        for table in tables:
            yield table
            self.advance(len(table))


@contextlib.contextmanager
def stage(
    job: Job, title: str, rows: int | None = None, *, writes: bool = False
) -> Iterator[Stage]:
    """Show `title` while the block runs, unless it `writes` its rows to the same screen."""
    if not sys.stderr.isatty() or (writes and job.output.path is None):
        yield Stage(lambda _: None)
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
        task = bar.add_task(title, total=rows, done="")

        def advance(count: int) -> None:
            bar.update(task, advance=count, done=f"{bar.tasks[0].completed + count:,.0f} rows")

        yield Stage(advance)
