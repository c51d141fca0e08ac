"""A command as the user typed it. Nothing here has been checked against a file yet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    """One field for each parameter of the commands in `cli`, which describe them."""

    inputs: Sequence[str]
    output: str | None = None
    format: str | None = None
    overwrite: bool = False
    by: Sequence[str] = ()
    where: Sequence[str] = ()
    columns: Sequence[str] = ()
    limit: int | None = None
    unique: bool = False
    check: bool = False
    engine: str = "auto"
    device: str | None = None
    delimiter: str | None = None
    encoding: str = "utf-8"
    skip_rows: int = 0
    no_quotes: bool = False
    drop_empty_rows: bool = False
    decimal_comma: bool = False
    thousands: str | None = None
    null_value: Sequence[str] = ()
    memory_limit: str | None = None
    tmp_dir: str | None = None
    scheduler: str | None = None
