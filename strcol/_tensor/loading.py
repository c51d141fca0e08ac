"""What lets a `DataLoader` batch columns with no `collate_fn`."""

from collections.abc import Sequence
from typing import Any

import torch


class Batch(Sequence[Any]):
    """The items that a loader asked a column for, each a column of one row.

    A loader expects a list of items, and `StackDataset` does take them one by one. Otherwise they
    are never made: `collate` returns the whole.
    """

    def __init__(self, column: Any) -> None:
        self.column = column

    def __len__(self) -> int:
        return len(self.column)

    def __getitem__(self, rows: Any) -> Any:
        chosen = range(len(self))[rows]
        if isinstance(chosen, range):
            return [self[row] for row in chosen]
        return self.column[chosen : chosen + 1]


def collate(items: Sequence[Any], *, collate_fn_map: Any = None) -> Any:
    return items.column if isinstance(items, Batch) else torch.cat(list(items))
