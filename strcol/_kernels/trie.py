"""An exact look-up of packed keys, with one `torch.searchsorted` for each four bytes.

Level `n` of the trie has an int64 for each key of a sorted table. Its high half is the first row
that agrees with the key on all earlier levels, and its low half is the key's next four bytes:

    row  key          level 0     level 1
    0    "applepie"   0 | appl    0 | epie
    1    "pear"       0 | pear    1 | ....
    2    "pearl"      0 | pear    1 | l...

So each level is sorted, and a search on one gives the high half for the next. Nothing is hashed,
and a graph's size does not depend on the table's.
"""

import torch
from torch import Tensor


def build(keys: Tensor) -> Tensor:
    """int64 [levels, rows], from `predicates.keys` in sorted order, for under 2**31 rows."""
    levels, firsts = [], torch.zeros_like(keys[0])
    for digits in _digits(keys):
        level = (firsts << 32) | digits
        firsts = torch.searchsorted(level, level)
        levels.append(level)
    return torch.stack(levels)


def find(levels: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    """For each key, a row of the table, and whether they are equal. The table is not empty."""
    rows, found = torch.zeros_like(keys[0]), torch.ones_like(keys[0], dtype=torch.bool)
    for level, digits in zip(levels.unbind(), _digits(keys), strict=True):
        wanted = (rows << 32) | digits
        rows = torch.searchsorted(level, wanted).clamp(max=level.shape[0] - 1)
        found = found & (level[rows] == wanted)
    return rows, found


def _digits(keys: Tensor) -> list[Tensor]:
    """The unsigned halves of each word, and then the length."""
    *words, sizes = keys.unbind()
    return [half for word in words for half in ((word >> 32) + 2**31, word & 2**32 - 1)] + [sizes]
