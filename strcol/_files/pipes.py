"""A parent may leave a pipe non-blocking. Python then takes a pause for its end, or for a fault."""

import io
import select
from typing import Any


class Waiting(io.FileIO):
    """A file that waits for the other end, without changing the mode that it shares with others."""

    def read(self, size: int | None = -1) -> bytes:
        while (data := super().read(size)) is None:
            select.select([self], [], [])
        return data

    def write(self, data: Any) -> int:
        while (size := super().write(data)) is None:
            select.select([], [self], [])
        return size
