"""Columns on the device, and their right answers, found there without strcol."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from bench import columns


class Packed(NamedTuple):
    """Strings with no nulls, in Arrow's layout."""

    offsets: Tensor
    data: Tensor

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def nbytes(self) -> int:
        return self.offsets.nbytes + self.data.nbytes

    def max_bytes(self) -> int:
        return int(self.offsets.diff().max())


def _offsets(lengths: Tensor) -> Tensor:
    offsets = torch.nn.functional.pad(lengths.cumsum(0), (1, 0))
    return offsets.int() if offsets[-1] < 2**31 else offsets


def from_arrow(column: pa.Array, device: str) -> Packed:
    _, offsets, data = column.buffers()
    ends = np.frombuffer(offsets, np.int32)[column.offset :][: len(column) + 1]
    payload = np.frombuffer(data, np.uint8)[ends[0] : ends[-1]]
    return Packed(torch.tensor(ends - ends[0], device=device), torch.tensor(payload, device=device))


def random_integers(
    low: int, high: int, count: int, device: str, dtype: torch.dtype = torch.int64
) -> Tensor:
    generator = torch.Generator(device).manual_seed(count)
    return torch.randint(low, high, (count,), generator=generator, device=device, dtype=dtype)


def _letters(lengths: Tensor) -> Packed:
    offsets, device = _offsets(lengths), lengths.device.type
    data = random_integers(ord("a"), ord("z") + 1, int(offsets[-1]), device, torch.uint8)
    return Packed(offsets, data)


def random_letters(rows: int, device: str, shortest: int = 4, longest: int = 20) -> Packed:
    return _letters(random_integers(shortest, longest + 1, rows, device))


def some_long(rows: int, device: str, longest: int) -> Packed:
    """Short rows, but for every hundredth. This is the worst case for a copy that goes by rows."""
    lengths = random_integers(4, 21, rows, device)
    lengths[::100] = longest
    return _letters(lengths)


def few_values(rows: int, device: str, values: int = 12) -> Packed:
    return gather(random_letters(values, device, 6, 13), random_integers(0, values, rows, device))


def _side_by_side(*parts: Tensor) -> Packed:
    grid = torch.cat(parts, 1)
    rows, width = grid.shape
    return Packed(_offsets(torch.full((rows,), width, device=grid.device)), grid.flatten())


def _grid(rows: int, width: int, first: str, last: str, device: str) -> Tensor:
    cells = random_integers(ord(first), ord(last) + 1, rows * width, device, torch.uint8)
    return cells.view(rows, width)


def prefixed(rows: int, device: str) -> Packed:
    prefix = torch.tensor(list(columns.SHARED_PREFIX), dtype=torch.uint8, device=device)
    return _side_by_side(prefix.expand(rows, -1), _grid(rows, 10, "0", "9", device))


def urls(rows: int, device: str) -> Packed:
    template = torch.tensor(list(columns.URL_TEMPLATE), dtype=torch.uint8, device=device)
    letters = _grid(rows, len(template), "a", "z", device)
    return _side_by_side(torch.where(template == ord("?"), letters, template))


def _from_host(name: str) -> Callable[[int, str], Packed]:
    return lambda rows, device: from_arrow(columns.GENERATED[name](rows), device)


GENERATED: dict[str, Callable[[int, str], Packed]] = {
    columns.FEW: few_values,
    columns.RANDOM: random_letters,
    columns.PREFIXED: prefixed,
    columns.URLS: urls,
    **{name: _from_host(name) for name in (columns.ZIPF, columns.NAMES, columns.PHRASES)},
}


def stable_order(column: Packed) -> Tensor:
    """The right order. It reads one byte position at a time, so 100M rows fit in memory."""
    starts, lengths = column.offsets[:-1].long(), column.offsets.diff()
    order = torch.arange(column.rows, device=starts.device)
    for first in reversed(range(0, column.max_bytes(), 7)):
        word = torch.zeros_like(order)
        for position in range(first, first + 7):
            byte = column.data[(starts + position).clamp(max=len(column.data) - 1)].long()
            word = word * 257 + (byte + 1) * (position < lengths)
        order = order[word[order].argsort(stable=True)]
    return order


def gather(column: Packed, positions: Tensor) -> Packed:
    starts, lengths = column.offsets[positions].long(), column.offsets.diff()[positions]
    offsets = _offsets(lengths)
    data = column.data.new_empty(int(offsets[-1]))
    for position in range(column.max_bytes()):
        rows = (position < lengths).nonzero().flatten()
        data[offsets[rows].long() + position] = column.data[starts[rows] + position]
    return Packed(offsets, data)


def equals(expected: Packed) -> Callable[[Any], bool]:
    """A check for anything with `offsets` and `data`. Padding after the last row is allowed."""

    def is_right(result: Any) -> bool:
        return torch.equal(result.offsets.long(), expected.offsets.long()) and torch.equal(
            result.data[: len(expected.data)], expected.data
        )

    return is_right
